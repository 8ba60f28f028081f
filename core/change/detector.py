"""Finding the change in any window, after learning from patches of the whole scene."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..accuracy.transitions import CHANGE_LEGEND
from ..base.errors import InputError
from ..base.progress import Progress
from ..base.wording import counted
from ..inputs.filters import trim
from ..maps.postprocessing.sieving import sieve
from ..models.model import Model
from ..rasters.grid import Window
from ..rasters.patches import map_patches
from ..rasters.windows import Cells
from .alteration import MARGIN, Alteration, PairedCells
from .classes import EarlierClasses, LaterClasses, StableCells
from .dates import Dates

_PATCHES, _SLOW_PATCHES, _PATCH_SIDE, _PATCH_VALUES = 64, 16, 64, 2**23
_FEWEST_CELLS = 100


class WindowChange(NamedTuple):
    """The result in a window."""

    dates: PairedCells
    strength: np.ndarray  # NaN at nodata
    pairs: np.ndarray  # later class × classes + earlier class, and classes² at nodata

    def trimmed(self, margin: int) -> WindowChange:
        dates = PairedCells(*(trim(it, margin) for it in self.dates))
        return WindowChange(dates, trim(self.strength, margin), trim(self.pairs, margin))


class Detector:
    def __init__(
        self, dates: Dates, model: Model | None, min_cells: int, progress: Progress
    ) -> None:
        self.dates, self._min_cells, self._progress = dates, min_cells, progress.part(1, 1)
        self.earlier = EarlierClasses(model) if model else None
        self.legend = model.legend if model else CHANGE_LEGEND
        self._margin = max(MARGIN, self.earlier.margin) + 1 if self.earlier else MARGIN
        patches = self._patches(progress.part(0, 0.5))
        self._alteration = Alteration.fit([paired for _, paired in patches], progress)
        self._later, self.cautions = None, self._alteration.cautions
        if model and self.earlier:
            stable = [self._stable_cells(self.earlier, *patch) for patch in patches]
            self._later = LaterClasses(model, stable, progress.part(0.5, 1))
            self.cautions += self._later.cautions
        for caution in self.cautions:
            progress.warn(caution)

    def changes(self, window: Window) -> WindowChange:
        """Return the result in a window, which is the same whatever the window."""
        if self._min_cells == 1:
            return self._unsieved(window)
        count, found = len(self.legend), list[WindowChange]()

        def is_changed(padded: Window) -> np.ndarray:
            found[:] = [self._unsieved(padded)]
            return (found[0].pairs % (count + 1) > 0).view(np.uint8) * (found[0].pairs < count**2)

        kept = sieve(is_changed, window, self._min_cells, 2, self._progress)
        own = found[0].trimmed((len(found[0].pairs) - window.height) // 2)
        # The sieve also fills small holes in a change, but those have no later class.
        dropped = (kept == 0) & (own.pairs < count**2)
        return own._replace(pairs=np.where(dropped, own.pairs % count * (count + 1), own.pairs))

    def _unsieved(self, window: Window) -> WindowChange:
        (before, after), paired = self.dates.read(window.padded(self._margin))
        strength, count = self._strength(paired, self._margin - bool(self._later)), len(self.legend)
        paired = PairedCells(*(trim(it, self._margin) for it in paired))
        if not (self.earlier and self._later):
            pairs = np.where(paired.valid, (strength > 1) * np.uint8(count), np.uint8(count**2))
            return WindowChange(paired, strength, pairs)
        found = *self.earlier.of(before, self._progress), after.values, after.valid
        earlier, probabilities, *cells = (trim(it, self._margin - 1) for it in found)
        later = self._later.of(Cells(cells[0], cells[1]), strength, earlier, probabilities)
        earlier = trim(earlier, 1)
        pairs = np.where(paired.valid & (earlier < count), later * count + earlier, count**2)
        return WindowChange(paired, trim(strength, 1), pairs)

    def _strength(self, paired: PairedCells, margin: int) -> np.ndarray:
        """Return the strength without a margin."""
        strength = trim(self._alteration.strength(paired), margin - MARGIN)
        if not paired.valid.all():
            strength[~trim(paired.valid, margin)] = np.nan
        return strength

    def _patches(self, progress: Progress) -> list[tuple[list[Cells], PairedCells]]:
        def read(patch: Window) -> tuple[list[Cells], PairedCells] | None:
            found = self.dates.read(patch.padded(self._margin))
            return found if trim(found[1].valid, self._margin).any() else None

        stack = self.dates.stacks[0]
        is_slow = any(it.rasters.cheap_thinning > 1 for it in self.dates.stacks)
        affordable = _PATCH_VALUES // len(stack.bands) // (_PATCH_SIDE + 2 * self._margin) ** 2
        count = max(min(_SLOW_PATCHES if is_slow else _PATCHES, affordable), 4)
        patches = list(map_patches(read, stack, _PATCH_SIDE, count, progress))
        if not patches:
            raise InputError("No cell has a value on both dates, outside the masks.")
        cells = sum(int(trim(it.valid, self._margin).sum()) for _, it in patches)
        if cells < _FEWEST_CELLS:
            raise InputError(
                f"Terraglass found only {counted(cells, 'cell')} in common between the dates. It "
                f"takes {_FEWEST_CELLS} to tell change from their usual difference."
            )
        return patches

    def _stable_cells(
        self, earlier: EarlierClasses, dates: list[Cells], paired: PairedCells
    ) -> StableCells:
        is_stable = self._strength(paired, self._margin) < 1
        labels = trim(earlier.of(dates[0], self._progress)[0], self._margin)
        return StableCells(trim(dates[1].values, self._margin)[:, is_stable].T, labels[is_stable])
