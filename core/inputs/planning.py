"""From what a user asks for, such as `CONTEXT=1,3,7`, to a recipe that is fitted to the rasters."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Union

from ..base.errors import InputError
from ..rasters.bands import Kind
from ..rasters.source import Raster
from ..rasters.stack import RasterLike, Stack
from .cell_size import CellSize
from .context import fit_context
from .derivation import Derivation, parse_radii
from .indices import Index, IndexBuilder
from .recipe import Coordinates, Recipe
from .settings import DEFAULT_TERRAIN_RADII
from .survey import Survey, whole_extent
from .terrain import Terrain, height_unit_of

Radii = Union[str, int, Sequence[int]]


def plan_recipe(
    layers: Stack,
    earlier: Recipe,
    *,
    indices: str | Sequence[str] = "",
    band_roles: str = "",
    context: Radii = "",
    terrain: RasterLike | None = None,
    terrain_radii: Radii = DEFAULT_TERRAIN_RADII,
    height_unit: float | None = None,
    coordinates: bool = False,
) -> tuple[Recipe, list[str]]:
    """Return the `earlier` recipe with the derivations that are asked for, and any warnings."""
    survey, radii = Survey(layers), parse_radii(context, "CONTEXT")
    derivations: list[Derivation] = list(earlier.derivations)
    warnings = []
    if indices:
        builder = IndexBuilder(layers, band_roles, survey)
        derivations += builder.build(indices if isinstance(indices, str) else "\n".join(indices))
        warnings = builder.warnings
    if radii:
        derivations += fit_context(radii, layers.bands, survey.patches)
    if terrain is not None:
        derivations.append(_terrain(layers, Raster.of(terrain), terrain_radii, height_unit))
    if coordinates:
        derivations.append(Coordinates())
    distinct = tuple(dict.fromkeys(derivations))
    _refuse_repeated_names(distinct)
    has_margin = any(derivation.margin for derivation in distinct)
    size = earlier.cell_size or (CellSize.of(whole_extent(layers)[0]) if has_margin else None)
    return Recipe(distinct, size), warnings


def elevation_band(layers: Stack, raster: Raster) -> int:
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


def _terrain(layers: Stack, raster: Raster, radii: Radii, height_unit: float | None) -> Terrain:
    offered = elevation_band(layers, raster)
    position = layers.chosen.index(offered) if offered in layers.chosen else None
    if position is None or layers.bands[position].kind is not Kind.CONTINUOUS:
        raise InputError(f"The elevation raster “{raster.title}” must be a continuous input.")
    if height_unit is None:
        height_unit = height_unit_of(layers.sources[position], layers.bands[position].label)
    scales = parse_radii(radii or DEFAULT_TERRAIN_RADII, "TERRAIN_RADII") or (1,)
    return Terrain(scales, position, float(height_unit))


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
