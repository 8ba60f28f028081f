"""The timeline's buttons, in the dock and in the large window."""

from qgis.PyQt.QtWidgets import QToolButton

from dock_user import rgb_of, wait_until
from terraglass.core.figures.diagram import NodeRole
from terraglass.ui.inside.network import NetworkView
from terraglass.ui.inside.timeline import Timeline


def test_each_step_button_moves_as_it_says_and_stops_playing(trained):
    runs = trained.workbench.runs
    last = runs.position
    steps = ("back", last - 1), ("first", 0), ("back", 0), ("forward", 1), ("last", last)
    for name, position in steps:
        trained.click(f"{name}_snapshot")
        assert runs.position == position
    trained.click("play")
    assert trained.services.playback.direction == 1
    trained.click("forward_snapshot")
    assert trained.services.playback.direction == 0

    buttons = trained.plugin.dock.findChild(Timeline).findChildren(QToolButton)
    icons = [it.icon().pixmap(16).toImage() for it in buttons if not it.icon().isNull()]
    assert len(icons) == len({rgb_of(it).tobytes() for it in icons}) == 5


def test_the_large_window_has_the_timeline_and_every_output_in_sight(trained):
    trained.workbench.choice.choose("mlp", {"hidden": "16,12", "epochs": 3})
    trained.click("train")
    trained.settle()
    trained.click("enlarge_network")
    window = trained.plugin.dock.inside.large
    window.resize(1100, 720)
    view = window.findChild(NetworkView)
    wait_until(lambda: view.figure.sheet and not view.busy)
    visible = view.figure.visibleRegion().boundingRect()
    outputs = [it for it in view.figure.sheet.tiles if it.place.role is NodeRole.OUTPUT]
    assert window.isWindow() and len(outputs) == 3
    assert all(visible.contains(it.label.right, it.label.bottom) for it in outputs)

    trained.click("large_first_snapshot")
    trained.choose("large_speed", "60")
    assert trained.workbench.runs.position == trained.widget("snapshot_slider").value() == 0
    assert trained.widget("speed").currentText() == "60/s"
