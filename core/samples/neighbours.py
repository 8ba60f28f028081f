"""Which areas and points are held out together, because they touch, lie close or are small."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from osgeo import ogr

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.rows import rows_by_class
from ..rasters.access import gdal_errors
from ..rasters.grid import Grid
from ..targets.legend import Legend
from .folds import spatial_blocks
from .footprint import Shape

POINT_LIKE = -1
NEAR = 1.5  # cells: a gap that holds one row of cells does not part two areas
_SMALL = 10  # cells across
_MANY = 64  # small areas, from which on they are a survey of points and not drawn examples
_MOSAIC = 20  # areas in one cluster, from which on it is a whole map and must be cut up
_MOST_LINKED = 5_000
_LARGEST_PATCH = 0.25  # of all places
_DOMINANT = 0.75  # of a class's cells: the other areas are too few to stand for the class
_BLOCKS_ACROSS = 8  # all samples
_FEWEST_PIECES = 5  # an area of one block's size can touch four


def group_shapes(shapes: Sequence[Shape], grid: Grid, progress: Progress = SILENT) -> np.ndarray:
    """Return a group number for each shape, or `POINT_LIKE` for one no larger than a cell.

    Shapes that touch or lie close share a group. Those of a mosaic, such as a map of parcels, and
    large numbers of small ones, such as buffered points, go whole into spatial blocks.
    """
    boxes = np.reshape([shape.geometry.GetEnvelope() for shape in shapes], (-1, 2, 2))
    cell = max(grid.cell_size)
    spans = np.ptp(boxes, axis=2).max(axis=1) / cell
    groups = np.full(len(shapes), POINT_LIKE)
    wide = np.flatnonzero(spans > 1.01)
    if not len(wide):
        return groups
    boxes, in_blocks = boxes[wide], np.ones(len(wide), dtype=bool)
    clusters = np.arange(len(wide))
    if len(wide) <= _MOST_LINKED:
        clusters = _clusters([shapes[i] for i in wide.tolist()], boxes, cell, progress)
        in_blocks = np.bincount(clusters)[clusters] > _MOSAIC
        small = np.bincount(clusters, spans[wide] > _SMALL)[clusters] == 0
        clusters = np.where(in_blocks, len(wide) + np.arange(len(wide)), clusters)
        in_blocks |= small & (len(np.unique(clusters[small])) > _MANY)
    if in_blocks.any():
        centres = group_centres(boxes[in_blocks].mean(axis=2), clusters[in_blocks])
        columns, rows = np.floor(grid.to_cells(*centres.T)).astype(np.int64)
        clusters[in_blocks] = clusters.max() + 1 + spatial_blocks(columns, rows)
    groups[wide] = np.unique(clusters, return_inverse=True)[1]
    return groups


def group_centres(positions: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return, for each position, the mean position of its group."""
    groups = np.unique(groups, return_inverse=True)[1]
    sums = np.column_stack([np.bincount(groups, axis) for axis in positions.T])
    return (sums / np.bincount(groups)[:, None])[groups]


def join_near_points(cells: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the samples' groups, after each point beside an area has joined that area's."""
    points, areas = np.flatnonzero(groups == POINT_LIKE), np.flatnonzero(groups != POINT_LIKE)
    if not (len(points) and len(areas)):
        return groups
    from scipy.spatial import cKDTree

    gaps, nearest = cKDTree(cells[areas]).query(cells[points], distance_upper_bound=NEAR + 1)
    joined, near = groups.copy(), np.isfinite(gaps)
    joined[points[near]] = groups[areas[nearest[near]]]
    return joined


def components(links: np.ndarray, count: int) -> np.ndarray:
    """Return the connected component of each of `count` nodes. `links` is (2, edges)."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    graph = coo_matrix((np.ones(links.shape[1]), tuple(links)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def patches(positions: np.ndarray) -> np.ndarray:
    """Return a number for each patch of places that adjoin as an area's cells do, or `POINT_LIKE`.

    Places that lie on no lattice form no patches. Nor does a survey of all or most of a lattice.
    """
    from scipy.spatial import cKDTree

    places, inverse = np.unique(positions @ [1, 1j], return_inverse=True)
    tree = cKDTree(np.column_stack([places.real, places.imag]))
    gaps = tree.query(tree.data, [2])[0]
    step = np.median(gaps)
    if len(places) < 2 or np.mean(np.abs(gaps / step - 1) < 0.05) <= 0.5:
        return np.full(len(positions), POINT_LIKE)
    # Far enough for the next row of cells that are not square, as in degrees.
    links = tree.query_pairs(2.1 * step, output_type="ndarray")
    found = components(links.T, len(places))[inverse]
    return np.where(np.bincount(found)[found] > _LARGEST_PATCH * len(found), POINT_LIKE, found)


def cut_dominant_areas(
    cells: np.ndarray, classes: np.ndarray, groups: np.ndarray, legend: Legend, progress: Progress
) -> np.ndarray:
    """Return the samples' groups, with each large area that dominates its class cut into blocks.

    Held out whole, it would test a model that has hardly seen the class. A class's only area
    stays whole, since nothing else shows how the class varies.
    """
    groups, side = groups.copy(), max(np.ptp(cells, axis=0).max() // _BLOCKS_ACROSS + 1, _SMALL)
    for name, rows in zip(legend.names, rows_by_class(classes, len(legend))):
        sizes = np.bincount(groups[rows][groups[rows] != POINT_LIKE], minlength=1)
        if not _DOMINANT * len(rows) < sizes.max() < len(rows):
            continue
        area = rows[groups[rows] == sizes.argmax()]
        blocks = (cells[area] - cells.min(axis=0)) // side @ [1, _BLOCKS_ACROSS]
        if len(np.unique(blocks)) >= _FEWEST_PIECES:
            groups[area] = groups.max() + 1 + blocks
            progress.log(f"One area holds most of “{name}”, so it is held out in blocks.")
    return groups


def _clusters(
    shapes: Sequence[Shape], boxes: np.ndarray, cell: float, progress: Progress
) -> np.ndarray:
    """Return a number for each chain of near shapes. `boxes` is (shapes, axis, low and high)."""
    reach, clusters = NEAR * cell, np.arange(len(shapes))
    outlines = [_outline(shape.geometry, cell / 10) for shape in shapes]
    with gdal_errors("A geometry cannot be read"):
        for shape, box in enumerate(boxes):
            progress.check()
            gaps = np.maximum(boxes[:shape, :, 0] - box[:, 1], box[:, 0] - boxes[:shape, :, 1])
            for other in np.flatnonzero(np.maximum(*gaps.T) <= reach).tolist():
                apart = clusters[shape] != clusters[other]
                if apart and outlines[shape].Distance(outlines[other]) <= reach:
                    clusters[clusters == clusters[shape]] = clusters[other]
    return clusters


def _outline(geometry: ogr.Geometry, tolerance: float) -> ogr.Geometry:
    """Return a simpler geometry: a distance costs the product of two outlines' vertices."""
    try:
        with gdal_errors("A geometry cannot be simplified"):
            return geometry.SimplifyPreserveTopology(tolerance)
    except InputError:
        # A ring that is open or has too few points can be rasterised, but not measured.
        west, east, south, north = geometry.GetEnvelope()
        corners = f"{west} {south},{east} {south},{east} {north},{west} {north},{west} {south}"
        return ogr.CreateGeometryFromWkt(f"POLYGON(({corners}))")
