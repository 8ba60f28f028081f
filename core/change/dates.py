"""Two dates of one place, with the same bands on one grid."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Union

from ..base.errors import InputError
from ..base.progress import Progress
from ..base.wording import counted, listed
from ..inputs.recipe import NO_RECIPE, Recipe
from ..inputs.stack import Stack
from ..models.input_check import AnotherDateError
from ..models.matching import open_inputs, paired_inputs
from ..models.model import Model
from ..models.pairing import band_identity
from ..rasters.aligned import AlignedRasters, RasterLike
from ..rasters.alignment import FINER, common_grid, fineness
from ..rasters.bands import Kind
from ..rasters.grid import Window
from ..rasters.windows import Cells
from .alteration import PairedCells

Rasters = Union[RasterLike, Sequence[RasterLike]]


class Dates:
    """The stacks of an earlier and a later date, over the extent that they share.

    Only the earlier has the bands that a recipe derives.
    """

    def __init__(
        self, before: AlignedRasters, after: AlignedRasters, recipe: Recipe = NO_RECIPE
    ) -> None:
        # On the finer grid, the coarser date would lack every small feature.
        is_coarser = not recipe.cell_size and fineness(after.grid, before.grid) > FINER
        base = (after if is_coarser else before).base
        base = replace(base, grid=common_grid(base, [*before.sources, *after.sources]))
        first = Stack(before.reopened(base, None)).with_recipe(recipe)
        self.stacks = first, Stack(after.reopened(first.rasters.base, None))
        self.grid = self.stacks[0].grid
        self.names = [it.sources[0].name for it in (before, after)]
        self.measured = [at for at, it in enumerate(before.bands) if it.kind is Kind.CONTINUOUS]
        if not self.measured:
            raise InputError(
                "The rasters hold only classes. To compare two maps, use Compare maps "
                "(compare_maps)."
            )

    @classmethod
    def open(
        cls,
        before: Rasters,
        after: Rasters,
        masks: Sequence[RasterLike | None],
        progress: Progress,
    ) -> Dates:
        """Open the dates by themselves. Products of two sensors give the bands that both have."""
        pair = [AlignedRasters.open(it, mask=mask) for it, mask in zip((before, after), masks)]
        for rasters in pair:
            rasters.announce(progress)
        return cls(*_with_same_bands(pair[0], pair[1], progress))

    @classmethod
    def for_model(
        cls,
        model: Model,
        before: Rasters,
        after: Rasters,
        masks: Sequence[RasterLike | None],
        matching: Mapping[str, Any],
        progress: Progress,
    ) -> tuple[Dates, Sequence[str]]:
        """Open both as the model's inputs. Return them, and any doubts about the earlier date."""
        try:
            earlier = open_inputs(model, before, mask=masks[0], progress=progress, **matching)
        except AnotherDateError as error:
            raise InputError(f"{error.finding} Give the model's own date as BEFORE.") from None
        later = paired_inputs(model, after, masks[1], matching.get("pairing", ""), progress)
        return cls(earlier.rasters, later, model.recipe), earlier.cautions

    def read(self, window: Window) -> tuple[list[Cells], PairedCells]:
        """Return each date's cells, and their measured bands together."""
        before, after = (stack.read(window) for stack in self.stacks)
        count = len(self.measured)
        bands = slice(count) if count == len(after.values) else self.measured
        valid = before.valid & after.valid
        return [before, after], PairedCells(before.values[bands], after.values[bands], valid)

    def close(self) -> None:
        for stack in self.stacks:
            stack.close()


def _with_same_bands(
    before: AlignedRasters, after: AlignedRasters, progress: Progress
) -> tuple[AlignedRasters, AlignedRasters]:
    """Return both with their bands in one order. Bands whose names say nothing go by position."""
    ours, theirs = ([band_identity(band) for band in it.bands] for it in (before, after))
    are_named = all(all(names) and len(set(names)) == len(names) for names in (ours, theirs))
    common = [name for name in ours if name in theirs] if are_named else []
    are_products = all(source.scene for source in (*before.sources, *after.sources))
    if common and (are_products or len(common) == len(ours) == len(theirs)):
        if len(common) < max(len(ours), len(theirs)):
            progress.log(f"Only the bands that both dates have are compared: {listed(common)}.")
        before, after = (
            it.subset([names.index(name) for name in common])
            for it, names in ((before, ours), (after, theirs))
        )
    elif are_named or len(ours) != len(theirs):
        raise _mismatch(before, after)
    for earlier, later in zip(before.bands, after.bands):
        if earlier.kind is not later.kind:
            raise InputError(
                f"Both dates must have bands of the same kinds. “{earlier.name}” is "
                f"{earlier.kind.value}, and “{later.name}” is {later.kind.value}. For two maps "
                "of classes, use Compare maps (compare_maps)."
            )
    return before, after


def _mismatch(before: AlignedRasters, after: AlignedRasters) -> InputError:
    earlier, later = (
        f"{counted(len(it.bands), 'band')}: {listed((band.name for band in it.bands), 12)}"
        for it in (before, after)
    )
    return InputError(
        f"Both dates must have the same bands. The earlier date (BEFORE) has {earlier}. The later "
        f"date (AFTER) has {later}."
    )
