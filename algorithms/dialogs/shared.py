"""What every tool's dialog shares: folded parameters, labels, help, and a guard for batch runs."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from qgis.core import QgsApplication, QgsProcessingAlgorithm, QgsTask
from qgis.PyQt.QtCore import QObject, QThreadPool, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices

from ..parameters.common import Parameter

if TYPE_CHECKING:
    from qgis.PyQt.QtWidgets import QWidget

_LABELS = ("TRAINING", "CLASS_FIELD", "VALUE_FIELD")
_MAIN = {
    *("MODEL", "RASTERS", "CATEGORICAL", "ANGLES", "MASKS", "LABELS", *_LABELS),
    *("METHOD", "METHODS", "CLUSTERS", "STEP", "CLASS", "COUNT", "DIALECT"),  # what is to be made
    *("LOG_SCALE", "LEVEL"),
}

SCHEME = "terraglass-manual"
PAGES = {  # in docs/, with the tools that each page or section explains
    "amounts.md": (
        *("regress_auto", "regress_mlp", "regress_forest", "regress_svm", "regress_classical"),
        "predict",
    ),
    "amounts.md#choosing-a-method": ("compare_regressors",),
    "amounts.md#fractions": ("train_fractions",),
    "applying-models.md": ("classify",),
    "assessment.md#assessing-a-quantity": ("assess_quantity",),
    "assessment.md#comparing-two-maps": ("compare_maps",),
    "assessment.md#smoothing-and-lumping": ("smooth_map", "lump"),
    "best-map.md": ("train_auto",),
    "change.md": ("map_change", "assess_change"),
    "clusters.md": ("cluster", "name_classes"),
    "dates-and-clouds.md": ("build_series", "chain_series"),
    "derived-inputs.md": ("derive_inputs",),
    "fields.md": ("summarise_zones", "map_to_polygons"),
    "looking-inside.md": (
        *("node_layers", "network_figure", "animate_training", "input_contributions"),
        *("last_change", "explain_model", "simplify_model"),
    ),
    "methods.md": ("train_classical", "train_forest", "train_svm"),
    "networks.md#exporting-as-map-algebra": ("export_map_algebra",),
    "networks.md#importing": ("import_network",),
    "prototypes.md": ("train_som", "train_lvq", "train_dataspaces"),
    "publishing-accuracy.md": ("validation_sample", "assess_accuracy"),
    "rasters.md#satellite-products": ("open_scene",),
    "samples.md#cleaning": ("clean_samples",),
    "samples.md#exploring": ("explore_samples",),
    "samples.md#samples-as-points": ("extract_samples",),
    "samples.md#where-to-sample-next": ("suggest_samples",),
    "validation.md#comparing-methods": ("compare_classifiers",),
    "toolbox.md": ("train_mlp",),
    "toolbox.md#ready-made-chains": (
        "chain_cleaning",
        "chain_erosion",
        "chain_terrain",
        "soil_loss",
    ),
}

_LONGEST_WAIT = 1.0  # seconds; an idle thread needs a few milliseconds at most


def fold_settings(parameters: Sequence[Parameter], unfolded: Sequence[str]) -> None:
    """In a tool that reads a scene, mark as advanced all but the rasters, labels and outputs."""
    if all(parameter.name() != "RASTERS" for parameter in parameters):
        return
    for parameter in parameters:
        optional = parameter.flags() & Parameter.Flag.FlagOptional
        can_be_left = optional or parameter.defaultValue() is not None
        is_main = parameter.name() in {*_MAIN, *unfolded} or parameter.isDestination()
        if can_be_left and not is_main:
            parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)


def needed_inputs(algorithm: QgsProcessingAlgorithm) -> list[str]:
    """Return the inputs that are optional only because a table or a label raster can stand in."""
    names = [parameter.name() for parameter in algorithm.parameterDefinitions()]
    if not {"RASTERS", "TRAINING"} <= set(names):
        return []
    if getattr(getattr(algorithm, "method", None), "labels_optional", False):
        return ["RASTERS"]
    return ["RASTERS", *[name for name in _LABELS if name in names][:2]]


def dialog_for(algorithm: QgsProcessingAlgorithm, parent: QWidget | None) -> QWidget | None:
    """Return Processing's dialog without “[optional]” on needed inputs, or None for its own.

    QGIS takes that word from the flag, which scripts and the modeler need for the alternatives.
    """
    if not (needed := needed_inputs(algorithm)):
        return None
    try:
        from processing.gui.AlgorithmDialog import AlgorithmDialog
    except ImportError:  # it is no stable part of QGIS's API
        return None
    dialog = AlgorithmDialog(algorithm.create(), parent=parent)
    for name in needed:
        label = dialog.mainWidget().wrappers[name].wrappedLabel()
        label.setText(algorithm.parameterDefinition(name).description())
    return dialog


def help_url(key: str) -> str:
    """Return the address of a tool's page in the manual, or else of its part of the reference."""
    pages = (page for page, keys in PAGES.items() if key in keys)
    return f"{SCHEME}:{next(pages, f'reference.md#{key}')}"


def offer_manual() -> None:
    """Have Help buttons open the manual inside QGIS. Browsers cannot show its Markdown."""
    QDesktopServices.setUrlHandler(SCHEME, _HANDLER, "show_page")


def withdraw_manual() -> None:
    QDesktopServices.unsetUrlHandler(SCHEME)


class _HelpHandler(QObject):
    """Qt takes only a slot as the handler of a scheme."""

    @pyqtSlot(QUrl)
    def show_page(self, url: QUrl) -> None:
        from .manual_viewer import show_page

        show_page(url.path(), url.fragment())


_HANDLER = _HelpHandler()


def let_next_row_start(finished_task_id: int) -> None:
    """Keep QGIS's batch dialog from losing a row, after which it would wait for ever.

    The dialog queues a row's task while the task manager still deals with the previous row's. The
    manager then withdraws the finished task's runnable from the thread pool, by its address. That
    runnable is already freed, so the new row's may lie at the same address. If no thread has taken
    the new one yet, it is withdrawn instead, and its task stays queued.

    Wait until queued algorithms have started. A slot for `taskAboutToBeDeleted`.
    """
    deadline = time.monotonic() + _LONGEST_WAIT
    while _is_algorithm_starting() and time.monotonic() < deadline:
        time.sleep(0.001)


def _is_algorithm_starting() -> bool:
    """Return whether an algorithm's task waits for nothing but an idle thread to wake."""
    manager = QgsApplication.taskManager()
    pool = getattr(manager, "threadPool", QThreadPool.globalInstance)()
    tasks = manager.tasks()
    running = sum(task.status() == QgsTask.TaskStatus.Running for task in tasks)
    return running < pool.maxThreadCount() and any(
        task.inherits("QgsProcessingAlgRunnerTask")
        and task.status() == QgsTask.TaskStatus.Queued
        and manager.dependenciesSatisfied(manager.taskId(task))
        for task in tasks
    )
