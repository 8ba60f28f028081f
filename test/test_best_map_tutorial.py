"""The commands of the tutorial on the automatic method, run as they stand."""

import json

import numpy as np
import pytest

from make_assessment_figures import code_in, follow
from synthetic import read_raster


@pytest.mark.slow
def test_the_tutorials_figures_hold_on_the_real_scene(real_data, tmp_path, monkeypatch, capsys):
    follow("best-map.md", real_data / "nc_landsat", tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(code_in("best-map.md", "python"), {})
    out = tmp_path / "out"
    forest, best = (
        json.loads((out / f"{name}.json").read_text())["results"]["ACCURACY"]
        for name in ("forest", "best")
    )

    assert (forest, best) == pytest.approx((0.54, 0.66), abs=0.02)
    assert np.array_equal(read_raster(out / "again.tif"), read_raster(out / "best.tif"))
    assert len(read_raster(out / "hidden.tif")) == 64
    assert "Saved: one neural network" in (out / "report.html").read_text(encoding="utf-8")
    assert "(ratios, context)" in capsys.readouterr().out
    assert read_raster(out / "python.tif").shape == read_raster(out / "best.tif").shape
