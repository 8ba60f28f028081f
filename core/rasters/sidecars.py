"""Which of the files beside a result raster are its own, and which are another layer's."""

from __future__ import annotations

import glob
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from osgeo import gdal

from ..base.errors import InputError
from ..base.staging import file_identity
from .access import gdal_errors

_SIDECARS = (".ovr", ".msk", ".msk.ovr", ".vat.dbf", ".vat.cpg", ".ovr.aux.xml", ".aux")


def refuse_replacing_a_style(path: Path) -> None:
    style = path.with_suffix(".qml")
    if style.is_file() and b"<renderer-v2" in style.read_bytes():
        raise _style_clash(path, "a vector layer")
    if style.is_file() and not path.exists():
        for other in path.parent.glob(f"{glob.escape(path.stem)}.*"):
            if other.with_suffix(".qml") == style and _open_quietly(other):
                raise _style_clash(path, f"“{other.name}”")


def refuse_shared_styles(outputs: Sequence[Path], inputs: Sequence[str]) -> None:
    """Refuse a name such as scene.tif beside scene.jp2: QGIS would give both one style."""
    styled = {file_identity(Path(path).with_suffix(".qml")): Path(path) for path in inputs}
    for path in outputs:
        other = styled.setdefault(file_identity(path.with_suffix(".qml")), path)
        if other is not path:
            raise _style_clash(path, f"“{other.name}”")


def stale_sidecars(path: Path) -> list[Path]:
    """Return the files that would give an earlier raster's overviews or legend to a new one."""
    stale = [Path(f"{path}{suffix}") for suffix in _SIDECARS]
    # Erdas-style pyramids drop the extension, and say inside whose they are.
    pyramids = path.with_suffix(".aux")
    dataset = _open_quietly(pyramids) if pyramids.exists() else None
    if dataset and dataset.GetMetadataItem("HFA_DEPENDENT_FILE", "HFA") == path.name:
        stale.append(pyramids)
    return stale


def _style_clash(path: Path, owner: str) -> InputError:
    return InputError(
        f"The style of “{path.name}” would be “{path.with_suffix('.qml')}”, which also styles "
        f"{owner}. Choose another name."
    )


def _open_quietly(path: Path) -> gdal.Dataset | None:
    with suppress(InputError), gdal_errors("Not a raster"):
        return gdal.OpenEx(str(path), gdal.OF_RASTER)
    return None
