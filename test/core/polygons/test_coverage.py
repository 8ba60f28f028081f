"""Shares of cells, against the intersections that GEOS gives."""

import numpy as np
import pytest
from osgeo import ogr

from terraglass.core.polygons.coverage import Zones
from terraglass.core.polygons.rings import Rings, polygon_wkb
from terraglass.core.rasters.grid import Grid

GRID = Grid(13, 11, (100, 2, 0, 50, 0, -2))


def random_shape(generator):
    """Return a star of any size and turn, which may have a hole and overhang the grid."""
    angles = np.sort(generator.uniform(0, 2 * np.pi, 9))[:: generator.choice([1, -1])]
    radii = generator.uniform(0.3, 1, 9) * 10 ** generator.uniform(-1, 1.5)
    x, y = generator.uniform((96, 24), (130, 54))
    ring = [f"{x + r * np.cos(a)} {y + r * np.sin(a)}" for a, r in zip(angles, radii)]
    star = ogr.CreateGeometryFromWkt(f"POLYGON(({', '.join([*ring, ring[0]])}))").MakeValid()
    return star.Difference(ogr.CreateGeometryFromWkt(f"POINT({x} {y})").Buffer(radii.min() / 3))


def shares_of(shapes, size):
    zones = Zones([(Rings.of(list(map(polygon_wkb, shapes))), len(shapes))], "", GRID)
    planes = np.zeros((len(shapes), *GRID.window.shape))
    for window in GRID.window.tiles(*size):
        inside, box = zones.within(window)
        for own, starts, cells, shares in zones.covering(inside, box) if box else ():
            rows, columns = np.divmod(cells, box.width)
            planes[own.repeat(np.diff(starts)), rows + box.row, columns + box.column] += shares
    return planes, zones.sizes


def cell(row, column):
    x, y = 100 + 2 * column, 50 - 2 * row
    return ogr.CreateGeometryFromWkt(
        f"POLYGON(({x} {y}, {x + 2} {y}, {x + 2} {y - 2}, {x} {y - 2}, {x} {y}))"
    )


@pytest.mark.parametrize("size", [(13, 11), (4, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_the_shares_are_the_areas_of_the_intersections(seed, size):
    generator = np.random.default_rng(seed)
    shapes = [*(random_shape(generator) for _ in range(12)), cell(2, 3), cell(-1, 13)]
    planes, sizes = shares_of(shapes, size)
    for shape, plane in zip(shapes, planes):
        expected = [shape.Intersection(cell(*at)).GetArea() / 4 for at in np.ndindex(plane.shape)]
        assert plane.ravel() == pytest.approx(expected, abs=1e-5)
    assert sizes == pytest.approx([shape.GetArea() / 4 for shape in shapes])


def test_curves_and_heights_are_read_and_other_shapes_cover_nothing():
    texts = [
        "CURVEPOLYGON(CIRCULARSTRING(104 40, 112 40, 104 40))",
        "POLYGON Z((100 50 1, 104 50 2, 104 48 3, 100 48 4, 100 50 1))",
        "POLYGON EMPTY",
        "POINT(103 45)",
    ]
    planes, _ = shares_of([*map(ogr.CreateGeometryFromWkt, texts), None], (13, 11))
    assert planes.sum(axis=(1, 2)) == pytest.approx([4 * np.pi, 2, 0, 0, 0], rel=0.01)
