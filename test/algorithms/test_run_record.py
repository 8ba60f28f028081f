"""The command at the end of a report repeats the run, and gives nothing away."""

import html
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer

from qgis_profile import qgis_process_name, temporary_profile
from quick_runs import contents
from synthetic import write_areas
from terraglass.algorithms.jobs.run_record import WindowsShell
from terraglass.core import load_model


def command_in(report):
    return html.unescape(re.search("<pre>(.*)</pre>", Path(report).read_text("utf-8"), re.S)[1])


def parameters_in(report):
    parameters = {}
    for word in shlex.split(command_in(report).replace("\\\n", " "))[4:]:
        name, _, value = word.partition("=")
        parameters.setdefault(name, []).append(value)
    return {name: own if len(own) > 1 else own[0] for name, own in parameters.items()}


@pytest.mark.slow
def test_the_command_repeats_the_run_in_a_real_shell(run, scene):
    folder = scene.folder / "Jo's $HOME & `more`"
    folder.mkdir()
    areas = write_areas(folder / "a=b.gpkg", scene.features) + "|subset=\"class\" <> 'water'"
    outputs = {
        "TABLE": folder / "t.gpkg",
        "MODEL": folder / "m.tgmodel",
        "REPORT": folder / "r.html",
    }
    settings = {"METHODS": [0, 5], "SETTINGS": "HIDDEN=3,2; EPOCHS=2", "SEED": 7, "SPLITS": 2}
    inputs = scene.training(TRAINING=areas, COORDINATES=True, **settings, **outputs)
    results = run("compare_classifiers", **inputs)
    model = load_model(results.pop("MODEL"))
    first, command = contents(results), command_in(outputs["REPORT"])
    for path in outputs.values():
        path.unlink()

    with temporary_profile() as profile:
        typed = command.replace("qgis_process", qgis_process_name(), 1)
        environment = {**profile.environment, "QT_QPA_PLATFORM": "offscreen"}
        subprocess.run(typed, shell=True, env=environment, check=True, capture_output=True)
    assert contents(results) == first
    assert command_in(outputs["REPORT"]) == command
    again = load_model(outputs["MODEL"])
    assert again.method.get_params() == model.method.get_params()
    # Debian's qgis_process and its Python round the last bit of linear algebra differently.
    for name, array in model.snapshot().arrays.items():
        np.testing.assert_allclose(again.snapshot().arrays[name], array, rtol=1e-9)


@pytest.mark.parametrize("resumed", [False, True])
def test_a_trainers_command_gives_the_same_model(run, scene, resumed):
    earlier = run("train_mlp", **scene.training(EPOCHS=2, NOISE=0.3, FOLDS=0))["MODEL"]
    # A resumed run would take its noise from the model if the default were left out.
    settings = {"NOISE": 0, "RESUME": earlier} if resumed else {"HIDDEN": [3, 2], "ACTIVATION": 1}
    outputs = {"MODEL": scene.folder / "again.tgmodel", "REPORT": scene.folder / "report.html"}
    results = run("train_mlp", **scene.training(EPOCHS=4, FOLDS=0, **settings, **outputs))
    first = contents(results)
    assert contents(run("train_mlp", **parameters_in(outputs["REPORT"]))) == first


def test_defaults_are_left_out_and_temporary_outputs_get_names(run, scene):
    given = scene.training(SEED=0, MAX_PER_CLASS=50, BANDS="", REPORT="TEMPORARY_OUTPUT")
    parameters = parameters_in(run("explore_samples", **given)["REPORT"])
    assert (parameters["MAX_PER_CLASS"], parameters["REPORT"]) == ("50", "report.html")
    assert not {"SEED", "BANDS"} & parameters.keys()


def test_a_delimited_text_layer_is_opened_again_with_its_options(run, tmp_path):
    path = tmp_path / "my plots.csv"
    rows = [f"{'ab'[n % 2]}#{n % 2 * 50 + n}#{n * 7 % 11}#{n % 3}" for n in range(30)]
    path.write_text("\n".join(["cover#height#slope#unused", *rows]))
    layer = QgsVectorLayer(f"{path.as_uri()}?delimiter=%23&geomType=none", "plots", "delimitedtext")
    outputs = {"MODEL": tmp_path / "m.tgmodel", "REPORT": tmp_path / "r.html"}
    table = {"SAMPLES": layer, "TARGET_FIELD": "cover", "INPUT_FIELDS": ["height", "slope"]}
    first = contents(run("train_classical", **table, **outputs))
    assert contents(run("train_classical", **parameters_in(outputs["REPORT"]))) == first


def test_a_source_that_is_no_local_file_is_not_shown(run, scene):
    hidden = "/vsimem/user:hunter2@token=hunter2/areas.gpkg"
    gdal.VectorTranslate(hidden, scene.areas)
    rasters = [f"{scene.raster}|option:PASSWORD=hunter2"]
    given = scene.training(
        RASTERS=rasters, TRAINING=QgsVectorLayer(hidden, "areas"), REPORT="TEMPORARY_OUTPUT"
    )
    text = Path(run("explore_samples", **given)["REPORT"]).read_text("utf-8")
    gdal.Unlink(hidden)
    assert "hunter2" not in text
    assert "TRAINING=FILL_IN" in text and "TRAINING is not a file" in text


def test_a_selection_is_named_as_what_the_command_cannot_repeat(run, scene):
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(scene.areas, "areas"))
    layer.selectByExpression("class <> 'water'")
    chosen = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    report = run("explore_samples", **scene.training(TRAINING=chosen, REPORT="TEMPORARY_OUTPUT"))
    QgsProject.instance().clear()
    assert "Only some features of TRAINING" in Path(report["REPORT"]).read_text("utf-8")


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"MAP=C:\maps\a.tif", r"MAP=C:\maps\a.tif"),
        (r"MAP=C:\R&D maps\a.tif", r'"MAP=C:\R&D maps\a.tif"'),
        ("TRAINING=a.gpkg|layername=b", '"TRAINING=a.gpkg|layername=b"'),
        ('TRAINING=a|subset="id" > 3', r'"TRAINING=a|subset=\"id\" > 3"'),
        ("FOLDER=C:\\my maps\\", '"FOLDER=C:\\my maps\\\\"'),
        ('FIELD=a"&calc&"b', None),
        ('FIELD=a"b', None),
        ("FIELD=%PATH%", None),
    ],
)
def test_words_are_quoted_for_windows_or_refused(word, typed):
    assert WindowsShell().quoted(word) == typed
