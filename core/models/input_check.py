"""Refusing rasters that cannot be what a model was trained on, and saying what to change."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np

from ..base.errors import AmbiguousInputError, InputError
from ..base.progress import Progress
from ..base.wording import listed
from ..inputs.encoding import is_flat
from ..inputs.recipe import Coordinates
from ..inputs.survey import probe
from ..rasters.aligned import AlignedRasters
from ..rasters.alignment import coverage
from ..rasters.bands import Band, Kind
from ..rasters.grid import Grid
from .adaptation import NOTABLE_ERROR, SceneComparison
from .corrections import Scaling, describe_scaling, rescaled_bands
from .diagnosis import Mistake, find_mistake
from .model import KeptSamples, Model

_OVERRIDE = "If they are right as they are, turn off “Check the inputs” (CHECK_INPUTS)."
_TO_ADAPT = "To map another date, switch on “Match to the training scene” (ADAPT)."


class AnotherDateError(AmbiguousInputError):
    """The model does not fit the rasters' date. `finding` says so, without the remedies."""

    def __init__(self, finding: str) -> None:
        super().__init__(
            f"{finding} {_TO_ADAPT} To compare the dates, use Map change (map_change). {_OVERRIDE}",
            {"Match them to the training scene": {"ADAPT": True}},
        )
        self.finding = finding


def check_inputs(
    model: Model,
    stack: AlignedRasters,
    probed: np.ndarray,
    comparison: SceneComparison | None,
    doubtful: Sequence[bool],
    applied: Scaling,
    adapt: bool,
    progress: Progress,
) -> None:
    """Raise InputError for other units, another order, or another date that the model does not fit.

    `probed` are cells from `probe`. `doubtful` marks the inputs whose names do not vouch for their
    place. `applied` is the scaling that the user has already given to the stack's offered bands.
    """
    _refuse_other_place(model, stack.grid)
    refuse_odd_tiles(model, stack, progress, applied)
    if comparison and comparison.is_training_scene:
        return
    if adapt and comparison and comparison.is_too_small_to_adapt:
        raise AmbiguousInputError(
            "These rasters are too small to be matched to the training scene (ADAPT), because a "
            "small area seldom has the same mix of cover. Give the whole image, and choose this "
            "part with EXTENT. If the mix is the same, turn off “Check the inputs” (CHECK_INPUTS)."
        )
    objection = _Objection(model, stack, probed, doubtful)
    mistake = objection.mistake
    # Matching mends other units, but not another order.
    if adapt and not (mistake and mistake.order is not None and mistake.is_corrected):
        return
    if comparison and (mistake or comparison.finding()) and comparison.is_same_place:
        _judge_by_own_map(objection, comparison, applied, adapt)
    elif mistake:
        hint = f" {_TO_ADAPT}" * bool(comparison and not mistake.is_corrected)
        raise InputError(f"{objection.describe(applied)}{hint} {_OVERRIDE}")


def _judge_by_own_map(
    objection: _Objection, comparison: SceneComparison, applied: Scaling, adapt: bool
) -> None:
    """Refuse a mistake or another date. On the same place, the model's own map tells them apart."""
    mistake, error = objection.mistake, comparison.as_given.error
    corrected = comparison.corrected(objection.corrected()).error if mistake else np.inf
    is_plain = mistake and mistake.is_corrected
    if is_plain and corrected < min(error, comparison.adapted.error) + NOTABLE_ERROR / 2:
        raise InputError(f"{objection.describe(applied)} {_OVERRIDE}")
    if adapt:
        return
    finding, is_helped = comparison.finding(), error - corrected >= NOTABLE_ERROR
    if finding and finding.is_refusal and not (is_helped and corrected < error / 2):
        raise AnotherDateError(finding.text)
    if is_helped:
        raise InputError(f"{objection.describe(applied)} {_TO_ADAPT} {_OVERRIDE}")


