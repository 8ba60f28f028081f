"""What a report records of its run: the files, the parameters, and a command that repeats it."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsMapLayer,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...core.reports.document import Bullets, Code, Element, ReportTable, Section
from ..layers.rasters import file_of, raster_of
from ..parameters.common import Parameter
from .job import Job

_SECRET_OPTION = re.compile(
    r"\|(credential:|option:\w*(pass|pwd|key|token|secret|auth|header))[^|]*", re.IGNORECASE
)


class PosixShell:
    """The shells of Linux and macOS."""

    where, continuation = "a terminal", "\\"

    def program(self) -> str:
        return "qgis_process"

    def quoted(self, word: str) -> str | None:
        """Return the word as the shell must get it, or None if it cannot."""
        return shlex.quote(word)

    def command(self, algorithm: str, words: Sequence[str]) -> str:
        return f" {self.continuation}\n  ".join([f"{self.program()} run {algorithm} --", *words])


class WindowsShell(PosixShell):
    """cmd.exe, which the OSGeo4W Shell runs."""

    where, continuation = "the OSGeo4W Shell", "^"

    def program(self) -> str:
        """Return the launcher, which is named after the package: qgis or qgis-ltr."""
        return f"qgis_process-{Path(QgsApplication.prefixPath()).name}"

    def quoted(self, word: str) -> str | None:
        # cmd.exe ends its quoting at an escaped quote too, and expands %NAME% even inside quotes.
        pieces = word.split('"')
        exposed = "".join(pieces[1::2])
        if len(pieces) % 2 == 0 or re.search("[&|<>^]", exposed) or re.search(r"\n|%\w+%", word):
            return None
        if re.fullmatch(r"[\w=.:/\\-]+", word):
            return word
        # Backslashes escape only before a quote, which includes the closing one.
        escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', r"\"")
        return f'"{escaped}"'


class RunRecord:
    """The parameters of a run as text. It reads layers, so it is made on the main thread."""

    def __init__(self, job: Job) -> None:
        self._algorithm = job.algorithm.id()
        self._shell = WindowsShell() if sys.platform == "win32" else PosixShell()
        self._rows: list[list[str]] = []
        self._words: list[str] = []
        self._caveats: list[str] = []
        for definition in job.algorithm.parameterDefinitions():
            name, values = definition.name(), self._values(job, definition)
            self._words += [self._word(name, value) for value in values]
            if any(values) and not definition.isDestination():
                self._rows.append([definition.description(), name, "\n".join(values)])

    def section(self) -> Section:
        """Return the report's last section."""
        caption = (
            f"Run in QGIS {Qgis.version()}. Parameters that are not listed had their defaults."
        )
        command = self._shell.command(self._algorithm, self._words)
        blocks: list[Element] = [
            ReportTable(["Input", "Parameter", "Value"], self._rows, caption, text_columns=3),
            Code(command, f"To repeat the run, paste this into {self._shell.where}."),
        ]
        if self._caveats:
            blocks += ["Before you repeat it:", Bullets(list(dict.fromkeys(self._caveats)))]
        return Section("This run", blocks)

    def _word(self, name: str, value: str) -> str:
        if word := self._shell.quoted(f"{name}={value}"):
            return word
        self._caveats.append(f"The shell cannot take the value of {name}. Use the dialog instead.")
        return f"{name}=FILL_IN"

    def _values(self, job: Job, definition: Parameter) -> list[str]:
        """Return the parameter's values for the command; none where it has its default."""
        name, kind = definition.name(), definition.type()
        # A resumed trainer takes from its model the settings that are left out, so all must stay.
        keeps_defaults = job.given("RESUME") and name in job.parameters
        if not job.given(name):
            return [""] if keeps_defaults and kind == "number" else []
        if definition.isDestination():
            return [_destination(job, definition)]
        if kind in ("multilayer", "raster"):
            return [self._raster(name, layer) for layer in job.layer_list(name)]
        if kind == "source":
            return [self._features(job, name)]
        if kind == "file":
            return [self._lasting(name, os.path.abspath(job.text(name)))]
        values = _plain_values(job, definition, job.parameters)
        is_default = values == _plain_values(job, definition, {})
        return [] if is_default and not keeps_defaults else values

    def _raster(self, name: str, layer: QgsMapLayer | str) -> str:
        if isinstance(layer, str):
            return self._lasting(name, os.path.abspath(layer))
        raster = raster_of(layer)
        if isinstance(layer, QgsRasterLayer) and (raster.nodata or raster.ignore_file_nodata):
            self._caveats.append(f"“{layer.name()}” has nodata values that its file lacks.")
        if os.path.exists(path := file_of(layer)) and not Path(path).name.startswith(layer.name()):
            self._caveats.append(f"The layer “{layer.name()}” will go by the name of its file.")
        return self._source(name, layer)

    def _features(self, job: Job, name: str) -> str:
        layer, value = job.vector_layer(name), job.parameters[name]
        if isinstance(value, QgsProcessingFeatureSourceDefinition) and (
            value.selectedFeaturesOnly
            or value.featureLimit >= 0
            or getattr(value, "filterExpression", "")
        ):
            self._caveats.append(f"Only some features of {name} were used. Export them to a file.")
        if isinstance(layer, QgsVectorLayer) and layer.isModified():
            self._caveats.append(f"“{layer.name()}” had edits that were not saved.")
        return self._source(name, layer)

    def _source(self, name: str, layer: QgsMapLayer | None) -> str:
        """Return a local file's source. No other is shown, since any part of it may be a secret."""
        path = file_of(layer) if layer else ""
        if layer is None or not os.path.exists(path):
            self._caveats.append(
                f"{name} is not a file on this computer. Save it as one, or fill in its address, "
                "which is left out because it may hold a password."
            )
            return "FILL_IN"
        if layer.crs() != layer.dataProvider().crs():
            self._caveats.append(f"“{layer.name()}” was given a CRS that its file lacks.")
        self._lasting(name, path)
        source = _SECRET_OPTION.sub("", layer.source())
        if layer.providerType() in ("gdal", "ogr"):
            return source if os.path.isabs(path) else source.replace(path, os.path.abspath(path), 1)
        return QgsProcessingUtils.encodeProviderKeyAndUri(layer.providerType(), source)

    def _lasting(self, name: str, path: str) -> str:
        """Return the path, and note a caveat if the file is temporary."""
        if _is_temporary(path):
            self._caveats.append(f"{name} is a temporary file, which is deleted when QGIS closes.")
        return path


