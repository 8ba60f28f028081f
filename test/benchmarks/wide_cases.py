"""Every algorithm, and the inputs that strain it. A case gives parameters for a scale, 1 or 10."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from qgis import processing

import wide_inputs as made
from scenes import CLASS_FIELD, CORNER, Scene

Parameters = dict[str, Any]
USUAL = Scene(1024)
CLASSICAL = ("Nearest means", "Nearest neighbours", "Maximum likelihood")
TRAINERS = {
    **{key: (f"train_{key}", {}) for key in ("mlp", "som", "lvq", "dataspaces", "forest", "svm")},
    **{name.split()[1]: ("train_classical", {"METHOD": name}) for name in CLASSICAL},
}


@dataclass(frozen=True)
class Case:
    name: str
    algorithm: str
    parameters: Callable[[int], Parameters]
    threads: int = 0
    missing: str = ""  # a module to do without


def scene(scale: int, side: int = 1024) -> Scene:
    return Scene(round(side * math.sqrt(scale)))


def drawn(source: Scene, *rasters: str, **more: Any) -> Parameters:
    """The real polygons."""
    rasters = rasters or (made.tiled(source),)
    areas = {"TRAINING": str(source.polygons), "CLASS_FIELD": CLASS_FIELD}
    return {"RASTERS": list(rasters), **areas, **more}


def labelled(classes: int, samples: int, source: Scene = USUAL) -> Parameters:
    labels = {"LABELS": made.classes(source, classes), "UNLABELLED": 0}
    return {"RASTERS": [made.tiled(source)], **labels, "MAX_PER_CLASS": samples // classes}


def polygons(scale: int) -> Parameters:
    return drawn(USUAL, TRAINING=made.squares(USUAL, 1000 * scale))


def fitted(training: Parameters, method: str = "mlp") -> Parameters:
    """A model trained now, and its rasters. `method` is a key of `TRAINERS`, or an algorithm."""
    trainer, settings = TRAINERS.get(method, (method, {}))
    model = str(Path(f"{len(list(Path().iterdir()))}.tgmodel").resolve())
    parameters = {"FOLDS": 0, **training, **settings, "MODEL": model}
    processing.run(f"terraglass:{trainer}", parameters)
    return {"MODEL": model, "RASTERS": training["RASTERS"] + training.get("CATEGORICAL", [])}


def files(*names: str) -> Parameters:
    """Outputs: `files("OUTPUT.tif")` asks for OUTPUT as a GeoTIFF."""
    return {name.split(".")[0]: str(Path(name.lower()).resolve()) for name in names}


def classifying(name: str, training: Callable[[int], Parameters], *more: str, **flags: Any) -> Case:
    method = flags.pop("method", "mlp")
    outputs = ["OUTPUT.tif", *(f"{output}.tif" for output in more)]
    return Case(name, "classify", lambda n: fitted(training(n), method) | files(*outputs), **flags)


def plain(scale: int) -> Parameters:
    return drawn(scene(scale))


def many_bands(scale: int) -> Parameters:
    return labelled(5, 2500, Scene(CORNER, 20 * scale))


def many_classes(scale: int) -> Parameters:
    return labelled(5 * scale, 1000 * scale)


def many_samples(scale: int) -> Parameters:
    return labelled(5, 100_000 * scale)


def stored_as(kind: Callable[[Scene], str], scale: int) -> Parameters:
    return labelled(5, 500, scene(scale)) | {"RASTERS": [kind(scene(scale))]}


def small(scale: int) -> Parameters:
    rasters = {"RASTERS": [made.corner(USUAL, round(100 * math.sqrt(scale)))]}
    return labelled(5, 500) | rasters


def inputs() -> Iterator[Case]:
    """The default network on 1,024² cells and ten times as many, unless the name says otherwise."""
    yield classifying("100 × 100", small)
    yield classifying("tiled", plain)
    yield classifying(
        "3,472² to 10,980², 10 bands", lambda n: drawn(Scene(scene(n, 3472.2).size, 10))
    )
    for kind in (made.striped, made.lzw, made.jpeg2000, made.mostly_nodata):
        yield classifying(kind.__name__.replace("_", " "), partial(stored_as, kind))
    yield classifying(
        "a file a band", lambda n: drawn(scene(n), *(made.band(scene(n), b) for b in range(1, 7)))
    )
    yield classifying(
        "warped", lambda n: drawn(scene(n), made.tiled(scene(n)), made.in_degrees(scene(n)))
    )
    yield classifying(
        "categorical", lambda n: drawn(scene(n), CATEGORICAL=[made.classes(scene(n), 20)])
    )
    yield classifying("20 to 200 bands", many_bands)
    yield classifying("5 to 50 classes, probabilities", many_classes, "PROBABILITIES")
    yield classifying("probabilities", plain, "PROBABILITIES", "CONFIDENCE", "RUNNER_UP")
    yield classifying("applicability", plain, "APPLICABILITY")
    yield classifying("no threadpoolctl", plain, missing="threadpoolctl")
    yield classifying("probabilities, 64 threads", plain, "PROBABILITIES", threads=64)
    yield classifying("20 to 200 bands, 64 threads", many_bands, threads=64)
    yield classifying("jpeg2000, 64 threads", partial(stored_as, made.jpeg2000), threads=64)


def methods() -> Iterator[Case]:
    """Classifying 512² cells and ten times as many."""
    for method in TRAINERS:
        yield classifying(method, lambda n: drawn(scene(n, CORNER)), method=method)


def trainers(data: Callable[[int], Parameters], *more: str) -> Iterator[Case]:
    for method, (trainer, settings) in TRAINERS.items():
        fixed = settings | ({} if more else {"FOLDS": 0})
        yield Case(
            method, trainer, lambda n, fixed=fixed: data(n) | fixed | files("MODEL.tgmodel", *more)
        )


def tool(name: str, given: Callable[[int], Parameters], *outputs: str, note: str = "") -> Case:
    return Case(name + note, name, lambda n: given(n) | files(*outputs))


def sample_tools() -> Iterator[Case]:
    """1,000 polygons and 10,000, unless the name says otherwise."""
    yield tool("train_mlp", polygons, "MODEL.tgmodel", "REPORT.html")
    yield tool("extract_samples", polygons, "OUTPUT.gpkg")
    yield tool("clean_samples", polygons, "OUTPUT.gpkg", "REJECTED.gpkg")
    yield tool("explore_samples", polygons, "REPORT.html")
    yield tool("explore_samples", many_classes, "REPORT.html", note=", 5 to 50 classes")
    yield tool("explore_samples", many_bands, "REPORT.html", note=", 20 to 200 bands")
    yield tool(
        "compare_classifiers",
        lambda n: labelled(5, 300 * n) | {"SPLITS": 2},
        "TABLE.csv",
        "REPORT.html",
        note=", 300 to 3,000 samples",
    )
    yield tool(
        "assess_accuracy",
        lambda n: (
            {"MAP": made.classes(USUAL, 5), "REFERENCE": polygons(n)["TRAINING"]}
            | {"CLASS_FIELD": CLASS_FIELD}
        ),
        "REPORT.html",
    )


def model_tools() -> Iterator[Case]:
    """The default network, of 64 nodes, on 512² cells and ten times as many."""

    def applied(scale: int) -> Parameters:
        return fitted(drawn(scene(scale, CORNER)))

    yield tool("node_layers", applied, "HIDDEN_NODES.tif", "OUTPUT_NODES.tif")
    yield tool("network_figure", applied, "OUTPUT.png")
    yield tool("animate_training", applied, "OUTPUT.gif")
    yield tool("last_change", applied, "OUTPUT.tif")
    yield tool(
        "input_contributions", lambda n: applied(n) | {"CLASS": "1", "ROUNDS": 2}, "OUTPUT.tif"
    )
    yield tool("explain_model", applied, "REPORT.html", "DOMINANT_INPUT.tif")
    yield tool("simplify_model", applied, "OUTPUT.tgmodel")
    yield tool("suggest_samples", applied, "OUTPUT.gpkg")
    yield tool(
        "export_map_algebra",
        lambda n: fitted(many_bands(n)),
        "OUTPUT.txt",
        note=", 20 to 200 bands",
    )
    yield tool(
        "import_network",
        lambda n: {"INPUT": made.network(USUAL, 64 * n)},
        "MODEL.tgmodel",
        note=", 64 to 640 nodes",
    )


def map_tools() -> Iterator[Case]:
    """1,024² cells and ten times as many; a map has 50 classes."""
    yield tool("lump", lambda n: {"INPUT": made.classes(scene(n), 50)}, "OUTPUT.tif")
    yield tool("smooth_map", lambda n: {"INPUT": made.classes(scene(n), 50)}, "OUTPUT.tif")
    yield tool("validation_sample", lambda n: {"MAP": made.classes(scene(n), 50)}, "OUTPUT.gpkg")
    yield tool(
        "soil_loss",
        lambda n: (
            {"R": 1, "TOLERANCE": 1e6}
            | {name: made.band(scene(n), b) for b, name in enumerate(("K", "LS", "C"), 1)}
        ),
        "OUTPUT.tif",
    )


CLASS_GROUPS: dict[str, tuple[str | None, Iterator[Case]]] = {
    "inputs": (inputs.__doc__, inputs()),
    "methods": (methods.__doc__, methods()),
    "samples": ("Training on 100,000 samples and a million.", trainers(many_samples)),
    "bands": ("Training on 20 bands and 200.", trainers(many_bands)),
    "classes": (
        "Training on 5 classes and 50, cross-validated, with a report.",
        trainers(many_classes, "REPORT.html"),
    ),
    "areas": (sample_tools.__doc__, sample_tools()),
    "models": (model_tools.__doc__, model_tools()),
    "maps": (map_tools.__doc__, map_tools()),
}
