"""The dated images of a series, each with its masks, and the grid that covers them."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from ...base.errors import InputError
from ...base.wording import counted, listed
from ...rasters.aligned import Bounds, RasterLike
from ...rasters.alignment import coverage, default_base
from ...rasters.bands import Band, select_bands
from ...rasters.grid import Grid, covering_grid
from ...rasters.source import Fills, Raster, Source
from ...rasters.undeclared import with_alpha, with_products
from .dating import Observation, observe, refuse_unnamed_twins
from .settings import SeriesOptions

_MOST_EMPTY = 10  # times the area of the images
_SENTINEL_OFFSET_SINCE = date(2022, 1, 25)


@dataclass(frozen=True, eq=False)
class Archive:
    variables: dict[str, list[Observation]]  # the observations of each, in the order given
    masks: dict[Observation, list[Observation]]  # of each observation

    @classmethod
    def open(
        cls, rasters: Sequence[RasterLike], masks: Sequence[RasterLike], options: SeriesOptions
    ) -> Archive:
        """Open the images and masks. Bands of `rasters` that are SCL or QA_PIXEL are masks too."""
        if not rasters:
            raise InputError("Choose the rasters of the series.")
        dates, mask_values = options.dates, options.mask_values
        found = observe(_inspect(rasters, mask_values), dates)
        if undated := [entry.source.name for entry in found if entry.time is None]:
            raise InputError(
                f"No date was found for {listed(dict.fromkeys(undated), 5)} in the band "
                "descriptions, the names or the metadata. List the dates in Dates (DATES)."
            )
        covers = observe(_inspect(masks, mask_values, Fills()))
        covers += [entry for entry in found if entry.band.product]
        if mask_values and not covers:
            raise InputError("Mask values (MASK_VALUES) are given, but no masks (MASKS).")
        images = [entry for entry in found if not entry.band.product]
        refuse_unnamed_twins(images)
        variables = _by_variable(images, options.bands)
        paired: dict[Observation, list[Observation]] = {}
        for observations in variables.values():
            paired.update(zip(observations, _pair(observations, covers, in_order=bool(dates))))
        return cls(variables, paired)

    @property
    def days(self) -> list[date]:
        return sorted({observation.day for observation in self.masks})

    @property
    def sources(self) -> list[Source]:
        """Return the rasters that hold the observations."""
        return list({id(entry.source): entry.source for entry in self.masks}.values())

    @property
    def covers(self) -> list[Observation]:
        """Return every mask that is in use."""
        return list(dict.fromkeys(cover for covers in self.masks.values() for cover in covers))

    def grid(self, base: Source | None, bounds: Bounds | None = None) -> Grid:
        """Return the cells of `base` where it has an image, or else those that any image covers."""
        first = base or default_base([entry.source for entry in self.masks])
        grids = list(dict.fromkeys(source.grid for source in self.sources))
        crs = first.grid.crs or next((grid.crs for grid in grids if grid.crs), "")
        lattice = replace(first.grid, crs=crs)
        whole = lattice if base else covering_grid([lattice, *grids])
        places = [coverage(whole, grid) for grid in grids]
        covered = sum(math.prod(place.shape) for place in places if place)
        if not covered or (not base and math.prod(whole.window.shape) > _MOST_EMPTY * covered):
            apart = [s.name for s in self.sources if not coverage(lattice, s.grid)]
            raise InputError(
                f"The rasters “{first.name}” and {listed(apart, 3)} lie far apart. "
                "Check that each has the right CRS."
            )
        window = whole.window_of(bounds) if bounds else whole.window
        if window is None:
            raise InputError("The extent lies outside the rasters. Check its CRS.")
        return whole.cropped(window)

    def warnings(self, grid: Grid) -> Iterator[str]:
        sources = {id(cover.source): cover.source for cover in self.covers}.values()
        if off := [source.name for source in sources if not coverage(grid, source.grid)]:
            yield f"These masks lie off the grid, and mask nothing: {listed(off, 5)}."
        days = [
            entry.day
            for entry in self.masks
            if re.match(r"T\d\d[A-Z]{3}_|S2[A-D]_", entry.source.name) and not entry.band.offset
        ]
        if days and min(days) < _SENTINEL_OFFSET_SINCE <= max(days):
            yield (
                "Sentinel-2 images that were processed since 25 January 2022 have 1,000 added to "
                "every value, and this series has dates on both sides. Check that all its images "
                "have processing baseline 04.00 or later, or that the offset was removed."
            )


def _inspect(
    given: Sequence[RasterLike], mask_values: str, fills: Fills | None = None
) -> list[Source]:
    rasters = [
        replace(it, mask_values=mask_values or it.mask_values, fills=fills or it.fills)
        for it in map(Raster.of, given)
    ]
    return with_products([with_alpha(Source.inspect(raster)) for raster in rasters])


def _by_variable(observations: list[Observation], bands: str) -> dict[str, list[Observation]]:
    """Group the observations, keep the variables that `bands` picks, and check them."""
    groups: dict[str, list[Observation]] = defaultdict(list)
    for observation in observations:
        groups[observation.variable.casefold()].append(observation)
    if not groups:
        raise InputError("The rasters hold only masks. Give the images too.")
    every = list(groups.values())
    # B04 in a selection is the variable B4, whichever way the files spell it.
    offered = [Band("", re.sub(r"(?i)^b0", "B", group[0].variable)) for group in every]
    picked = select_bands(re.sub(r"(?i)\bb0", "B", bands), offered)
    variables = {every[position][0].variable: every[position] for position in picked}
    days = {name: {entry.day for entry in group} for name, group in variables.items()}
    total = len(set().union(*days.values()))
    if total < 2:
        raise InputError(
            f"All the rasters have the date {observations[0].day}, and a series needs several. "
            "If the date is wrong, list the dates in Dates (DATES)."
        )
    if rare := [name for name, own in days.items() if len(own) <= total / 2]:
        raise InputError(
            f"Each date needs the same bands, but {listed(rare, 5)} are on at most half of the "
            f"{counted(total, 'date')}. Name the bands alike, or pick some with Bands (BANDS)."
        )
    _refuse_mixed_landsats(variables)
    return variables


def _refuse_mixed_landsats(variables: dict[str, list[Observation]]) -> None:
    for name, group in variables.items():
        missions = (re.match(r"L[CETO]0?([4-9])", entry.source.name) for entry in group)
        if re.search(r"B\d", name) and len({found[1] >= "8" for found in missions if found}) > 1:
            raise InputError(
                f"“{name}” is another colour on Landsat 8 and 9 than on Landsat 4 to 7. Name the "
                "layers by colour and date instead, such as “red 2020-05-01”."
            )


def _pair(
    observations: list[Observation], covers: list[Observation], in_order: bool
) -> list[list[Observation]]:
    """Return each observation's masks: by date, or in order where the dates do not tell."""
    if not covers or (len(covers) == 1 and covers[0].time is None):
        return [covers] * len(observations)
    by_day = defaultdict(list)
    for cover in covers:
        by_day[cover.time and cover.day].append(cover)
    lacking = [entry.day for entry in observations if entry.day not in by_day]
    if not lacking:
        return [_of_day(entry, observations, by_day[entry.day]) for entry in observations]
    if len(covers) == len(observations) and (in_order or list(by_day) == [None]):
        return [[cover] for cover in covers]
    raise InputError(
        f"There is no mask for {listed(sorted(set(lacking)), 5)}. Give each date a mask with that "
        f"date in its name, or give {counted(len(observations), 'mask')} without dates in the "
        "order of the rasters."
    )


def _of_day(
    observation: Observation, observations: list[Observation], covers: list[Observation]
) -> list[Observation]:
    """Return the masks of one image, among those of a day that may have several images."""
    same_day = [entry for entry in observations if entry.day == observation.day]
    if len(same_day) == 1:
        return covers
    exact = [cover for cover in covers if cover.time == observation.time]
    if 0 < len(exact) < len(covers):
        return exact
    return [covers[same_day.index(observation)]] if len(covers) == len(same_day) else covers
