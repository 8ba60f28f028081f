"""Confidence that means what it says.

Scores such as log-likelihoods rank the classes well, but their softmax is far too sure or too
shy. One factor, the sharpness, is set so that the mean confidence on held-out areas equals the
accuracy there. It changes no class.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..base.progress import SILENT, Progress
from .base import Method, in_chunks
from .forecast import with_forecast
from .holdout import HoldOut, probe_of
from .predictor import Predictor, softmax
from .snapshot import Snapshot, require
from .training_data import TrainingData

_FOLDS = 3
_MOST_HELD_OUT = 1_500
_LOG_RANGE = (-25.0, 10.0)


class CalibratedPredictor(Predictor):
    """Probabilities are the softmax of `evidence`, times the sharpness that training fitted."""

    def __init__(self, snapshot: Snapshot, class_count: int) -> None:
        self.class_count = class_count
        self._sharpness = float(snapshot.array("sharpness", 1)[0])
        require(0 < self._sharpness < 1e5, "the sharpness of its confidence is out of range")

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        """Return the scores on a scale of log-odds, but for the sharpness."""
        return scores

    def evidence_for(self, data: TrainingData, progress: Progress) -> np.ndarray:
        """Return the evidence (classes, samples) for any number of samples."""
        return self.evidence(in_chunks(self.scores, data.features.T, self.chunk, progress))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.evidence(scores) * self._sharpness)


class VotePredictor(CalibratedPredictor):
    """Scores are the classes' shares of a vote. As in scikit-learn, a tie goes to the first."""

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        # No vote for a class does not make it impossible.
        return np.log(scores + 0.01, dtype=np.float32)


class CalibratedMethod(Method):
    """A method that learns in one step. A subclass has `learn` in place of `train`."""

    def learn(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        """Return the arrays of the one snapshot."""
        raise NotImplementedError

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> CalibratedPredictor:
        raise NotImplementedError

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        progress = with_forecast(progress, self.speed_advice)
        splits = HoldOut(data, _FOLDS, self.seed) if data.record_history else ()
        share = 2 / (2 + len(splits))
        arrays = self.learn(data, progress.part(0, share))
        trials = progress.part(share, 1).quiet()
        evidence, probes = [], []
        for index, (training, held_out) in enumerate(splits):
            learned = _snapshot(self.learn(training, trials.step(index, len(splits))), 1)
            trial = self.predictor(learned, data.features.shape[1], data.class_count)
            probes.append(probe_of(held_out, _MOST_HELD_OUT, self.seed))
            evidence.append(trial.evidence_for(probes[-1], progress))
        yield _snapshot(arrays, pooled_sharpness(evidence, probes) if probes else 1)


def pooled_sharpness(evidence: Sequence[np.ndarray], probes: Sequence[TrainingData]) -> float:
    """Return the sharpness that suits several trials' evidence for their held-out samples."""
    labels = np.concatenate([probe.targets for probe in probes])
    weights = np.concatenate([probe.weights for probe in probes])
    return fitted_sharpness(np.hstack(evidence), labels, weights)


def fitted_sharpness(
    evidence: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """Return the factor on evidence (classes, samples) at which mean confidence equals accuracy.

    A likelihood fit would be ruled by the few outliers that Gaussians put astronomically far.
    """
    right = np.average(evidence.argmax(axis=0) == labels, weights=weights)
    # Laplace's rule: a flawless trial is no proof of certainty.
    accuracy = (right * len(labels) + 1) / (len(labels) + 2)
    # At chance or below it, probabilities must still tell which class won.
    wanted = max(accuracy, 1.02 / len(evidence))
    gaps = evidence - evidence.max(axis=0)
    low, high = _LOG_RANGE
    while high - low > 0.01:
        middle = (low + high) / 2
        confidence = np.average(softmax(gaps * math.exp(middle)).max(axis=0), weights=weights)
        low, high = (low, middle) if confidence > wanted else (middle, high)
    return math.exp(high)


def _snapshot(arrays: dict[str, np.ndarray], sharpness: float) -> Snapshot:
    return Snapshot(0, {**arrays, "sharpness": np.array([sharpness], dtype=float)})
