"""A run keeps what is its own when the dock turns to other areas."""

import finishing
from synthetic import write_areas


def test_renaming_a_class_leaves_another_runs_class_of_that_number(drawer, scene):
    workbench, editor = drawer.workbench, drawer.services.editor
    numbered = [(shape, scene.names.index(name) + 1) for shape, name in scene.features]
    for layer, name in (("cover", "Forest"), ("soil", "Clay")):
        path = write_areas(scene.folder / f"{layer}.gpkg", numbered)
        workbench.areas.use(drawer.add_vector(path, layer), "class")
        editor.rename_class(0, name)
        drawer.settle()  # while the edit retrains, the button reads Stop
        drawer.click("train")
        drawer.settle()
    editor.rename_class(0, "Loam")
    drawer.settle()
    assert workbench.runs.all[0].model.legend.names[0] == "Forest"
    assert workbench.runs.model.legend.names[0] == "Loam"


def test_a_saved_map_is_checked_apart_from_the_areas_that_it_learned_from(trained, scene):
    workbench, own = trained.workbench, trained.workbench.areas.layer_id
    others = write_areas(scene.folder / "others.gpkg", scene.features[:8])
    workbench.areas.use(trained.add_vector(others, "others"), "class")
    trained.settle()
    trained.project.write(str(scene.folder / "kept.qgz"))
    trained.project.read(str(scene.folder / "kept.qgz"))
    trained.settle()
    finishing.click_and_save_as(trained, "save_map", scene.folder / "map.tif")
    assert trained.plugin.dock.result.check.training_layer.id() == own
