"""Zonal statistics of a model: one answer for each field or zone, written beside its own fields."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, cast

import numpy as np
from osgeo import gdal, ogr

from ..base import limits
from ..base.defaults import NOTABLE_LOSS
from ..base.errors import InputError, OutputError
from ..base.map_options import ZoneOptions
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting, staged
from ..base.wording import counted, listed
from ..models.matching import Inputs, stack_for
from ..models.model import Model
from ..models.model_file import as_model
from ..rasters.access import gdal_errors
from ..rasters.grid import Grid
from ..rasters.ground import CellAreas
from ..samples.fields import distinct_names, free_names
from ..samples.layers import LayerFile, find_field
from ..samples.table import Column, Table
from ..samples.vector_file import FIELD_TYPES, SHAPEFILE, VectorFile
from ..targets.legend import label_key
from .answers import ClassSummary, QuantitySummary, Summary
from .coverage import Zones
from .drafts import class_style, new_draft, range_style, scratch_folder
from .rings import Rings, polygon_wkb, valid_wkb
from .sums import sum_over_zones

_BATCH = 10_000  # features
_LISTS = (ogr.OFTIntegerList, ogr.OFTInteger64List, ogr.OFTRealList, ogr.OFTStringList)
_SURFACES = ("POLYGON", "MULTIPOLYGON", "CURVEPOLYGON", "MULTISURFACE")


class ZoneAnswers(NamedTuple):
    columns: Mapping[str, Column]  # by field, in the order of the zones
    style: str


def summarise_zones(
    model: Model | PathLike,
    stack: Inputs,
    zones: PathLike | LayerFile,
    output: PathLike | VectorFile | None = None,
    *,
    declared_field: str = "",
    adapt: bool = False,
    progress: Progress = SILENT,
    staging: Staging | None = None,
    **settings: Any,
) -> ZoneAnswers:
    """Return the model's answer for each polygon of `zones`, and write both to `output` if given.

    `declared_field` holds a class to check. `settings` are `ZoneOptions`.
    """
    options = ZoneOptions(**settings)
    model = as_model(model)
    file = None if output is None else VectorFile.of(output)
    if file and not isinstance(zones, LayerFile):
        refuse_overwriting([file.path], [zones])
    layer = zones if isinstance(zones, LayerFile) else LayerFile(zones)
    declared = _declared_classes(layer, declared_field, model, progress) if declared_field else None
    stack = stack_for(model, stack, progress, adapt)
    areas = CellAreas(stack.grid)
    summary: Summary
    if model.target.legend:
        summary = ClassSummary(model, areas.unit)
    else:
        summary = QuantitySummary(model, stack.grid, options, progress.part(0, 0))
    placed = _read_zones(layer, stack.grid, progress.part(0, 0.15))
    limits.ZONE_VALUES.check(len(placed) * len(model.target.output_names), f"“{layer.name}”")
    sums = sum_over_zones(model, stack, summary, placed, progress.part(0.15, 0.8))
    if not sums.area.any():
        raise InputError(
            f"No polygon of “{layer.name}” lies on cells that have values. Check its CRS."
        )
    with np.errstate(invalid="ignore", divide="ignore"):
        columns = summary.columns(sums)
        if model.samples:
            columns["outside"] = np.minimum(sums.sampled[0] / sums.area, 1)
        columns[f"mapped_{areas.unit.suffix}"] = sums.area
        columns["covered"] = np.nan_to_num(np.clip(sums.cells / placed.sizes, 0, 1)).round(4)
    if declared is not None:
        found = cast(ClassSummary, summary).classes(sums)
        is_known = (declared >= 0) & (found < len(model.legend))
        columns["disagrees"] = np.array([0, 1, None])[np.where(is_known, found != declared, 2)]
        progress.log(f"The declared class disagrees in {np.sum(is_known & (found != declared)):,}.")
    _report_gaps(np.asarray(columns["covered"]), sums.area, progress)
    table = Table(columns, kinds={"class": str, "runner_up": str, "code": int, "disagrees": int})
    names = dict(zip(columns, free_names(columns, distinct_names(layer.fields))))
    if legend := model.target.legend:
        style = class_style(names["code"], legend)
    else:
        style = range_style(names["mean"], np.asarray(columns["mean"]))
    if file:
        if moved := [new for old, new in names.items() if new != old]:
            progress.warn(f"The zones keep their own fields, so answers are in {listed(moved)}.")
        with staged(staging) as files:
            path = os.path.join(scratch_folder(files), "zones.gpkg")
            with gdal_errors(file.draft_failure, OutputError):
                _fill_draft(path, layer, table, names, file, progress.part(0.8, 0.97))
            file.write_copy(path, style, files, progress.part(0.97, 1))
    return ZoneAnswers(columns, style)


def _declared_classes(layer: LayerFile, field: str, model: Model, progress: Progress) -> np.ndarray:
    """Return each zone's position in the legend, by name or by code, and -1 if it has none."""
    legend, field = model.legend, find_field(layer, field)
    known = {entry.code: at for at, entry in enumerate(legend.classes) if not legend.textual}
    known |= {label_key(name): at for at, name in enumerate(legend.names)}  # type: ignore[misc]
    keys = [label_key(feature.GetField(field)) for feature in layer.features()]
    unknown = sorted({*keys} - {None, *known}, key=str)
    if unknown and not any(key in known for key in keys):
        raise InputError(
            f"The field “{field}” holds {listed(unknown, 8)}, and the model's classes are "
            f"{listed(legend.names, 8)}: none match. Spell them alike."
        )
    if unknown:
        progress.warn(f"The model has no class {listed(unknown, 8)}, so those are not checked.")
    return np.array([known.get(key, -1) for key in keys], np.intp)  # type: ignore[arg-type]


