"""Layers of polygons that are built on disk, and their QGIS styles."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Sequence
from functools import partial

import numpy as np
from osgeo import gdal, ogr, osr

from ..base.staging import Staging
from ..base.templates import render_template
from ..rasters.styles import SEQUENTIAL, ramp_colours
from ..targets.legend import Legend

_RANGES = 7


def scratch_folder(staging: Staging) -> str:
    """Return a temporary folder that lasts as long as the job."""
    folder = tempfile.mkdtemp(prefix="terraglass-")
    staging.at_exit(partial(shutil.rmtree, folder, ignore_errors=True))
    return folder


def new_draft(
    path: str,
    name: str,
    crs: osr.SpatialReference | None,
    shape: int,
    fields: Sequence[ogr.FieldDefn],
    options: Sequence[str] = (),
) -> tuple[gdal.Dataset, ogr.Layer]:
    """Return a new GeoPackage and its layer, in a transaction that the caller must commit."""
    dataset = gdal.GetDriverByName("GPKG").Create(path, 0, 0, 0, gdal.GDT_Unknown)
    for pragma in ("PRAGMA synchronous = OFF", "PRAGMA journal_mode = OFF"):  # it is only a draft
        dataset.ReleaseResultSet(dataset.ExecuteSQL(pragma))
    layer = dataset.CreateLayer(name, crs, shape, list(options))
    layer.CreateFields(list(fields))
    layer.StartTransaction()
    return dataset, layer


def class_style(field: str, legend: Legend) -> str:
    """Return a style that colours each class, whose code is in `field`."""
    look = {"values": legend.codes.tolist(), "labels": legend.names, "colours": legend.rgb.tolist()}
    return render_template("polygons.qml", field=field, **look)


def range_style(field: str, values: np.ndarray) -> str:
    """Return a style that colours about as many of these values in each of a few ranges."""
    edges = np.unique(np.nanquantile(values, np.linspace(0, 1, _RANGES + 1))).tolist()
    edges *= 1 if len(edges) > 1 else 2
    labels = [f"{low:,.4g} to {high:,.4g}" for low, high in zip(edges, edges[1:])]
    colours = ramp_colours(SEQUENTIAL, np.linspace(0, 1, len(labels))).tolist()
    return render_template("polygons.qml", field=field, edges=edges, labels=labels, colours=colours)
