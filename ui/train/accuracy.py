"""The confusion matrix, or observed against predicted, for the snapshot on show."""

from __future__ import annotations

from functools import partial

from ...algorithms.resources import tr
from ...core.base.wording import listed
from ...core.targets.matrix import ErrorMatrix
from ...core.validation.snapshot_scores import Figures, held_out_figures, own_figures
from ..state.records import Run
from ..state.workbench import Workbench
from ..widgets.basics import column, note
from ..widgets.lazy_view import LazyView
from ..wording import change_since, in_dock_words, sample_text, scores_text
from .agreement_plot import AgreementPlot
from .matrix_table import MatrixView

_PACE = 80  # milliseconds; any faster could not be read, and would slow playback


class AccuracyPanel(LazyView):
    """The last snapshot has held-out figures. Any other is scored on its own samples."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench, _PACE)
        self.caption, self._matrix, self.plot = note(name="accuracy"), MatrixView(), AgreementPlot()
        self._choices = note(name="choices")
        self.table = self._matrix.table
        self._matrix.hide()
        layout = column(self, self.caption, self._matrix, self.plot, self._choices, margin=2)
        for part in (self._matrix, self.plot):
            layout.setStretchFactor(part, 100)
        layout.addStretch(1)
        for signal in (
            workbench.runs.snapshot_changed,
            workbench.runs.changed,
            workbench.sampler.fingerprint_changed,
        ):
            self.connections.add(signal, self.request)

    def refresh(self) -> None:
        workbench = self.workbench
        run, snapshot = workbench.runs.current, workbench.runs.snapshot
        choices = run.choices if run and workbench.runs.is_at_end else ()
        self._choices.setText(in_dock_words("\n".join(choices)))
        self._choices.setVisible(bool(choices))
        if run is None or snapshot is None:
            self.worker.cancel()
            return self._show("", None)
        held_out = run.model, run.validation, run.pairs, run.is_copy
        if finished := workbench.runs.is_at_end and held_out_figures(*held_out):
            self.worker.cancel()
            return self._show(_remark(run), finished)
        score = partial(own_figures, run.model, run.samples, snapshot.epoch)
        self.worker.submit(score, partial(self._show, ""))

    def _show(self, remark: str, figures: Figures | None) -> None:
        scores = figures.scores if figures else None
        self._matrix.show_matrix(scores if isinstance(scores, ErrorMatrix) else None)
        self.plot.show_pairs(figures.pairs if figures else None)
        if figures is not None:
            lead, changed = sample_text(self.workbench), change_since(self.workbench)
            parts = lead, scores_text(figures.label, figures.scores), remark, changed
            self.caption.setText(" ".join(filter(None, parts)))
        else:
            self.caption.setText(tr("The accuracy appears here when you train on areas."))


def _remark(run: Run) -> str:
    """Return what the validation adds to the matrix: unchecked classes, or the AUC of two."""
    validation = run.validation
    if validation and validation.not_held_out:
        return tr("Draw another area to check {}.").format(listed(validation.not_held_out, 4))
    if validation and validation.auc is not None:
        text = tr("The area under the ROC curve (AUC) is {:.3f}. Chance gives 0.5.")
        return text.format(validation.auc)
    return ""
