"""What surrounds a cell: local means, texture, gradients, shapes, and shares of categories."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby
from typing import Any, NamedTuple

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.wording import counted, joined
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
from .filters import box_sums, box_weights, trim
from .window_statistics import (
    CLOSING,
    COMPONENT_MEAN,
    DIFFERENCES,
    GRADIENT,
    MEAN,
    OPENING,
    STATISTICS,
    TEXTURE,
    Windows,
)

MOST_SHARES = 12  # of one categorical band
_LEADING = 2  # the components of which more than the mean is taken

Radii = Mapping[str, Sequence[int]]  # by statistic


def fit_context(radii: Radii, bands: Sequence[Band], patches: Sequence[Cells]) -> list[Derivation]:
    """Return the derivations for these bands, fitted to some patches of the scene."""
    table = np.concatenate([patch.table() for patch in patches])
    derivations: list[Derivation] = []
    if measured := [i for i, band in enumerate(bands) if band.kind is Kind.CONTINUOUS]:
        derivations.append(Context.fit(radii, measured, bands, patches))
    for position, band in enumerate(bands):
        if band.kind is Kind.CATEGORICAL and radii.get(MEAN):
            categories, counts = np.unique(table[:, position], return_counts=True)
            commonest = np.sort(categories[np.argsort(-counts, kind="stable")[:MOST_SHARES]])
            own = tuple(radii[MEAN]), position, band.name, tuple(commonest.tolist())
            derivations.append(Shares(*own))
    if not derivations:
        raise InputError(
            "CONTEXT needs measurements or categories, and every band holds angles."
            if radii.get(MEAN)
            else "GRADIENTS and SHAPES need a band of measurements."
        )
    return derivations


class Measure(NamedTuple):
    """One band of a `Context`: a statistic of a band or a component, in a square window."""

    title: str  # the band's name, without the window
    statistic: str
    subject: int  # for MEAN, a position among the layers' bands; otherwise among the components
    radius: int
    usual: float = 0.0  # the scene's median, for the `DIFFERENCES`

    @property
    def margin(self) -> int:
        twice = self.statistic in (OPENING, CLOSING)
        return self.radius * (1 + twice) + (self.statistic == GRADIENT)


@dataclass(frozen=True)
class Context(Derivation):
    """Statistics of the continuous bands in square windows.

    Means are of each band or, where the bands are many, of their principal components. The other
    statistics are of the first two components.
    """

    key = "context"

    measures: tuple[Measure, ...]
    positions: tuple[int, ...]  # of the bands that the components are made of
    components: Components
    is_estimate: bool = False

    @classmethod
    def fit(
        cls, radii: Radii, positions: Sequence[int], bands: Sequence[Band], patches: Sequence[Cells]
    ) -> Context:
        table = np.concatenate([patch.table()[:, positions] for patch in patches])
        many = len(positions) > MOST_COMPONENTS
        components = Components.fit(table, MOST_COMPONENTS if many else _LEADING)
        names = [bands[position].name for position in positions]
        measures = _measures(radii, positions, names, len(components))
        context = cls(tuple(measures), tuple(positions), components)
        differences = [it for it in measures if it.statistic in DIFFERENCES]
        if not differences:
            return context
        found = np.hstack(list(map(replace(context, measures=tuple(differences))._of, patches)))
        usual = dict(zip(differences, np.median(found, axis=1).tolist()))
        return replace(
            context, measures=tuple(it._replace(usual=usual.get(it, 0.0)) for it in measures)
        )

    @property
    def margin(self) -> int:
        return max(it.margin for it in self.measures)

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(Band("", f"{it.title} {window_name(it.radius)}") for it in self.measures)

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        return tuple(
            (it.subject,) if it.statistic == MEAN else self.positions for it in self.measures
        )

    def compute(self, block: Block, out: np.ndarray) -> None:
        margin, windows = self.margin, Windows(block.valid, self.margin)
        projected = [it for it in self.measures if it.statistic != MEAN]
        reach = max((it.margin for it in projected), default=0)
        if projected:
            planes = [trim(block.values[at], margin - reach) for at in self.positions]
            components = self.components.project(planes, max(it.subject for it in projected) + 1)
        for (statistic, subject), group in groupby(self.measures, lambda it: it[1:3]):
            measures = list(group)
            targets, out = out[: len(measures)], out[len(measures) :]
            # Distant cells differ more than neighbours do, so thinned cells would seem too rough.
            if self.is_estimate and statistic in DIFFERENCES:
                targets[...] = np.reshape([it.usual for it in measures], (-1, 1, 1))
                continue
            needed = max(it.margin for it in measures)
            plane = (
                trim(block.values[subject], margin - needed)
                if statistic == MEAN
                else trim(components[subject], reach - needed)
            )
            STATISTICS[statistic](windows, plane, [it.radius for it in measures], targets)

    def thinned(self, across: float, down: float) -> Derivation:
        measures = (it._replace(radius=_thinned(it.radius, across, down)) for it in self.measures)
        return replace(self, measures=tuple(measures), is_estimate=True)

    def only(self, kept: Sequence[bool]) -> list[Derivation]:
        return [replace(self, measures=tuple(compress(self.measures, kept)))] * any(kept)

    def describe(self, bands: Sequence[Band]) -> str:
        parts = []
        for statistic, group in groupby(self.measures, lambda it: it.statistic):
            measures = list(group)
            noun = "band" if statistic == MEAN else "principal component"
            subjects = counted(len({it.subject for it in measures}), noun)
            windows = _windows(it.radius for it in measures)
            parts.append(f"the {statistic.split()[-1]} of {subjects} ({windows})")
        return f"In windows of cells, {joined(parts)}."

    def stored(self) -> dict[str, Any]:
        measures = [it._asdict() for it in self.measures]
        return {"measures": measures, "positions": list(self.positions)} | self.components.stored()

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], bands: Sequence[Band]) -> Derivation:
        positions = tuple(stored_position(p, bands, Kind.CONTINUOUS) for p in entry["positions"])
        require_stored(0 < len(positions) == len(set(positions)), "sources")
        components = Components.from_stored(entry, len(positions))
        if "measures" not in entry:
            measures = _from_version_2(entry, positions, len(components))
        else:
            limits.INPUTS.check(len(entry["measures"]), "It")
            measures = [Measure(**it) for it in entry["measures"]]
        require_stored(measures, "statistics")
        for title, statistic, subject, radius, usual in measures:
            subjects = positions if statistic == MEAN else range(len(components))
            require_stored(statistic in STATISTICS, "statistics")
            require_stored(type(subject) is int and subject in subjects, "sources")
            stored_names([title], 1), stored_radii([radius]), stored_numbers([usual])
        return cls(tuple(measures), positions, components)

    def _of(self, patch: Cells) -> np.ndarray:
        """Return (bands, valid cells) for a patch without a margin."""
        rim = [(self.margin, self.margin)] * 2
        out = np.empty((len(self.measures), *patch.valid.shape), np.float32)
        values, valid = np.pad(patch.values, [(0, 0), *rim]), np.pad(patch.valid, rim)
        with np.errstate(all="ignore"):
            self.compute(Block.unplaced(values, valid), out)
        return out[:, patch.valid]


def _measures(
    radii: Radii, positions: Sequence[int], names: Sequence[str], components: int
) -> list[Measure]:
    """Return a measure for each statistic, subject and radius. `names` go with the positions."""
    subjects = [(f"{name} mean", MEAN, at) for name, at in zip(names, positions)]
    if len(positions) > MOST_COMPONENTS:
        subjects = [(f"component {at + 1} mean", COMPONENT_MEAN, at) for at in range(components)]
    subjects += [
        (f"{statistic} {at + 1}", statistic, at)
        for statistic in (TEXTURE, GRADIENT, OPENING, CLOSING)
        for at in range(min(components, _LEADING))
    ]
    radii = {**radii, COMPONENT_MEAN: radii.get(MEAN, ())}
    return [Measure(*it, radius) for it in subjects for radius in radii.get(it[1], ())]


def _from_version_2(
    entry: Mapping[str, Any], positions: Sequence[int], components: int
) -> list[Measure]:
    """Return the means and the textures that version 2 implied for each of its radii."""
    radii = dict.fromkeys((MEAN, TEXTURE), stored_radii(entry["radii"]))
    count = components if len(positions) > MOST_COMPONENTS else len(positions)
    measures = _measures(radii, positions, stored_names(entry["names"], count), components)
    means = count * len(radii[MEAN])
    usual = (0.0,) * means + stored_numbers(entry["usual_textures"], len(measures) - means)
    return [it._replace(usual=own) for it, own in zip(measures, usual)]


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
        return replace(self, radii=tuple(_thinned(it, across, down) for it in self.radii))

    def only(self, kept: Sequence[bool]) -> list[Derivation]:
        if all(kept):
            return [self]
        return [
            replace(self, categories=(category,), radii=tuple(compress(self.radii, own)))
            for category, own in zip(self.categories, np.reshape(kept, (-1, len(self.radii))))
            if own.any()
        ]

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


def _thinned(radius: int, across: float, down: float) -> int:
    return round(radius / math.sqrt(across * down))


def _windows(radii: Iterable[int]) -> str:
    return ", ".join(map(window_name, sorted(set(radii))))