def _read_zones(layer: LayerFile, grid: Grid, progress: Progress) -> Zones:
    def batches() -> Iterator[tuple[Rings, int]]:
        features, done = layer.features(), 0
        while shapes := _shapes(list(islice(features, _BATCH))):
            progress.advance((done := done + len(shapes)) / max(len(layer), 1))
            yield Rings.of(shapes), len(shapes)

    if not len(layer):
        raise InputError(f"“{layer.name}” has no features.")
    zones = Zones(batches(), layer.crs, grid)
    if not zones.has_polygons:
        raise InputError(f"“{layer.name}” holds no polygons. Zones must be polygons.")
    return zones


def _shapes(features: Sequence[ogr.Feature]) -> list[bytes]:
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        return [valid_wkb(it.GetGeometryRef()) for it in features]
    finally:
        gdal.PopErrorHandler()


def _report_gaps(covered: np.ndarray, areas: np.ndarray, progress: Progress) -> None:
    empty, partial = int(np.sum(areas == 0)), int(np.sum(covered[areas > 0] < 1 - NOTABLE_LOSS))
    progress.log(f"Answered {counted(len(areas) - empty, 'zone')}.")
    if empty:
        progress.warn(f"No cell has a value in {counted(empty, 'zone')}, whose answers are empty.")
    if partial:
        progress.warn(
            f"Cells without a value lie in {counted(partial, 'zone')}. Areas and totals are of the "
            "rest, whose share is in the field “covered”."
        )


def _fill_draft(
    path: str,
    zones: LayerFile,
    answers: Table,
    names: Mapping[str, str],
    file: VectorFile,
    progress: Progress,
) -> None:
    """Write the zones as they are, with the answers after their own fields."""
    source, own = zones.ogr_layer, list(range(len(zones.fields)))
    added = [ogr.FieldDefn(names[it], FIELD_TYPES[answers.kind(it)]) for it in answers.columns]
    # A layer of polygons may hold features of several parts, which a GeoPackage must declare.
    shape = source.GetGeomType()
    is_mixed = ogr.GT_Flatten(shape) in (ogr.wkbPolygon, ogr.wkbCurvePolygon) and any(
        (it := feature.GetGeometryRef()) and it.GetGeometryName().startswith("MULTI")
        for feature in zones.features()
    )
    shape = ogr.GT_GetCollection(shape) if is_mixed else shape
    lists = [at for at, it in enumerate(source.schema) if it.type in _LISTS]
    fields = [*map(_storable, source.schema, zones.fields), *added]
    titles = file.field_names([*zones.fields, *names.values()])
    for field, title in zip(fields, titles):
        if title != field.name:
            progress.log(f"The field “{field.name}” is written as “{title}”.")
            field.SetName(title)
    # The GeoPackage's own two columns give way to fields of the same names.
    key, geometry = distinct_names(["fid", "geom"], titles)
    columns = [f"FID={key}", f"GEOMETRY_NAME={geometry}"]
    dataset, layer = new_draft(path, file.layer, source.GetSpatialRef(), shape, fields, columns)
    texts = [
        at for at, it in enumerate(fields) if it.type == ogr.OFTString and file.driver == "CSV"
    ]
    # A key that is also a field, as GeoJSON's “id” is, is kept as that field and may be anything.
    definition, has_keys = layer.GetLayerDefn(), source.GetFIDColumn() not in ("", *zones.fields)
    for zone, (_, values) in zip(zones.features(), answers.rows(progress)):
        feature = ogr.Feature(definition)
        feature.SetFromWithMap(zone, True, own)
        if has_keys:
            feature.SetFID(zone.GetFID())
        if is_mixed and zone.GetGeometryRef():
            feature.SetGeometryDirectly(ogr.ForceTo(zone.GetGeometryRef(), shape))
        if file.driver == SHAPEFILE:
            _drop_points_and_lines(feature)
        for index in filter(zone.IsFieldSetAndNotNull, lists):
            feature.SetField(index, json.dumps(zone.GetField(index), ensure_ascii=False))
        for index, value in enumerate(values, len(own)):
            if value is not None:
                feature.SetField(index, value)
        for index in filter(feature.IsFieldSetAndNotNull, texts):
            feature.SetField(index, file.as_text(feature.GetField(index)))
        layer.CreateFeature(feature)
    dataset.CommitTransaction()


def _drop_points_and_lines(feature: ogr.Feature) -> None:
    """Leave a feature only its polygons, because a Shapefile holds one kind of shape."""
    geometry = feature.GetGeometryRef()
    if geometry is not None and geometry.GetGeometryName() not in _SURFACES:
        polygons = ogr.CreateGeometryFromWkb(polygon_wkb(geometry))
        feature.SetGeometry(None if polygons.IsEmpty() else polygons)


def _storable(field: ogr.FieldDefn, name: str) -> ogr.FieldDefn:
    """Return a field like this one for a GeoPackage, which holds a list as JSON."""
    if field.type in _LISTS:
        copy = ogr.FieldDefn(name, ogr.OFTString)
        copy.SetSubType(ogr.OFSTJSON)
        return copy
    copy = ogr.FieldDefn(name, field.type)
    copy.SetSubType(field.GetSubType())
    copy.SetWidth(field.GetWidth())
    copy.SetPrecision(field.GetPrecision())
    copy.SetAlternativeName(field.GetAlternativeName())
    return copy
