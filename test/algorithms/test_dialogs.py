"""What a user of the toolbox meets between one tool's dialog and the next."""

import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
)

from loaded_layers import loaded_result
from synthetic import box, write_areas, write_raster


def tool(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"terraglass:{name}")


def offered(name, parameter):
    algorithm = tool(name)  # it owns its parameters
    return algorithm.parameterDefinition(parameter).defaultValueForGui() or None


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture
def two_classes(scene):
    areas = [(box(x, y, 6, 5), int(x > 30)) for x in (5, 40) for y in (5, 25, 45)]
    return scene.training(TRAINING=write_areas(scene.folder / "two.gpkg", areas))


def test_the_next_dialog_opens_with_the_model_and_its_rasters(run, scene, project):
    geology = write_raster(scene.folder / "geology.tif", (scene.truth > 1).astype("uint8"))
    inputs = scene.training(CATEGORICAL=[geology])
    model = run("train_classical", **inputs)["MODEL"]
    sources = [*map(str, inputs["RASTERS"]), str(geology)]

    project.addMapLayer(QgsRasterLayer(sources[0], "bands"))
    assert offered("classify", "RASTERS") is None
    project.addMapLayer(QgsRasterLayer(sources[1], "geology"))
    for name in ("classify", "node_layers", "suggest_samples"):
        assert (offered(name, "MODEL"), offered(name, "RASTERS")) == (model, sources)
    assert offered("train_mlp", "RESUME") is None


def test_a_failed_run_leaves_the_offered_model_and_a_script_gets_none(run, scene, tmp_path):
    model = run("train_classical", **scene.training())["MODEL"]
    with pytest.raises(QgsProcessingException):
        run(
            "train_classical",
            **scene.training(PRIORS="lava=1", METHOD="Bayes", MODEL=tmp_path / "b.tgmodel"),
        )
    assert offered("classify", "MODEL") == model
    with pytest.raises(QgsProcessingException, match="MODEL"):
        run("classify", RASTERS=scene.training()["RASTERS"], OUTPUT=tmp_path / "map.tif")


def test_a_failed_run_asks_qgis_to_open_nothing(provider, scene, tmp_path):
    wanted = QgsProcessingOutputLayerDefinition(str(tmp_path / "map.tif"), QgsProject.instance())
    parameters = scene.training(CLASS_FIELD="", OUTPUT=wanted)
    context = QgsProcessingContext()
    _, succeeded = tool("train_classical").run(parameters, context, QgsProcessingFeedback())
    assert not succeeded
    assert not context.layersToLoadOnCompletion()


def test_the_probabilities_of_two_classes_open_on_the_second(run, two_classes, tmp_path):
    model = run("train_classical", **two_classes)["MODEL"]
    inputs = {"MODEL": model, "RASTERS": two_classes["RASTERS"], "OUTPUT": "TEMPORARY_OUTPUT"}
    layer = loaded_result("classify", inputs, "PROBABILITIES", tmp_path / "p.tif")
    styles = layer.styleManager()

    assert (styles.currentStyle(), layer.renderer().usesBands()) == ("2  1", [2])
    styles.setCurrentStyle("1  0")
    assert layer.renderer().usesBands() == [1]
    assert QgsRasterLayer(str(tmp_path / "p.tif")).renderer().usesBands() == [2]


def test_only_two_classes_get_an_area_under_the_roc_curve(run, scene, two_classes):
    report = scene.folder / "report.html"
    run("train_classical", **scene.training(REPORT=report))
    assert "AUC on" not in run.log and "(AUC)" not in report.read_text()
    run("train_classical", **two_classes, REPORT=report)
    assert "AUC on held-out training areas: 1.000" in run.log
    assert "area under the ROC curve" in report.read_text()


def test_an_assessment_warns_unless_it_knows_the_training_areas(run, scene):
    classified = run("train_classical", **scene.training(OUTPUT="TEMPORARY_OUTPUT"))["OUTPUT"]
    inputs = {"MAP": classified, "REFERENCE": scene.areas, "CLASS_FIELD": "class"}
    run("assess_accuracy", **inputs)
    assert "overstate the map" in run.log
    with pytest.raises(QgsProcessingException, match="quote the held-out accuracy"):
        run("assess_accuracy", **inputs, TRAINING=scene.areas)


def test_the_results_viewer_can_tell_the_tools_reports_apart(provider):
    tools = ("train_mlp", "compare_classifiers", "assess_accuracy", "explore_samples")
    reports = [provider.algorithm(name).parameterDefinition("REPORT") for name in tools]
    assert len({report.description() for report in reports}) == 4


def test_the_erosivity_that_the_dialog_starts_with_is_refused(run, scene):
    ones = write_raster(scene.folder / "ones.tif", (scene.truth > 0).astype("float32"))
    factors = dict.fromkeys(("K", "LS", "C"), ones)
    with pytest.raises(QgsProcessingException, match="Rainfall erosivity, R has no default"):
        run("soil_loss", **factors, R=1e-6, TOLERANCE=5, OUTPUT="TEMPORARY_OUTPUT")
