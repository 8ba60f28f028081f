"""Closing and reopening the layers whose file a new result replaces."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent import futures
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Callable

from qgis.core import (
    QgsApplication,
    QgsDataProvider,
    QgsMapLayer,
    QgsMapLayerStore,
    QgsMapLayerStyle,
    QgsProcessingContext,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEventLoop, QObject, Qt, QThread, pyqtSignal, pyqtSlot

from ...core.base.staging import file_identity, is_locked, writing
from .rasters import file_of

Action = Callable[[], object]
_LONGEST_WAIT = 30  # seconds
_LONGEST_DRAWING = 5  # seconds


class _Receiver(QObject):
    posted = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.moveToThread(QgsApplication.instance().thread())
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @pyqtSlot(object)
    def _call(self, action: Action) -> None:
        action()


_receiver = cache(_Receiver)


def _post(action: Action) -> None:
    """Run `action` on the main thread when that next handles its events."""
    _receiver().posted.emit(action)


def _call(action: Action) -> bool:
    """Run `action` on the main thread, wait for it, and raise what it raised.

    Return False, without running it, if the main thread stays busy: a script may be blocking that
    thread until this one ends.
    """
    outcome: futures.Future[object] = futures.Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(action())
            except Exception as error:
                outcome.set_exception(error)

    _post(run)
    futures.wait([outcome], _LONGEST_WAIT)
    if outcome.cancel():
        return False
    outcome.result()
    return True


def stores_of(context: QgsProcessingContext) -> list[QgsMapLayerStore]:
    """Return the context's own layer store, and then its project's."""
    project = context.project()
    return [context.temporaryLayerStore(), *([project.layerStore()] if project else [])]


def with_layers_closed(
    stores: Sequence[QgsMapLayerStore], paths: Sequence[Path], action: Action
) -> None:
    """Run `action` while the layers of these files are closed, so that Windows can replace them.

    The layers then open again as they were, whether or not `action` failed.
    """
    with ExitStack() as closed:
        owned = [store for store in stores if store.thread() == QThread.currentThread()]
        layers = [layer for store in owned for layer in _layers_of(store, paths)]
        for layer in layers:
            # A layer in edit mode would lose its edits, so it keeps its lock.
            if layer.isValid() and not layer.isEditable():
                closed.enter_context(_closed(layer))
        rest = [store for store in stores if store not in owned and _is_on_main_thread(store)]
        if not (rest and _call(partial(with_layers_closed, rest, paths, action))):
            if layers:
                _wait_for_drawing(paths)
            action()


def reopen_replaced(context: QgsProcessingContext, outputs: Sequence[str]) -> None:
    """Reopen the layers of these files, and give the rasters their new styles.

    QGIS would go on showing the old cells and legend, and hand them to the next tool.
    """

    def reopen_in(store: QgsMapLayerStore) -> None:
        for layer in () if sip.isdeleted(store) else _layers_of(store, outputs):
            if isinstance(layer, QgsRasterLayer):
                _reopen(layer)
            elif not layer.isEditable():
                layer.reload()
                layer.triggerRepaint()

    for store in stores_of(context):
        if store.thread() == QThread.currentThread():
            reopen_in(store)
        elif store is not context.temporaryLayerStore() and _is_on_main_thread(store):
            _post(partial(reopen_in, store))  # the modeler ends a step on its worker


def _is_on_main_thread(store: QgsMapLayerStore) -> bool:
    return store.thread() == QgsApplication.instance().thread()


def _layers_of(store: QgsMapLayerStore, paths: Iterable[str | Path]) -> list[QgsMapLayer]:
    files = set(map(file_identity, paths))
    return [
        layer
        for layer in store.mapLayers().values()
        if isinstance(layer, (QgsRasterLayer, QgsVectorLayer))
        and file_identity(file_of(layer)) in files
    ]


@contextmanager
def _closed(layer: QgsMapLayer) -> Iterator[None]:
    """Leave the layer without a source inside the block. It keeps its id and settings."""
    source, crs, style = layer.source(), layer.crs(), QgsMapLayerStyle()
    style.readFromLayer(layer)
    nodata = _nodata_settings(layer)
    if isinstance(layer, QgsVectorLayer):
        layer.reload()  # closes the pooled connections, which would outlive the provider
    _set_source(layer, "")
    try:
        yield
    finally:
        if not sip.isdeleted(layer):
            _set_source(layer, source)
            style.writeToLayer(layer)
            layer.setCrs(crs)
            for band, (use_own, added) in enumerate(nodata if layer.isValid() else (), start=1):
                layer.dataProvider().setUseSourceNoDataValue(band, use_own)
                layer.dataProvider().setUserNoDataValue(band, added)


def _nodata_settings(layer: QgsMapLayer) -> list[tuple[bool, list[QgsRasterRange]]]:
    """Return, for each band, whether the file's nodata is used and what the user has added."""
    provider = layer.dataProvider()
    bands = range(1, layer.bandCount() + 1) if isinstance(layer, QgsRasterLayer) else ()
    return [(provider.useSourceNoDataValue(n), provider.userNoDataValues(n)) for n in bands]


def _wait_for_drawing(paths: Sequence[Path]) -> None:
    """Wait for a canvas that is being drawn, which has opened the files for itself."""
    deadline = time.monotonic() + _LONGEST_DRAWING
    while any(map(is_locked, paths)) and time.monotonic() < deadline:
        QgsApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        time.sleep(0.01)


def _reopen(layer: QgsRasterLayer) -> None:
    # As it closes the old file, GDAL saves that file's statistics and legend over the new ones.
    sidecar = Path(f"{file_of(layer)}.aux.xml")
    with writing(sidecar):
        fresh = sidecar.read_bytes() if sidecar.exists() else b""
        layer.dataProvider().reloadData()
        if fresh:
            sidecar.write_bytes(fresh)
        else:
            sidecar.unlink(missing_ok=True)
    _set_source(layer, layer.source())
    layer.loadDefaultStyle()
    layer.triggerRepaint()


def _set_source(layer: QgsMapLayer, source: str) -> None:
    options = QgsDataProvider.ProviderOptions()
    layer.setDataSource(source, layer.name(), layer.providerType(), options)
