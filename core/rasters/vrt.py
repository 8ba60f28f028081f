"""Building the XML of a virtual raster (VRT) as one of GDAL's trees."""

from __future__ import annotations

import uuid
from collections.abc import Sequence

from osgeo import gdal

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


def numbers(values: Sequence[float]) -> str:
    return ",".join(repr(float(value)) for value in values)
