"""Targets with an output for each class: classes, clusters, and fractions of classes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, cast

import numpy as np

from ..base import limits
from ..base.errors import InputError, require
from ..base.parsing import is_text
from ..base.wording import listed, percent
from .answers import Answers, redecided
from .legend import LARGEST_CODE, Legend, MapClass
from .matrix import ErrorMatrix
from .ranking import MEASURES
from .target import CLASSES, CLUSTERS, FRACTIONS, Target

_SAMPLES_A_VALUE = 5  # with fewer, any input could be read as a list of the labels
_COMMON_SHARE = 0.8
_ERRORS_LEFT = 0.05  # of those made by always guessing the commonest class


@dataclass(frozen=True)
class LegendTarget(Target):
    """A target with an output for each class of a legend."""

    legend: Legend

    @property
    def output_names(self) -> list[str]:
        return self.legend.names

    @property
    def label_type(self) -> type:
        return str if self.legend.textual else int

    def with_legend(self, legend: Legend) -> LegendTarget:
        return replace(self, legend=legend)

    def stored(self) -> dict[str, Any]:
        return {"classes": list(map(asdict, self.legend.classes)), "textual": self.legend.textual}

    @classmethod
    def from_stored(cls, manifest: Mapping[str, Any]) -> Target:
        limits.CLUSTERS.check(len(manifest["classes"]), "It")
        classes = tuple(MapClass(**entry) for entry in manifest["classes"])
        for entry in classes:
            is_code = type(entry.code) is int and abs(entry.code) <= LARGEST_CODE
            require(is_code, "a class code is bad")
            require(is_text(entry.name), "a class has no name")
            require(re.fullmatch("#[0-9a-fA-F]{6}", entry.colour), "a class colour is bad")
        require(len({it.code for it in classes}) == len(classes) > 0, "its class codes repeat")
        legend = Legend(classes, bool(manifest["textual"]))
        return cls(legend).with_legend(legend)


@dataclass(frozen=True)
class Fractions(LegendTarget):
    """Each class's share of a cell. Labels are (samples, classes), and each row sums to `whole`."""

    kind, description, main_product = FRACTIONS, "fractions", "probabilities"
    cleaning_refusal = "CLEAN needs samples of classes or of a quantity."

    whole: float = 1.0  # such as 100, for parts that were measured in per cent

    @property
    def usual_range(self) -> tuple[float, float]:  # type: ignore[override]
        return 0.0, self.whole

    def encode(self, labels: np.ndarray) -> np.ndarray:
        return labels / self.whole

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        return outputs if self.whole == 1 else outputs * self.whole

    def continuing(self, earlier: Target, labels: np.ndarray) -> Target:
        if earlier.usual_range != self.usual_range and earlier.kind == self.kind:
            raise InputError(
                f"The model's parts sum to {earlier.usual_range[1]:g}, and those of the samples to "
                f"{self.whole:g}. Give them in the model's units."
            )
        return super().continuing(earlier, labels)

    def stored(self) -> dict[str, Any]:
        return {**super().stored(), "whole": self.whole}

    @classmethod
    def from_stored(cls, manifest: Mapping[str, Any]) -> Target:
        whole = float(manifest.get("whole", 1))  # from version 3
        require(1e-18 < whole < 1e18, "the sum of its parts is bad")
        return replace(cast(Fractions, super().from_stored(manifest)), whole=whole)

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return labels.argmax(axis=1)

    def result_columns(self, predicted: np.ndarray, observed: np.ndarray) -> dict[str, np.ndarray]:
        return {
            f"{prefix}_{name}": column
            for prefix, shares in (("o", observed), ("p", predicted))
            for name, column in zip(self.output_names, shares.T)
        }