def refuse_odd_tiles(
    model: Model, stack: AlignedRasters, progress: Progress, applied: Scaling | None = None
) -> None:
    """Refuse a mosaic if only some of its tiles are in other units than the model's samples.

    One such tile is too small a part of its mosaic to show in the whole.
    """
    count = len(stack.offered)
    applied = applied or Scaling(np.ones(count), np.zeros(count))
    tiles = next((source.tiles for source in stack.sources if source.tiles), ())
    objections = [
        (tile.name, _Objection(model, stack, probe(stack, progress, at), None))
        for tile in (tiles if model.samples else ())
        if (at := coverage(stack.grid, tile.grid))
    ]
    wrong = [(name, objection) for name, objection in objections if objection.is_plain]
    if 0 < len(wrong) < len(objections):
        raise AmbiguousInputError(
            "These tiles differ from the others, so map them in a run of their own: "
            f"{listed((name for name, _ in wrong), 5)}. {wrong[0][1].describe(applied)} "
            f"{_OVERRIDE}"
        )


class _Objection:
    """What is wrong with some of a stack's cells, if `mistake` is set."""

    def __init__(
        self,
        model: Model,
        stack: AlignedRasters,
        probed: np.ndarray,
        doubtful: Sequence[bool] | None,
    ) -> None:
        """`doubtful` is None for one tile of a mosaic."""
        self._model, self._stack, self._is_tile = model, stack, doubtful is None
        inputs = model.encoding.inputs[: len(stack.bands)]
        # A band that was constant taught the model nothing.
        self._used = used = np.flatnonzero([entry.minimum < entry.maximum for entry in inputs])
        kinds = [inputs[position].band.kind for position in used]
        self._samples = _comparable(cast(KeptSamples, model.samples).values[:, used], kinds)
        self._cells = _comparable(probed[:, used], kinds)
        scalable = np.array([kind is Kind.CONTINUOUS for kind in kinds], dtype=bool)
        movable = np.zeros(len(used), bool) if self._is_tile else np.array(doubtful)[used]
        self.mistake = find_mistake(self._samples, self._cells, scalable, movable)

    @property
    def is_plain(self) -> bool:
        """Return whether the mistake is certain, since hundreds of tiles invite false alarms."""
        return bool(self.mistake and self.mistake.is_corrected and not self.mistake.may_be_real)

    def corrected(self) -> AlignedRasters:
        """Return the stack without the mistake."""
        mistake, stack = cast(Mistake, self.mistake), self._stack
        gain, offset = np.ones(len(stack.bands)), np.zeros(len(stack.bands))
        if mistake.scaling:
            gain[self._used], offset[self._used] = mistake.scaling
        if mistake.gap:  # the input without a band gets its mean
            missing = self._used[mistake.gap[0]]
            gain[missing], offset[missing] = 0, self._model.encoding.inputs[missing].mean
        return rescaled_bands(stack.subset(self._order().tolist()), Scaling(gain, offset))

    def describe(self, applied: Scaling) -> str:
        mistake, stack, used = cast(Mistake, self.mistake), self._stack, self._used
        if mistake.gap:
            missing, spare = used[list(mistake.gap)]
            lacking = self._model.layer_bands[missing]
            return (
                "The bands may be those of another sensor or date. None of them looks like the "
                f"input “{lacking.name}”, and “{stack.bands[spare].name}” is not needed. "
                f"If they are one place off, give those that measure the same as "
                f"{_names(self._model.layer_bands)}, in that order, and set PAIRING = “order”."
            )
        if mistake.scaling is None:
            return _describe_order(self._order(), mistake.is_corrected, self._model, stack)
        worst = _most_changed(mistake.scaling, self._samples, self._cells)
        entry, found = self._model.encoding.inputs[used[worst]], self._cells[:, worst]
        subject = "One band" if self._is_tile else f"“{stack.bands[used[worst]].name}”"
        ranges = (
            f"{subject} holds values from {found.min():,.6g} to "
            f"{found.max():,.6g}, but the input “{entry.band.name}” was trained on "
            f"{entry.minimum:,.6g} to {entry.maximum:,.6g}."
        )
        if mistake.may_be_real:
            return (
                f"{ranges} Either the place really differs, and the model has seen nothing like "
                "it, or the units or the scale differ. Other units can be converted with GAIN and "
                "OFFSET."
            )
        advice = _scaling_advice(mistake, mistake.scaling, stack, used, applied)
        return f"The units or the scale seem to differ from training. {ranges} {advice}"

    def _order(self) -> np.ndarray:
        order = np.arange(len(self._stack.bands))
        if self.mistake and self.mistake.order is not None:
            order[self._used] = self._used[self.mistake.order]
        return order


