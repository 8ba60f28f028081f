"""What is timed, against whom, and how many times faster than the fastest peer it must be."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Union

from context import FiltersAndPyspatialml
from floor import time_floor
from peers import Contender, Grass, Orfeo, Pyspatialml, Saga, ScikitLearn, time_python_peer
from qgis_profile import temporary_profile
from quantity import QuantityScene
from scenes import CLASS_FIELD, CORNER, Scene
from timing import MOST_RUNS, ContenderError, Timing, execute

OURS = "Terraglass"
FLOOR = "Read and write"
UNCOMPILED = "Its first start"
MEGABYTES = 400
Entry = tuple[str, Callable[[], Timing]]


def time_terraglass(*arguments: object) -> Timing:
    with temporary_profile() as profile:
        return _time_side(profile.environment, *arguments)


def _time_side(environment: dict[str, str], *arguments: object) -> Timing:
    script = Path(__file__).with_name("terraglass_side.py")
    return Timing.receive(execute(sys.executable, script, *arguments, environment=environment))


@dataclass
class Terraglass:
    trainer: str
    settings: dict[str, object] = field(default_factory=dict)
    name = OURS

    def classify(self, scene: Scene, output: Path) -> Timing:
        shared = {"RASTERS": [str(scene.raster)], "MODEL": str(output.with_suffix(".tgmodel"))}
        tool, training = "classify", {"TRAINING": scene.polygons, "CLASS_FIELD": CLASS_FIELD}
        if isinstance(scene, QuantityScene):
            tool, training = "predict", {"LABELS": str(scene.measurements)}
        training |= {"FOLDS": 0, **self.settings}
        with temporary_profile() as profile:
            try:
                profile.run(f"terraglass:{self.trainer}", {**shared, **training})
            except RuntimeError as error:
                raise ContenderError(error) from None
        return time_terraglass(tool, json.dumps({**shared, "OUTPUT": str(output)}))


@dataclass
class Classification:
    """A scene classified from file to file."""

    title: str
    scene: Scene
    contenders: Sequence[Contender]
    speedup: float | None = None
    megabytes: float = MEGABYTES
    quality = "Training accuracy"

    def entries(self, size: int | None) -> Iterator[Entry]:
        scene = replace(self.scene, size=size or self.scene.size)
        scene.build()
        print(f"{scene.size} × {scene.size} cells, {scene.bands} bands")
        yield FLOOR, partial(_in_scratch_folder, partial(time_floor, scene))
        for contender in self.contenders:
            yield contender.name, partial(_in_scratch_folder, partial(_classify, contender, scene))


class Regression(Classification):
    """A quantity mapped from file to file."""

    quality = "Training R²"


@dataclass
class Training:
    """An estimator fitted in memory."""

    title: str
    task: str
    peer: str
    data: Callable[[], Path | None]
    speedup: float
    quality: str
    megabytes = None

    def entries(self, size: int | None) -> Iterator[Entry]:
        data = self.data()
        if data is None:
            print("Skipped: set TERRAGLASS_DATA to the folder of real data")
            return
        yield OURS, partial(time_terraglass, self.task, data)
        yield self.peer, partial(time_python_peer, self.task, data)


@dataclass
class Start:
    """The plugin loaded into a QGIS that has started Processing."""

    title: str
    seconds: float
    quality = ""
    megabytes = None

    def entries(self, size: int | None) -> Iterator[Entry]:
        yield OURS, partial(_time_starts, cached=True)
        yield UNCOMPILED, partial(_time_starts, cached=False)


def _time_starts(cached: bool) -> Timing:
    """Python keeps a plugin's compiled code after the first start."""
    runs = []
    with temporary_profile() as profile:
        cache = profile.folder / "compiled"
        variables = {"PYTHONPYCACHEPREFIX": str(cache), "PYTHONDONTWRITEBYTECODE": ""}
        for _ in range(MOST_RUNS + 1):
            runs += _time_side(profile.environment | variables, "start").runs
            if not cached:
                shutil.rmtree(cache / profile.plugins_folder.relative_to("/"))
    return Timing(runs[1:])  # the first compiles QGIS's own code too


def _classify(contender: Contender, scene: Scene, output: Path) -> Timing:
    timing = contender.classify(scene, output)
    timing.quality = scene.training_accuracy(output)
    return timing


def _in_scratch_folder(work: Callable[[Path], Timing]) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        return work(Path(folder, "map.tif"))


def _landsat_samples() -> Path:
    scene = Scene(CORNER)
    scene.build()
    return scene.samples


def _statlog() -> Path | None:
    data = os.environ.get("TERRAGLASS_DATA")
    return Path(data, "statlog_satimage") if data else None


Job = Union[Classification, Training, Start]
LARGE, SMALL = Scene(4096), Scene(1024)
NETWORK = Terraglass("train_mlp", {"HIDDEN": "32"})
SIXTY_FOUR_NODES: dict[str, object] = {"hidden_layer_sizes": [64], "random_state": 0}
WITH_CONTEXT = Terraglass("train_mlp", {"HIDDEN": "64", "CONTEXT": "1,3,7"})

