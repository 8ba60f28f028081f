"""Every algorithm as a step in the modeler, and in the batch dialog."""

import time
from pathlib import Path

import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateTransform,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsProject,
    QgsTask,
)
from qgis.gui import QgsGui
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QComboBox

from model_building import ModelBuilder, output
from processing_runs import Recorder
from quick_runs import QuickRuns
from synthetic import point, write_areas
from terraglass.algorithms.chains import chain_files
from terraglass.algorithms.provider import own_algorithms

KEYS = [algorithm.name() for algorithm in own_algorithms()] + [p.stem for p in chain_files()]
# Between them, these have every type of destination.
QUICK_BATCHES = ("train_classical", "classify", "extract_samples", "assess_accuracy")
NEED_BACKGROUND = ("SUITABILITY", "BOYCE")
# For each type of output, an algorithm and its parameter that take it.
NEXT_STEPS = {
    "outputRaster": ("native:rasterlayerproperties", "INPUT"),
    "outputVector": ("native:addautoincrementalfield", "INPUT"),
    "outputNumber": ("native:raisewarning", "MESSAGE"),
    "outputString": ("native:raisewarning", "MESSAGE"),
    "outputFile": ("native:raisewarning", "MESSAGE"),
    "outputHtml": ("native:raisewarning", "MESSAGE"),
}
# Parameters in whose drop-down lists the modeler must offer it. It lists HTML in none.
PICKERS = {
    "outputRaster": ("terraglass:lump", "INPUT"),
    "outputVector": ("native:addautoincrementalfield", "INPUT"),
    "outputNumber": ("terraglass:lump", "SIZE"),
    "outputString": ("native:raisewarning", "MESSAGE"),
    "outputFile": ("terraglass:classify", "MODEL"),
}


@pytest.fixture(scope="module")
def values_for(provider, tmp_path_factory):
    """Values for a quick run of any algorithm. Those with an AUC get two classes, to have one."""
    folder = tmp_path_factory.mktemp("inputs")
    quick = QuickRuns(folder)
    areas = write_areas(folder / "pair.gpkg", quick.scene.features[:8])
    trained = quick("train_classical", folder / "pair", TRAINING=areas)
    maps = quick("classify", folder / "pair", MODEL=trained["MODEL"])
    points = [(point(column, 28), quick.scene.names[column // 30]) for column in range(1, 60, 4)]
    assessed = {"MAP": maps["OUTPUT"], "PROBABILITIES": maps["PROBABILITIES"]}
    assessed["REFERENCE"] = write_areas(folder / "points.gpkg", points)

    def values_for(algorithm):
        values = quick.inputs(algorithm.name())
        if algorithm.name() == "assess_accuracy":
            return values | assessed
        return values | ({"TRAINING": areas} if algorithm.outputDefinition("AUC") else {})

    return values_for


def offered(model, output_type):
    """What the modeler's own widget lists as results of earlier steps."""
    algorithm, name = PICKERS[output_type]
    parameter = (
        QgsApplication.processingRegistry().algorithmById(algorithm).parameterDefinition(name)
    )
    context = QgsProcessingContext()
    widget = QgsGui.processingGuiRegistry().createModelerParameterWidget(
        model, "", parameter, context
    )
    boxes = widget.findChildren(QComboBox)
    return [box.itemData(index) for box in boxes for index in range(box.count())]


@pytest.mark.parametrize("key", KEYS)
def test_every_temporary_output_can_be_picked_and_feeds_the_next_step(provider, values_for, key):
    algorithm, chain = provider.algorithm(key), ModelBuilder("Test")
    chain.step("first", algorithm.id(), key, (0, 0), **values_for(algorithm))
    outputs = {o.name(): o.type() for o in algorithm.outputDefinitions()}
    outputs = {name: kind for name, kind in outputs.items() if name not in NEED_BACKGROUND}
    for name, kind in outputs.items():
        assert kind == "outputHtml" or ["first", name] in offered(chain.model, kind)
        following, parameter = NEXT_STEPS[kind]
        chain.step(name, following, name, (1, 0), **{parameter: output("first", name)})
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    results, _ = chain.finished().run({}, context, Recorder(), catchExceptions=False)

    steps = results["CHILD_RESULTS"]
    assert set(steps) == {"first", *outputs}
    for name, kind in outputs.items():
        assert steps["first"][name] not in (None, "")
        if kind in ("outputRaster", "outputFile", "outputHtml"):
            assert Path(steps["first"][name]).stat().st_size


def process_events_until(condition):
    deadline = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline:
        QgsApplication.processEvents()
        time.sleep(0.001)


def dispose_of(dialog):
    """It, and the transforms that its widgets cache, would crash the process as it exits."""
    sip.delete(dialog)
    QgsCoordinateTransform.invalidateCache()


@pytest.mark.parametrize(
    "key",
    [key if key in QUICK_BATCHES else pytest.param(key, marks=pytest.mark.slow) for key in KEYS],
)
def test_the_batch_dialog_writes_each_rows_outputs(provider, values_for, tmp_path, request, key):
    """Optional outputs are left blank, but for the first."""
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    algorithm, context = provider.algorithm(key).create(), QgsProcessingContext()
    dialog = BatchAlgorithmDialog(algorithm)
    request.addfinalizer(lambda: dispose_of(dialog))
    panel, paths = dialog.mainWidget(), []
    panel.addRow(2 - panel.batchRowCount())
    first, *others = algorithm.destinationParameterDefinitions()
    optional = QgsProcessingParameterDefinition.Flag.FlagOptional
    for row in range(2):
        for name, value in values_for(algorithm).items():
            panel.wrappers[row][panel.parameter_to_column[name]].setParameterValue(value, context)
        for definition in (first, *(other for other in others if not other.flags() & optional)):
            paths.append(tmp_path / f"{len(paths)}.{definition.defaultFileExtension()}")
            column = panel.parameter_to_column[definition.name()]
            panel.tblParameters.cellWidget(row + 1, column).setValue(str(paths[-1]))
    finished = []
    dialog.createSummaryTable = lambda results, errors: finished.append(errors)
    # Showing layers needs the desktop, and QGIS's batch dialog raises when it lists any HTML file.
    for method in ("handleAlgorithmResults", "loadHtmlResults", "loadHTMLResults"):
        setattr(dialog, method, lambda *results: None)
    dialog.runAlgorithm()
    assert [item.text() for item in dialog.messageBar().items()] == []
    process_events_until(lambda: finished)
    assert finished == [[]]
    assert all(path.stat().st_size for path in paths)
    assert {path.stem.partition(".")[0] for path in tmp_path.iterdir()} == {p.stem for p in paths}


def test_a_row_has_started_before_the_previous_rows_task_is_deleted(provider):
    """A row that is still queued at that moment may be dropped by QGIS's task manager."""
    manager, rows, ids, statuses = QgsApplication.taskManager(), [], [], []
    algorithm = QgsApplication.processingRegistry().algorithmById("native:raisewarning")
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()

    def add_row(*results):
        if len(rows) < 100:
            rows.append(
                QgsProcessingAlgRunnerTask(algorithm, {"MESSAGE": "row"}, context, feedback)
            )
            rows[-1].executed.connect(add_row)
            ids.append(manager.addTask(rows[-1]))

    def note_status(task_id):
        if task_id in ids:
            statuses.append(rows[-1].status())

    manager.taskAboutToBeDeleted.connect(note_status)
    add_row()
    process_events_until(lambda: len(statuses) == 100)
    manager.taskAboutToBeDeleted.disconnect(note_status)
    assert len(statuses) == 100
    assert QgsTask.TaskStatus.Queued not in statuses