def measured_positions(stack: AlignedRasters) -> list[int]:
    """Return the positions of the continuous inputs among the offered bands."""
    return [at for at, band in zip(stack.chosen, stack.bands) if band.kind is Kind.CONTINUOUS]


def _comparable(values: np.ndarray, kinds: Sequence[Kind]) -> np.ndarray:
    """Return float64 values, with 0 for the -9999 that marks flat ground."""
    is_angle = np.array([kind is Kind.ANGLE for kind in kinds], dtype=bool)
    return np.where(is_angle & is_flat(values), 0, values).astype(np.float64)


def _most_changed(scaling: Scaling, samples: np.ndarray, cells: np.ndarray) -> int:
    """Return the first band that a scaling moves by more than the samples' spread, if any."""
    moved = np.abs(scaling.apply(cells) - cells).mean(axis=0) > samples.std(axis=0)
    return int(np.argmax(moved if moved.any() else scaling.bands))


def _scaling_advice(
    mistake: Mistake, scaling: Scaling, stack: AlignedRasters, used: np.ndarray, applied: Scaling
) -> str:
    if not mistake.is_corrected:
        return "No gain and offset make the rasters fit well, so check their product and order."
    gain, offset = applied.gain.copy(), applied.offset.copy()
    positions = np.take(stack.chosen, used)
    gain[positions] *= scaling.gain
    offset[positions] = offset[positions] * scaling.gain + scaling.offset
    parameters = describe_scaling(Scaling(gain, offset), measured_positions(stack))
    if not parameters:
        return "They fit without GAIN and OFFSET, so leave those empty."
    advice = f"They fit as value × gain + offset, with {parameters}."
    if len(set(scaling.gain[scaling.bands])) > 1:
        return (
            f"{advice} These numbers are only estimates. If the rasters were stretched for "
            "display, the original ones give a better map."
        )
    return f"{advice} Compare that with the product's metadata, and set it."


def _describe_order(
    order: np.ndarray, is_corrected: bool, model: Model, stack: AlignedRasters
) -> str:
    inputs, given = model.layer_bands, stack.bands
    moved = np.flatnonzero(order != np.arange(len(order)))
    if not is_corrected:
        return (
            "The rasters seem to be in another order than in training, or to hold other bands. "
            f"Check {_names([given[at] for at in moved])}, which would stand for "
            f"{_names([inputs[at] for at in moved])}."
        )
    better = listed(
        f"{given[at].name} (given as no. {stack.chosen[at] + 1})" for at in order[moved]
    )
    pairing = ", ".join(str(stack.chosen[at] + 1) for at in order)
    return (
        "The rasters seem to be in another order than in training. For the inputs "
        f"{_names([inputs[at] for at in moved])} this order fits clearly better: {better}. "
        f"To use it, set PAIRING = “{pairing}”."
    )


def _names(bands: Sequence[Band]) -> str:
    return listed(band.name for band in bands)


def _refuse_other_place(model: Model, grid: Grid) -> None:
    """Refuse a grid that lies far from the samples, if their coordinates are among the inputs."""
    corners = grid.to_map(np.array([0, grid.width] * 2), np.repeat([0, grid.height], 2))
    inputs = {entry.band: entry for entry in model.encoding.inputs}
    for band, found in zip(Coordinates.bands, corners):
        if (entry := inputs.get(band)) is None:
            continue
        gap = max(found.min() - entry.maximum, entry.minimum - found.max())
        if gap > 3 * max(np.ptp(found), entry.maximum - entry.minimum):
            raise InputError(
                f"The place or the CRS seems to differ from training. The rasters' {band.name} "
                f"runs from {found.min():,.8g} to {found.max():,.8g}, but the input “{band.name}” "
                f"was trained on {entry.minimum:,.8g} to {entry.maximum:,.8g}. {_OVERRIDE}"
            )
