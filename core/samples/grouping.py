"""Where each sample came from, and from that, which samples validation holds out together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.defaults import DEFAULT_FOLDS
from ..base.errors import InputError
from ..base.progress import Progress
from ..base.rows import numbered_by_first_row, rows_by_class, thinned
from ..base.wording import counted
from ..rasters.aligned import AlignedRasters
from ..rasters.ground import local_scale, nearest_distances
from ..rasters.overview import overview
from ..targets.legend import label_key
from .fields import GROUP_FIELD, SCENE_FIELD, SOURCE_AREA_FIELD
from .folds import spatial_blocks
from .neighbours import components, group_centres, patches
from .samples import Samples

_STEPS = 2**20  # across the samples' extent, where they are not cells of one grid
_MAP_SIDE, _MEASURED, _QUANTILES = 32, 400, np.linspace(0.025, 0.975, 20)
_SQUARES_ACROSS = np.geomspace(3.9, 250, 13)
_LEAST_OVERLAP = 0.25  # of the samples that one of two groups shares with other scenes


class Origins(NamedTuple):
    """One entry for each sample. Names are objects, and None where a sample has none."""

    scenes: np.ndarray
    areas: np.ndarray  # the feature that it was cut from
    groups: np.ndarray  # the areas that belong together, within the scene
    cells: np.ndarray | None  # (samples, 2): column and row

    @classmethod
    def of_cells(cls, cells: np.ndarray) -> Origins:
        """Return the origins of cells that belong to no area."""
        nothing = np.full(len(cells), None)
        return cls(nothing, nothing, nothing, cells)

    @classmethod
    def of_fields(cls, own: Mapping[str, Sequence[object]], count: int) -> Origins:
        """Return the origins, without cells, that the fields of extracted samples record."""
        names = (SCENE_FIELD, SOURCE_AREA_FIELD, GROUP_FIELD)
        scenes, areas, groups = (as_names(own.get(name), count) for name in names)
        return cls(scenes, areas, groups, None)

    def take(self, chosen: np.ndarray) -> Origins:
        cells = None if self.cells is None else self.cells[chosen]
        return Origins(self.scenes[chosen], self.areas[chosen], self.groups[chosen], cells)

    def area_numbers(self) -> np.ndarray:
        """Return a number for each sample's area, and -1 for a sample that stands alone."""
        named, numbers = is_named(self.areas), np.full(len(self.areas), -1)
        numbers[named] = numbered(zip(self.scenes[named], self.areas[named], self.groups[named]))
        return numbers

    def group_numbers(self) -> np.ndarray:
        """Return a number for each sample's group or else its area, and -1 without either."""
        named, numbers = is_named(self.areas) | is_named(self.groups), np.full(len(self.areas), -1)
        rows = zip(self.scenes[named], self.areas[named], self.groups[named])
        numbers[named] = numbered((scene, own, own is None and area) for scene, area, own in rows)
        return numbers


def is_named(names: np.ndarray) -> np.ndarray:
    """Return which of the names are not None."""
    return np.not_equal(names, np.array(None))


def as_names(column: Sequence[object] | np.ndarray | None, count: int) -> np.ndarray:
    """Return a field's values as an array of names, with None for blanks or without the field."""
    names = np.full(count, None)
    if column is not None:
        blank = {value for value in set(column) if label_key(value) is None}
        names[:] = [None if value in blank else value for value in column]
    return names


def numbered(keys: Iterable[object]) -> np.ndarray:
    """Return a number for each key, counted from 0 as they first appear, and -1 for None."""
    known: dict[object, int] = {None: -1}
    return np.array([known.setdefault(key, len(known) - 1) for key in keys], dtype=np.intp)


