"""The automatic method, from samples to a model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from ...base.progress import Progress
from ...methods.committee.automatic import EFFORTS, AutomaticMethod
from ...methods.committee.members import member_text
from ...models.model import Model
from ...rasters.windows import Cells
from ...samples.samples import Samples
from ..candidates import Candidate
from ..distilling import Distillation, scene_cells, table_cells
from ..folds import training_mask
from .inputs import (
    are_pure,
    context_inputs,
    narrowed,
    resampled,
    widest_reach,
    with_context,
    with_indices,
    with_terrain,
)
from .trials import RADII, Trials, are_few

_USUAL_RADIUS = 1
_LEAST_CONTEXT_WEIGHT = 0.2
# The expected loss of accuracy or R² from which the network is clearly worse. Made-up rows show
# less of the loss than a scene's own cells do.
_MOST_LOSS, _MOST_LOSS_ON_A_TABLE = 0.012, 0.003


class Outcome(NamedTuple):
    """What became of one committee."""

    committee: Model
    agreement: float | None = None  # of the network, if one was trained
    is_distilled: bool = False


def candidate_for(
    given: Candidate, band_roles: str, progress: Progress
) -> tuple[Candidate, Procedure | None]:
    """Return the candidate that stands for the given method, and the automatic one's procedure."""
    if not isinstance(given.method, AutomaticMethod):
        return given, None
    procedure = Procedure(given.method, given, band_roles, progress)
    return procedure.candidate, procedure


class Procedure:
    """The automatic method: derive inputs once, then fit a committee on any subset of the samples.

    `samples` have the added inputs. A `smooth` above 0 is the user's, and is left as it is.
    """

    def __init__(
        self, method: AutomaticMethod, asked: Candidate, band_roles: str, progress: Progress
    ) -> None:
        given, smooth = asked.samples, asked.smooth
        self.method, self.asked, self.given, self.smooth = method, asked, given, smooth
        self._effort, self.samples, self._without_context = EFFORTS[method.effort], given, None
        self._smooths, self._scene = False, None
        self.was_weighed = self.was_smoothing_tried = False
        self.outcome: Outcome
        outputs = len(given.supervised()[1].output_names)
        is_few = given.stack is not None and are_few(given)
        is_cautious = is_few or are_pure(given)
        if given.stack is not None:
            widest = plain = with_indices(given.stack, band_roles)
            if method.use_neighbours:
                reach = widest_reach(given, method.seed)
                # Terrain would tell a few places apart, and not their labels.
                plain = plain if is_cautious else with_terrain(plain, reach)
                widest = with_context(plain, reach)
            if widened := resampled(given, widest, progress.part(0, 0.4)):
                self.samples, self._smooths = widened, method.use_neighbours and not smooth
                self._without_context = None if widest is plain else plain
        self._committee = method.committee(outputs, context_inputs(self.samples.stack), is_cautious)
        tries_smoothing = self._smooths and bool(self._effort.trial_folds)
        self._trials = Trials(
            self.samples, self._committee, tries_smoothing, progress.part(0.4, 0.6)
        )
        if self.samples.stack is not None and not method.keep_committee:
            self._scene = scene_cells(
                self.samples.stack,
                self._effort.cells,
                method.seed,
                progress.part(0.6, 1),
                smooth=max(RADII) * self._smooths,
            )
        self.candidate = replace(
            asked,
            method=self._committee,
            samples=self.samples,
            smooth=smooth or max(RADII) * self._smooths,
            choose=self._choose,
        )

    def _choose(self, held_out: np.ndarray, progress: Progress) -> Candidate:
        """Return the committee, inputs and smoothing that suit the samples outside the buffer."""
        rows = training_mask(self.samples, held_out, self.candidate.smooth)
        trusted = self.asked.clean(rows) if self.asked.clean else rows
        members, radius = self._trials.choose(trusted, self._effort.trial_folds, progress)
        if rows.all():
            self.was_weighed, self.was_smoothing_tried = members is not None, radius is not None
        members, samples = members or self._committee.member_list, self.samples
        context = sum(member.weight for member in members if member.sees_context)
        if self._without_context and context < _LEAST_CONTEXT_WEIGHT:
            samples = narrowed(samples, self._without_context)
            members = [it._replace(sees_context=True) for it in members if not it.sees_context]
        changes = {"members": member_text(members), "context_inputs": context_inputs(samples.stack)}
        smooth = self.smooth or self._smooths * (_USUAL_RADIUS if radius is None else radius)
        method = self._committee.changed(changes)
        return replace(
            self.asked, method=method, samples=samples, smooth=smooth, finish=self._finish
        )

    def _finish(self, committee: Model, progress: Progress, is_final: bool) -> Iterator[Model]:
        """Yield the network as it learns, and last the committee if that is to be kept instead."""
        outcome = Outcome(committee)
        if not self.method.keep_committee:
            absorbs = self._smooths and bool(committee.method.get_params()["context_inputs"])
            distillation = Distillation(
                committee, self._cells(committee), progress.part(0, 0.3), absorb_smoothing=absorbs
            )
            network = distillation.network(
                self._effort.updates, hidden=self._effort.hidden, seed=self.method.seed
            )
            for model in distillation.stepwise(network, progress.part(0.3, 1).quiet(), is_final):
                yield model
            allowed = _MOST_LOSS_ON_A_TABLE if self._scene is None else _MOST_LOSS
            is_worse = distillation.expected_loss(model) > allowed or distillation.loses_a_class(
                model
            )
            outcome = Outcome(committee, distillation.agreement(model), not is_worse)
        if is_final:
            self.outcome = outcome
        if not outcome.is_distilled:
            yield committee

    def _cells(self, committee: Model) -> Cells:
        bands = committee.encoding.bands
        if self._scene is not None:
            return Cells(self._scene.values[: len(bands)], self._scene.valid)
        values = cast(Samples, committee.samples).values
        return table_cells(bands, values, self._effort.cells, self.method.seed)
