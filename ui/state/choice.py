"""The method that the user has chosen, and the settings of each method."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.methods import CLUSTERERS, METHODS, REGRESSORS
from ...core.methods.base import Method
from ...core.methods.committee.automatic import Automatic, AutomaticRegressor
from .inputs import Inputs

_CLUSTER, _REGRESS = "cluster_", "regress_"
_CLASSIFIERS: dict[str, type[Method]] = {Automatic.key: Automatic, **METHODS}
_REGRESSORS: dict[str, type[Method]] = {AutomaticRegressor.key: AutomaticRegressor, **REGRESSORS}
_CLUSTERERS = {_CLUSTER + key: method for key, method in CLUSTERERS.items()}
# By the keys of their settings, which tell a regressor from the classifier of the same name.
ALL_METHODS = _CLASSIFIERS | _CLUSTERERS | {_REGRESS + key: it for key, it in _REGRESSORS.items()}
_DEFAULT_METHOD = "mlp"  # the automatic method is too slow to answer each stroke


class MethodChoice(QObject):
    changed = pyqtSignal()

    def __init__(self, inputs: Inputs, parent: QObject) -> None:
        super().__init__(parent)
        self._inputs = inputs
        inputs.options_changed.connect(self.changed)
        self.empty()

    def empty(self) -> list[Any]:
        self._key, self.retrain = _DEFAULT_METHOD, True
        self.settings: dict[str, dict[str, Any]] = {}  # the changed ones, as in `ALL_METHODS`
        return [self.changed]

    @property
    def offered(self) -> Mapping[str, type[Method]]:
        """The methods that can learn the chosen field, and then those that cluster, by key."""
        return (_REGRESSORS if self._inputs.options.quantity else _CLASSIFIERS) | _CLUSTERERS

    @property
    def key(self) -> str:
        """The key of the chosen method, or of the default if that cannot learn the field."""
        return self._key if self._key in self.offered else _DEFAULT_METHOD

    @property
    def is_clustering(self) -> bool:
        return self.key in _CLUSTERERS

    @property
    def method(self) -> Method:
        return self.offered[self.key](**self.settings.get(self._settings_key, {}))

    def choose(self, key: str, settings: dict[str, Any] | None = None) -> None:
        self._key = key
        if settings is not None:
            self.settings[self._settings_key] = settings
        self.changed.emit()

    def take_settings(self, method: Method) -> None:
        """Choose a method with its settings."""
        is_chosen = type(method) is self.offered[self.key]
        key = (
            self.key
            if is_chosen
            else next(k for k, it in ALL_METHODS.items() if it is type(method))
        )
        self.settings[self._settings_key if is_chosen else key] = method.get_params()
        self.choose(key.removeprefix(_REGRESS))

    def restore(self, key: str, settings: Mapping[str, dict[str, Any]], retrain: bool) -> None:
        self.settings = {
            name: ALL_METHODS[name](**it).get_params() for name, it in settings.items()
        }
        self.retrain = retrain
        self.choose(key)

    def set_dataspaces(self, text: str) -> None:
        for key, method in METHODS.items():
            if hasattr(method, "dataspaces"):
                self.settings.setdefault(key, {})["dataspaces"] = text
        self.changed.emit()

    def set_retrain(self, retrain: bool) -> None:
        self.retrain = retrain
        self.changed.emit()

    @property
    def _settings_key(self) -> str:
        return _REGRESS * (self._inputs.options.quantity and not self.is_clustering) + self.key
