"""The automatic method, from samples to a model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

from ...base.defaults import FEWEST_KRIGED
from ...base.progress import Progress
from ...base.rows import thinned
from ...inputs.stack import Stack
from ...methods.committee.automatic import EFFORTS, AutomaticMethod
from ...methods.committee.method import Committee
from ...models.model import Model
from ...rasters.windows import Cells
from ...samples.samples import Samples
from ...targets.ranking import LIKELIEST
from ..best_inputs import InputBudget
from ..candidates import Candidate
from ..distilling import Distillation, scene_cells, table_cells
from .inputs import resampled, widest_reach, with_cell_inputs, with_context

# Drawn areas need more smoothing, because they cannot teach how far a cell follows its neighbours.
_RADIUS, _DRAWN_RADIUS, _OWN_VOTE = 1, 2, 0.25
_LEAST_KRIGING_GAIN = 0.01
_FOLD_SHARE = 3  # a fold's network copies with a third of the effort, which costs it little
_TEMPERINGS, _TEMPERING_LOSS, _TEMPERING_CELLS = (0.4, 0.3, 0.2, 0.1, 0), 0.003, 8_000
# The expected loss of accuracy or R² from which the network is clearly worse. Made-up rows show
# less of the loss than a scene's own cells do.
_MOST_LOSS, _MOST_LOSS_ON_A_TABLE = 0.04, 0.003


class Outcome(NamedTuple):
    """What became of the committee of all samples."""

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

    The `candidate`'s samples have the added inputs. Smoothing that was `asked` for stays as it is.
    """

    outcome: Outcome

    def __init__(
        self, method: AutomaticMethod, asked: Candidate, band_roles: str, progress: Progress
    ) -> None:
        self.method, self.asked, self._effort = method, asked, EFFORTS[method.effort]
        samples, target = asked.samples, asked.samples.supervised()[1]
        self._scene, self._radius = None, 0
        if samples.stack is not None:
            stack = with_cell_inputs(samples.stack, band_roles)
            if method.use_neighbours:
                stack = with_context(stack, widest_reach(samples, method.seed))
            if widened := resampled(samples, stack, progress.part(0, 0.4)):
                smooths = target.class_count and method.use_neighbours and stack.recipe.margin
                radius = _DRAWN_RADIUS if samples.are_drawn else _RADIUS
                samples, self._radius = widened, radius if smooths and not asked.smooth else 0
            drawn = cast(Stack, samples.stack), self._effort.cells, method.seed
            self._scene = scene_cells(*drawn, progress.part(0.4, 1), smooth=self._radius)
        # People draw more of a rare class than its share of the map. A threshold decides by itself.
        has_threshold = asked.threshold is not None or target.threshold_rule != LIKELIEST
        committee = method.committee(has_context=samples.margin > 0)
        is_open = isinstance(committee, Committee) and not committee.is_balanced
        self._tempers = is_open and not (samples.are_drawn or has_threshold)
        self._unfinished = replace(
            asked,
            method=committee.changed({"own_vote": _OWN_VOTE}) if self._radius else committee,
            samples=samples,
            smooth=asked.smooth or self._radius,
            kriging=asked.kriging is not False and _suits_kriging(samples),
            least_kriging_gain=_LEAST_KRIGING_GAIN,
        )

    @property
    def candidate(self) -> Candidate:
        # If it were kept, its cycle with this object would hold the scene's cells after the run.
        return replace(self._unfinished, finish=self._finish)

    def _finish(self, committee: Model, progress: Progress, is_final: bool) -> Iterator[Model]:
        """Yield the network as it learns, and last the committee if that is to be kept instead."""
        effort, share = self._effort, 1 if is_final else _FOLD_SHARE
        cells = self._cells(committee, share)
        committee = _tempered(committee, cells) if self._tempers else committee
        outcome = Outcome(committee)
        if not self.method.keep_committee:
            budget = InputBudget(len(self.asked.samples.bands), effort.inputs)
            absorbs = self._radius > 0
            copying = Distillation(
                committee, cells, progress.part(0, 0.3), absorb_smoothing=absorbs, budget=budget
            )
            updates = effort.copying_updates // share
            network = copying.network(updates, hidden=effort.hidden, seed=self.method.seed)
            for model in copying.stepwise(network, progress.part(0.3, 1).quiet(), is_final):
                yield model
            allowed = _MOST_LOSS_ON_A_TABLE if self._scene is None else _MOST_LOSS
            is_worse = copying.expected_loss(model) > allowed or copying.loses_a_class(model)
            outcome = Outcome(committee, copying.agreement(model), not is_worse)
        if is_final:
            self.outcome = outcome
        if not outcome.is_distilled:
            yield committee

    def _cells(self, committee: Model, share: int) -> Cells:
        if self._scene is None:
            bands, values = committee.encoding.bands, cast(Samples, committee.samples).values
            return table_cells(bands, values, self._effort.cells // share, self.method.seed)
        # Its patches lie side by side in random order. A small scene is needed whole.
        rows, columns = self._scene.valid.shape
        kept = max(columns // share, self._effort.cells // share // rows)
        return Cells(self._scene.values[..., :kept], self._scene.valid[:, :kept])


def _suits_kriging(samples: Samples) -> bool:
    """Return whether they are points of a quantity, at places that no other image shares."""
    grid = samples.stack.grid if samples.stack else None
    is_picture = grid is not None and not grid.crs and grid.cell_size == (1, 1)
    is_placed = samples.positions is not None and len(samples) >= FEWEST_KRIGED and not is_picture
    return "kriged" in samples.supervised()[1].products and samples.are_points and is_placed


def _tempered(committee: Model, cells: Cells) -> Model:
    """Return the committee favouring rare classes, as far as it expects that to cost little."""
    features = committee.encoding.encode(thinned(cells.table(), _TEMPERING_CELLS).T)
    outputs = committee.decoded_outputs(committee.predictor(), features)
    shares, loss = committee.snapshot().arrays["shares"][:, None], committee.target.expected_loss
    power = max(it for it in _TEMPERINGS if loss(outputs / shares**it, outputs) <= _TEMPERING_LOSS)
    return replace(committee, method=committee.method.changed({"tempering": power}))
