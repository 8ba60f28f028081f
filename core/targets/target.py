"""What a model predicts. Everything that differs between kinds of target is asked of this class.

Labels have a row for each sample. Outputs are band-major, (outputs, cells), and in the units that
the method learned. The defaults here suit outputs that are shares of a whole.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..base.errors import InputError
from ..base.wording import counted, listed
from .ranking import LIKELIEST, OVERALL
from .scores import QuantityScores, Scores, ratio

if TYPE_CHECKING:
    from .answers import Answers
    from .legend import Legend

CLASSES, CLUSTERS, QUANTITY, FRACTIONS = "classes", "clusters", "quantity", "fractions"


class Target:
    """A subclass is listed in `TARGETS`. Methods that learn its parent's kind learn it too."""

    kind: ClassVar[str]  # in model files
    description: ClassVar[str]  # completes "This model predicts …"
    tool: ClassVar[str] = "predict"  # the algorithm that maps it
    main_product: ClassVar[str]  # the product that its OUTPUT holds: see `maps/outputs.py`
    products: ClassVar[tuple[str, ...]] = ("output", "applicability")

    score_name: ClassVar[str] = "R²"  # of `Scores.overall`
    score_key: ClassVar[str] = "r2"  # the same in the fields of tables
    loss_name: ClassVar[str] = "R² lost"  # the fall in that score, in the units of `score_factor`
    score_factor: ClassVar[int] = 1  # 100 if the score is shown in per cent
    measures: ClassVar[tuple[str, ...]] = (OVERALL,)  # that can rank methods, the default first
    threshold_rule: ClassVar[str] = LIKELIEST  # where nobody has chosen one
    supervised: ClassVar[bool] = True  # whether it is learned from labels
    cleaning_refusal: ClassVar[str] = ""  # why wrong labels cannot be sought, if so

    label_field: ClassVar[str] = "class"  # in layers of samples
    untested: ClassVar[float] = np.nan  # stands for a prediction that was never made

    legend: Legend | None = None  # if each output belongs to a class
    usual_range: tuple[float, float] = (0.0, 1.0)  # of the decoded outputs, which colours span
    log: bool = False  # whether methods learn the logarithm

    # What it is

    @property
    def map_title(self) -> str:
        """Return what the main map is called."""
        return self.kind.title()

    @property
    def reported_product(self) -> str:
        """Return the product that its reports are about, by which they look up their sections."""
        return self.main_product

    @property
    def output_title(self) -> str:
        """Return what the decoded outputs measure, for the axis of a plot."""
        return "Share"

    @property
    def output_names(self) -> list[str]:
        """Return a name for each output node."""
        raise NotImplementedError

    @property
    def class_count(self) -> int:
        """Return the number of classes that a cell can be given; 0 if it gets numbers."""
        return 0

    @classmethod
    def is_among(cls, kinds: Collection[str]) -> bool:
        """Return whether its kind, or one that it refines, is one of these."""
        return any(vars(parent).get("kind") in kinds for parent in cls.__mro__)

    def stored(self) -> dict[str, Any]:
        """Return its entries in a model's manifest."""
        raise NotImplementedError

    @classmethod
    def from_stored(cls, manifest: Mapping[str, Any]) -> Target:
        """Rebuild it from a manifest, which is not trusted."""
        raise NotImplementedError

    # Labels

    @property
    def label_type(self) -> type:
        """Return the type of `label_field`."""
        return float

    @property
    def stratum_count(self) -> int:
        return len(self.output_names)

    def strata(self, labels: np.ndarray) -> np.ndarray:
        """Return each sample's stratum, from 0. Folds and caps spread every stratum evenly."""
        raise NotImplementedError

    def written(self, labels: np.ndarray) -> np.ndarray:
        """Return labels as a layer holds them."""
        return labels

    def narrowed_to(self, labels: np.ndarray) -> Target:
        """Return the target without the classes that these labels lack."""
        return self

    def absent_from(self, labels: np.ndarray) -> list[str]:
        """Return the names of the classes that these labels lack."""
        kept = self.narrowed_to(labels).output_names
        return [name for name in self.output_names if name not in kept]

    def translated(self, labels: np.ndarray, other: Target) -> np.ndarray:
        """Return its labels as those of another target of the same kind."""
        return labels

    def is_revealed_by(self, column: np.ndarray, labels: np.ndarray) -> bool:
        """Return whether an input is a copy or a recoding of the labels."""
        return False

    def advice(self, labels: np.ndarray) -> str:
        """Return a sentence on a setting that would suit these labels, if there is one."""
        return ""

    # Training

    def fitted(self, labels: np.ndarray) -> Target:
        """Return this target with what it must learn from the training labels."""
        return self

    def continuing(self, earlier: Target, labels: np.ndarray) -> Target:
        """Return the target under which a model of `earlier` goes on with these labels."""
        if earlier.kind != self.kind or earlier.legend != self.legend:
            raise InputError(
                f"The model predicts {earlier.description}, of {listed(earlier.output_names)}, "
                f"and must go on with the same."
            )
        return earlier

    def corrected(self, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray) -> Target:
        """Return the target without the bias that a log scale gave these predictions."""
        return self

    def encode(self, labels: np.ndarray) -> np.ndarray:
        """Return the labels as a method learns them."""
        return labels

    def soft_labels(self, outputs: np.ndarray) -> tuple[Target, np.ndarray]:
        """Return the target and the encoded labels by which a network copies these outputs."""
        return self, outputs.T

    # From scores to outputs and labels

    def outputs(self, answers: Answers) -> np.ndarray:
        return answers.probabilities

    def normalised(self, outputs: np.ndarray) -> np.ndarray:
        """Return smoothed outputs as valid ones. It may change its argument."""
        np.maximum(outputs, 0, out=outputs)
        outputs /= outputs.sum(axis=0)
        return outputs

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        """Return outputs in the units that users know."""
        return outputs

    def predicted(self, answers: Answers) -> np.ndarray:
        """Return the main map in the form of labels, but with the cells along the last axis."""
        return self.decided(self.outputs(answers))

    def decided(self, outputs: np.ndarray, threshold: float | None = None) -> np.ndarray:
        """Return `predicted` from the outputs alone."""
        return self.decode(outputs)

    # Loss and scores

    def loss(self, predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """Return each sample's loss. `Scores.overall` is 1 - sum(loss) / sum(`baseline_loss`)."""
        return np.square(predicted - observed).reshape(len(observed), -1).sum(axis=1)

    def baseline_loss(self, observed: np.ndarray) -> np.ndarray:
        """Return each sample's loss under a prediction that scores 0."""
        return self.loss(observed.mean(axis=0), observed)

    def agreement(self, predicted: np.ndarray, observed: np.ndarray) -> float:
        """Return the overall score without weights, as of one model's map against another's."""
        losses = self.loss(predicted, observed).sum(), self.baseline_loss(observed).sum() or np.nan
        return float(1 - ratio(*losses))

    def score_columns(self, labels: np.ndarray) -> np.ndarray:
        """Return each sample's column in figures that are given by class; 0 without classes."""
        return np.zeros(len(labels), np.intp)

    def expected_loss(self, outputs: np.ndarray, true_outputs: np.ndarray) -> float:
        """Return the expected fall in the overall score, taking `true_outputs` as the truth."""
        own = np.take_along_axis(true_outputs, outputs.argmax(axis=0)[None], axis=0)[0]
        return float(np.mean(true_outputs.max(axis=0) - own))

    def score(
        self, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray | None = None
    ) -> Scores:
        """Return how well the predictions agree with the observed labels."""
        return QuantityScores.of(predicted, observed, weights)

    def boyce_index(
        self, probability: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> float | None:
        """Return the Boyce index of the second class's probability, where it has a meaning."""
        return None

    def result_columns(self, predicted: np.ndarray, observed: np.ndarray) -> dict[str, np.ndarray]:
        """Return the fields of a table that sets predictions beside the observed labels."""
        return {"observed": observed, "predicted": predicted, "error": predicted - observed}

    # Words

    def describe_outputs(self) -> str:
        """Return what is mapped in a word or two, such as "4 classes"."""
        return counted(len(self.output_names), "class", "classes")

    def describe_samples(self, labels: np.ndarray) -> str:
        """Return the number of samples in words."""
        return counted(len(labels), "sample")

    def format_score(self, score: float) -> str:
        return f"{score:.3f}" if np.isfinite(score) else "–"

    def format_gain(self, gain: float) -> str:
        """Return the difference between two overall scores."""
        return f"{gain:+.3f}"

    def describe_score(self, score: float) -> str:
        """Return the overall score with its name."""
        return f"R² {score:.3f}"

    def describe_agreement(self, original: str, agreement: float) -> str:
        """Return a phrase, from its verb on, on how well a copy follows the original."""
        return f"copies {original} with an R² of {agreement:.3f}"

    def describe_fit(self, scores: Scores) -> tuple[str, str]:
        """Return a figure for a model's scores on its own samples, and the words that follow it."""
        name = "" if self.class_count else f"{self.score_name} "
        return self.format_score(scores.overall), f"{name}on the samples that it learned from"