def group_samples(
    samples: Samples,
    origins: Origins,
    chosen: np.ndarray | None,
    block_size: float | None,
    progress: Progress,
) -> Samples:
    """Return the samples with their groups.

    A sample's group is its name in `chosen`, or else its area's group, or else its spatial block.
    With `block_size`, in metres, all of these go whole into squares of that size.
    """
    groups, noun = origins.group_numbers(), "area"
    scenes = numbered(origins.scenes) if is_named(origins.scenes).any() else np.zeros_like(groups)
    if np.ptp(scenes) and samples.positions is not None and chosen is None:
        groups = _join_repeated_places(groups, scenes, samples, progress)
    if chosen is not None:
        keys = {value: label_key(value) for value in set(chosen)}
        own, noun = numbered(map(keys.get, chosen)), "group"
        groups = np.where(own < 0, groups, groups.max() + 1 + own)
        if blank := int(np.sum(own < 0)):
            progress.warn(f"The group field is blank for {counted(blank, 'sample')}.")
    alone, areas = groups < 0, origins.area_numbers() + 1
    in_areas = (areas > 0) & (np.bincount(areas)[areas] > 1)
    samples = replace(samples, fill_areas=bool(in_areas.mean() > 0.5))
    units = np.where(alone, -1 - np.arange(len(groups)), groups)
    is_measured = samples.are_points and not samples.class_count and not np.ptp(scenes)
    if block_size:
        groups, noun = _blocks_of_size(samples, units, block_size), "block"
    elif is_measured and samples.stack and chosen is None and alone.any():
        groups, noun = _blocks_spaced_as_map(samples, units, samples.stack.rasters), "block"
        samples = replace(samples, are_spaced_as_map=True)
    elif alone.any():
        blocks, own_noun = _default_blocks(samples, origins.cells, scenes)
        groups, noun = np.where(alone, -1 - blocks, groups), own_noun if alone.all() else noun
    # Numbered by their first samples, so that the features' order cannot matter.
    return replace(samples, groups=numbered_by_first_row(groups), group_noun=noun)


