"""Fitting one classifier to samples, from scratch or from a snapshot."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..base.errors import InputError
from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.progress import SILENT, Progress
from ..base.wording import listed
from ..inputs.encoding import Encoding
from ..methods.base import Method, TrainingData
from ..methods.snapshot import Snapshot
from ..samples.samples import Samples
from ..targets.legend import Legend
from .model import Model


@dataclass(frozen=True)
class Resume:
    """Where to go on from: a model's snapshot at an epoch, or its final state."""

    model: Model
    epoch: int | None = None

    def settled(self, classifier: Method) -> Method:
        """The classifier with the model's own values for the settings that cannot change."""
        earlier = self.model.method
        if type(earlier) is not type(classifier) or not earlier.resumable:
            raise InputError(f"A model of “{earlier.name}” cannot go on as “{classifier.name}”.")
        names = [setting.name for setting in earlier.settings() if setting.structural]
        return classifier.changed({name: getattr(earlier, name) for name in names})


def training_data(samples: Samples, encoding: Encoding) -> TrainingData:
    names = samples.legend.names if samples.legend else []
    features = encoding.encode_rows(samples.values)
    return TrainingData(features, samples.labels, samples.groups, names, encoding)


def fit_stepwise(
    classifier: Method,
    samples: Samples,
    progress: Progress = SILENT,
    resume: Resume | None = None,
    record_history: bool = True,
) -> Iterator[Model]:
    """Yield the model so far at each snapshot."""
    history: tuple[Snapshot, ...] = ()
    if resume is None:
        if samples.legend is not None:
            samples = samples.without_empty_classes()
            _require_two_classes(samples.labelled()[1])
        encoding = Encoding.fit(samples.bands, samples.values, classifier.input_scaling)
    else:
        classifier = resume.settled(classifier)
        encoding = resume.model.encoding
        if samples.legend is not None:
            samples = samples.with_legend(resume.model.legend.extended(samples.legend))
        history = _history(resume, classifier, samples.legend)
    classifier.checked_settings()

    data = replace(training_data(samples, encoding), record_history=record_history)
    snapshots = classifier.train(data, progress, history[-1] if history else None)
    while True:
        # Not held across the yield: a paused run must not keep other plugins' BLAS at one thread.
        with SINGLE_THREADED_BLAS:
            snapshot = next(snapshots, None)
        if snapshot is None:
            return
        history = (*(earlier for earlier in history if earlier.epoch < snapshot.epoch), snapshot)
        legend = samples.legend or classifier.cluster_legend(snapshot)
        yield Model(encoding, legend, classifier, history)


def fit(classifier: Method, samples: Samples, progress: Progress = SILENT) -> Model:
    """A model for scoring, as in a fold: its earlier snapshots and its curve may be missing."""
    return deque(fit_stepwise(classifier, samples, progress, record_history=False), maxlen=1)[0]


def classify_under(
    legend: Legend, model: Model, values: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """Positions in another legend. A class that it lacks counts as a rejection: `len(legend)`."""
    positions = np.append(legend.positions(model.legend.labels), len(legend))
    positions[positions < 0] = len(legend)
    return positions[model.classify_samples(values, progress=progress)]


def _history(resume: Resume, classifier: Method, legend: Legend | None) -> tuple[Snapshot, ...]:
    """The snapshots up to the starting one, with room made for any new classes."""
    model = resume.model
    start = model.snapshot(resume.epoch)
    kept = tuple(snapshot for snapshot in model.snapshots if snapshot.epoch <= start.epoch)
    if legend is None or len(legend) == len(model.legend):
        return kept
    features = len(model.encoding.feature_names)
    return tuple(
        replace(classifier.widened(snapshot, features, len(legend)), curve=snapshot.curve)
        for snapshot in kept
    )


def _require_two_classes(legend: Legend) -> None:
    if len(legend) < 2:
        raise InputError(
            f"All usable samples belong to one class, {listed(legend.names)}. "
            "A classifier needs at least two."
        )
