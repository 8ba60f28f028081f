from pathlib import Path

from qgis.core import QgsApplication, QgsCoordinateReferenceSystem, QgsRasterLayer

from terraglass.core.rasters.bands import Kind
from terraglass.ui.data.sample_project import load_sample_project
from terraglass.ui.state.workbench import Workbench


def test_the_sample_joins_the_open_project_and_overwrites_nothing(
    qgis_iface, qgis_new_project, scene, tmp_path, monkeypatch
):
    monkeypatch.setattr(QgsApplication, "qgisSettingsDirPath", lambda: str(tmp_path))
    workbench, own = Workbench(), QgsRasterLayer(scene.raster, "mine")
    project = workbench.project
    project.addMapLayer(own)
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    files = []
    for _ in range(2):
        load_sample_project(workbench, qgis_iface)
        layers = [project.mapLayer(entry.layer_id) for entry in workbench.inputs.ticked]
        files += [layer.source() for layer in (*layers, workbench.areas.layer)]

    assert len(set(files)) == 10
    assert all(Path(file).is_file() for file in files)
    assert (project.mapLayersByName("mine"), project.crs().authid()) == ([own], "EPSG:4326")
    assert "synthetic" in project.layerTreeRoot().children()[0].name()
    assert [entry.kind for entry in workbench.inputs.ticked][2:] == [Kind.ANGLE, Kind.CATEGORICAL]
    assert len({feature["class"] for feature in workbench.areas.layer.getFeatures()}) == 7
    assert workbench.areas.layer.crs() == layers[0].crs()
    project.clear()
