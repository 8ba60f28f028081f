"""One training and its validation, and the task in which QGIS runs it."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from qgis.core import QgsTask

from ...algorithms.jobs.job import thread_limit
from ...algorithms.resources import tr
from ...core.base.errors import CancelledError, InputError
from ...core.base.parallel import memory_returned
from ...core.base.progress import SILENT, Progress
from ...core.inputs.stack import Stack
from ...core.methods.base import Method
from ...core.models.adaptation import with_training_scene
from ...core.models.model import Model
from ...core.models.resuming import Resume
from ...core.rasters.source import Raster
from ...core.samples.exclusions import Fingerprint, used_samples
from ...core.samples.from_rasters import sample_scene
from ...core.samples.samples import Samples
from ...core.validation.clustering import with_cluster_count
from ...core.validation.training import Training, TrainingRun
from .project_layers import FrozenAreas
from .records import Masking, Options, Run


@dataclass(eq=False)
class TrainingJob:
    """The state of one training, which a `TrainingTask` advances. Paused, it holds no thread."""

    method: Method
    stack: Stack
    rasters: tuple[Raster, ...]
    layer_ids: tuple[str, ...]
    masking: Masking
    options: Options
    source: Samples | FrozenAreas | None
    excluded_cells: np.ndarray
    resume: Resume | None = None
    is_unasked: bool = False  # as after a stroke, and not after a click on Train
    areas_id: str = ""
    is_adapted: bool = False  # as in the run that it continues

    samples: Samples | None = None
    fingerprint: Fingerprint | None = None
    newest: tuple[Model, Stack] | None = None  # with the stack that maps it
    result: Training | None = None
    _run: TrainingRun | None = None
    complete: bool = False
    error: Exception | None = None
    warnings: list[str] = field(default_factory=list)
    paused: threading.Event = field(default_factory=threading.Event)
    stopped: threading.Event = field(default_factory=threading.Event)
    fraction: float = 0

    def __post_init__(self) -> None:
        self._models = self._train()

    def work(self) -> None:
        """Train until complete, paused or stopped. If paused from the start, train one snapshot."""
        try:
            for model in self._models:
                self.newest = model, self._stack_for(model)
                if self.paused.is_set():
                    return self._record_scene()
        except CancelledError:
            self.stopped.set()
            self._record_scene()
        except Exception as error:  # the main thread shows it, or raises it
            self.error = error
        self.complete = True

    def _train(self) -> Iterator[Model]:
        progress = Progress(
            lambda message: None,
            self.warnings.append,
            partial(setattr, self, "fraction"),
            self.stopped.is_set,
            thread_limit(),
        )
        self.samples = samples = self._samples(progress.part(0, 0.05))
        if self.source is None and self.resume is None:
            self.method = with_cluster_count(self.method, samples, progress.part(0.05, 0.05))
        self._run = run = TrainingRun(
            self.method,
            replace(samples, stack=self.stack),
            resume=self.resume,
            smooth=self.options.smooth,
            band_roles=self.options.band_roles,
            progress=progress.part(0.05, 1),
            **({} if self.source is None else self.options.of_amounts),
        )
        yield from run
        self.result = run.result

    @property
    def validating(self) -> bool:
        return self._run is not None and self._run.validating

    def as_run(self, model: Model, stack: Stack | None) -> Run:
        """Return the run that shows this job's first model."""
        return Run(
            self.method.name,
            model,
            self.layer_ids,
            stack,
            self.samples,
            branched_at=self.resume.epoch if self.resume else None,
            masking=self.masking,
            kept=not self.is_unasked,
            rasters=self.rasters,
            fingerprint=self.fingerprint,
            areas_id=self.areas_id,
            method=self.method,
            is_adapted=self.is_adapted,
        )

    def _record_scene(self) -> None:
        """Give an unfinished model its training scene, so that it can detect another date."""
        if self.newest and self.newest[0].scene is None:
            with suppress(InputError):  # the rasters have gone
                self.newest = with_training_scene(*self.newest, SILENT), self.newest[1]

    def _stack_for(self, model: Model) -> Stack:
        """Return the stack with any inputs that the automatic method has added."""
        stack = self.newest[1] if self.newest else self.stack
        return stack.with_recipe(model.recipe)

    def _samples(self, progress: Progress) -> Samples:
        samples = self.source
        if samples is None:
            return sample_scene(self.stack, seed=self.method.seed, progress=progress)
        if isinstance(samples, FrozenAreas):
            samples = samples.sample(self.stack, samples.read(progress), progress)
        self.fingerprint = Fingerprint.of(samples, self.excluded_cells, self.options.of_training)
        return used_samples(samples, self.excluded_cells)


class TrainingTask(QgsTask):
    """Runs a job on a thread until it pauses or ends.

    Only the dock stops it, since QGIS cancels tasks on Quit before the user can take that back.
    """

    def __init__(self, job: TrainingJob) -> None:
        flags = QgsTask.Flags(QgsTask.Flag.CancelWithoutPrompt)
        flags |= getattr(QgsTask.Flag, "Silent", flags)  # no notice of its end; new in QGIS 3.26
        super().__init__(tr("Training: {}").format(job.method.name), flags)
        self.job = job
        self.working = threading.Lock()

    def run(self) -> bool:
        with self.working, memory_returned():
            if not self.job.stopped.is_set():
                self.job.work()
        return True

    def cancel(self) -> None:
        """Ignore QGIS's request to cancel."""
