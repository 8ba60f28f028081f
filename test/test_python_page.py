"""docs/python.md runs on the installed wheel, and lists the public names as they are."""

import inspect
import os
import re
import subprocess
import sys
import zipfile
from functools import reduce

import numpy as np
import pytest
from osgeo import gdal

import terraglass.core as tg
from package import ROOT
from synthetic import point, read_raster, write_areas, write_raster
from terraglass.core.base import map_options
from terraglass.core.inputs.recipe import plan_recipe
from terraglass.core.inputs.series.settings import SeriesOptions
from terraglass.core.inputs.settings import DerivedInputs
from terraglass.core.validation.options import TrainingOptions
from terraglass.core.validation.training import TrainingRun

PAGE = (ROOT / "docs/python.md").read_text(encoding="utf-8")
LISTED = [
    (name, re.findall(r"\w+", arguments))
    for cell in re.findall(r"^\| (`.*?) \| ", PAGE, re.MULTILINE)
    for name, arguments in re.findall(r"`([\w.]+)(.*?)`", cell)
]


def write_inputs(scene):
    """Write the files that the examples take for granted, and return the true clay."""
    folder, random = scene.folder, np.random.default_rng(0)
    rows, columns = np.indices(scene.truth.shape)
    geology, dem = (scene.truth > 1).astype(np.uint8), (100 * scene.truth + rows).astype(float)
    clay = 10.0 * scene.truth
    write_raster(folder / "geology.tif", geology)
    write_raster(folder / "dem.tif", dem)
    write_raster(folder / "cloud.tif", (rows < 5).astype(np.uint8))

    cells = list(zip(rows[2::7, 2::7].ravel().tolist(), columns[2::7, 2::7].ravel().tolist()))
    points = [(point(at[1], at[0]), sorted(scene.names)[scene.truth[at] - 1]) for at in cells]
    value = " ".join(
        f"WHEN '{name}' THEN {10 * code}" for code, name in enumerate(sorted(scene.names), 1)
    )
    query = f"SELECT geom, class, CASE class {value} END + fid % 3 - 1.0 AS clay FROM areas"
    drawn = write_areas(folder / "drawn.gpkg", points)
    gdal.VectorTranslate(str(folder / "points.gpkg"), drawn, SQLStatement=query)
    table = [(clay[at], dem[at], geology[at]) for at in cells]
    np.savetxt(folder / "plots.csv", table, "%g", ",", header="clay,dem,geology", comments="")

    dates = [f"2020-{month:02}-15" for month in range(1, 9)]
    cloudy = random.random((len(dates), *rows.shape)) < 0.1
    write_raster(folder / "ndvi.tif", np.where(cloudy, 0, scene.truth / 4), names=dates)
    write_raster(folder / "clouds.tif", cloudy.astype(np.uint8), names=dates)
    return clay


@pytest.mark.slow
def test_the_examples_run_on_the_installed_wheel_without_qgis(scene, tmp_path):
    pip = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--wheel-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "site" / "qgis.py").write_text("raise ImportError('no QGIS here')")
    clay = write_inputs(scene)

    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True
    )

    def result(name):
        return read_raster(tmp_path / f"{name}.tif")

    assert "held-out training areas: 100.0%\nAccuracy at the points: 100.0%" in printed
    assert float(re.search(r"Iris: (.*)%", printed)[1]) > 90
    assert all((tmp_path / name).stat().st_size for name in re.findall(r'"(\w+\.\w+)"', code))
    assert np.array_equal(result("cover"), scene.truth)
    for name in ("again", "best", "context", "clusters"):
        assert np.mean(result(name) == scene.truth) > 0.9, name
    assert result("hidden").shape == (10, 60, 90)
    for name in ("outputs", "fractions"):
        assert np.array_equal(result(name).argmax(axis=0) + 1, scene.truth)
    for name in ("clay", "from_table"):
        assert np.abs(result(name) - clay).mean() < 2
    assert np.mean((result("lower") <= clay) & (clay <= result("upper"))) > 0.85


def test_the_tables_list_every_public_name():
    assert {name.partition(".")[0] for name, _ in LISTED} == set(tg.__all__)


@pytest.mark.parametrize(("name", "arguments"), LISTED, ids=[name for name, _ in LISTED])
def test_the_listed_arguments_exist(name, arguments):
    member = reduce(getattr, name.split("."), tg)
    if hasattr(member, "get_params"):
        assert set(arguments) <= set(member().get_params())
    elif arguments:
        takes_the_rest = {"train": TrainingRun, "Stack.open": plan_recipe}
        functions = member, takes_the_rest.get(name, member)
        known = {key for f in functions for key in inspect.signature(f).parameters}
        options = {
            "train": TrainingOptions,
            "Stack.open": DerivedInputs,
            "build_series": SeriesOptions,
            "validation_sample": map_options.ValidationSampleOptions,
            "assess_accuracy": map_options.AssessmentOptions,
            "compare_maps": map_options.MapComparisonOptions,
            "summarise_zones": map_options.ZoneOptions,
            "map_to_polygons": map_options.OutlineOptions,
        }.get(name)
        assert set(arguments) <= {*known, *(options().get_params() if options else ())}
