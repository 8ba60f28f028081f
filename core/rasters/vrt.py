"""Virtual rasters (VRTs): their XML, and standing in for files that GDAL misreads."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator, Sequence

from osgeo import gdal

from ..base.errors import InputError
from ..base.wording import listed
from .access import gdal_errors, open_raster, refuse_truncated
from .dates import band_date

Element = list  # the node's type, its name, and then its children


def dataset_element(width: int, height: int, **attributes: str) -> Element:
    return add([], "VRTDataset", rasterXSize=width, rasterYSize=height, **attributes)


def add_metadata(root: Element, **items: str) -> None:
    """Add these items and a unique one: GDAL shares datasets of the same name between threads."""
    metadata = add(root, "Metadata")
    for key, value in {"HANDLE": uuid.uuid4().hex, **items}.items():
        add(metadata, "MDI", value, key=key)


def add(parent: Element, tag: str, text: object = None, **attributes: object) -> Element:
    """Add a child element, and return it."""
    element: Element = [gdal.CXT_Element, tag]
    for name, value in attributes.items():
        element.append([gdal.CXT_Attribute, name, [gdal.CXT_Text, str(value)]])
    if text is not None:
        element.append([gdal.CXT_Text, str(text)])
    parent.append(element)
    return element


def parse_xml(text: str, name: str) -> Element:
    with gdal_errors(f"The metadata “{name}” is damaged"):
        return [gdal.CXT_Element, "", gdal.ParseXMLString(text) or [gdal.CXT_Text, ""]]


def children(element: Element) -> list[Element]:
    """Return an element's own attributes and elements."""
    return [child for child in element[2:] if child[0] in (gdal.CXT_Element, gdal.CXT_Attribute)]


def descendants(element: Element, tag: str) -> Iterator[Element]:
    """Yield the outermost attributes and elements below one whose names match a pattern."""
    for child in children(element):
        yield from [child] if re.fullmatch(tag, child[1]) else descendants(child, tag)


def text_of(element: Element, tag: str = "") -> str:
    """Return the text of an element or of its first descendant `tag`. KeyError if there is none."""
    if tag and not (element := next(descendants(element, tag), [])):
        raise KeyError(re.sub(r"\(\w+\)\?", "", tag))
    return "".join(child[1] for child in element[2:] if child[0] == gdal.CXT_Text).strip()


def numbers(values: Sequence[float]) -> str:
    return ",".join(repr(float(value)) for value in values)


def with_open_options(uri: str, name: str, options: Sequence[str]) -> str:
    """Return a name under which GDAL opens the raster with options such as `ZOOM_LEVEL=3`."""
    return _xml(gdal.Translate("", open_raster(uri, name, options), format="VRT"))


def with_signs(dataset: gdal.Dataset) -> str:
    """Return signed bytes as Int16. Before GDAL 3.7 they are read as unsigned."""
    options = {"outputType": gdal.GDT_Int16, "scaleParams": [[0, 1, 0, 2]]}
    vrt = _xml(gdal.Translate("", dataset, format="VRT", **options))
    return vrt.replace("<ScaleRatio>2</ScaleRatio>", "<LUT>0:0,127:127,128:-128,255:-1</LUT>")


def needs_placing(dataset: gdal.Dataset) -> bool:
    """Return whether only control points or RPCs place the image."""
    has_transform = dataset.GetGeoTransform(can_return_null=True) is not None
    return not has_transform and bool(dataset.GetGCPCount() or dataset.GetMetadata("RPC"))


def placed(dataset: gdal.Dataset, name: str, has_alpha: bool) -> str:
    """Return the image warped as QGIS shows it, with an alpha band for its outline."""
    options = ["-of", "VRT", "-dstalpha", *([] if has_alpha else ["-nosrcalpha"])]
    with gdal_errors(f"The raster “{name}” cannot be placed by its control points or RPCs"):
        warped = gdal.Warp("", dataset, options=options)
        for number in range(1, warped.RasterCount):
            own, band = dataset.GetRasterBand(number), warped.GetRasterBand(number)
            band.SetDescription(own.GetDescription())
            band.SetScale(own.GetScale() or 1.0)
            band.SetOffset(own.GetOffset() or 0.0)
        return _xml(warped)


def variables_as_bands(container: gdal.Dataset, name: str) -> str:
    """Return the variables of a file such as a NetCDF as one raster, with bands named by them."""
    uris = [uri for uri, _ in container.GetSubDatasets()]
    opened = {uri: open_raster(uri, name) for uri in uris}
    # A variable without a place, such as the bounds of each date, is no map.
    maps = {uri: one for uri, one in opened.items() if one.GetGeoTransform(can_return_null=True)}
    maps = maps or opened
    grids = {
        (one.RasterXSize, one.RasterYSize, one.GetGeoTransform(), one.GetProjection())
        for one in maps.values()
    }
    if len(grids) != 1:
        raise InputError(
            f"“{name}” holds several rasters on different grids: {listed(map(_variable, uris))}. "
            "Add the sub-layers that you need instead."
        )
    width, height, transform, crs = grids.pop()
    root = dataset_element(width, height)
    add(root, "SRS", crs)
    if next(iter(maps.values())).GetGeoTransform(can_return_null=True):
        add(root, "GeoTransform", numbers(transform))
    for uri, variable in maps.items():
        refuse_truncated(variable, name)
        for number in range(1, variable.RasterCount + 1):
            band = variable.GetRasterBand(number)
            element = add(root, "VRTRasterBand", dataType=gdal.GetDataTypeName(band.DataType))
            date = band_date(variable, number)
            step = date.isoformat().removesuffix("T00:00:00") if date else number
            layer = f" {step}" if variable.RasterCount > 1 else ""
            add(element, "Description", _variable(uri) + layer)
            properties = {
                "NoDataValue": band.GetNoDataValue(),
                "Scale": band.GetScale(),
                "Offset": band.GetOffset(),
            }
            for tag, value in properties.items():
                if value is not None:
                    add(element, tag, repr(value))
            source = add(element, "SimpleSource")
            add(source, "SourceFilename", uri)
            add(source, "SourceBand", number)
    return gdal.SerializeXMLTree(root)


def _variable(uri: str) -> str:
    return uri.rpartition(":")[2].strip('/"')


def _xml(vrt: gdal.Dataset) -> str:
    return vrt.GetMetadata("xml:VRT")[0]
