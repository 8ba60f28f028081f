"""Change, zones and polygons, beside the tools that users would take instead."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr

from jobs import MEGABYTES, OURS, Entry, time_terraglass
from peers import time_program
from qgis_profile import temporary_profile
from scenes import CLASS_FIELD, Scene
from timing import Timing
from wide_inputs import later_date

Contender = Callable[[Scene, Path], Timing]
PARCELS_A_SIDE = 100


@dataclass
class Result:
    title: str
    size: int
    speedup: float
    ours: Contender
    peer: tuple[str, Contender]
    quality = ""
    megabytes = MEGABYTES

    def entries(self, size: int | None) -> Iterator[Entry]:
        scene = Scene(size or self.size)
        scene.build()
        print(f"{scene.size} × {scene.size} cells, {scene.bands} bands")
        for name, contender in ((OURS, self.ours), self.peer):
            yield name, partial(_in_scratch_folder, contender, scene)


def _in_scratch_folder(contender: Contender, scene: Scene) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        return contender(scene, Path(folder))


def _our_change(scene: Scene, folder: Path) -> Timing:
    dates = {"BEFORE": [str(scene.raster)], "AFTER": [later_date(scene)]}
    outputs = {name: str(folder / f"{name}.tif") for name in ("CHANGED", "STRENGTH")}
    return time_terraglass("map_change", json.dumps(dates | outputs))


def _orfeos_change(scene: Scene, folder: Path) -> Timing:
    dates, output = ("-in1", scene.raster, "-in2", later_date(scene)), folder / "mad.tif"
    return time_program(output, "otbcli_MultivariateAlterationDetector", *dates, "-out", output)


def _trained(scene: Scene, folder: Path, **more: object) -> dict[str, object]:
    given = {"RASTERS": [str(scene.raster)], "MODEL": str(folder / "model.tgmodel")}
    areas = {"TRAINING": scene.polygons, "CLASS_FIELD": CLASS_FIELD, "FOLDS": 0}
    with temporary_profile() as profile:
        profile.run("terraglass:train_mlp", given | areas | more)
    return given


def _parcels(scene: Scene, folder: Path) -> str:
    """Uneven quadrilaterals that tile the scene."""
    raster, path = gdal.Open(str(scene.raster)), str(folder / "parcels.gpkg")
    corners = np.indices((PARCELS_A_SIDE + 1,) * 2) * 1.0
    corners += np.random.default_rng(0).uniform(-0.3, 0.3, corners.shape)
    west, across, _, north, _, down = raster.GetGeoTransform()
    steps = np.reshape([across, down], (2, 1, 1)) * scene.size / PARCELS_A_SIDE
    x, y = np.reshape([west, north], (2, 1, 1)) + corners * steps
    file = ogr.GetDriverByName("GPKG").CreateDataSource(path)
    layer = file.CreateLayer("parcels", raster.GetSpatialRef(), ogr.wkbPolygon)
    layer.StartTransaction()
    for i, j in np.ndindex(PARCELS_A_SIDE, PARCELS_A_SIDE):
        ring = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)]
        feature, text = (
            ogr.Feature(layer.GetLayerDefn()),
            ", ".join(f"{x[at]} {y[at]}" for at in ring),
        )
        feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POLYGON(({text}))"))
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return path


def _zones(task: str, scene: Scene, folder: Path) -> Timing:
    files = {"ZONES": _parcels(scene, folder), "OUTPUT": str(folder / "zones.gpkg")}
    return time_terraglass(task, json.dumps(_trained(scene, folder) | files))


def _our_polygons(scene: Scene, folder: Path) -> Timing:
    _trained(scene, folder, OUTPUT=folder / "map.tif", SMOOTH=2)
    files = {"MAP": str(folder / "map.tif"), "OUTPUT": str(folder / "map.gpkg")}
    return time_terraglass("map_to_polygons", json.dumps(files))


def _gdals_polygons(scene: Scene, folder: Path) -> Timing:
    """With QGIS's own GDAL, which is also the one that Terraglass uses."""
    _trained(scene, folder, OUTPUT=folder / "map.tif", SMOOTH=2)
    return time_terraglass("gdal_polygonize", folder / "map.tif", folder / "map.gpkg")


RESULT_JOBS = {
    "change": Result(
        "Change without a model", 4096, 2, _our_change, ("Orfeo ToolBox", _orfeos_change)
    ),
    "zones": Result(
        "10,000 parcels",
        4096,
        2,
        partial(_zones, "summarise_zones"),
        ("QGIS's majority", partial(_zones, "zonal_majority")),
    ),
    "polygons": Result(
        "A map as polygons", 4096, 1 / 1.5, _our_polygons, ("gdal_polygonize", _gdals_polygons)
    ),
}
