"""Point layers with any fields, and North Carolina's maps, for the tests of assessment."""

from pathlib import Path

import numpy as np

from real_sets import REAL_SETS
from synthetic import CELL, NORTH, UTM, WEST, reference
from terraglass.core.base.staging import Staging
from terraglass.core.maps.classification import classify
from terraglass.core.methods import Classical
from terraglass.core.samples.table import Table
from terraglass.core.samples.vector_file import VectorFile
from terraglass.core.validation.training import train


def write_table(path, table):
    with Staging() as staging:
        VectorFile(Path(path), "GPKG", "points").write(table, staging)
    return str(path)


def write_points(path, columns, rows, **fields):
    """Write points at the centres of these cells of the synthetic grid."""
    x, y = WEST + CELL * np.add(columns, 0.5), NORTH - CELL * np.add(rows, 0.5)
    return write_table(path, Table(fields, np.column_stack([x, y]), reference(UTM).ExportToWkt()))


def north_carolina_map(data, path, field):
    """Train on one of the polygons' fields, and write the map."""
    scene = REAL_SETS["north_carolina"]._replace(class_field=field)
    stack = scene.stack(data)
    classify(train(Classical(), stack, scene.samples(data), folds=0).model, stack, path)
    return path
