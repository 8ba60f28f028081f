"""What every method has in common, including scikit-learn's estimator conventions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Callable, ClassVar, TypeVar

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.progress import SILENT, Progress
from ..base.settings import AutoInteger, Choice, Integer, Setting
from ..base.wording import listed
from ..inputs.encoding import SCALINGS, STANDARD, Encoding
from ..rasters.bands import Band
from ..targets.legend import Legend, MapClass
from ..targets.target import CLASSES, Classes, Target
from .predictor import Predictor
from .snapshot import Snapshot

SomeMethod = TypeVar("SomeMethod", bound="Method")


@dataclass(frozen=True)
class TrainingData:
    """Samples as a method sees them. Every class has samples, unless the run is a resumed one."""

    features: np.ndarray  # float32 (samples, features), already scaled
    labels: np.ndarray | None  # as `target.encode` gives them; None for clustering
    groups: np.ndarray  # the area or block of each sample: hold these out whole
    target: Target | None
    encoding: Encoding
    weights: np.ndarray  # of each sample, with a mean of about 1
    record_history: bool = True  # False in a fold: only the last snapshot is used, and no curve

    @property
    def class_names(self) -> Sequence[str]:
        return self.target.output_names if self.target else []

    @property
    def class_count(self) -> int:
        return len(self.class_names)

    @property
    def targets(self) -> np.ndarray:
        """The labels, for a method that cannot do without."""
        if self.labels is None:
            raise InputError("This method needs training areas or a label raster.")
        return self.labels

    def subset(self, chosen: np.ndarray) -> TrainingData:
        return replace(
            self,
            features=self.features[chosen],
            labels=self.targets[chosen],
            groups=self.groups[chosen],
            weights=self.weights[chosen],
        )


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


class Method:
    """A method and its settings. A subclass declares settings, `train` and `predictor`."""

    key: ClassVar[str]  # in model files, and in the algorithm's name train_<key>
    title: ClassVar[str]
    summary: ClassVar[str]  # what it is and when to use it, for help pages
    tags: ClassVar[tuple[str, ...]] = ()
    target_kinds: ClassVar[tuple[str, ...]] = (CLASSES,)
    labels_optional: ClassVar[bool] = False
    resumable: ClassVar[bool] = False
    error_name: ClassVar[str] = "Error"  # what the learning curve measures
    _estimator_type = "classifier"

    seed = Integer(
        "Random seed", 0, "The same seed gives the same result.", 0, 2**31 - 1, advanced=True
    )

    def __init__(self, **settings: Any) -> None:
        self.set_params(**{setting.name: setting.default for setting in self.settings()})
        self.set_params(**settings)

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        """Yield snapshots by rising epoch, the final state last. A resumed run omits `resume`."""
        raise NotImplementedError

    def predictor(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Predictor:
        raise NotImplementedError

    @property
    def name(self) -> str:
        """What reports call this method with these settings."""
        return self.title

    @property
    def input_scaling(self) -> str:
        """Methods that scale does not affect need no `scaling` setting."""
        return getattr(self, "scaling", STANDARD)

    @property
    def most_classes(self) -> int:
        """That these settings can tell apart."""
        return limits.CLASSES.most

    def candidates(self) -> list[dict[str, Any]]:
        """The changes of settings that a search tries beside the settings as they are."""
        return []

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        """For the report: how classes are weighed, and the share of influence that each gets."""
        counts = np.bincount(data.targets, minlength=data.class_count)
        return "Every sample counts the same, so larger classes weigh more.", counts / counts.sum()

    def widened(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Snapshot:
        """The snapshot with room for classes that a resumed run adds, which never win in it."""
        return snapshot

    def cluster_legend(self, snapshot: Snapshot) -> Legend:
        """The classes of a model that was trained without labels."""
        raise NotImplementedError

    @classmethod
    def settings(cls) -> list[Setting[Any]]:
        """The method's own settings first, then inherited ones."""
        names = dict.fromkeys(name for owner in cls.__mro__ for name in vars(owner))
        return [found for name in names if isinstance(found := getattr(cls, name, None), Setting)]

    def checked_settings(self) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in self.settings()}

    def changed(self: SomeMethod, changes: Mapping[str, Any]) -> SomeMethod:
        return type(self)(**{**self.get_params(), **changes})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: vars(self)[setting.name] for setting in self.settings()}

    def set_params(self: SomeMethod, **settings: Any) -> SomeMethod:
        known = [setting.name for setting in self.settings()]
        for name, value in settings.items():
            if name not in known:
                raise InputError(f"{self.title} has no setting “{name}”. It has {listed(known)}.")
            setattr(self, name, value)
        return self

    def fit(self: SomeMethod, X: Any, y: Any = None, groups: Any = None) -> SomeMethod:
        """Learn from a table (samples, inputs) of continuous values."""
        values = _table(X)
        self.n_features_in_ = values.shape[1]
        bands = [Band(f"input {number + 1}") for number in range(self.n_features_in_)]
        self.encoding_ = Encoding.fit(bands, values, self.input_scaling)
        classes, labels = (np.empty(0), None) if y is None else np.unique(y, return_inverse=True)
        data = TrainingData(
            self.encoding_.encode_rows(values),
            labels,
            np.arange(len(values)) if groups is None else np.unique(groups, return_inverse=True)[1],
            None
            if y is None
            else Classes(
                Legend(tuple(MapClass(i, str(c), "") for i, c in enumerate(classes)), True)
            ),
            self.encoding_,
            np.ones(len(values)),
        )
        with SINGLE_THREADED_BLAS:
            self.snapshots_ = list(self.train(data))
        final = self.snapshots_[-1]
        self.classes_ = self.cluster_legend(final).codes if y is None else classes
        self.predictor_ = self.predictor(final, self.n_features_in_, len(self.classes_))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class. If some rows are rejected, the result is a masked array."""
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
        values = _table(X)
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


def _table(X: Any) -> np.ndarray:
    values = np.asarray(X, dtype=np.float64)
    if values.ndim != 2 or values.size == 0 or not np.isfinite(values).all():
        raise InputError("The inputs must be a table of finite numbers, with a row a sample.")
    return values
