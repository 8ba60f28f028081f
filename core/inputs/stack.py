"""A stack with derived bands after those of its layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..base import limits
from ..rasters.grid import Window
from ..rasters.stack import Cells, RasterLike, Stack
from .recipe import Coordinates, Recipe


class DerivedStack(Stack):
    """A stack whose reads also compute a recipe's bands. `layers` is the stack without them."""

    def __init__(self, layers: Stack, recipe: Recipe) -> None:
        vars(self).update(vars(layers))  # the grid and the open files are shared
        self.layers, self.recipe = layers, recipe
        self.bands = (*layers.bands, *recipe.bands)
        self.dtype = np.dtype(np.float64)
        limits.INPUTS.check(len(self.bands), "The stack")

    @classmethod
    def open(
        cls, rasters: Sequence[RasterLike], *, coordinates: bool = False, **options: Any
    ) -> Stack:
        """Open rasters as `Stack.open` does, and add the derived bands that are asked for."""
        recipe = Recipe((Coordinates(),) if coordinates else ())
        return with_recipe(Stack.open(rasters, **options), recipe)

    def read(self, window: Window | None = None, shape: tuple[int, int] | None = None) -> Cells:
        window = window or self.grid.window
        cells, grid = self.layers.read(window, shape), self.grid.cropped(window, shape)
        derived = [derivation.compute(cells, grid) for derivation in self.recipe.derivations]
        return Cells(np.concatenate([cells.values, *derived]), cells.valid)


def with_recipe(layers: Stack, recipe: Recipe) -> Stack:
    """Return the stack with the recipe's bands, if it has any."""
    return DerivedStack(layers, recipe) if recipe.derivations else layers


def recipe_of(stack: Stack) -> Recipe:
    return stack.recipe if isinstance(stack, DerivedStack) else Recipe()


def layers_of(stack: Stack) -> Stack:
    """Return the stack without its derived bands."""
    return stack.layers if isinstance(stack, DerivedStack) else stack
