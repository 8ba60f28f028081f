"""Follow the tutorials on accuracy and on clusters, and write their pictures into docs/images."""

from __future__ import annotations

import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

from demo_data import download
from qgis_profile import ROOT, loaded_provider, qgis_process_name, temporary_profile

IMAGES = ROOT / "docs" / "images"


def code_in(page: str, language: str) -> str:
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return "\n".join(re.findall(rf"```(?:{language})\n(.*?)```", text, re.DOTALL))


def follow(page: str, data: Path, folder: Path) -> None:
    """Run a page's shell commands on a copy of the data."""
    for file in data.iterdir():
        shutil.copyfile(file, folder / file.name)
    script = code_in(page, "sh").replace("qgis_process", qgis_process_name())
    with temporary_profile() as profile:
        subprocess.run(["bash", "-ec", script], cwd=folder, env=profile.environment, check=True)


def write_pictures(data: Path, folder: Path) -> None:
    from terraglass.core.accuracy.api import assess_accuracy
    from terraglass.core.rasters.class_map import ClassMap
    from terraglass.core.reports.assessment import area_plot
    from terraglass.core.reports.map_pictures import class_map_picture

    out = folder / "out"
    follow("publishing-accuracy.md", data, folder)
    assessment = assess_accuracy(out / "cover.tif", out / "labelled.gpkg", "true_1")
    (IMAGES / "area-estimates.svg").write_bytes(area_plot(assessment).data)
    shutil.rmtree(out)
    follow("clusters.md", data, folder)
    maps = [ClassMap.open(out / name) for name in ("clusters.tif", "named.tif")]
    pictures = [class_map_picture(source, "").data for source in maps]
    side_by_side(pictures).save(IMAGES / "clusters.png", optimize=True)


def side_by_side(pngs: list[bytes]) -> Image.Image:
    parts = [Image.open(io.BytesIO(png)).convert("RGB") for png in pngs]
    parts = [part.crop(ImageOps.invert(part).getbbox()) for part in parts]
    size = sum(part.width + 20 for part in parts), max(part.height for part in parts) + 20
    sheet, left = Image.new("RGB", size, "white"), 10
    for part in parts:
        sheet.paste(part, (left, 10))
        left += part.width + 20
    return sheet.quantize(64, Image.FASTOCTREE)


if __name__ == "__main__":
    with loaded_provider(), tempfile.TemporaryDirectory() as scratch:
        write_pictures(Path(sys.argv[1]) if sys.argv[1:] else download(), Path(scratch))
