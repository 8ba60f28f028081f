"""Fitting one method to samples, from scratch or from a snapshot."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..base.errors import InputError
from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..inputs.derivation import window_radius
from ..inputs.encoding import Encoding
from ..inputs.window_statistics import DIFFERENCES
from ..methods.base import Method
from ..methods.snapshot import Snapshot
from ..methods.training_data import TrainingData
from ..samples.samples import Samples
from ..targets.classes import Clusters
from ..targets.target import Target
from .disclosure import marked
from .model import Model
from .resuming import Resume

_CORRECTING_SAMPLES = 5_000
_MOST_MIXED_SAMPLES = 20_000
# Each copy of a sample is blended up to one of these radii. Wide windows are blended less often,
# because they reach beyond a drawn area, and so show some real borders.
_MIXED_RADII = (0, 12, np.inf)
_ROUGHER = 3  # the scale of a texture's rise at a border, in deviations of the samples


def training_data(samples: Samples, encoding: Encoding, target: Target | None) -> TrainingData:
    """Return the samples as a method sees them. `target` is the fitted one."""
    labels = target.encode(samples.supervised()[0]) if target else None
    features = encoding.encode_rows(samples.values)
    weights = samples.weights / samples.weights.mean()
    return TrainingData(features, labels, samples.groups, target, encoding, weights)


def with_mixed_borders(data: TrainingData, seed: int) -> TrainingData:
    """Return copies of the samples, most with their windows' inputs blended with another's.

    Drawn areas never show a border. A model of them would trust a cell's neighbours over the cell
    itself, and so fail beside another class.
    """
    copies = int(np.clip(_MOST_MIXED_SAMPLES // len(data), 1, len(_MIXED_RADII)))
    mixed = data.subset(np.tile(np.arange(len(data)), copies))
    bands, inputs = data.encoding.bands, data.encoding.feature_inputs
    radii = np.array(list(map(window_radius, bands)))[inputs]
    own, generator = mixed.features[:, radii > 0], np.random.default_rng(seed)
    is_blended = radii[radii > 0] <= generator.choice(_MIXED_RADII, (len(mixed), 1))
    change = generator.random((len(mixed), 1), np.float32) * (generator.permutation(own) - own)
    # A window across a border is rougher than either side.
    is_rough = np.array([it.name.startswith(DIFFERENCES) for it in bands])[inputs][radii > 0]
    rises = generator.exponential(_ROUGHER, (len(mixed), 1)) * own[:, is_rough].std(axis=0)
    change[:, is_rough] += rises * generator.random(rises.shape)
    mixed.features[:, radii > 0] = own + change * is_blended
    return mixed


def fit_stepwise(
    method: Method,
    samples: Samples,
    progress: Progress = SILENT,
    resume: Resume | None = None,
    record_history: bool = True,
) -> Iterator[Model]:
    """Yield the model so far at each snapshot."""
    require_target(method, samples.target)
    history: tuple[Snapshot, ...] = ()
    if resume is None:
        samples = samples.without_empty_classes()
        encoding = Encoding.fit(samples.bands, samples.values, method.input_scaling)
        target = samples.target and samples.target.fitted(samples.supervised()[0])
    else:
        method, encoding = resume.settled(method), resume.model.encoding
        samples = resume.relabelled(samples)
        target, history = samples.target, resume.history(method, samples.class_count)
    method.checked_settings()

    data = replace(training_data(samples, encoding, target), record_history=record_history)
    if samples.margin and samples.are_drawn and any(map(window_radius, samples.bands)):
        data = with_mixed_borders(data, method.seed)
    # The cells that are clustered in a scene are random ones, and so no secret.
    are_sites = record_history and (samples.labels is not None or samples.stack is None)
    for snapshots in training_snapshots(method, data, progress, history, are_sites):
        found = target or Clusters(method.cluster_legend(snapshots[-1]))
        yield _mean_corrected(Model(encoding, found, method, snapshots), samples)


def _mean_corrected(model: Model, samples: Samples) -> Model:
    """Return a model on a log scale with the correction that its own samples call for.

    It is too small for a method that fits them closely. Held-out samples later add the rest.
    """
    if not model.target.log:
        return model
    rows = thinned(np.arange(len(samples)), _CORRECTING_SAMPLES)
    predicted = model.predict_samples(samples.values[rows])
    observed, weights = samples.supervised()[0][rows], samples.weights[rows]
    return replace(model, target=model.target.corrected(predicted, observed, weights))


def training_snapshots(
    method: Method,
    data: TrainingData,
    progress: Progress,
    history: tuple[Snapshot, ...] = (),
    marks_samples: bool = False,
) -> Iterator[tuple[Snapshot, ...]]:
    """Train on from the end of `history`, and yield all the snapshots so far at each new one.

    With `marks_samples`, a snapshot that holds a sample's values is marked, for `sharing_warning`.
    """
    if marks_samples:  # those of an earlier release have no marks
        history = tuple(marked(earlier, data.features) for earlier in history)
    snapshots = method.train(data, progress, history[-1] if history else None)
    while True:
        # Not held across the yield: a paused run must not keep other plugins' BLAS at one thread.
        with SINGLE_THREADED_BLAS:
            snapshot = next(snapshots, None)
            snapshot = marked(snapshot, data.features) if snapshot and marks_samples else snapshot
        if snapshot is None:
            return
        history = (*(earlier for earlier in history if earlier.epoch < snapshot.epoch), snapshot)
        yield history


def require_target(method: Method, target: Target | None) -> None:
    """Refuse a method that cannot learn the target."""
    if not isinstance(method, Method):
        raise InputError(
            f"“{type(method).__name__}” is not one of Terraglass's methods, such as MLP() or "
            "Forest(). To use a network that scikit-learn has trained, see import_network."
        )
    if target and not target.is_among(method.target_kinds):
        raise InputError(f"“{method.title}” cannot learn {target.description}.")


def fit(method: Method, samples: Samples, progress: Progress = SILENT) -> Model:
    """Return a model for scoring, as in a fold. Its earlier snapshots and curve may be missing."""
    return deque(fit_stepwise(method, samples, progress, record_history=False), maxlen=1)[0]
