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
from ...rasters.aligned import Bounds, RasterLike, keeps_clouds
from ...rasters.alignment import coverage, default_base
from ...rasters.bands import Band, is_narrowing, select_bands
from ...rasters.grid import Grid, covering_grid, first_crs
from ...rasters.notes import scene_warnings
from ...rasters.source import Fills, Raster, Source, distinct_sources
from ...rasters.undeclared import with_alpha, with_quality
from .dating import Observation, observe, refuse_identical_names, times_of
from .harmonising import as_reflectance, by_measure, refuse_mixed_units, sensor_names
from .settings import AS_STORED, SeriesOptions

_MOST_EMPTY = 10  # times the area of the images


@dataclass(frozen=True, eq=False)
class Archive:
    variables: dict[str, list[Observation]]  # the observations of each, in the order given
    masks: dict[Observation, list[Observation]]  # of each observation
    left_out: list[str]  # the variables that are optional, or that not every sensor has

    @classmethod
    def open(
        cls, rasters: Sequence[RasterLike], masks: Sequence[RasterLike], options: SeriesOptions
    ) -> Archive:
        """Open the images and masks. Quality bands among `rasters` are masks too."""
        if not rasters:
            raise InputError("Choose the rasters of the series.")
        dates, mask_values = options.dates, options.mask_values
        sources = _inspect(rasters, "" if masks else mask_values)
        given_masks = _inspect(masks, mask_values, Fills())
        times = times_of(sources, dates)
        found = observe([as_reflectance(*it, options.units) for it in zip(sources, times)], times)
        if undated := [entry.source.name for entry in found if entry.time is None]:
            raise InputError(
                f"No date was found for {listed(dict.fromkeys(undated), 5)} in the band "
                "descriptions, the names or the metadata. List the dates in Dates (DATES)."
            )
        covers = observe(given_masks, times_of(given_masks))
        own_covers = [entry for entry in found if entry.band.quality]
        if mask_values and not (covers or own_covers or any(it.scene for it in sources)):
            raise InputError("Mask values (MASK_VALUES) are given, but no masks (MASKS).")
        covers += [entry for entry in own_covers if not keeps_clouds(entry.source.raster)]
        images = by_measure([entry for entry in found if not entry.band.quality])
        refuse_identical_names(images)
        variables, left_out = _by_variable(images, options.bands)
        if options.units != AS_STORED:
            refuse_mixed_units(variables)
        paired: dict[Observation, list[Observation]] = {}
        for observations in variables.values():
            # A scene has its own mask, so only MASKS can add to it.
            paired |= {entry: [] for entry in observations}
            masked = [entry for entry in observations if masks or not entry.source.scene]
            paired.update(zip(masked, _pair(masked, covers, in_order=bool(dates))))
        return cls(variables, paired, left_out)

    @property
    def days(self) -> list[date]:
        return sorted({observation.day for observation in self.masks})

    @property
    def sources(self) -> list[Source]:
        """Return the rasters that hold the observations."""
        return distinct_sources(entry.source for entry in self.masks)

    @property
    def covers(self) -> list[Observation]:
        """Return every mask that is in use."""
        return list(dict.fromkeys(cover for covers in self.masks.values() for cover in covers))

    @property
    def has_masks(self) -> bool:
        return bool(self.covers) or any(it.scene and it.scene.quality for it in self.sources)

    @property
    def sensor(self) -> str:
        """Return the name of the sensor of all the images, or ""."""
        names = set(sensor_names(list(self.masks)))
        return names.pop() if len(names) == 1 else ""

    def grid(self, base: Source | None, bounds: Bounds | None = None) -> Grid:
        """Return the cells of `base` where it has an image, or else those that any image covers."""
        first = base or default_base([entry.source for entry in self.masks])
        grids = list(dict.fromkeys(source.grid for source in self.sources))
        lattice = replace(first.grid, crs=first_crs([first.grid, *grids]))
        whole = lattice if base else covering_grid([lattice, *grids])
        places = [coverage(whole, grid) for grid in grids]
        covered = sum(math.prod(place.shape) for place in places if place)
        if not covered or (not base and math.prod(whole.window.shape) > _MOST_EMPTY * covered):
            apart = [s.name for s in self.sources if not coverage(lattice, s.grid)]
            raise InputError(
                f"The rasters “{first.name}” and {listed(apart, 3)} lie far apart. "
                "Check that each has the right CRS."
            )
        return whole.cropped(whole.window_for_extent(bounds))

    def warnings(self, grid: Grid) -> Iterator[str]:
        sources = distinct_sources(cover.source for cover in self.covers)
        if off := [source.name for source in sources if not coverage(grid, source.grid)]:
            yield f"These masks lie off the grid, and mask nothing: {listed(off, 5)}."
        yield from scene_warnings(self.sources)


def _inspect(
    given: Sequence[RasterLike], mask_values: str, fills: Fills | None = None
) -> list[Source]:
    rasters = [
        replace(it, mask_values=mask_values or it.mask_values, fills=fills or it.fills)
        for it in map(Raster.of, given)
    ]
    return with_quality([with_alpha(Source.inspect(raster)) for raster in rasters])


def _by_variable(
    observations: list[Observation], bands: str
) -> tuple[dict[str, list[Observation]], list[str]]:
    """Return the observations of the variables that `bands` picks, and the names of the others.

    Unless it picks some, optional variables and those that a sensor lacks are left out.
    """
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
    left_out = [] if is_narrowing(bands) else _not_shared(variables)
    variables = {name: group for name, group in variables.items() if name not in left_out}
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
    return variables, left_out


def _not_shared(variables: dict[str, list[Observation]]) -> list[str]:
    """Return the variables that are optional, or that a sensor or half of the scenes lack."""
    sensors = {name: set(sensor_names(group)) - {""} for name, group in variables.items()}
    every = set().union(*sensors.values())
    days = {entry.day for group in variables.values() for entry in group}
    names = [
        name
        for name, group in variables.items()
        if any(entry.band.is_optional for entry in group)
        or set() < sensors[name] < every
        or (group[0].source.scene and len({entry.day for entry in group}) <= len(days) / 2)
    ]
    return names if len(names) < len(variables) else []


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
