"""What every tool's dialog shows first, what its results are called, and where Help leads."""

import re

import pytest
from qgis.core import (
    QgsCoordinateTransform,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QApplication, QLabel

from package import ROOT
from synthetic import read_raster
from terraglass.algorithms.dialogs.manual_viewer import ManualViewer


def unfolded(algorithm):
    inputs = [it for it in algorithm.parameterDefinitions() if not it.isDestination()]
    return [it.name() for it in inputs if not it.flags() & it.Flag.FlagAdvanced]


@pytest.mark.parametrize(
    ("key", "names"),
    [
        ("train_mlp", "RASTERS CATEGORICAL ANGLES TRAINING CLASS_FIELD"),
        ("regress_forest", "RASTERS CATEGORICAL ANGLES TRAINING VALUE_FIELD LOG_SCALE"),
        ("classify", "MODEL RASTERS"),
        ("lump", "INPUT SIZE KEEP_GRID"),
    ],
)
def test_only_rasters_labels_and_a_tools_purpose_start_unfolded(provider, key, names):
    assert unfolded(provider.algorithm(key)) == names.split()


def test_no_title_repeats_a_word_of_its_group(provider):
    for algorithm in provider.algorithms():
        words = set(algorithm.group().lower().split()) - {"for", "classes", "maps"}
        assert not words & set(algorithm.displayName().lower().split()), algorithm.id()


@pytest.mark.parametrize(
    ("key", "needed", "optional"),
    [
        ("train_mlp", ["Rasters", "Training areas", "Class field"], "Categorical rasters"),
        ("regress_mlp", ["Rasters", "Training areas", "Value field"], "Label raster"),
        ("train_som", ["Rasters"], "Training areas"),
    ],
)
def test_needed_inputs_do_not_read_optional(provider, monkeypatch, key, needed, optional):
    monkeypatch.setattr("processing.gui.ParametersPanel.iface", None)  # it is a mock here
    dialog = provider.algorithm(key).createCustomParametersWidget(None)
    labels = {label.text() for label in dialog.findChildren(QLabel)}
    sip.delete(dialog)
    QgsCoordinateTransform.invalidateCache()  # its transforms would crash the process as it exits
    assert {*needed, f"{optional} [optional]"} <= labels


def test_classify_writes_probabilities_alone(run, scene):
    model = run("train_classical", **scene.training())["MODEL"]
    results = run("classify", MODEL=model, RASTERS=scene.raster, PROBABILITIES="TEMPORARY_OUTPUT")
    assert list(results) == ["PROBABILITIES"]
    assert (read_raster(results["PROBABILITIES"]).argmax(axis=0) + 1 == scene.truth).all()


def test_every_tools_help_leads_to_a_page_and_its_heading(provider):
    for algorithm in provider.algorithms():
        url = QUrl(algorithm.helpUrl())
        text = (ROOT / "docs" / url.path()).read_text(encoding="utf-8")
        titles = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
        assert url.fragment() in ["", *anchors], algorithm.id()


def test_help_opens_the_page_at_its_heading_and_links_lead_on_and_back(provider):
    assert QDesktopServices.openUrl(QUrl(provider.algorithm("compare_regressors").helpUrl()))
    (viewer,) = (it for it in QApplication.topLevelWidgets() if isinstance(it, ManualViewer))
    browser = viewer.browser
    assert browser.textCursor().block().text() == "Choosing a method"
    assert browser.verticalScrollBar().value() > 0 and "|---" not in browser.toPlainText()

    browser.anchorClicked.emit(QUrl("validation.md#the-buffer"))
    assert browser.textCursor().block().text() == "The buffer"
    viewer.back.click()
    assert browser.toPlainText().startswith("Mapping a quantity") and not viewer.back.isEnabled()
    viewer.close()


def names_of_results(algorithm, parameters):
    context = QgsProcessingContext()
    results, _ = algorithm.create().run(parameters, context, QgsProcessingFeedback())
    return results, sorted(it.name for it in context.layersToLoadOnCompletion().values())


def test_results_are_named_after_their_method_unless_the_user_named_them(provider, scene):
    def loaded(name=""):
        output = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
        output.destinationName = name
        return output

    trainer = provider.algorithm("train_classical")
    results, names = names_of_results(trainer, scene.training(METHOD="Bayes", OUTPUT=loaded()))
    assert names == ["Classification: Bayes"]
    inputs = {"MODEL": results["MODEL"], "RASTERS": [scene.raster]}
    outputs = {"OUTPUT": loaded("Mine"), "CONFIDENCE": loaded()}
    names = names_of_results(provider.algorithm("classify"), inputs | outputs)[1]
    assert names == ["Confidence: Bayes", "Mine"]
