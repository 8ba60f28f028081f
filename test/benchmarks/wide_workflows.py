"""Cases for derived inputs, quantities, tables, dates, clusters and the automatic method."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from osgeo import ogr
from qgis import processing

import wide_inputs as made
from product import BLOCKS, sentinel
from scenes import CLASS_FIELD, CORNER, Scene
from wide_cases import (
    USUAL,
    Case,
    Parameters,
    classifying,
    drawn,
    files,
    fitted,
    labelled,
    many_bands,
    many_classes,
    plain,
    polygons,
    scene,
    tool,
)

REGRESSORS = tuple(f"regress_{key}" for key in ("mlp", "forest", "svm", "classical"))
MODEL_AND_REPORT = ("MODEL.tgmodel", "REPORT.html")


def having(given: Any, **more: Any) -> Any:
    """Return the function `given` of the scale, with more parameters."""
    return lambda scale: given(scale) | more


def with_terrain(scale: int) -> Parameters:
    heights = made.band(scene(scale), 5)
    return drawn(scene(scale), made.tiled(scene(scale)), heights, TERRAIN=heights)


def in_tiles(scale: int) -> Parameters:
    source, across = scene(scale), 2 if scale == 1 else 6
    return drawn(source, *(made.tile(source, across, number) for number in range(across**2)))


def measured(source: Scene, samples: int) -> Parameters:
    return {"RASTERS": [made.tiled(source)], "LABELS": made.amounts(source), "MAX_SAMPLES": samples}


def rows(scale: int) -> Parameters:
    return {"SAMPLES": made.table(USUAL, 10_000 * scale), "TARGET_FIELD": CLASS_FIELD}


def derived() -> Iterator[Case]:
    """The default network on 1,024² cells and ten times as many, unless the name says otherwise."""
    yield classifying(
        "indices", having(plain, INDICES="NDVI, NDWI", BAND_ROLES="green=2, red=3, nir=4")
    )
    yield classifying("context", having(plain, CONTEXT="1,3,7"))
    yield classifying("context of radius 50", having(plain, CONTEXT="50"))
    yield classifying("context, 20 to 200 bands", having(many_bands, CONTEXT="1,3,7"))
    yield classifying("terrain", with_terrain)
    yield classifying("smooth", having(plain, SMOOTH=2))
    yield classifying("smooth, 5 to 50 classes", having(many_classes, SMOOTH=2))
    yield classifying("context, applicability", having(plain, CONTEXT="1,3,7"), "APPLICABILITY")
    yield classifying("4 to 36 tiles", in_tiles)
    yield classifying("4 to 36 tiles, context", having(in_tiles, CONTEXT="1,3,7"))
    yield tool(
        "derive_inputs",
        lambda n: {"RASTERS": plain(n)["RASTERS"], "CONTEXT": "1,3,7"},
        "OUTPUT.tif",
    )


def validation() -> Iterator[Case]:
    """Training the default network on 1,000 polygons and 10,000, unless the name says otherwise."""
    for note, options in {
        "plain": {},
        "context": {"CONTEXT": "1,3,7"},
        "smooth": {"SMOOTH": 2},
        "blocks": {"BLOCK_SIZE": 2000},
    }.items():
        yield tool("train_mlp", having(polygons, **options), "MODEL.tgmodel", note=f", {note}")
    yield tool("train_mlp", polygons, "MODEL.tgmodel", "HELD_OUT.gpkg", note=", held-out layer")
    yield tool("train_mlp", rows, "MODEL.tgmodel", note=", 10,000 to 100,000 rows")
    yield tool(
        "train_mlp",
        lambda n: drawn(USUAL, CLASS_FIELD=None, BACKGROUND=5000 * n),
        "MODEL.tgmodel",
        note=", 5,000 to 50,000 background",
    )
    yield tool(
        "train_classical",
        lambda n: labelled(5, 2500, Scene(CORNER, 6 * n)) | {"SELECT_INPUTS": True},
        "MODEL.tgmodel",
        note=", selecting of 6 to 60 bands",
    )


def quantities() -> Iterator[Case]:
    """Training on 2,000 samples and 20,000, and mapping 512² cells and ten times as many."""

    def applied(trainer: str, scale: int) -> Parameters:
        return fitted(measured(scene(scale, CORNER), 2000) | {"FOLDS": 2}, trainer)

    def finer(scale: int) -> Parameters:
        labels = {"LABELS": made.classes(USUAL, 5), "MAX_SAMPLES": 2000 * scale}
        return {"RASTERS": [made.coarse(USUAL)], **labels}

    for trainer in REGRESSORS:
        yield tool(trainer, lambda n: measured(USUAL, 2000 * n), *MODEL_AND_REPORT)
        yield tool("predict", partial(applied, trainer), "OUTPUT.tif", note=f", {trainer}")
    bounds = ("OUTPUT.tif", "LOWER.tif", "UPPER.tif")
    yield tool("predict", partial(applied, "regress_mlp"), *bounds, note=", with bounds")
    yield tool("train_fractions", finer, *MODEL_AND_REPORT, note=", finer labels")
    yield tool(
        "compare_regressors",
        lambda n: measured(USUAL, 300 * n) | {"SPLITS": 2},
        "TABLE.csv",
        "REPORT.html",
        note=", 300 to 3,000 samples",
    )
    yield tool(
        "assess_quantity",
        lambda n: (
            {"MAP": made.amounts(USUAL), "REFERENCE": polygons(n)["TRAINING"]}
            | {"VALUE_FIELD": CLASS_FIELD}
        ),
        "REPORT.html",
        note=", 1,000 to 10,000 polygons",
    )


def scenes() -> Iterator[Case]:
    """1,024² cells and ten times as many, unless the name says otherwise."""

    def dated(dates: int, source: Scene) -> Parameters:
        days = (date(2021, 1, 1) + timedelta(5 * index) for index in range(dates))
        return {
            "RASTERS": [made.tiled(Scene(source.size, dates))],
            "DATES": ",".join(map(str, days)),
        }

    def maps(scale: int) -> Parameters:
        return {"MAP": made.classes(scene(scale), 50), "REFERENCE": made.classes(scene(scale), 5)}

    def speckled(scale: int) -> Parameters:
        return {"INPUT": made.classes(scene(scale), 5)}

    yield tool("cluster", lambda n: {"RASTERS": plain(n)["RASTERS"]}, "OUTPUT.tif", "REPORT.html")
    yield tool("name_classes", lambda n: {"MAP": maps(n)["MAP"], "RULES": "1, 2 = a"}, "OUTPUT.tif")
    yield tool(
        "compare_maps", having(maps, CHANGE=True, MATCH_CODES=True), "REPORT.html", "CHANGES.tif"
    )
    yield tool("smooth_map", having(speckled, MIN_CELLS=25), "OUTPUT.tif", note=", smallest patch")
    yield tool(
        "smooth_map",
        lambda n: speckled(n) | {"GUIDE": plain(n)["RASTERS"]},
        "OUTPUT.tif",
        note=", guided",
    )
    for method, note in enumerate(("interpolation", "medians", "percentiles")):
        given = having(lambda n: dated(20 * n, Scene(CORNER)), METHOD=method)
        yield tool("build_series", given, "OUTPUT.tif", note=f", {note}, 20 to 200 dates")


def results() -> Iterator[Case]:
    """1,024² cells and ten times as many, unless the name says otherwise."""

    def dates(scale: int) -> Parameters:
        return {"BEFORE": [made.tiled(scene(scale))], "AFTER": [made.later_date(scene(scale))]}

    def with_model(scale: int) -> Parameters:
        return dates(scale) | {"MODEL": fitted(plain(scale))["MODEL"]}

    def adapted(scale: int) -> Parameters:
        return fitted(plain(scale)) | {"RASTERS": dates(scale)["AFTER"], "ADAPT": True}

    def zones(training: Parameters, method: str, scale: int) -> Parameters:
        return fitted(training, method) | {"ZONES": polygons(scale)["TRAINING"]}

    def smoothed(scale: int) -> Parameters:
        training = plain(scale) | {"SMOOTH": 2} | files(f"OUTPUT.{scale}.tif")
        fitted(training)
        return {"MAP": training["OUTPUT"]}

    def product(scale: int) -> Parameters:
        side = 10 * (scene(scale).size // 6 * 6)
        written = sentinel(Path(f"product{scale}").resolve(), side=side, blocks=BLOCKS)
        return {"PRODUCT": str(written.path)}

    def checked(scale: int) -> Parameters:
        changed, points = files(f"CHANGED.{scale}.tif"), files(f"OUTPUT.{scale}.gpkg")
        processing.run("terraglass:map_change", dates(scale) | changed)
        given = {"MAP": changed["CHANGED"], "REFERENCE": points["OUTPUT"]}
        processing.run("terraglass:validation_sample", {"MAP": given["MAP"], **points})
        labels = f'UPDATE "{Path(points["OUTPUT"]).stem}" SET before = 1, after = tg_stratum'
        ogr.Open(points["OUTPUT"], 1).ExecuteSQL(labels)
        return given

    yield tool("open_scene", product, "OUTPUT.scene.vrt")
    yield tool("assess_change", checked, "REPORT.html")
    yield tool("classify", adapted, "OUTPUT.tif", note=", adapted")
    yield tool("map_change", dates, "CHANGED.tif", "REPORT.html")
    yield tool("map_change", with_model, "CHANGED.tif", "CHANGES.tif", note=", with a model")
    for method, training in (("mlp", plain(1)), ("regress_mlp", measured(USUAL, 2000))):
        given = partial(zones, training | {"FOLDS": 2}, method)
        yield tool("summarise_zones", given, "OUTPUT.gpkg", note=f", {method}, to 10,000 zones")
    yield tool("map_to_polygons", smoothed, "OUTPUT.gpkg")
    rounded = having(smoothed, ROUND_OUTLINES=True)
    yield tool("map_to_polygons", rounded, "OUTPUT.gpkg", note=", rounded")
    yield tool(
        "regress_classical",
        lambda n: measured(scene(n), 500 * n) | {"KRIGING": True},
        "OUTPUT.tif",
        "MODEL.tgmodel",
        note=", kriging 500 to 5,000",
    )


def automatic() -> Iterator[Case]:
    """Training on 1,000 samples and 10,000, and mapping 512² cells and ten times as many."""
    yield tool("train_auto", lambda n: labelled(5, 1000 * n), "MODEL.tgmodel")
    yield tool("regress_auto", lambda n: measured(USUAL, 1000 * n), "MODEL.tgmodel")
    yield classifying("classify", lambda n: drawn(scene(n, CORNER)), method="train_auto")


WORKFLOW_GROUPS: dict[str, tuple[str | None, Iterator[Case]]] = {
    group.__name__: (group.__doc__, group())
    for group in (derived, validation, quantities, scenes, results, automatic)
}