# The peers' models must stay the size of Terraglass's: change both sides together.
JOBS: dict[str, Job] = {
    "start": Start("Added to QGIS's start", seconds=0.1),
    "default": Classification(
        "The default network",
        LARGE,
        [Terraglass("train_mlp"), Pyspatialml("MLPClassifier", SIXTY_FOUR_NODES)],
        speedup=12,
    ),
    "quantity": Regression(
        "The default network for a quantity",
        QuantityScene(LARGE.size),
        [Terraglass("regress_mlp"), Pyspatialml("MLPRegressor", SIXTY_FOUR_NODES)],
        speedup=12,
    ),
    "mlp": Classification(
        "MLP 6-32-7, logistic",
        LARGE,
        [
            Terraglass("train_mlp", {"HIDDEN": "32", "ACTIVATION": "Logistic"}),
            Pyspatialml(
                "MLPClassifier",
                {"hidden_layer_sizes": [32], "activation": "logistic", "random_state": 0},
            ),
            Orfeo("ann", "-classifier.ann.sizes 32 -classifier.ann.term iter"),
        ],
        speedup=15,
    ),
    "context": Classification(
        "MLP with context", LARGE, [WITH_CONTEXT, FiltersAndPyspatialml(64)], speedup=5
    ),
    "likelihood": Classification(
        "Maximum likelihood",
        LARGE,
        [
            Terraglass("train_classical", {"METHOD": "Maximum likelihood"}),
            Grass(),
            Pyspatialml("QuadraticDiscriminantAnalysis", {"priors": [1 / 7] * 7}),
            Saga("Maximum Likelihood"),
            Orfeo("bayes"),
        ],
        speedup=10,
    ),
    "means": Classification(
        "Nearest means",
        LARGE,
        [
            Terraglass("train_classical", {"METHOD": "Nearest means"}),
            Pyspatialml("NearestCentroid", {}),
            Saga("Minimum Distance"),
        ],
        speedup=8.7,
    ),
    "lvq": Classification(
        "LVQ, 190 prototypes",  # the default of 4√n
        LARGE,
        [
            Terraglass("train_lvq", {"PROTOTYPES": 190}),
            Pyspatialml("NearestPrototype", {"n_clusters": 190}),
        ],
        speedup=3.9,
    ),
    "som": Classification(
        "SOM, 10 × 10",
        LARGE,
        [
            Terraglass("train_som", {"ROWS": 10, "COLUMNS": 10}),
            Pyspatialml("NearestPrototype", {"n_clusters": 100}),
        ],
        speedup=3.5,
    ),
    "svm": Classification(
        "RBF SVM",
        SMALL,
        [
            Terraglass("train_svm", {"COST": 10, "GAMMA": 1 / 6}),
            Orfeo(
                "libsvm",
                "-classifier.libsvm.k rbf -classifier.libsvm.c 10 -classifier.libsvm.gamma 0.16667",
            ),
            ScikitLearn("SVC", {"C": 10, "gamma": 1 / 6}),
        ],
        speedup=9.2,
    ),
    "forest": Classification(
        "Forest of 100 trees",
        SMALL,
        [
            Terraglass("train_forest", {"TREES": 100}),
            Pyspatialml("RandomForestClassifier", {"n_jobs": -1, "random_state": 0}),
            # Orfeo's defaults stop at shallow trees, and at fewer of them.
            Orfeo("rf", "-classifier.rf.max 25 -classifier.rf.min 2 -classifier.rf.acc 0"),
        ],
        speedup=3,
    ),
    "quantity-forest": Regression(
        "Forest of 100 trees for a quantity",
        QuantityScene(SMALL.size),
        [
            Terraglass("regress_forest"),
            Pyspatialml(
                "RandomForestRegressor",
                {"min_samples_leaf": 3, "max_features": 5, "n_jobs": -1, "random_state": 0},
            ),
        ],
        speedup=3,
    ),
    "neighbours": Classification(
        "5 nearest neighbours",
        SMALL,
        [
            Terraglass("train_classical", {"METHOD": "Nearest neighbours", "NEIGHBOURS": 5}),
            ScikitLearn("KNeighborsClassifier", {"n_neighbors": 5}),
            Orfeo("knn", "-classifier.knn.k 5"),
        ],
        speedup=2.6,
    ),
    "train-som": Training(
        "Train a 10 × 10 SOM", "train-som", "MiniSom", _landsat_samples, 10, "Quantisation error"
    ),
    "train-mlp": Training(
        "Train an MLP on Statlog", "train-mlp", "scikit-learn", _statlog, 10, "Test accuracy"
    ),
    "memory": Classification("MLP on a Sentinel-2 tile", Scene(10980, bands=10), [NETWORK]),
    "context-memory": Classification(
        "MLP with context on a Sentinel-2 tile", Scene(10980, bands=10), [WITH_CONTEXT]
    ),
}
