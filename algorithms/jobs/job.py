"""One run of an algorithm: its parameters as core objects, its progress and its output files."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from qgis.core import (
    QgsApplication,
    QgsFeatureSource,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ...core.base.settings import Choice, Flag, Options, Ranged, Setting
from ...core.base.staging import Staging, refuse_overwriting
from ...core.base.wording import listed
from ...core.rasters.access import files_behind
from ...core.rasters.aligned import Bounds, raster_list
from ...core.rasters.geotiff import check_raster_path, refuse_shared_styles
from ...core.rasters.source import Raster, Source
from ...core.reports.document import Section, with_section
from ...core.samples.areas import Areas, areas_in
from ...core.samples.vector_file import VectorFile
from ..layers.features import (
    DelimitedText,
    SourceLayer,
    table_name_of,
    vector_file_of,
    vector_styles,
)
from ..layers.loading import when_loaded
from ..layers.rasters import (
    Styles,
    crs_of,
    file_of,
    keep_crs,
    plain_value,
    product_in,
    raster_of,
    raster_styles,
)


def thread_limit() -> int:
    """Return the most threads that QGIS's options allow, or else the number of cores."""
    limit = QgsApplication.maxThreads()
    return limit if limit > 0 else os.cpu_count() or 1


class Job:
    """One run. It takes what it needs from layers on the main thread, and is used on the worker."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: Mapping[str, Any],
        context: QgsProcessingContext,
    ) -> None:
        self.algorithm, self.parameters, self.context = algorithm, dict(parameters), context
        self.progress = Progress()
        self.staging = Staging()
        self.outputs: dict[str, str] = {}  # the paths of the rasters and files that were asked for
        self.vector_files: dict[str, VectorFile] = {}  # the feature sinks that are files
        self.sources: dict[str, Any] = {}  # feature sources
        self.styles: dict[str, Styles] = {}  # by the name of a raster or a field parameter
        self.input_files: list[str] = []
        self._rasters: dict[str, list[Raster]] = {}
        self._texts: dict[str, DelimitedText] = {}  # by source
        self._raster_inputs: list[str] = []
        self._raster_outputs: list[Path] = []
        for definition in algorithm.parameterDefinitions():
            if self.given(definition.name()):
                self._collect(definition)
            elif _is_required(definition):
                # The modeler does not check, and passes a blank for a result that a step left out.
                raise InputError(f"{definition.description()} ({definition.name()}) is required.")
        self._refuse_overwriting()
        self.report_ending: Section | None = None  # the record of the run, for REPORT
        self.method_name = ""  # of the model behind the results, whose layers are named after it
        self._to_load = context.layersToLoadOnCompletion()

    def start(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None) -> None:
        feedback = feedback or QgsProcessingFeedback()
        if context is not self.context:
            # A task has a context of its own, whose layers to load replace the caller's.
            context.setLayersToLoadOnCompletion(self._to_load)
        self.context = context
        self.progress = Progress(
            feedback.pushInfo,
            feedback.pushWarning,
            lambda fraction: feedback.setProgress(100 * fraction),
            feedback.isCanceled,
            min(thread_limit(), getattr(context, "maximumThreads", thread_limit)()),
        )
        for place, path in enumerate(reversed(self.outputs.values())):
            self.staging.reserve(path)
            if context.willLoadLayerOnCompletion(path):
                # The main result is declared first, and must not lie hidden under the others.
                context.layerToLoadOnCompletionDetails(path).layerSortKey = place
            # Processing opens a result without the style that lies beside it.
            when_loaded(context, path, lambda layer: layer.loadDefaultStyle())
        for file in self.vector_files.values():
            self.staging.check(file.path)

    def drop_output(self, name: str) -> None:
        """Leave out an optional raster or file that cannot be made."""
        path, to_load = self.outputs.pop(name), self.context.layersToLoadOnCompletion()
        self.staging.discard(path)
        to_load.pop(path, None)
        self.context.setLayersToLoadOnCompletion(to_load)

    def name_results(self) -> None:
        """Add the method's name to the layers that would have only their output's title."""
        titles = [it.description() for it in self.algorithm.destinationParameterDefinitions()]
        for result in self.context.layersToLoadOnCompletion() if self.method_name else ():
            details = self.context.layerToLoadOnCompletionDetails(result)
            if details.name in titles:
                details.name = f"{details.name}: {self.method_name}"

    def write_report(self, html: str) -> None:
        """Write REPORT, with the record of this run at its end."""
        section = cast(Section, self.report_ending)
        self.staging.write_text(self.outputs["REPORT"], with_section(html, section))

    def given(self, name: str) -> bool:
        value = self.parameters.get(name)
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = value.sink
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        return bool(_entries(value))

    def setting(self, setting: Setting[Any]) -> Any:
        arguments = (self.parameters, setting.name.upper(), self.context)
        if not self.given(setting.name.upper()):
            return setting.default
        if isinstance(setting, Choice):
            return setting.options[self.algorithm.parameterAsEnum(*arguments)]
        if isinstance(setting, Ranged):
            return setting.checked(self.algorithm.parameterAsDouble(*arguments))
        if isinstance(setting, Flag):
            return self.algorithm.parameterAsBoolean(*arguments)
        value = self.parameters[setting.name.upper()]
        is_list = isinstance(value, (list, tuple))
        return setting.checked(value if is_list else self.algorithm.parameterAsString(*arguments))

    def options(self, declared: type[Options]) -> dict[str, Any]:
        """Return, as keywords, the declared settings that this tool has and that were given."""
        return {
            setting.name: self.setting(setting)
            for setting in declared.settings()
            if self.algorithm.parameterDefinition(name := setting.name.upper()) and self.given(name)
        }

    def entries(self, name: str) -> list[Any]:
        """Return a parameter's values as they were given, without blanks."""
        return _entries(self.parameters.get(name))

    def text(self, name: str) -> str:
        return self.algorithm.parameterAsString(self.parameters, name, self.context)

    def rasters(self, name: str) -> list[Raster]:
        return self._rasters.get(name, [])

    def raster(self, name: str) -> Raster | None:
        return next(iter(self.rasters(name)), None)

    def areas(self, name: str, field: str, crs: str, progress: Progress) -> Areas:
        """Return the features of `name` in `crs`, labelled by the field in parameter `field`."""
        layer = self.layer(name, crs, progress)
        if not self.text(field):
            raise InputError(f"Choose a class field of “{layer.name}”: {listed(layer.fields)}.")
        return areas_in(layer, self.text(field), styles=self.styles.get(field))

    def layer(self, name: str, crs: str | None, progress: Progress) -> SourceLayer:
        """Return the feature source `name` in `crs`, or with None in its own."""
        source, transforms = self.sources[name], self.context.transformContext()
        crs = source.sourceCrs().toWkt() if crs is None else crs
        return SourceLayer(source, crs, transforms, self._texts[name], progress)

    def fields(self, name: str) -> list[str]:
        """Return the fields of SAMPLES that a parameter lists. One entry may list several."""
        known = self.sources["SAMPLES"].fields().names()
        entries = map(str, _entries(self.parameters.get(name)))
        lists = ([entry] if entry in known else re.findall("[^,;]+", entry) for entry in entries)
        return [field for fields in lists for field in fields]

    def bounds(self, crs: str) -> Bounds | None:
        """Return EXTENT in `crs`."""
        if not self.given("EXTENT"):
            return None
        box = self.algorithm.parameterAsExtent(self.parameters, "EXTENT", self.context, crs_of(crs))
        bounds = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
        if not all(abs(edge) < 1e100 for edge in bounds):
            raise InputError("The extent must be four numbers: west, east, south and north.")
        return bounds

    def _collect(self, definition: QgsProcessingParameterDefinition) -> None:
        algorithm, name, kind = self.algorithm, definition.name(), definition.type()
        arguments = (self.parameters, name, self.context)
        if kind == "multilayer":
            self._collect_rasters(name, self.layer_list(name))
        elif kind == "raster" and (product := product_in(self.parameters[name])):
            self._collect_rasters(name, [product])
        elif kind == "raster":
            layer = algorithm.parameterAsRasterLayer(*arguments)
            self._collect_rasters(name, [layer] if layer else [])
            self.styles[name] = raster_styles(layer)
        elif kind == "source":
            self._collect_source(name, algorithm.parameterAsSource(*arguments))
        elif kind == "field":
            layer = self.vector_layer(definition.parentLayerParameterName())
            self.styles[name] = vector_styles(layer, self.text(name)) if layer else {}
        elif kind == "file":
            self.input_files.append(algorithm.parameterAsFile(*arguments))
        elif kind == "rasterDestination":
            self.outputs[name] = algorithm.parameterAsOutputLayer(*arguments)
            self._raster_outputs.append(Path(self.outputs[name]))
            if definition.defaultFileExtension() != "vrt":
                check_raster_path(self.outputs[name])
        elif kind == "fileDestination":
            self.outputs[name] = algorithm.parameterAsFileOutput(*arguments)
        elif kind == "sink" and (file := vector_file_of(self.parameters[name], self.context)):
            self.vector_files[name] = file

    def _collect_source(self, name: str, source: QgsFeatureSource | None) -> None:
        if source is None:
            raise InputError(self.algorithm.invalidSourceError(self.parameters, name))
        if source.wkbType() == QgsWkbTypes.Type.NoGeometry and name != "SAMPLES":
            takes_tables = self.algorithm.parameterDefinition("SAMPLES") is not None
            raise InputError(
                f"“{source.sourceName()}” is a table without geometry. Load a CSV file with Layer "
                "> Add Layer > Add Delimited Text Layer, and choose its X and Y fields."
                + " If it holds the inputs' values, give it as SAMPLES instead."
                * takes_tables
            )
        self.sources[name], layer = source, self.vector_layer(name)
        self.input_files += [file_of(layer)] if layer else []
        self._texts[name] = DelimitedText.of(layer)
        keep_crs(source.sourceCrs().toWkt())

    def _refuse_overwriting(self) -> None:
        """Refuse outputs that are inputs. A database may hold both, under different names."""
        whole = [file.path for file in self.vector_files.values() if not file.is_database]
        written = [*map(Path, self.outputs.values()), *whole]
        # Opening every input takes time, and only a file that exists can be behind one.
        taken = any(map(os.path.exists, written))
        refuse_overwriting(written, files_behind(self.input_files) if taken else self.input_files)
        refuse_shared_styles(self._raster_outputs, self._raster_inputs)
        databases = [file for file in self.vector_files.values() if file.is_database]
        layers = list(filter(None, map(self.vector_layer, self.sources))) if databases else []
        for file in databases:
            name = file.layer.casefold()
            read = [layer for layer in layers if table_name_of(layer).casefold() == name]
            alike = [other.path for other in databases if other.layer.casefold() == name]
            # Without a layer's name of its own, the output stands for the file as a whole.
            is_whole = file.layer == file.path.stem and file.path.exists()
            inputs = files_behind(self.input_files) if is_whole else map(file_of, read)
            refuse_overwriting([*self.outputs.values(), *alike], inputs)

    def layer_list(self, name: str) -> list[QgsMapLayer | str]:
        """Return a parameter's layers and the paths of its products, which QGIS cannot open.

        Each layer is opened alone, since QGIS drops bad ones from a list.
        """
        layers: list[QgsMapLayer | str] = []
        for entry in _entries(self.parameters[name]):
            if product := product_in(entry):
                layers.append(product)
                continue
            found = self.algorithm.parameterAsLayerList({name: entry}, name, self.context)
            if not found:
                raise InputError(f"The raster “{entry}” cannot be opened.")
            layers += found
        return layers

    def _collect_rasters(self, name: str, layers: list[QgsMapLayer | str]) -> None:
        if not layers:
            raise InputError(self.algorithm.invalidRasterError(self.parameters, name))
        self._rasters[name] = raster_list(
            [it if isinstance(it, str) else raster_of(it) for it in layers]
        )
        for source in map(Source.inspect, self._rasters[name]):
            keep_crs(source.grid.crs)
            self.input_files += source.scene.files if source.scene else ()
        files = [file_of(layer) for layer in layers if not isinstance(layer, str)]
        self._raster_inputs += filter(None, files)
        self.input_files += files

    def vector_layer(self, name: str) -> QgsVectorLayer | None:
        value = self.parameters.get(name)
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            source = value.source.valueAsString(self.context.expressionContext())[0]
            return QgsProcessingUtils.mapLayerFromString(source, self.context)
        return self.algorithm.parameterAsVectorLayer(self.parameters, name, self.context)


def _is_required(definition: QgsProcessingParameterDefinition) -> bool:
    optional = definition.flags() & QgsProcessingParameterDefinition.Flag.FlagOptional
    return not optional and not _entries(definition.defaultValue())


def _entries(value: Any) -> list[Any]:
    """Return a value as a flat list. The modeler nests lists, and leaves unused ones blank."""
    if isinstance(value, (list, tuple)):
        return [entry for member in value for entry in _entries(member)]
    return [] if plain_value(value) in (None, "") else [value]