def _plain_values(job: Job, definition: Parameter, parameters: dict[str, object]) -> list[str]:
    algorithm, name, kind = job.algorithm, definition.name(), definition.type()
    arguments = (parameters, name, job.context)
    if kind == "enum":
        return [definition.options()[at] for at in algorithm.parameterAsEnums(*arguments)]
    if kind == "boolean":
        return [str(algorithm.parameterAsBoolean(*arguments)).lower()]
    if parameters.get(name, definition.defaultValue()) is None:
        return []
    if kind == "number":
        return [repr(algorithm.parameterAsDouble(*arguments)).removesuffix(".0")]
    if kind == "extent":
        box = algorithm.parameterAsExtent(*arguments)
        crs = algorithm.parameterAsExtentCrs(*arguments)
        edges = f"{box.xMinimum()},{box.xMaximum()},{box.yMinimum()},{box.yMaximum()}"
        return [f"{edges} [{crs.authid() or crs.toWkt()}]" if crs.isValid() else edges]
    if isinstance(parameters.get(name), (list, tuple)):
        entries = list(map(str, job.entries(name)))
        return entries if kind == "field" else [",".join(entries)]
    return [algorithm.parameterAsString(*arguments)]


def _destination(job: Job, definition: Parameter) -> str:
    """Return an output's file. One that had none gets a name in the current folder."""
    name = definition.name()
    file = job.vector_files.get(name)
    path = str(file.path) if file else job.outputs.get(name, "")
    if not path or _is_temporary(path):
        return name.lower() + (Path(path).suffix or ".gpkg")
    layer = f"|layername={file.layer}" if file and file.layer != file.path.stem else ""
    return os.path.abspath(path) + layer


def _is_temporary(path: str) -> bool:
    return Path(QgsProcessingUtils.tempFolder()) in Path(path).parents
