"""A raster result as the desktop loads it, after a run in the background as from the dialog."""

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
)
from qgis.PyQt.QtCore import QEventLoop


def loaded_result(algorithm, parameters, output, path):
    path, context, project = str(path), QgsProcessingContext(), QgsProject()
    parameters = {**parameters, output: QgsProcessingOutputLayerDefinition(path, project)}
    tool = QgsApplication.processingRegistry().algorithmById(f"terraglass:{algorithm}")
    feedback, loop = QgsProcessingFeedback(), QEventLoop()
    task = QgsProcessingAlgRunnerTask(tool, parameters, context, feedback)
    task.executed.connect(loop.quit)
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert context.willLoadLayerOnCompletion(path), feedback.textLog()
    layer = context.takeResultLayer(QgsProcessingUtils.mapLayerFromString(path, context).id())
    finisher = context.layerToLoadOnCompletionDetails(path).postProcessor()
    finisher.postProcessLayer(layer, context, feedback)
    return layer
