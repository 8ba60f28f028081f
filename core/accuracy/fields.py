"""The fields of a reference layer, read only when they are needed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable, NamedTuple

from osgeo import gdal

from ..base.staging import PathLike
from ..rasters.access import gdal_errors
from ..rasters.grid import needs_reprojection, transformation
from ..samples.areas import read_areas


class Fields(NamedTuple):
    names: Sequence[str]
    read: Callable[[Sequence[str]], Sequence[Sequence[object]]]  # a column for each name

    @classmethod
    def of_file(cls, path: PathLike, layer: str | int = 0) -> Fields:
        with gdal_errors(f"“{path}” cannot be read"):
            dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
            names = [definition.name for definition in dataset.GetLayer(layer).schema]
        return cls(names, lambda chosen: [read_areas(path, n, "", layer).labels for n in chosen])

    def among(self, wanted: Sequence[str]) -> list[str]:
        """Return those of the `wanted` fields that exist, as the layer spells them."""
        spellings = {name.casefold(): name for name in self.names}
        return [spellings[name] for name in wanted if name in spellings]


NO_FIELDS = Fields((), lambda names: [])


def read_geometries(path: PathLike | None, crs: str) -> Sequence[bytes]:
    """Return the features of a vector file as WKB in `crs`, or none without a file."""
    if path is None:
        return []
    with gdal_errors(f"“{path}” cannot be read"):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        layer = dataset.GetLayer(0)
        own = layer.GetSpatialRef().ExportToWkt() if layer.GetSpatialRef() else ""
        geometries = [it.GetGeometryRef().Clone() for it in layer if it.GetGeometryRef()]
        if needs_reprojection(own, crs):
            transform = transformation(own, crs)
            for geometry in geometries:
                geometry.Transform(transform)
        return [bytes(geometry.ExportToIsoWkb()) for geometry in geometries]
