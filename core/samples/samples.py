"""Samples: the inputs' values, with a label, a group, a weight and perhaps a place for each."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ..base.errors import InputError
from ..rasters.bands import Band
from ..targets.classes import Classes
from ..targets.legend import Legend
from ..targets.target import Target
from .folds import groups_by_class

if TYPE_CHECKING:
    from ..inputs.recipe import Recipe
    from ..inputs.stack import Stack

PER_SAMPLE = ("values", "labels", "groups", "positions", "areas", "weights")


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Everything that training needs. Samples of a stack are in the grid's row order."""

    bands: tuple[Band, ...]
    values: np.ndarray  # float64 (samples, bands)
    labels: np.ndarray | None  # as the target describes them; None where a scene is clustered
    target: Target | None
    groups: np.ndarray  # what validation holds out whole: an area, or a spatial block
    positions: np.ndarray | None  # (samples, 2): x and y in `crs`; None without places
    areas: np.ndarray  # the position of each sample's feature among those given; -1 without one
    group_noun: str = "area"
    notes: tuple[str, ...] = ()  # what was left out and why
    # How many labelled cells each sample stands for, where a cap thinned them. Left out, 1.
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    warnings: tuple[str, ...] = ()  # sentences on serious losses, which reports show first
    crs: str = ""
    stack: Stack | None = None  # where they were read; None for a table
    are_mixtures: bool = False  # made from several cells, so that no map shows them
    fill_areas: bool = False  # whether most share their feature with others, unlike points
    are_spaced_as_map: bool = False  # whether blocks were sized by distance matching
    # A table of extracted samples records what a stack would tell.
    cell_size: np.ndarray | None = None  # width and height, in the units of `positions`
    least_margin: int = 0  # a floor on `margin`, so that compared methods can share one buffer

    def __post_init__(self) -> None:
        if not len(self.weights):
            object.__setattr__(self, "weights", np.ones(len(self.values)))

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<Samples: {len(self):,} of {len(self.bands):,} inputs>"

    @property
    def legend(self) -> Legend | None:
        """Return the classes, if the target has any."""
        return self.target.legend if self.target else None

    @property
    def class_count(self) -> int:
        """Return the number of classes that a label can be; 0 for other labels, or without any."""
        return self.target.class_count if self.target else 0

    @property
    def places(self) -> np.ndarray:
        """Return the positions, or raise `InputError` if there are none."""
        if self.positions is None:
            raise InputError("This needs samples with a place, and these have no geometry.")
        return self.positions

    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the samples' columns and rows: on their stack's grid, or by their cell size."""
        if self.stack is None:
            columns, rows = (self.places / self.cell_size).T
            return columns, rows
        columns, rows = np.floor(self.stack.grid.to_cells(*self.places.T)).astype(np.intp)
        return columns, rows

    @property
    def margin(self) -> int:
        """Return how many cells around each sample its derived inputs were computed from."""
        return max(self.stack.recipe.margin if self.stack else 0, self.least_margin)

    @property
    def are_cells(self) -> bool:
        """Return whether they are cells of their stack, and so have neighbours."""
        return self.stack is not None and not self.are_mixtures

    @property
    def are_drawn(self) -> bool:
        """Return whether they are cells of areas, which people draw where a class is clear."""
        return bool(self.class_count) and self.fill_areas

    @property
    def are_points(self) -> bool:
        """Return whether they come from points or rows, and not from areas or a label raster."""
        return bool((self.areas >= 0).all()) and not (self.fill_areas or self.are_mixtures)

    @property
    def minor_notes(self) -> list[str]:
        """Return the notes that no warning repeats."""
        return [note for note in self.notes if not any(note in text for text in self.warnings)]

    def subset(self, chosen: np.ndarray) -> Samples:
        """Return the samples that a mask or indices pick. The target stays whole."""
        arrays = {name: getattr(self, name) for name in PER_SAMPLE}
        picked: dict[str, Any] = {name: a[chosen] for name, a in arrays.items() if a is not None}
        return replace(self, **picked)

    def with_recipe(self, recipe: Recipe) -> Samples:
        """Return the samples with only the derived bands of a part of their stack's recipe."""
        if self.stack is None or recipe == self.stack.recipe:
            return self
        first, stack = len(self.stack.rasters.bands), self.stack.with_recipe(recipe)
        columns = [*range(first), *(self.bands.index(band, first) for band in recipe.bands)]
        return replace(self, bands=stack.bands, values=self.values[:, columns], stack=stack)

    def supervised(self) -> tuple[np.ndarray, Target]:
        """Return the labels and the target, or raise `InputError` if there are none."""
        if self.labels is None or self.target is None:
            raise InputError("This needs training areas or a label raster.")
        return self.labels, self.target

    def strata(self) -> np.ndarray:
        """Return each sample's stratum for the folds, such as its class or its quantile."""
        labels, target = self.supervised()
        strata = target.strata(labels)
        if target.class_count:
            return strata
        # A stratum within one group is never held out. For other labels than classes, that would
        # leak part of the group into training, so such strata join the most widespread one.
        spread = groups_by_class(strata, self.groups, int(strata.max()) + 1)
        merged = np.where(spread[strata] > 1, strata, spread.argmax())
        return np.unique(merged, return_inverse=True)[1]

    def labelled(self) -> tuple[np.ndarray, Legend]:
        """Return the class positions and the legend, or raise `InputError` for other targets."""
        labels, target = self.supervised()
        if not isinstance(target, Classes):
            raise InputError(f"This needs classes, and the samples hold {target.description}.")
        return labels, target.legend

    def under(self, other: Target) -> Samples:
        """Return the same samples under a target of their kind that holds all of their classes."""
        labels, own = self.supervised()
        return replace(self, labels=own.translated(labels, other), target=other)

    def with_legend(self, legend: Legend) -> Samples:
        """Return the same samples under a legend that holds all of their classes."""
        self.labelled()
        return self.under(cast(Classes, self.target).with_legend(legend))

    def without_empty_classes(self) -> Samples:
        """Return the samples under a target of only those classes that they hold."""
        return self.under(self.target.narrowed_to(self.supervised()[0])) if self.target else self

    def class_counts(self) -> np.ndarray:
        labels, legend = self.labelled()
        return np.bincount(labels, minlength=len(legend))
