"""A map of classes as a layer of polygons, with their names and their areas on the ground."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..base.errors import OutputError
from ..base.map_options import OutlineOptions
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting, staged
from ..base.wording import counted
from ..maps.postprocessing.smoothing import smooth_map
from ..rasters.access import SMALL_BLOCK_CACHE, gdal_errors, open_raster
from ..rasters.aligned import RasterLike
from ..rasters.class_map import ClassMap
from ..rasters.geotiff import repeated_cautions
from ..rasters.grid import spatial_reference
from ..rasters.ground import HECTARES
from ..samples.vector_file import VectorFile
from .drafts import class_style, new_draft, scratch_folder
from .rings import Rings, polygon_wkb
from .rounding import Junctions, in_unit_steps, rounded, without_straight_points

_BATCH_BYTES = 2**19
_DRAFT = "patches"


class Outlines(NamedTuple):
    polygons: int
    style: str


def map_to_polygons(
    classified: RasterLike | ClassMap,
    output: PathLike | VectorFile,
    *,
    progress: Progress = SILENT,
    staging: Staging | None = None,
    **settings: Any,
) -> Outlines:
    """Write a polygon for each patch of a map. `settings` are `OutlineOptions`."""
    options, file = OutlineOptions(**settings), VectorFile.of(output)
    source = classified
    if not isinstance(source, ClassMap):
        source = ClassMap.open(source, progress=progress.part(0, 0.05), measured=True)
    refuse_overwriting([file.path], source.stack.files)
    for caution in repeated_cautions(source.stack.base):
        progress.warn(caution)
    with staged(staging) as files:
        folder = scratch_folder(files)
        # The copy also has one plain nodata value, whatever the map declares.
        plain, sieving = os.path.join(folder, "map.tif"), progress.part(0.05, 0.2)
        quiet = sieving if options.min_cells > 1 else sieving.quiet()
        try:
            smooth_map(source, plain, 1, min_cells=options.min_cells, progress=quiet)
        except OutputError as error:
            raise OutputError(f"{file.draft_failure}: {error}") from None
        draft, tracing = os.path.join(folder, "polygons.gpkg"), progress.part(0.2, 0.9)
        with gdal_errors(file.draft_failure, OutputError), SMALL_BLOCK_CACHE:
            count = _Tracer(source, plain, file).write(draft, options.round_outlines, tracing)
        style = class_style("code", source.legend.subset(np.flatnonzero(source.cells)))
        file.write_copy(draft, style, files, progress.part(0.9, 1))
    progress.log(f"The map has {counted(count, 'polygon')}.")
    return Outlines(count, style)


class _Tracer:
    def __init__(self, source: ClassMap, plain: str, file: VectorFile) -> None:
        self._source, self._plain, self._name, legend = source, plain, file.layer, source.legend
        self._names = dict(zip(legend.codes.tolist(), map(file.as_text, legend.names)))

    def write(self, path: str, is_rounded: bool, progress: Progress) -> int:
        """Write the draft, and return the number of its polygons."""
        cell = self._source.cell_areas.uniform
        if cell and not is_rounded:
            dataset, layer = self._traced(path, (), progress)
            self._describe(dataset, cell)
        else:
            traced = self._traced(f"{path}.gpkg", ["SPATIAL_INDEX=NO"], progress.part(0, 0.3))
            dataset, layer = self._new(path, ())
            self._reshape(traced[1], layer, is_rounded, progress.part(0.3, 1))
            dataset.CommitTransaction()
        count = len(layer)
        if self._source.cell_areas.unit != HECTARES:
            layer.AlterFieldDefn(2, ogr.FieldDefn("area_mu", ogr.OFTReal), ogr.ALTER_NAME_FLAG)
        if self._name.lower() != _DRAFT:
            name = self._name.replace('"', '""')
            dataset.ExecuteSQL(f'ALTER TABLE {_DRAFT} RENAME TO "{name}"')
        return count

    def _describe(self, dataset: gdal.Dataset, cell: float) -> None:
        """Fill in the names and the areas. SQL takes a tenth of the time that a loop would."""
        _, a, b, _, d, e = self._source.grid.transform
        classes = dataset.CreateLayer("classes", None, ogr.wkbNone)
        classes.CreateFields([*_fields(), ogr.FieldDefn("units", ogr.OFTReal)])
        for code, name in self._names.items():
            classes.CreateFeature(_feature(classes, code, name, cell, abs(a * e - b * d)))
        dataset.ExecuteSQL(
            "UPDATE patches SET (class, hectares) = (SELECT class, "
            "round(ST_Area(patches.geom) / units) * hectares "
            "FROM classes WHERE code = patches.code)"
        )
        dataset.DeleteLayer(1)

    def _new(self, path: str, options: Sequence[str]) -> tuple[gdal.Dataset, ogr.Layer]:
        crs = self._source.grid.crs
        reference = spatial_reference(crs) if crs else None
        # SQLite cannot rename a table to another case, but its queries ignore the case.
        name = self._name if self._name.lower() == _DRAFT else _DRAFT
        return new_draft(path, name, reference, ogr.wkbPolygon, _fields(), options)

    def _traced(
        self, path: str, options: Sequence[str], progress: Progress
    ) -> tuple[gdal.Dataset, ogr.Layer]:
        def go_on(fraction: float, *rest: object) -> bool:
            progress.show(fraction)
            return not progress.is_cancelled()

        (dataset, layer), raster = self._new(path, options), open_raster(self._plain, "map")
        band, has_gaps = (
            raster.GetRasterBand(1),
            self._source.cells.sum() < np.prod(self._source.grid.window.shape),
        )
        try:
            gdal.Polygonize(band, band.GetMaskBand() if has_gaps else None, layer, 0, [], go_on)
        finally:
            progress.check()
        dataset.CommitTransaction()
        return dataset, layer

    def _reshape(
        self, traced: ogr.Layer, layer: ogr.Layer, is_rounded: bool, progress: Progress
    ) -> None:
        """Copy the polygons with their names and areas, and round them if that is wanted."""
        grid = self._source.grid
        junctions = None
        if is_rounded:
            junctions = Junctions(ClassMap.open(self._plain), progress.part(0, 0))
        for codes, shapes in _batches(traced, progress):
            rings = Rings.of(shapes)
            rings = in_unit_steps(rings._replace(points=np.round(grid.to_cells(*rings.points))))
            rings = rounded(rings, junctions) if junctions else rings
            areas, rings = self._areas(rings), without_straight_points(rings)
            placed = rings._replace(points=np.array(grid.to_map(*rings.points)))
            for code, area, wkb in zip(codes, areas.tolist(), placed.as_wkb()):
                feature = _feature(layer, code, self._names[code], area)
                feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(wkb))
                layer.CreateFeature(feature)

    def _areas(self, rings: Rings) -> np.ndarray:
        """Return each polygon's area on the ground, by Green's theorem."""
        ends = rings.points[:, rings.following]
        left = self._source.cell_areas.left_of(*(rings.points + ends) / 2)
        return rings.by_feature(rings.by_ring(left * (ends[1] - rings.points[1])))


def _batches(layer: ogr.Layer, progress: Progress) -> Iterator[tuple[list[int], list[bytes]]]:
    """Yield the codes and the shapes of a few features at a time."""
    codes, shapes, size, count = list[int](), list[bytes](), 0, len(layer)
    for number, feature in enumerate(layer, 1):
        codes.append(feature.GetFieldAsInteger(0))
        shapes.append(polygon_wkb(feature.GetGeometryRef()))
        size += len(shapes[-1])
        if size > _BATCH_BYTES or number == count:
            progress.advance(number / count)
            yield codes, shapes
            codes, shapes, size = [], [], 0


def _fields() -> list[ogr.FieldDefn]:
    kinds = {"code": ogr.OFTInteger, "class": ogr.OFTString, "hectares": ogr.OFTReal}
    return [ogr.FieldDefn(*field) for field in kinds.items()]


def _feature(layer: ogr.Layer, *values: object) -> ogr.Feature:
    feature = ogr.Feature(layer.GetLayerDefn())
    for index, value in enumerate(values):
        feature.SetField(index, value)
    return feature
