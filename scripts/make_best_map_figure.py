"""Follow the tutorial on the automatic method, and write its picture into docs/images."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from demo_data import download
from make_assessment_figures import IMAGES, follow, side_by_side
from qgis_profile import loaded_provider


def write_picture(results: Path) -> None:
    from terraglass.core.rasters.class_map import ClassMap
    from terraglass.core.reports.map_pictures import class_map_picture

    maps = [ClassMap.open(results / name) for name in ("forest.tif", "best.tif")]
    pictures = [class_map_picture(source, "").data for source in maps]
    side_by_side(pictures).save(IMAGES / "best-map.png", optimize=True)


if __name__ == "__main__":
    with loaded_provider(), tempfile.TemporaryDirectory() as scratch:
        follow("best-map.md", Path(sys.argv[1]) if sys.argv[1:] else download(), Path(scratch))
        write_picture(Path(scratch, "out"))
