from qgis.core import QgsProject, QgsRasterLayer

from terraglass.ui.state.project_layers import likely_inputs


def test_an_earlier_models_maps_are_not_taken_for_inputs(run, scene):
    model = run("train_classical", **scene.training())["MODEL"]
    maps = {
        name: scene.folder / f"{name}.tif" for name in ("OUTPUT", "PROBABILITIES", "CONFIDENCE")
    }
    run("classify", MODEL=model, RASTERS=[scene.raster], **maps)
    project = QgsProject()
    image = project.addMapLayer(QgsRasterLayer(scene.raster, "image"))
    project.addMapLayers([QgsRasterLayer(str(path), name) for name, path in maps.items()])

    assert len(project.layerTreeRoot().findLayers()) == 4
    assert [entry.layer_id for entry in likely_inputs(project)] == [image.id()]
