"""The shell commands in docs/toolbox.md, run as they stand."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from osgeo import gdal

from qgis_profile import ROOT, qgis_process_name, temporary_profile
from synthetic import point, write_areas, write_raster


@pytest.fixture
def demo_folder(scene, tmp_path):
    """The demo's scene where the real data is at hand, and else a made-up one under its names."""
    folder, real = tmp_path / "demo", Path(os.environ.get("TERRAGLASS_DATA", ""), "nc_landsat")
    folder.mkdir()
    if real.is_dir():
        for file in real.iterdir():
            shutil.copyfile(file, folder / file.name)
        return folder
    for band in range(1, 6):
        write_raster(folder / f"lsat7_2000_{band}0.tif", scene.values[band % 4])
    points = [(point(column, 28), scene.names[column // 30]) for column in range(90)]
    layers = {"polygons": scene.areas, "points": write_areas(tmp_path / "points.gpkg", points)}
    for name, path in layers.items():
        query = "SELECT geom, class AS label FROM areas"
        gdal.VectorTranslate(str(folder / f"landsat96_{name}.shp"), path, SQLStatement=query)
    return folder


@pytest.mark.slow
def test_the_tutorials_commands_write_every_file_that_they_name(demo_folder):
    page = (ROOT / "docs" / "toolbox.md").read_text(encoding="utf-8")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    script = script.replace("qgis_process", qgis_process_name())  # as the page advises
    with temporary_profile() as profile:
        subprocess.run(
            ["bash", "-ec", script], cwd=demo_folder, env=profile.environment, check=True
        )

    named = set(re.findall(r"out/[\w.]+", script))
    assert len(named) > 10
    assert all((demo_folder / name).stat().st_size for name in named)
    results = json.loads((demo_folder / "out" / "accuracy.json").read_text())["results"]
    assert results["ACCURACY"] > 0.55
