"""Every method, through Processing."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from clouds import quick_contestants
from real_sets import REAL_SETS
from synthetic import nodata_of, read_raster
from terraglass.core.methods import SVM, Forest
from terraglass.core.models.model_file import load_model, save_model

every_method = pytest.mark.parametrize("classifier", quick_contestants(), ids=lambda c: c.name)


def settings_of(classifier):
    return {name.upper(): value for name, value in classifier.get_params().items()}


@pytest.mark.slow
@every_method
@pytest.mark.parametrize("name", REAL_SETS)
def test_every_labelled_set_is_trained_on_and_classified(
    run, real_data, tmp_path, classifier, name
):
    real = REAL_SETS[name]
    model, output = tmp_path / "model.tgmodel", tmp_path / "map.tif"
    inputs = real.parameters(real_data)
    run(f"train_{classifier.key}", **inputs, **settings_of(classifier), FOLDS=0, MODEL=model)
    grid = real.stack(real_data).grid
    west, north = grid.to_map(grid.width // 2 - 20, grid.height // 2 - 20)
    east, south = grid.to_map(grid.width // 2 + 20, grid.height // 2 + 20)
    rasters = inputs["RASTERS"] + inputs["CATEGORICAL"]
    extent = f"{west},{east},{south},{north}"
    run("classify", MODEL=model, RASTERS=rasters, EXTENT=extent, OUTPUT=output)

    loaded = load_model(model)
    mapped = set(np.unique(read_raster(output))) - {nodata_of(output)}
    assert mapped
    assert mapped <= set(loaded.legend.codes)
    hits = loaded.predict_samples(loaded.samples.values) == loaded.samples.labels
    assert hits.mean() > 1.3 / len(loaded.legend)


@every_method
def test_the_map_the_accuracy_and_the_report_are_made(run, scene, classifier):
    outputs = {"OUTPUT": scene.folder / "map.tif", "REPORT": scene.folder / "report.html"}
    parameters = scene.training(**settings_of(classifier), **outputs, FOLDS=2)
    assert run(f"train_{classifier.key}", **parameters)["ACCURACY"] == 1
    assert np.array_equal(read_raster(outputs["OUTPUT"]), scene.truth)
    assert f"<h1>{classifier.name}</h1>" in outputs["REPORT"].read_text(encoding="utf-8")


def test_rejected_cells_are_nodata_and_the_report_gives_the_priors(run, scene):
    outputs = {"OUTPUT": scene.folder / "map.tif", "REPORT": scene.folder / "report.html"}
    settings = {"METHOD": 4, "REJECT": 0.1, "PRIORS": "crop=1, forest=2, water=5"}
    run("train_classical", **scene.training(**settings, **outputs))
    rejected = read_raster(outputs["OUTPUT"]) == nodata_of(outputs["OUTPUT"])
    assert rejected.mean() == pytest.approx(0.1, abs=0.04)
    assert f"Rejected as unlike every class: {rejected.sum()} cells" in run.log
    report = outputs["REPORT"].read_text(encoding="utf-8")
    assert "62.5" in report
    assert "<h2>Rejection</h2>" in report


WITHOUT_LIBRARIES = """
import runpy, sys
from pathlib import Path

sys.modules["sklearn"] = sys.modules["threadpoolctl"] = None
tests, folder = map(Path, sys.argv[1:])
sys.path.append(str(tests / "support"))
runpy.run_path(str(tests / "conftest.py"))

from clouds import quick_contestants
from synthetic import Scene
from terraglass.core.base.errors import MissingLibraryError
from terraglass.core.models.model_file import load_model

scene = Scene(folder)
for classifier in quick_contestants():
    try:
        model = scene.model(classifier)
    except MissingLibraryError as error:
        print(error)
        model = load_model(folder.parent / f"{classifier.key}.tgmodel")
    mapped = model.predict_samples(scene.stack().read().table())
    assert (mapped + 1 == scene.truth.ravel()).all(), classifier
"""


def test_without_scikit_learn_only_training_the_forest_and_the_svm_fails(scene):
    for classifier in (Forest(trees=25), SVM()):
        save_model(scene.model(classifier), scene.folder / f"{classifier.key}.tgmodel")
    (scene.folder / "bare").mkdir()
    command = [sys.executable, "-c", WITHOUT_LIBRARIES, Path(__file__).parents[1]]
    done = subprocess.run([*command, scene.folder / "bare"], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    forest, svm = done.stdout.splitlines()
    assert forest.startswith("Training a random forest needs scikit-learn")
    assert svm.startswith("Training a support vector machine needs scikit-learn")
    assert "ModuleNotFoundError" in svm
    assert "install" in svm
