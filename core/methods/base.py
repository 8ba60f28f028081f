"""What every method has in common, including scikit-learn's estimator conventions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Callable, ClassVar, TypeVar

import numpy as np

from ..base import limits
from ..base.defaults import SEED
from ..base.errors import InputError
from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.progress import SILENT, Progress
from ..base.settings import AutoInteger, Choice, Options
from ..inputs.encoding import SCALINGS, STANDARD, Encoding
from ..rasters.bands import Band
from ..targets.classes import Classes
from ..targets.legend import Legend, MapClass
from ..targets.target import CLASSES, Target
from .predictor import Predictor
from .snapshot import Snapshot
from .training_data import TrainingData

SomeMethod = TypeVar("SomeMethod", bound="Method")


def scaling_setting() -> Choice:
    return Choice(
        "Input scaling",
        STANDARD,
        "Standard gives every continuous input the same spread, and Min-max the same range. "
        "None only centres them, so inputs with large units dominate.",
        SCALINGS,
        advanced=True,
        structural=True,
    )


def snapshot_setting() -> AutoInteger:
    return AutoInteger(
        "Epochs between snapshots",
        None,
        "How often the state is stored in the model, from epoch 0 on. Left out, snapshots start "
        "at every epoch and thin out as learning slows.",
        1,
        limits.EPOCHS.most,
        advanced=True,
    )


class Method(Options):
    """A method and its settings. A subclass declares settings, `train` and `predictor`."""

    key: ClassVar[str]  # in model files, and in the algorithm's name train_<key>
    title: ClassVar[str]
    summary: ClassVar[str]  # what it is and when to use it, for help pages
    tags: ClassVar[tuple[str, ...]] = ()
    target_kinds: ClassVar[tuple[str, ...]] = (CLASSES,)
    labels_optional: ClassVar[bool] = False
    resumable: ClassVar[bool] = False
    error_name: ClassVar[str] = "Error"  # what the learning curve measures
    speed_advice: ClassVar[str] = ""  # a sentence for a job that will take long
    _estimator_type = "classifier"

    seed = SEED

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        """Yield snapshots by rising epoch, the final state last. A resumed run omits `resume`."""
        raise NotImplementedError

    def predictor(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Predictor:
        """Return a snapshot made ready to map. `class_count` is 1 for a quantity."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        """Return what reports call this method with these settings."""
        return self.title

    @property
    def input_scaling(self) -> str:
        """Return how inputs are scaled. A method that scale does not affect needs no setting."""
        return getattr(self, "scaling", STANDARD)

    @property
    def most_classes(self) -> int:
        """Return the largest number of classes that these settings can separate."""
        return limits.CLASSES.most

    @property
    def rare_class_advice(self) -> str:
        """Return a sentence on the setting that would map more of the rare classes, if any."""
        return ""

    def unmet_needs(self, has_labels: bool) -> dict[str, str]:
        """Return what each conditional setting needs to have an effect, or "" if it has one."""
        return {}

    def idle_settings(self, has_labels: bool = True) -> dict[str, str]:
        """Return the settings that the other choices leave without effect, with what they need."""
        return {name: need for name, need in self.unmet_needs(has_labels).items() if need}

    def without_idle_settings(self: SomeMethod, has_labels: bool = True) -> SomeMethod:
        """Return the method with its idle settings at their defaults."""
        idle = self.idle_settings(has_labels)
        return self.changed({name: getattr(type(self), name).default for name in idle})

    def refuse_idle_settings(self, has_labels: bool, earlier: Method | None = None) -> None:
        """Refuse an idle setting, unless it has its default or the value of a resumed method."""
        for name, need in self.idle_settings(has_labels).items():
            setting = getattr(type(self), name)
            allowed = setting.default, getattr(earlier, name, setting.default)
            if getattr(self, name) not in allowed:
                raise InputError(
                    f"{setting.label} ({name.upper()}) has an effect only with {need}. Choose "
                    "that, or leave this setting at its default."
                )

    def _unless(self, name: str, *values: str) -> str:
        """Return a text such as RULE = “LVQ3”, or empty text if the setting has such a value."""
        options = " or ".join(f"“{value}”" for value in values)
        return "" if getattr(self, name) in values else f"{name.upper()} = {options}"

    def candidates(self) -> list[Method]:
        """Return the other methods that a search tries beside this one."""
        varied = map(self.changed, self.variations())
        return [other for other in varied if other.checked_settings() != self.checked_settings()]

    def variations(self) -> list[dict[str, Any]]:
        """Return the changes of settings that a search tries, one dictionary a candidate."""
        return []

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        """Return a sentence on how classes are weighted, and each one's share of the weight."""
        totals, unit = data.class_totals, "labelled cell" if data.is_weighted else "sample"
        return f"Every {unit} counts the same, so larger classes weigh more.", totals / totals.sum()

    def widened(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Snapshot:
        """Return the snapshot with outputs, never predicted, for a resumed run's new classes."""
        return snapshot

    def cluster_legend(self, snapshot: Snapshot) -> Legend:
        """Return the classes of a model that was trained without labels."""
        raise NotImplementedError

    def fit(
        self: SomeMethod, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None
    ) -> SomeMethod:
        """Learn from a table (samples, inputs) of continuous values, as scikit-learn's do."""
        values = as_table(X)
        count, self.n_features_in_ = values.shape
        for name, column in (("y", y), ("groups", groups), ("sample_weight", sample_weight)):
            if column is not None and np.shape(column) != (count,):
                raise InputError(f"{name} must hold one value for each of the {count:,} rows of X.")
        weights = np.ones(count) if sample_weight is None else np.asarray(sample_weight, float)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise InputError("Every value of sample_weight must be a number above 0.")
        bands = [Band(f"input {number + 1}") for number in range(self.n_features_in_)]
        self.encoding_ = Encoding.fit(bands, values, self.input_scaling)
        target, labels = self._fit_target(y)
        data = TrainingData(
            self.encoding_.encode_rows(values),
            labels,
            np.arange(count) if groups is None else np.unique(groups, return_inverse=True)[1],
            target,
            self.encoding_,
            weights / weights.mean(),
        )
        with SINGLE_THREADED_BLAS:
            self.snapshots_ = list(self.train(data))
        final = self.snapshots_[-1]
        if target is None:
            self.classes_ = self.cluster_legend(final).codes
        outputs = data.class_count or len(self.classes_)
        self.predictor_ = self.predictor(final, self.n_features_in_, outputs)
        return self

    def _fit_target(self, y: Any) -> tuple[Target | None, np.ndarray | None]:
        """Return the target that `y` describes, and `y` as the method learns it."""
        if y is None:
            return None, None
        self.classes_, labels = np.unique(y, return_inverse=True)
        entries = (MapClass(code, str(name), "") for code, name in enumerate(self.classes_))
        return Classes(Legend(tuple(entries), textual=True)), labels

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's class. If some rows are rejected, the result is a masked array."""
        positions = self._apply(self.predictor_.classes, X)
        rejected = positions == len(self.classes_)
        classes = self.classes_[np.where(rejected, 0, positions)]
        return np.ma.masked_array(classes, rejected) if rejected.any() else classes

    def predict_proba(self, X: Any) -> np.ndarray:
        predictor = self.predictor_
        return self._apply(lambda chunk: predictor.probabilities(predictor.scores(chunk)), X).T

    def score(self, X: Any, y: Any) -> float:
        return float(np.ma.filled(self.predict(X) == np.asarray(y), False).mean())

    def _apply(self, function: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        values = as_table(X)
        if values.shape[1] != self.n_features_in_:
            raise InputError(f"Expected {self.n_features_in_} inputs but got {values.shape[1]}.")
        return in_chunks(function, self.encoding_.encode(values.T), self.predictor_.chunk)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        targets = TargetTags(required=not self.labels_optional)
        return Tags("classifier", targets, classifier_tags=ClassifierTags())

    def __repr__(self) -> str:
        given = self.get_params()
        changed = [s.name for s in self.settings() if given[s.name] != s.default]
        return f"{type(self).__name__}({', '.join(f'{n}={given[n]!r}' for n in changed)})"


def in_chunks(
    function: Callable[[np.ndarray], np.ndarray],
    features: np.ndarray,
    chunk: int,
    progress: Progress = SILENT,
) -> np.ndarray:
    """Apply a predictor's method to any number of samples, given as (features, samples)."""
    parts = []
    with SINGLE_THREADED_BLAS:
        for start in range(0, features.shape[1], chunk):
            progress.check()
            parts.append(function(np.ascontiguousarray(features[:, start : start + chunk])))
    return np.concatenate(parts, axis=-1)


def as_table(X: Any) -> np.ndarray:
    """Return an estimator's inputs as float64 (samples, inputs), or refuse them."""
    values = np.asarray(X, dtype=np.float64)
    if values.ndim != 2 or values.size == 0 or not np.isfinite(values).all():
        raise InputError("The inputs must be a table of finite numbers, with a row a sample.")
    return values
