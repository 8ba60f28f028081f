"""Runs as the dialog and the modeler start them, which differs from `processing.run`."""

import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsRasterLayer,
)

from dock_user import wait_until
from processing_runs import Recorder
from quick_runs import algorithm_of


@pytest.mark.parametrize("key", ["train_classical", "classify", "extract_samples", "lump"])
def test_results_of_a_task_are_loaded_with_their_style(quick, key, project):
    context, feedback, results = QgsProcessingContext(), Recorder(), {}
    context.setProject(project)
    names = [name for name in quick.outputs(key, quick.scene.folder) if name != "MODEL"]
    given = {
        name: QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project) for name in names
    }
    given = {"MODEL": "TEMPORARY_OUTPUT"} | quick.inputs(key) | given
    task = QgsProcessingAlgRunnerTask(algorithm_of(key), given, context, feedback)
    task.executed.connect(lambda succeeded, found: results.update(found, ended=True))
    QgsApplication.taskManager().addTask(task)
    wait_until(lambda: results)

    assert {results[name] for name in names} <= set(context.layersToLoadOnCompletion())
    path = results["LABEL_RASTER" if key == "extract_samples" else "OUTPUT"]
    layer = QgsRasterLayer(path, "", "gdal", QgsRasterLayer.LayerOptions(loadDefaultStyle=False))
    finisher = context.layerToLoadOnCompletionDetails(path).postProcessor()
    finisher.postProcessLayer(layer, context, feedback)
    assert [entry.label for entry in layer.renderer().classes()] == list(quick.scene.names)


def test_a_required_input_that_an_earlier_step_left_blank_is_named(quick, out):
    given = quick.outputs("lump", out) | {"INPUT": ""}
    with pytest.raises(QgsProcessingException, match=r"\(INPUT\) is required"):
        algorithm_of("lump").run(given, QgsProcessingContext(), Recorder(), catchExceptions=False)
