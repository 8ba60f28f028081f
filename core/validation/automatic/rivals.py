"""Plain methods on the automatic method's folds. They show its gain, or else take its place."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from ...base.progress import Progress
from ...base.wording import joined
from ...methods import MLP, Forest, methods_for
from ...methods.committee.automatic import has_scikit_learn
from ...models.model import Model
from ..candidates import Candidate
from ..cross_validation import Validation, cross_validate, fold_curves
from ..folds import buffer_cells
from ..held_out import HeldOut

# A rival must lead by so much of accuracy, R² or AUC, and by so many standard errors of the folds.
_LEAST_LEAD, _STANDARD_ERRORS = 0.01, 2


class Entry(NamedTuple):
    name: str
    candidate: Candidate
    score: float
    fold_scores: np.ndarray


class Contest:
    """Held-out scores of the automatic method's `model`, and of rivals on what was `asked`."""

    def __init__(
        self, asked: Candidate, own: Candidate, model: Model, found: Validation, progress: Progress
    ) -> None:
        self._target, self._label = model.target, found.label
        # The rivals have no threshold yet, so with one only the rankings can be compared.
        self._by_auc = model.threshold is not None and found.auc is not None
        self._own, self._rivals = self._entry("", own, found), []
        # With the same buffer, all learn from the same samples.
        samples = replace(asked.samples, least_margin=buffer_cells(own.samples, own.smooth))
        keys = {"network": MLP.key} | ({"forest": Forest.key} if has_scikit_learn() else {})
        settings, folds = asked.method.get_params(), cast(HeldOut, found.held_out).folds
        shared = {it: settings[it] for it in ("seed", "balance") if it in settings}
        for index, (name, key) in enumerate(keys.items()):
            method = methods_for(model.target)[key](**shared)
            rival = replace(asked, method=method, samples=samples, kriging=False)
            if validation := cross_validate(rival, folds, progress.step(index, len(keys))):
                self._rivals.append(self._entry(f"a plain {name}", rival, validation))

    @property
    def winner(self) -> Entry | None:
        """Return the best of the rivals that are clearly ahead, if any is."""
        return max(
            filter(self._is_clearly_ahead, self._rivals), key=lambda it: it.score, default=None
        )

    def lines(self) -> list[str]:
        """Return a line that sets the held-out figure beside the rivals', if there are any."""
        own, target = self._own.score, self._target
        if not (self._rivals and np.isfinite(own)):
            return []
        show = "{:.3f}".format if self._by_auc else target.format_score
        figure = f"AUC {show(own)}" if self._by_auc else target.describe_score(own)
        lead = own - max(it.score for it in self._rivals)
        gain = f"{lead:+.3f}" if self._by_auc else target.format_gain(lead)
        against = joined([f"{show(it.score)} for {it.name}" for it in self._rivals])
        return [
            f"Gain: {self._label}, {figure}, against {against} on the inputs as given and the same "
            f"folds ({gain}{' over the better one' * (len(self._rivals) > 1)})."
        ]

    def _entry(self, name: str, candidate: Candidate, validation: Validation) -> Entry:
        scores, overall = validation.fold_scores, validation.scores.overall
        if self._by_auc:
            curves = fold_curves(candidate.samples, cast(HeldOut, validation.held_out))
            scores, overall = [it.area for it in curves], validation.auc or np.nan
        return Entry(name, candidate, overall, np.array(scores))

    def _is_clearly_ahead(self, rival: Entry) -> bool:
        own = self._own
        if not len(rival.fold_scores) == len(own.fold_scores) > 1:
            return False
        leads = rival.fold_scores - own.fold_scores
        error = leads.std(ddof=1) / np.sqrt(len(leads))
        return rival.score - own.score > _LEAST_LEAD and leads.mean() > _STANDARD_ERRORS * error
