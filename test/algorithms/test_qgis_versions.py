"""What QGIS 3 and QGIS 4 ask for by different names. QGIS 4's classes are stand-ins."""

import sys
from collections import namedtuple
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import qgis.core
import qgis.gui

from terraglass.ui.chain_action import add_chain_action, open_copy

NAME = "Open a Copy in the Model Designer…"


@pytest.fixture
def designer(provider, monkeypatch):
    """Return a function that puts in a model designer with the signal of the given name."""

    def with_signal(name):
        dialog = Mock(spec=[name, "show", "activate"])
        module = SimpleNamespace(ModelerDialog=Mock(**{"create.return_value": dialog}))
        monkeypatch.setitem(sys.modules, "processing.modeler.ModelerDialog", module)
        return module.ModelerDialog.create

    return with_signal


@pytest.mark.parametrize("signal", ["update_model", "modelUpdated"])
def test_saving_a_copy_of_a_chain_refreshes_the_models(provider, designer, signal):
    create = designer(signal)
    open_copy(provider.algorithm("chain_terrain"))
    (slot,) = getattr(create.return_value, signal).connect.call_args.args
    assert slot.__name__ == "refreshAlgorithms"
    create.return_value.show.assert_called_once()


def test_the_chain_action_joins_the_processing_plugins_menu(provider, designer):
    from processing.gui.ProviderActions import ProviderContextMenuActions

    create, remove = designer("update_model"), add_chain_action()
    action = ProviderContextMenuActions.actions[-1]
    action.setData(provider.algorithm("classify"), None)
    assert (action.name, action.isEnabled()) == (NAME, False)
    action.setData(provider.algorithm("chain_terrain"), None)
    assert action.isEnabled()
    action.execute()
    assert create.call_args.args[0].childAlgorithms()
    remove()
    assert action not in ProviderContextMenuActions.actions


def test_the_chain_action_joins_the_gui_registry_of_qgis_4(designer, monkeypatch):
    class ContextAction:
        def __init__(self, name):
            self.actionName = lambda: name

    actions = {}
    registry = SimpleNamespace(
        registerProviderToolboxContextAction=actions.__setitem__,
        deregisterProviderToolboxContextActions=actions.pop,
    )
    monkeypatch.setattr(qgis.gui, "QgsProcessingToolboxContextAction", ContextAction, raising=False)
    monkeypatch.setattr(qgis.gui, "QgsGui", SimpleNamespace(processingGuiRegistry=lambda: registry))
    monkeypatch.setitem(sys.modules, "processing.gui.ContextAction", None)

    create, remove = designer("modelUpdated"), add_chain_action()
    (action,) = actions.values()
    assert action.actionName() == NAME
    assert action.isCompatibleWithAlgorithm("terraglass", "chain_terrain")
    assert not action.isCompatibleWithAlgorithm("terraglass", "classify")
    assert not action.isCompatibleWithAlgorithm("native", "chain_terrain")
    action.trigger(
        SimpleNamespace(providerId=lambda: "terraglass", algorithmName=lambda: "chain_terrain")
    )
    assert create.call_args.args[0].childAlgorithms()
    remove()
    assert not actions


def test_only_geotiff_is_offered_by_every_api(provider, monkeypatch):
    assert provider.supportedOutputRasterLayerExtensions() == ["tif", "tiff"]
    pairs = provider.supportedOutputRasterLayerFormatAndExtensions()
    assert pairs == [("GTiff", "tif"), ("GTiff", "tiff")]

    pair = namedtuple("Pair", "format extension")
    monkeypatch.setattr(qgis.core, "QgsProcessingFormatExtensionPair", pair, raising=False)
    first, _ = provider.supportedOutputRasterLayerFormatAndExtensions()
    assert (first.format, first.extension) == ("GTiff", "tif")
