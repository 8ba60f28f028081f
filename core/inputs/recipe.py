"""The recipe of a model's derived bands: planning it for the rasters, and storing it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from ..base import limits
from ..base.errors import InputError, ModelFileError
from ..rasters.aligned import AlignedRasters, RasterLike
from ..rasters.bands import Band, Kind
from ..rasters.source import Raster
from .cell_size import CellSize
from .context import Context, Shares, fit_context
from .derivation import Block, Derivation, parse_radii, require_stored
from .indices import Index, IndexBuilder
from .ratios import Ratios
from .settings import DEFAULT_TERRAIN_RADII, DerivedInputs
from .survey import Survey
from .terrain import Terrain, height_unit_of
from .window_statistics import CLOSING, GRADIENT, MEAN, OPENING, TEXTURE


@dataclass(frozen=True)
class Coordinates(Derivation):
    """Each cell's x and y, in the grid's CRS."""

    key = "coordinates"
    dtype = np.float64
    bands = (Band("", "x"), Band("", "y"))
    sources = ((), ())

    def compute(self, block: Block, out: np.ndarray) -> None:
        out[0], out[1] = block.grid.to_map(block.columns + 0.5, block.rows + 0.5)

    def describe(self, bands: Sequence[Band]) -> str:
        return "The coordinates x and y of each cell."


_DERIVATIONS = {kind.key: kind for kind in (Index, Ratios, Context, Shares, Terrain, Coordinates)}


@dataclass(frozen=True)
class Recipe:
    """A model's derivations. Their bands follow those of the layers, in this order."""

    derivations: tuple[Derivation, ...] = ()
    cell_size: CellSize | None = None  # where a derivation looks at a cell's neighbours

    @cached_property
    def bands(self) -> tuple[Band, ...]:
        return tuple(band for derivation in self.derivations for band in derivation.bands)

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        return tuple(own for derivation in self.derivations for own in derivation.sources)

    @property
    def margin(self) -> int:
        return max((derivation.margin for derivation in self.derivations), default=0)

    def only(self, kept: Iterable[Band]) -> Recipe:
        """Return the recipe of these bands, and of any that are computed with them."""
        kept = set(kept)
        parts = (it.only([band in kept for band in it.bands]) for it in self.derivations)
        derivations = tuple(chain.from_iterable(parts))
        return Recipe(derivations, self.cell_size if Recipe(derivations).margin else None)

    def describe(self, bands: Sequence[Band]) -> list[str]:
        """Return a sentence for each derivation, given the layers' bands."""
        return [derivation.describe(bands) for derivation in self.derivations]

    def stored(self) -> dict[str, Any]:
        return {
            "derivations": [{"key": it.key, **it.stored()} for it in self.derivations],
            "cell_size": self.cell_size and self.cell_size.stored(),
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], bands: Sequence[Band]) -> Recipe:
        """Rebuild it for the bands that the layers give."""
        entries, size = stored["derivations"], stored.get("cell_size")
        limits.INPUTS.check(len(entries), "It")
        if unknown := [entry["key"] for entry in entries if entry["key"] not in _DERIVATIONS]:
            raise ModelFileError(f"Its derived input “{unknown[0]}” is unknown to this version.")
        derivations = tuple(_DERIVATIONS[e["key"]].from_stored(e, bands) for e in entries)
        recipe = cls(derivations, None if size is None else CellSize.from_stored(size))
        require_stored(bool(recipe.margin) == bool(recipe.cell_size), "cell sizes")
        return recipe


NO_RECIPE = Recipe()


def plan_recipe(
    layers: AlignedRasters, earlier: Recipe, *, terrain: RasterLike | None = None, **given: Any
) -> Recipe:
    """Return the `earlier` recipe with the `DerivedInputs` that are given."""
    asked, survey = DerivedInputs(**given), Survey(layers)
    derivations = list(earlier.derivations)
    if asked.indices:
        derivations += IndexBuilder(layers, asked.band_roles, survey).build(asked.indices)
    if asked.ratios:
        derivations.append(Ratios.fit(layers.bands, survey.table))
    radii = {
        **dict.fromkeys((MEAN, TEXTURE), parse_radii(asked.context, "CONTEXT")),
        GRADIENT: parse_radii(asked.gradients, "GRADIENTS"),
        **dict.fromkeys((OPENING, CLOSING), parse_radii(asked.shapes, "SHAPES")),
    }
    if any(radii.values()):
        derivations += fit_context(radii, layers.bands, survey.patches)
    if terrain is not None:
        derivations.append(_terrain(layers, Raster.of(terrain), asked))
    if asked.coordinates:
        derivations.append(Coordinates())
    distinct = tuple(dict.fromkeys(derivations))
    _refuse_repeated_names(distinct)
    has_margin = any(derivation.margin for derivation in distinct)
    size = earlier.cell_size or (CellSize.of(layers.whole) if has_margin else None)
    return Recipe(distinct, size)


def elevation_band(layers: AlignedRasters, raster: Raster) -> int:
    """Return the position of the elevation among all the bands that the rasters offer."""
    sources = [source for source in layers.given for _ in source.bands]
    own = [i for i, source in enumerate(sources) if source.raster.is_same_data(raster)]
    if not own:
        raise InputError(f"The elevation raster “{raster.title}” is not one of the inputs.")
    own = own[: len(sources[own[0]].bands)]
    pattern = r"(?i)elev(ation)?|height|altitude|d[est]m"
    named = [i for i in own if re.fullmatch(pattern, layers.offered[i].label)]
    if len(own) > 1 and len(named) != 1:
        raise InputError(
            f"The elevation raster (TERRAIN) must have one band, or one that is named “elevation”. "
            f"“{raster.title}” has {len(own):,} bands."
        )
    return (named or own)[0]


def _terrain(layers: AlignedRasters, raster: Raster, asked: DerivedInputs) -> Terrain:
    offered = elevation_band(layers, raster)
    position = layers.chosen.index(offered) if offered in layers.chosen else None
    if position is None or layers.bands[position].kind is not Kind.CONTINUOUS:
        raise InputError(f"The elevation raster “{raster.title}” must be a continuous input.")
    unit = asked.height_unit or height_unit_of(
        layers.sources[position], layers.bands[position].label
    )
    radii = parse_radii(asked.terrain_radii or DEFAULT_TERRAIN_RADII, "TERRAIN_RADII")
    return Terrain(radii or (1,), position, float(unit))


def _refuse_repeated_names(derivations: Sequence[Derivation]) -> None:
    names = Counter(band.name for derivation in derivations for band in derivation.bands)
    for name in (derivation.name for derivation in derivations if isinstance(derivation, Index)):
        if names[name] > 1:
            raise InputError(
                f"Two derived inputs are named “{name}”. Give the formula another name."
            )
        if name in (band.name for band in Coordinates.bands):
            raise InputError(
                f"“{name}” is the name of a coordinate. Give the formula another name."
            )