@dataclass(frozen=True)
class Classes(LegendTarget):
    """One class for each cell. Labels are positions in the legend, whose length means no class."""

    kind, description, tool, main_product = CLASSES, "classes", "classify", "classes"
    products: ClassVar[tuple[str, ...]] = (
        "output",
        "confidence",
        "probabilities",
        "runner_up",
        "applicability",
    )
    score_name, score_key, untested = "Accuracy", "accuracy", -1
    loss_name, score_factor = "Overall accuracy lost, points", 100
    measures: ClassVar[tuple[str, ...]] = MEASURES

    @property
    def map_title(self) -> str:
        return "Classification"

    @property
    def output_title(self) -> str:
        return "Probability"

    @property
    def class_count(self) -> int:
        return len(self.legend)

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return labels

    def written(self, labels: np.ndarray) -> np.ndarray:
        return np.array([*self.legend.labels, None], dtype=object)[labels]

    def narrowed_to(self, labels: np.ndarray) -> Target:
        return self.with_legend(self.legend.subset(np.unique(labels)))

    def translated(self, labels: np.ndarray, other: Target) -> np.ndarray:
        legend = cast(Classes, other).legend
        return (np.append(legend.positions(self.legend.labels), -1) % (len(legend) + 1))[labels]

    def is_revealed_by(self, column: np.ndarray, labels: np.ndarray) -> bool:
        _, codes, counts = np.unique(
            column.astype(np.float32), return_inverse=True, return_counts=True
        )
        # A measurement that separates the classes well has far more values than there are classes.
        # A map of classes has a few, besides those that resampling made along its edges.
        most = min(2 * (labels.max() + 1) + 2, len(labels) // _SAMPLES_A_VALUE)
        common = np.isin(codes, np.argsort(-counts, kind="stable")[:most])
        if common.mean() < _COMMON_SHARE:
            return False
        labels, codes = labels[common], np.unique(codes[common], return_inverse=True)[1]
        totals, count = np.bincount(labels), codes.max() + 1
        table = np.bincount(codes * len(totals) + labels, minlength=count * len(totals))
        errors = len(labels) - table.reshape(count, -1).max(axis=1).sum()
        return bool(errors < _ERRORS_LEFT * (len(labels) - totals.max()))

    def fitted(self, labels: np.ndarray) -> Target:
        if len(self.legend) < 2:
            raise InputError(
                f"All usable samples belong to one class, {listed(self.legend.names)}. "
                "A classifier needs at least two. For presences alone, add random background "
                "points (BACKGROUND)."
            )
        return self

    def continuing(self, earlier: Target, labels: np.ndarray) -> Target:
        if isinstance(earlier, Classes):
            return self.with_legend(earlier.legend.extended(self.legend))
        return super().continuing(earlier, labels)

    def soft_labels(self, outputs: np.ndarray) -> tuple[Target, np.ndarray]:
        # Squaring makes the copy fit the class boundaries, but would move a two-class threshold.
        shares = outputs ** (2 if len(self.legend) > 2 else 1)
        return Fractions(self.legend), (shares / shares.sum(axis=0)).T

    def predicted(self, answers: Answers) -> np.ndarray:
        return answers.classes.astype(np.intp)

    def decided(self, outputs: np.ndarray, threshold: float | None = None) -> np.ndarray:
        return redecided(0, outputs, threshold).astype(np.intp)

    def loss(self, predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
        return (predicted != observed).astype(float)

    def baseline_loss(self, observed: np.ndarray) -> np.ndarray:
        return np.ones(len(observed))

    def score_columns(self, labels: np.ndarray) -> np.ndarray:
        return labels

    def score(
        self, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray | None = None
    ) -> ErrorMatrix:
        """Return the error matrix, in the whole labelled cells that the samples stand for."""
        matrix = ErrorMatrix.of(self.legend, predicted, observed, weights)
        counts, rejected = (np.rint(a).astype(np.int64) for a in (matrix.counts, matrix.rejected))
        return ErrorMatrix(self.legend, counts, rejected)

    def result_columns(self, predicted: np.ndarray, observed: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "observed": self.written(observed),
            "predicted": self.written(predicted),
            "correct": np.where(predicted == self.untested, np.array(None), predicted == observed),
        }

    def format_score(self, score: float) -> str:
        return percent(score)

    def format_gain(self, gain: float) -> str:
        return f"{100 * gain:+.1f} points"

    def describe_score(self, score: float) -> str:
        return f"{percent(score)} overall"

    def describe_agreement(self, original: str, agreement: float) -> str:
        return f"agrees with {original} in {percent(agreement)} of cells"


@dataclass(frozen=True)
class Clusters(Classes):
    """Classes that a method found without labels."""

    kind, description, supervised = CLUSTERS, "clusters", False

    @property
    def map_title(self) -> str:
        return "Clusters"
