"""The `qgis_process` commands on the manual's topic pages, run in order on a made-up scene.

They go through `processing.run`, which is quick; the toolbox tutorial's test uses the real shell.
"""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal

from made_products import landsat
from package import ROOT
from synthetic import read_raster, write_areas, write_raster

# The commands of these tutorials run on their real data, in tests of their own.
TUTORIALS = ("toolbox", "amounts", "clusters", "publishing-accuracy", "best-map", "looking-inside")
PAGES = [
    page
    for page in sorted((ROOT / "docs").glob("*.md"))
    if "\nqgis_process run" in page.read_text(encoding="utf-8") and page.stem not in TUTORIALS
]


def commands_in(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    for algorithm, line in re.findall(r"^qgis_process run terraglass:(\w+)(.*)", text, re.M):
        parameters = {}
        for name, _, value in (word.lstrip("-").partition("=") for word in shlex.split(line)):
            if name:
                parameters.setdefault(name, []).append(value)
        yield algorithm, {name: v if len(v) > 1 else v[0] for name, v in parameters.items()}


@pytest.fixture
def named_files(scene, monkeypatch):
    """The files that the examples take for granted."""
    monkeypatch.chdir(scene.folder)
    for name in ("scene.tif", "landsat.tif"):
        shutil.copy(scene.raster, name)
    write_raster("dem.tif", scene.values[0])
    write_raster("slope.tif", scene.values[1])
    write_raster("geology.tif", (scene.truth > 1).astype(np.uint8))
    renamed = [(outline, name.replace("crop", "field")) for outline, name in scene.features]
    query = "SELECT geom, class, class AS cover FROM areas"
    Path("areas.gpkg").unlink()
    gdal.VectorTranslate("areas.gpkg", write_areas("drawn.gpkg", renamed), SQLStatement=query)


def write_dates(bands):
    """Two years of months, whose values are those of the scene's bands in turn."""
    dates = [f"{year}-{month:02}-15" for year in (2016, 2017) for month in range(1, 13)]
    values = bands[np.arange(24) % len(bands)]
    cloudy = np.random.default_rng(0).random(values.shape) < 0.2
    write_raster("ndvi.tif", np.where(cloudy, 0, values / 5000), names=dates)
    write_raster("clouds.tif", cloudy.astype(np.uint8), names=dates)
    write_raster("landuse.tif", np.digitize(bands[3], [0, 1500, 3600]).astype(np.uint8))


def prepare(page, run):
    if page.name == "node-maps.md":
        training = {"RASTERS": "scene.tif", "TRAINING": "areas.gpkg", "CLASS_FIELD": "cover"}
        run("train_mlp", **training, EPOCHS=20, SNAPSHOT_EVERY=10, MODEL="cover.tgmodel")
    if page.name == "dates-and-clouds.md":
        write_dates(read_raster("scene.tif"))
    if page.name == "derived-inputs.md":
        values = read_raster("scene.tif")[[0, 1, 2, 3, 1]]
        write_raster("sentinel2.tif", values, names=["B2", "B3", "B4", "B8", "B12"])
    if page.name == "rasters.md":
        landsat(Path.cwd(), 8, packed=True).path.rename("landsat.tar")
    if page.name == "samples.md":
        rows = [f"{'ab'[n % 2]},{n % 2 * 90 + n},{n / 50},{'xyz'[n % 3]}" for n in range(40)]
        Path("plots.csv").write_text("\n".join(["cover,elevation,ndvi,geology", *rows]))
    if page.name == "networks.md":
        from foreign_networks import onnx_chain, weights

        pytest.importorskip("onnx").save(onnx_chain(("MatMul", weights(4, 3))), "net.onnx")


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_write_every_file_that_they_name(page, named_files, run, provider):
    prepare(page, run)
    for algorithm, parameters in commands_in(page):
        tool = provider.algorithm(algorithm)
        definitions = [tool.parameterDefinition(name) for name in parameters]
        assert all(definitions), list(parameters)
        run(algorithm, **parameters)
        outputs = [parameters[entry.name()] for entry in definitions if entry.isDestination()]
        assert outputs and all(Path(name).stat().st_size for name in outputs)
