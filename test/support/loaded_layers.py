"""A raster result as the desktop loads it into a project."""

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
)


def loaded_result(algorithm, parameters, output, path):
    import processing

    path, context, project = str(path), QgsProcessingContext(), QgsProject()
    parameters = {**parameters, output: QgsProcessingOutputLayerDefinition(path, project)}
    processing.run(f"terraglass:{algorithm}", parameters, context=context, is_child_algorithm=True)
    layer = QgsRasterLayer(path)
    finisher = context.layerToLoadOnCompletionDetails(path).postProcessor()
    finisher.postProcessLayer(layer, context, None)
    return layer
