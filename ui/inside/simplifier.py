"""The button that copies the current model into a small network, as a new run."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtWidgets import QToolButton

from ...algorithms.resources import tr
from ...core.base.wording import percent
from ...core.validation.simplifying import Simplified, simplify_model
from ..state.lifetime import Connections
from ..state.records import Run
from ..state.workbench import Workbench
from ..state.worker import Worker


class Simplifier(QToolButton):
    """The Simplify button. Its work goes on under other tabs, and a second click cancels it."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(objectName="simplify")
        self._workbench = workbench
        self._source: Run | None = None  # the run that is being copied
        # Not a child of this widget, since a view cancels its children's work when it is hidden.
        self.worker = Worker(workbench)
        self.setToolTip(
            tr("Copy this snapshot into a small network, as a new run that can be saved")
        )
        self.clicked.connect(self._press)
        Connections(self).add(workbench.runs.changed, self._check_source)
        self._rest()

    def _check_source(self) -> None:
        """Cancel if the run that is being copied has gone, as it does when the project closes."""
        if self._source and self._source not in self._workbench.runs.all:
            self._rest()

    def _press(self) -> None:
        run, snapshot = self._workbench.runs.current, self._workbench.runs.snapshot
        if self._source or run is None or snapshot is None:
            return self._rest()
        model, stack, run.kept, self._source = run.model, run.stack, True, run
        self.setText(tr("Stop"))
        self.worker.submit(
            lambda progress: simplify_model(
                model, stack, snapshot=snapshot.epoch, progress=progress
            ),
            partial(self._add, run),
            self._fail,
        )

    def _add(self, source: Run, result: Simplified) -> None:
        self._rest()
        score = percent(result.agreement) if result.matrix else f"R² {result.agreement:.3f}"
        title = source.name.partition(". ")[0]
        if result.epoch is not None:
            title = tr("{} at epoch {}").format(title, result.epoch)
        # It shares its source's rasters and samples, and nothing that was measured or chosen.
        copy = Run(
            tr("Simple copy of {} ({} alike)").format(title, score),
            result.model,
            source.layer_ids,
            source.stack,
            source.samples,
            masking=source.masking,
            is_adapted=source.is_adapted,
            rasters=source.rasters,
            fingerprint=source.fingerprint,
            warnings=tuple(result.warnings()),
            areas_id=source.areas_id,
            is_copy=True,
        )
        self._workbench.runs.add(copy)
        self._workbench.tell(f"{result.summary} {result.weakest}".strip())

    def _fail(self, message: str) -> None:
        self._rest()
        self._workbench.warn(message)

    def _rest(self) -> None:
        self.worker.cancel()
        self._source = None
        self.setText(tr("Simplify"))