def blocks_of_places(positions: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Return each place's spatial block. Those that share a unit, from 0, share a block."""
    centres = group_centres(positions, np.where(units < 0, -1 - np.arange(len(units)), units))
    offsets = centres - centres.min(axis=0)
    return spatial_blocks(*(offsets / (offsets.max() or 1) * _STEPS).astype(np.int64).T)


def _default_blocks(
    samples: Samples, cells: np.ndarray | None, scenes: np.ndarray
) -> tuple[np.ndarray, str]:
    """Return each sample's spatial block, or its row if it has no place, and the word for that."""
    if samples.positions is not None and (cells is None or np.ptp(scenes)):
        units = patches(samples.positions) if cells is None else np.full(len(samples), -1)
        return blocks_of_places(samples.positions, units), "block"
    if cells is None:
        return np.arange(len(samples)), "row"
    return spatial_blocks(*cells.T) * (np.ptp(scenes) + 1) + scenes - scenes.min(), "block"


def _blocks_spaced_as_map(
    samples: Samples, units: np.ndarray, rasters: AlignedRasters
) -> np.ndarray:
    """Return blocks whose distances from test to training samples match those from the map.

    This is nearest-neighbour distance matching (Linnenbrink et al. 2024), over sizes of square.
    """
    grid, cells = overview(rasters.subset([0]), _MAP_SIDE)
    rows, columns = np.nonzero(cells.valid if cells.valid.any() else ~cells.valid)
    metres = local_scale(samples.places, samples.crs)
    points, centres = samples.places * metres, group_centres(samples.places, units) * metres
    mapped = np.column_stack(grid.to_map(columns + 0.5, rows + 0.5)) * metres
    wanted = np.quantile(nearest_distances(mapped, points), _QUANTILES)

    def mismatch(blocks: np.ndarray) -> float:
        folds = np.random.default_rng(0).permutation(blocks.max() + 1)[blocks] % DEFAULT_FOLDS
        found = [
            nearest_distances(thinned(points[folds == it], _MEASURED), points[folds != it])
            for it in range(DEFAULT_FOLDS)
        ]
        return float(np.abs(np.quantile(np.concatenate(found), _QUANTILES) - wanted).mean())

    offsets = centres - centres.min(axis=0)
    keys = [np.floor(offsets / (offsets.max() or 1) * it) @ [1, 1j] for it in _SQUARES_ACROSS]
    every = [np.unique(it, return_inverse=True)[1] for it in (*keys, units)]
    enough = [it for it in every if it.max() + 1 >= 2 * DEFAULT_FOLDS]
    return min(enough, key=mismatch, default=every[-1])


def _blocks_of_size(samples: Samples, units: np.ndarray, metres: float) -> np.ndarray:
    """Return the square that holds the centre of each sample's unit."""
    if samples.positions is None:
        raise InputError(
            "BLOCK_SIZE needs samples with a place, and this table has neither geometry nor the "
            "fields X and Y. Use GROUP_FIELD instead."
        )
    centres = group_centres(samples.positions, units)
    centres *= local_scale(centres, samples.crs)
    blocks = numbered(map(tuple, np.floor(centres / metres).tolist()))
    if not blocks.any():
        raise InputError(
            f"With BLOCK_SIZE {metres:,.10g}, all samples lie in one block, so none could be held "
            f"out. They span {np.ptp(centres, axis=0).max():,.6g}. Choose a smaller size."
        )
    return blocks


def _join_repeated_places(
    groups: np.ndarray, scenes: np.ndarray, samples: Samples, progress: Progress
) -> np.ndarray:
    """Return the groups, with those joined that hold the same place on several dates."""
    joined, members = groups.copy(), groups >= 0
    if members.any():
        places = samples.places[members]
        joined[members] = joined_across_scenes(
            groups[members], scenes[members], places, samples.cell_size
        )
    if len(np.unique(joined)) < len(np.unique(groups)):
        progress.log("Areas that cover the same place in several scenes are held out together.")
    return joined


def coarsest_cell(
    positions: np.ndarray, cells: np.ndarray, scenes: np.ndarray
) -> np.ndarray | None:
    """Return the largest width and height of the scenes' cells, or None if they cannot be told.

    They follow from how far the samples spread, in map units and in columns and rows.
    """
    size, own = np.zeros(2), np.unique(scenes, return_inverse=True)[1]
    for rows in rows_by_class(own, own.max() + 1):
        spans = np.ptp(cells[rows], axis=0)
        size = np.maximum(size, np.ptp(positions[rows], axis=0) / np.where(spans, spans, np.inf))
    return np.where(size > 0, size, size.max()) if size.any() else None


def joined_across_scenes(
    groups: np.ndarray, scenes: np.ndarray, positions: np.ndarray, cell: np.ndarray | None
) -> np.ndarray:
    """Return the groups, from 0, with one number for those that cover the same place."""
    links = np.array([groups, groups[_first_at_place(positions.round(6))]])
    if cell is not None:
        first = _first_at_place(np.floor(positions / cell))
        near = np.array([groups, groups[first]])[:, scenes != scenes[first]]
        links = np.hstack([links, _overlapping(near)])
    return components(links, groups.max() + 1)[groups]


def _first_at_place(places: np.ndarray) -> np.ndarray:
    """Return, for each row, the position of the first row that equals it."""
    _, first, inverse = np.unique(places @ [1, 1j], return_index=True, return_inverse=True)
    return first[inverse]


def _overlapping(links: np.ndarray) -> np.ndarray:
    """Return the links (2, samples) between groups that share more than their edges.

    On grids that are shifted, the edges alone would chain all the parcels of a map into one group.
    """
    if not links.size:
        return links
    pairs, counts = np.unique(links, axis=1, return_counts=True)
    totals = [np.bincount(side, counts)[side] for side in pairs]
    return pairs[:, counts >= _LEAST_OVERLAP * np.minimum(*totals)]
