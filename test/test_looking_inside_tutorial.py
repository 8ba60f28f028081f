"""The commands of docs/looking-inside.md run on the real files, and give what the page says."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal

from package import ROOT
from synthetic import read_raster


def commands():
    text = (ROOT / "docs/looking-inside.md").read_text(encoding="utf-8").replace("\\\n", " ")
    for algorithm, line in re.findall(
        r"^qgis_process run terraglass:(\w+) \$BANDS(.*)", text, re.M
    ):
        yield algorithm, dict(re.findall(r"--(\w+)=(\S+)", line))


@pytest.mark.slow
def test_north_carolina_is_explained_and_simplified(run, real_data, tmp_path, monkeypatch):
    for path in (real_data / "nc_landsat").iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    monkeypatch.chdir(tmp_path)
    bands, results = [f"lsat7_2000_{band}0.tif" for band in range(1, 6)], {}
    for algorithm, parameters in commands():
        results[algorithm] = run(algorithm, RASTERS=bands, **parameters)
        written = [value for value in parameters.values() if value.startswith("out/")]
        assert all(Path(name).stat().st_size for name in written)

    simple, differs = results["simplify_model"], read_raster("out/differs.tif")
    assert simple["NODE_COUNT"] <= 12
    assert simple["AGREEMENT"] == pytest.approx(0.98, abs=0.01)
    assert np.mean(differs[differs > 0] == 1) == pytest.approx(simple["AGREEMENT"], abs=0.01)
    nodes = gdal.Open("out/nodes.tif")
    captions = [nodes.GetRasterBand(n + 1).GetDescription() for n in range(nodes.RasterCount)]
    assert any("lsat7_2000_40 is low" in it and "Raises water" in it for it in captions)
    assert 'band="4"' in Path("out/why_water.qml").read_text("utf-8")
