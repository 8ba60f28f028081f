"""What surrounds a cell: local means, texture, and the local shares of categories."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.errors import InputError
from ..base.wording import counted
from ..rasters.bands import Band, Kind
from ..rasters.windows import Cells
from .components import MOST_COMPONENTS, Components
from .derivation import (
    Block,
    Derivation,
    require_stored,
    stored_names,
    stored_numbers,
    stored_position,
    stored_radii,
    window_name,
)
from .filters import box_sums, box_weights, zero_filled

MOST_SHARES = 12  # of one categorical band
_TEXTURES = 2


def fit_context(
    radii: tuple[int, ...], bands: Sequence[Band], patches: Sequence[Cells]
) -> list[Derivation]:
    """Return the derivations for these bands, fitted to some patches of the scene."""
    table = np.concatenate([patch.table() for patch in patches])
    derivations: list[Derivation] = []
    if measured := [i for i, band in enumerate(bands) if band.kind is Kind.CONTINUOUS]:
        derivations.append(Context.fit(radii, measured, bands, patches))
    for position, band in enumerate(bands):
        if band.kind is Kind.CATEGORICAL:
            categories, counts = np.unique(table[:, position], return_counts=True)
            commonest = np.sort(categories[np.argsort(-counts, kind="stable")[:MOST_SHARES]])
            derivations.append(Shares(radii, position, band.name, tuple(commonest.tolist())))
    if not derivations:
        raise InputError("CONTEXT needs measurements or categories, and every band holds angles.")
    return derivations


@dataclass(frozen=True)
class Context(Derivation):
    """The mean of each continuous band in square windows, and the texture there.

    Texture is the standard deviation of the first two principal components. Where the bands are
    many, the means are those of the components too.
    """

    key = "context"

    radii: tuple[int, ...]
    positions: tuple[int, ...]
    names: tuple[str, ...]  # of what is averaged
    components: Components
    usual_textures: tuple[float, ...] = ()  # the scene's median for each texture band
    is_estimate: bool = False

    @classmethod
    def fit(
        cls,
        radii: tuple[int, ...],
        positions: Sequence[int],
        bands: Sequence[Band],
        patches: Sequence[Cells],
    ) -> Context:
        table = np.concatenate([patch.table()[:, positions] for patch in patches])
        many = len(positions) > MOST_COMPONENTS
        components = Components.fit(table, MOST_COMPONENTS if many else _TEXTURES)
        names = [f"component {number + 1}" for number in range(len(components))]
        names = names if many else [bands[position].name for position in positions]
        context = cls(radii, tuple(positions), tuple(names), components)
        textures = np.concatenate([context._textures_in(patch) for patch in patches], axis=1)
        return replace(context, usual_textures=tuple(np.median(textures, axis=1).tolist()))

    @property
    def margin(self) -> int:
        return max(self.radii)

    @property
    def bands(self) -> tuple[Band, ...]:
        subjects = [f"{name} mean" for name in self.names]
        subjects += [f"texture {number + 1}" for number in range(self._texture_count)]
        return tuple(Band("", f"{it} {window_name(r)}") for it in subjects for r in self.radii)

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        own = [] if self.averages_components else [(p,) for p in self.positions for _ in self.radii]
        return (*own, *[self.positions] * (len(self.bands) - len(own)))

    @property
    def averages_components(self) -> bool:
        return len(self.positions) > MOST_COMPONENTS

    def compute(self, block: Block, out: np.ndarray) -> None:
        planes = [block.values[position] for position in self.positions]
        components = self.components.project(planes)
        averaged = components if self.averages_components else planes
        dtype = np.result_type(averaged[0].dtype, np.float32)
        weights, targets = box_weights(block.valid, self.radii, dtype), iter(out)
        for plane in averaged:
            sums = box_sums(zero_filled(plane, block.valid, dtype), self.radii)
            for total, weight in zip(sums, weights):
                np.multiply(total, weight, out=next(targets))
        textures = (
            self.usual_textures if self.is_estimate else self._textures(components, block.valid)
        )
        for texture, target in zip(textures, targets):
            target[...] = texture

    def thinned(self, across: float, down: float) -> Derivation:
        # Distant cells differ more than neighbours do, so their texture would be far too high.
        return replace(self, radii=_thinned_radii(self.radii, across, down), is_estimate=True)

    def describe(self, bands: Sequence[Band]) -> str:
        noun = "principal component" if self.averages_components else "band"
        means = counted(len(self.names), noun)
        return f"Local means of {means}, and texture, in windows of {_windows(self.radii)} cells."

    def stored(self) -> dict[str, Any]:
        names = ("radii", "positions", "names", "usual_textures")
        return {name: list(getattr(self, name)) for name in names} | self.components.stored()

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], bands: Sequence[Band]) -> Derivation:
        positions = tuple(stored_position(p, bands, Kind.CONTINUOUS) for p in entry["positions"])
        require_stored(0 < len(positions) == len(set(positions)), "sources")
        radii = stored_radii(entry["radii"])
        components = Components.from_stored(entry, len(positions))
        averaged = len(components) if len(positions) > MOST_COMPONENTS else len(positions)
        names = stored_names(entry["names"], averaged)
        textures = min(len(components), _TEXTURES) * len(radii)
        usual = stored_numbers(entry["usual_textures"], textures)
        return cls(radii, positions, names, components, usual)

    @property
    def _texture_count(self) -> int:
        return min(len(self.components), _TEXTURES)

    def _textures(self, components: np.ndarray, valid: np.ndarray) -> Iterator[np.ndarray]:
        # In float32 the difference of the two means would drown the texture of smooth ground.
        wide = np.dtype(np.float64)
        weights = box_weights(valid, self.radii, wide)
        for component in components[:_TEXTURES]:
            plane = zero_filled(component, valid, wide)
            sums = box_sums(plane, self.radii), box_sums(plane * plane, self.radii)
            for total, squares, weight in zip(*sums, weights):
                spread = np.square(total)
                spread *= weight
                np.subtract(squares, spread, out=spread)
                variance = np.multiply(spread, weight, out=np.empty(spread.shape, np.float32))
                # Rounding can leave a variance of 0 slightly below it.
                yield np.sqrt(np.abs(variance, out=variance), out=variance)

    def _textures_in(self, patch: Cells) -> np.ndarray:
        """Return (texture bands, valid cells) for a patch without a margin."""
        with np.errstate(all="ignore"):
            components = self.components.project([patch.values[p] for p in self.positions])
        rim = [(self.margin, self.margin)] * 2
        padded = np.pad(components[:_TEXTURES], [(0, 0), *rim]), np.pad(patch.valid, rim)
        return np.array([texture[patch.valid] for texture in self._textures(*padded)])


@dataclass(frozen=True)
class Shares(Derivation):
    """The share of the cells in square windows that hold each category of one band."""

    key = "shares"

    radii: tuple[int, ...]
    position: int
    name: str
    categories: tuple[float, ...]

    @property
    def margin(self) -> int:
        return max(self.radii)

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(
            Band("", f"{self.name} {category:.10g} share {window_name(radius)}")
            for category in self.categories
            for radius in self.radii
        )

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        return ((self.position,),) * len(self.bands)

    def compute(self, block: Block, out: np.ndarray) -> None:
        weights, targets = box_weights(block.valid, self.radii, np.dtype(np.float32)), iter(out)
        counter = np.min_scalar_type((2 * self.margin + 1) ** 2)
        for category in self.categories:
            members = (block.values[self.position] == category) & block.valid
            for count, weight in zip(box_sums(members.astype(counter), self.radii), weights):
                np.multiply(count, weight, out=next(targets), dtype=np.float32)

    def thinned(self, across: float, down: float) -> Derivation:
        return replace(self, radii=_thinned_radii(self.radii, across, down))

    def describe(self, bands: Sequence[Band]) -> str:
        categories = counted(len(self.categories), "category", "categories")
        name, windows = bands[self.position].name, _windows(self.radii)
        return f"Local shares of {categories} of “{name}”, in windows of {windows} cells."

    def stored(self) -> dict[str, Any]:
        lists = {"radii": list(self.radii), "categories": list(self.categories)}
        return {"position": self.position, "name": self.name, **lists}

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], bands: Sequence[Band]) -> Derivation:
        categories = stored_numbers(entry["categories"])
        require_stored(0 < len(categories) <= MOST_SHARES, "categories")
        position = stored_position(entry["position"], bands, Kind.CATEGORICAL)
        name = stored_names([entry["name"]], 1)[0]
        return cls(stored_radii(entry["radii"]), position, name, categories)


def _thinned_radii(radii: Sequence[int], across: float, down: float) -> tuple[int, ...]:
    return tuple(round(radius / math.sqrt(across * down)) for radius in radii)


def _windows(radii: Sequence[int]) -> str:
    return ", ".join(map(window_name, radii))
