"""Starting, pausing, stepping and stopping a training, and retraining as the areas change."""

from __future__ import annotations

from enum import Enum
from functools import partial, reduce
from typing import Callable

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ...algorithms.resources import tr
from ...core.base.errors import InputError, TerraglassError
from ...core.methods.committee.automatic import AutomaticMethod
from ...core.models.model import Model
from ...core.models.resuming import Resume
from ...core.validation.snapshot_scores import held_out_pairs
from ...core.validation.training import Training
from .lifetime import AtEnd
from .records import Run
from .restyling import ClassChanges, restyled_model, restyled_validation
from .training_job import TrainingJob, TrainingTask
from .workbench import Workbench

_POLL_MILLISECONDS = 33
# A retraining shows nothing of its first moments, so the map does not flash up random at a stroke.
_UNSEEN_MILLISECONDS = 130


class Phase(Enum):
    IDLE = 0
    TRAINING = 1
    PAUSED = 2
    VALIDATING = 3


class Trainer(QObject):
    changed = pyqtSignal()  # the phase or the trouble
    starting = pyqtSignal()  # the user asks for a run, so whatever is being typed counts

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench, self._sampler = workbench, workbench.sampler
        AtEnd(self, self._end)
        self.phase, self.trouble = Phase.IDLE, ""
        self._job: TrainingJob | None = None
        self._run: Run | None = None
        self._task: TrainingTask | None = None
        self._tasks: list[TrainingTask] = []  # stopped ones too, until their threads have left
        self._deferred: Callable[[], None] | None = None
        self._started_on: object = None  # the samples as they were when the job began
        self._published: Model | None = None  # the job's model that the run was last given
        self._restyled: list[ClassChanges] = []  # since the job began
        self._poll = QTimer(self)
        self._poll.timeout.connect(self._publish)
        workbench.sampler.edited.connect(self._retrain)
        workbench.areas.exclusions_changed.connect(self._retrain)
        workbench.sampler.changed.connect(self._catch_up)
        workbench.runs.changed.connect(self._check_run)
        workbench.inputs.changed.connect(self._check_layers)
        workbench.runs.restyled.connect(lambda changes: self._restyled.append(changes))

    def start(self) -> None:
        """Start a new run, or go on with a paused one."""
        if self._job and self.phase is Phase.PAUSED:
            self._job.paused.clear()
            self._work()
        else:
            self._ask_for(self._fresh_job)

    def pause(self) -> None:
        if self._job and self.phase is Phase.TRAINING:
            self._job.paused.set()

    def step(self) -> None:
        """Train to the next snapshot."""
        if self.phase is Phase.PAUSED:
            self._work()
        elif self.phase is Phase.TRAINING:
            self.pause()
        else:
            self._ask_for(self._fresh_job, paused=True)

    def branch(self) -> None:
        """Go on from the snapshot on show, with the settings and the areas as they are now."""
        self._ask_for(self._resumed_job)

    def stop(self) -> None:
        """Stop training. The run keeps the snapshots that it has shown."""
        if self._job:
            self._job.stopped.set()
        self._job = self._run = self._task = self._deferred = self._published = None
        self._restyled = []
        self._poll.stop()
        self._enter(Phase.IDLE)

    def _end(self) -> None:
        self.stop()
        for task in self._tasks:
            with task.working:
                task.taskCompleted.disconnect()
                task.taskTerminated.disconnect()
        self._tasks = []

    def _retrain(self) -> None:
        choice, sampler = self._workbench.choice, self._sampler
        wanted = choice.retrain and sampler.can_train and not sampler.is_reading
        if wanted and not (choice.is_clustering or self._is_deliberate()):
            self._begin(partial(self._fresh_job, is_unasked=True))

    def _is_deliberate(self) -> bool:
        """Return whether the user has just started a run on the samples as they are."""
        job, excluded = self._job, self._workbench.areas.excluded_cells
        is_alike = self._started_on is self._sampler.samples
        return job is not None and is_alike and job.excluded_cells is excluded

    def _catch_up(self) -> None:
        deferred, self._deferred = self._deferred, None
        self.trouble = ""
        if deferred:
            deferred()

    def _ask_for(self, make_job: Callable[[], TrainingJob], paused: bool = False) -> None:
        self.starting.emit()
        self._begin(make_job, paused)

    def _begin(self, make_job: Callable[[], TrainingJob], paused: bool = False) -> None:
        self.stop()
        if self._sampler.is_reading:
            self._deferred = partial(self._begin, make_job, paused)
            return self._enter(Phase.TRAINING)
        try:
            self._job = make_job()
        except TerraglassError as error:
            return self._fail(str(error), aloud=True)
        self._started_on = self._sampler.samples
        if paused:
            self._job.paused.set()
        self.trouble = ""
        self._work()

    def _fresh_job(self, is_unasked: bool = False) -> TrainingJob:
        workbench, sampler = self._workbench, self._sampler
        method, clusterer = workbench.choice.method, workbench.choice.is_clustering
        if (sampler.trouble and not clusterer) or sampler.stack is None:
            raise InputError(sampler.trouble or tr("Tick at least one raster under Data."))
        if sampler.samples is None and not method.labels_optional:
            raise InputError(tr("Draw areas of at least two classes, or choose a layer of them."))
        return TrainingJob(
            method,
            sampler.stack,
            sampler.opened.request.rasters,
            workbench.inputs.ids,
            workbench.inputs.options.masking,
            workbench.inputs.options,
            None if clusterer else sampler.samples,
            workbench.areas.excluded_cells,
            is_unasked=is_unasked,
            areas_id=workbench.areas.layer_id,
        )

    def _resumed_job(self) -> TrainingJob:
        workbench = self._workbench
        run, stack = workbench.runs.with_stack()
        if (run.model.target.legend is None) != workbench.inputs.options.quantity:
            needed = tr("This model predicts {}. Choose a field of that kind under Draw.")
            raise InputError(needed.format(tr(run.model.target.description)))
        resume = Resume(run.model, run.model.snapshots[workbench.runs.position].epoch)
        areas = self._sampler.frozen_areas(stack) if workbench.sampler.area_counts else None
        if areas is None and not run.model.method.labels_optional:
            raise InputError(tr("Draw areas to go on with, or choose a layer of them."))
        workbench.runs.update(run, kept=True)
        is_automatic = isinstance(workbench.choice.method, AutomaticMethod)
        return TrainingJob(
            resume.settled(run.model.method if is_automatic else workbench.choice.method),
            stack,
            run.rasters,
            run.layer_ids,
            run.masking,
            workbench.inputs.options,
            areas,
            workbench.areas.excluded_cells,
            resume,
            areas_id=workbench.areas.layer_id,
            is_adapted=run.is_adapted,
        )

    def _work(self) -> None:
        if self._job:
            self._task = task = TrainingTask(self._job)
            task.taskCompleted.connect(partial(self._end_turn, task))
            task.taskTerminated.connect(partial(self._end_turn, task))
            self._tasks.append(task)
            QgsApplication.taskManager().addTask(task)
            self._poll.start(_UNSEEN_MILLISECONDS if self._job.is_unasked else _POLL_MILLISECONDS)
            self._enter(Phase.TRAINING)

    def _end_turn(self, task: TrainingTask) -> None:
        self._tasks.remove(task)
        if task is not self._task:
            return
        job, self._task = task.job, None
        self._publish()
        self._poll.stop()
        if not job.complete and not job.stopped.is_set():
            return self._enter(Phase.PAUSED)
        if self._run and job.result:
            self._finish_run(self._run, job.result)
        self.stop()
        if isinstance(job.error, TerraglassError):
            self._fail(str(job.error), aloud=not job.is_unasked)
        elif job.error:
            raise job.error

    def _publish(self) -> None:
        """Show the newest snapshot. This is polled, as they come faster than they can be shown."""
        job, workbench = self._job, self._workbench
        if job is None:
            return
        self._poll.setInterval(_POLL_MILLISECONDS)
        validating, (model, stack) = job.validating, job.newest or (None, None)
        if model is not None and model is not self._published:
            self._published, model = model, reduce(restyled_model, self._restyled, model)
            if self._run is None:
                self._run = job.as_run(model, stack)
                workbench.runs.add(self._run)
            else:
                workbench.runs.grow(self._run, model, stack)
        if self._run and len(job.warnings) != len(self._run.warnings):
            workbench.runs.update(self._run, warnings=tuple(job.warnings))
        if self._task:
            self._task.setProgress(100 * job.fraction)
        if validating:
            self._enter(Phase.VALIDATING)

    def _finish_run(self, run: Run, result: Training) -> None:
        samples, validation, pairs = result.samples, result.validation, None
        if validation:
            pairs = held_out_pairs(samples, validation)
            validation = reduce(restyled_validation, self._restyled, validation)
        self._workbench.runs.update(
            run, samples=samples, validation=validation, pairs=pairs, choices=result.choices
        )

    def _check_run(self) -> None:
        if self._run and (self._run not in self._workbench.runs.all or self._run.stack is None):
            self.stop()

    def _check_layers(self) -> None:
        if self._job and not all(map(self._workbench.project.mapLayer, self._job.layer_ids)):
            self.stop()

    def _fail(self, message: str, aloud: bool) -> None:
        self.trouble = message
        self.changed.emit()
        if aloud:
            self._workbench.warn(message)

    def _enter(self, phase: Phase) -> None:
        if phase is not self.phase:
            self.phase = phase
            self.changed.emit()
