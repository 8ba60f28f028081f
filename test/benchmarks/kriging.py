"""A regression with kriged residuals, beside PyKrige and GSTools."""

from __future__ import annotations

import json
import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr
from scipy import ndimage

from jobs import MEGABYTES, OURS, Entry, time_terraglass
from peers import run
from scenes import CACHE, Scene
from timing import Timing

POINTS, CELLS = 2_000, 10**7


class Kriging:
    """Ours fits the trend and the variogram, and writes the map. The peers only interpolate."""

    title = "Kriging 2,000 points over 10 million cells"
    quality = ""
    speedup = 20
    megabytes = MEGABYTES

    def entries(self, size: int | None) -> Iterator[Entry]:
        scene = Scene(size or math.isqrt(CELLS), 6)
        scene.build()
        yield OURS, partial(_time_ours, scene)
        for peer in ("PyKrige", "GSTools"):
            script, python = (
                Path(__file__).with_name("kriging_peer.py"),
                CACHE / "venv-peers/bin/python",
            )
            yield peer, partial(_time_peer, python, script, peer, POINTS, scene.size)


def _time_peer(*command: object) -> Timing:
    return Timing.receive(run(*command))


def _time_ours(scene: Scene) -> Timing:
    generator, raster = np.random.default_rng(0), gdal.Open(str(scene.raster))
    field = ndimage.gaussian_filter(generator.normal(size=(200, 200)), 5)
    shares = generator.random((POINTS, 2))
    values = field[tuple((200 * shares).astype(int).T)] / field.std()
    with tempfile.TemporaryDirectory() as folder:
        file = ogr.GetDriverByName("GPKG").CreateDataSource(f"{folder}/points.gpkg")
        layer = file.CreateLayer("points", raster.GetSpatialRef(), ogr.wkbPoint)
        layer.CreateField(ogr.FieldDefn("value", ogr.OFTReal))
        layer.StartTransaction()
        for cell, value in zip(scene.size * shares, values + generator.normal(0, 0.3, POINTS)):
            feature, place = (
                ogr.Feature(layer.GetLayerDefn()),
                gdal.ApplyGeoTransform(raster.GetGeoTransform(), *cell),
            )
            feature.SetGeometry(ogr.CreateGeometryFromWkt("POINT({} {})".format(*place)))
            feature["value"] = value
            layer.CreateFeature(feature)
        layer.CommitTransaction()
        del layer, file
        given = {"RASTERS": [str(scene.raster)], "TRAINING": f"{folder}/points.gpkg"}
        given |= {"VALUE_FIELD": "value", "KRIGING": True, "FOLDS": 0}
        given |= {"MODEL": f"{folder}/model.tgmodel", "OUTPUT": f"{folder}/map.tif"}
        return time_terraglass("regress_classical", json.dumps(given))


KRIGING_JOBS = {"kriging": Kriging()}
