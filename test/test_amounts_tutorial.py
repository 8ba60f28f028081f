"""The commands of docs/amounts.md run on the real files, and give what the page says."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from package import ROOT
from synthetic import read_raster


def commands():
    text = (ROOT / "docs/amounts.md").read_text(encoding="utf-8").replace("\\\n", " ")
    for algorithm, line in re.findall(r"^qgis_process run terraglass:(\w+) --(.*)", text, re.M):
        parameters = {}
        for name, _, value in (word.partition("=") for word in shlex.split(line)):
            parameters.setdefault(name, []).append(value)
        yield algorithm, {name: v if len(v) > 1 else v[0] for name, v in parameters.items()}


@pytest.mark.slow
def test_zinc_is_mapped_from_points_to_intervals(run, real_data, tmp_path, monkeypatch):
    for folder in ("meuse", "nc_landsat"):
        for path in (real_data / folder).iterdir():
            shutil.copyfile(path, tmp_path / path.name)
    monkeypatch.chdir(tmp_path)
    results = {algorithm: run(algorithm, **parameters) for algorithm, parameters in commands()}

    trained = results["regress_mlp"]
    assert trained["R2"] == pytest.approx(0.7, abs=0.05)
    assert trained["RMSE"] == pytest.approx(195, abs=15)
    coverage = re.search(
        r"<b>([\d.]+)\s%</b>of held-out values", Path("zinc.html").read_text("utf-8")
    )
    assert float(coverage[1]) == pytest.approx(90, abs=4)
    low, zinc, high = (read_raster(f"zinc{end}.tif") for end in ("_low", "", "_high"))
    mapped = zinc > 0
    is_held = np.isclose(zinc, 1.5 * 1839)  # the limit above the largest sample
    assert mapped.sum() > 3_000 and is_held.sum() < 10 and high[mapped].max() <= 1.5 * 1839
    assert (low < zinc)[mapped].all() and (zinc < high)[mapped & ~is_held].all()
    assert results["compare_regressors"]["R2"] > 0.5
    shares = read_raster("shares.tif")
    np.testing.assert_allclose(shares.sum(axis=0)[shares[0] >= 0], 1, atol=1e-4)
