import csv
import sys

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from processing_runs import Recorder
from synthetic import box, write_areas
from terraglass.core.models.model_file import load_model

QUICK = ["Nearest means", "Bayes"]


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_all_methods_are_compared_by_default(run, scene):
    results = run("compare_classifiers", **scene.training(SPLITS=1, TABLE="TEMPORARY_OUTPUT"))
    rows = list(results["TABLE"].getFeatures())
    assert len({row["method"] for row in rows}) == 12
    assert (results["BEST"], results["ACCURACY"]) == (rows[0]["method"], 1)
    assert load_model(results["MODEL"]).method.name == results["BEST"]


def test_the_tables_and_the_report_hold_accuracies_and_map_shares(run, scene):
    names = {"crop": "<script>", "forest": "$x^$", "water": "water"}
    features = [(shape, names[label]) for shape, label in scene.features]
    paths = {name: scene.folder / f"{name}.csv" for name in ("TABLE", "CLASS_TABLE")}
    parameters = scene.training(
        TRAINING=write_areas(scene.folder / "odd.gpkg", features),
        REPORT=scene.folder / "report.html",
        METHODS=QUICK,
        SETTINGS="bayes.priors=equal",
    )
    run("compare_classifiers", **parameters, **paths)
    assert [float(row["validation_accuracy"]) for row in rows_of(paths["TABLE"])] == [1, 1]
    shares = [float(row["map_share"]) for row in rows_of(paths["CLASS_TABLE"])]
    np.testing.assert_allclose(shares, [1 / 3] * 6)
    report = parameters["REPORT"].read_text(encoding="utf-8")
    assert "<script>" not in report
    assert "the same 10 splits" in report
    assert "Bayes ran with PRIORS = equal." in report


def test_a_method_without_its_library_is_left_out_with_the_reason(run, scene, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.svm", None)
    methods = ["Support vector machine", "Bayes"]
    assert run("compare_classifiers", **scene.training(METHODS=methods))["BEST"] == "Bayes"
    assert "“Support vector machine” is left out" in run.log
    with pytest.raises(QgsProcessingException, match="needs scikit-learn"):
        run("compare_classifiers", **scene.training(METHODS=methods[:1]))


@pytest.mark.parametrize(
    ("labels", "message"),
    [("ab", "second area for some of “a”, “b”"), ("aa", "at least two")],
)
def test_areas_that_cannot_be_split_are_refused(run, scene, labels, message):
    features = list(zip((box(3, 3, 5, 5), box(40, 3, 5, 5)), labels))
    areas = write_areas(scene.folder / "few.gpkg", features)
    with pytest.raises(QgsProcessingException, match=message):
        run("compare_classifiers", **scene.training(TRAINING=areas, METHODS=QUICK))


def test_cancelling_leaves_no_output(run, scene):
    before, feedback = set(scene.folder.iterdir()), Recorder()
    feedback.progressChanged.connect(lambda percent: percent > 40 and feedback.cancel())
    parameters = scene.training(METHODS=QUICK, TABLE=scene.folder / "table.csv")
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("compare_classifiers", feedback, **parameters)
    assert {path for path in scene.folder.iterdir() if "gpkg" not in path.name} <= before
