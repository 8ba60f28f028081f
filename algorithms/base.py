"""What all of Terraglass's algorithms share."""

from __future__ import annotations

import html
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..core.base.errors import TerraglassError
from ..core.base.parallel import SINGLE_THREADED_BLAS
from .dialogs.shared import dialog_for, fold_settings, help_url
from .parameters.common import Parameter
from .parameters.recent_model import RECENT
from .parameters.script_values import advice, misspelling, options_by_position
from .resources import icon, icon_path, tr

if TYPE_CHECKING:
    from qgis.PyQt.QtWidgets import QWidget

    from .jobs.job import Job


class Group(Enum):
    """The toolbox's groups, in the order of the user's work.

    QGIS sorts groups as text, so their titles are numbered, and there can be nine at most.
    A dialog's title is its group's title and then its own.
    """

    START = "Start here"
    SAMPLES = "Prepare data"
    TRAIN = "Train for classes"
    REGRESS = "Train for quantities"
    CLASSIFY = "Make maps"
    ASSESS = "Check results"
    INSPECT = "Look inside"
    CHAINS = "Ready-made chains"
    PAPERS = "Methods from papers"

    @property
    def key(self) -> str:
        """Return the group's id, which is also the name of its icon."""
        return self.name.lower()

    @property
    def label(self) -> str:
        return f"{list(Group).index(self) + 1}. {tr(self.value)}"


class Algorithm(QgsProcessingAlgorithm):
    """A subclass sets the attributes below, and writes `declare` and `compute`."""

    key: str
    title: str  # messages and the manual may leave out a last part in brackets
    summary: str  # what it does and when to use it; blank lines part paragraphs
    section: Group
    keywords: Sequence[str] = ()
    unfolded: Sequence[str] = ()  # settings that are the tool's purpose, and so not advanced
    _written: Sequence[str] = ()

    def declare(self) -> Sequence[Parameter | QgsProcessingOutputDefinition]:
        """Return the parameters and the outputs, in the dialog's order."""
        raise NotImplementedError

    def compute(self, job: Job) -> Mapping[str, Any]:
        """Do the work, and return the results other than the paths in `job.outputs`.

        It runs on a worker thread, and writes files through `job.staging`.
        """
        raise NotImplementedError

    def name(self) -> str:
        return self.key

    def displayName(self) -> str:
        return tr(self.title)

    def group(self) -> str:
        return self.section.label

    def groupId(self) -> str:
        return self.section.key

    def tags(self) -> list[str]:
        return [tr(word) for word in ("classification", *self.keywords)]

    def shortDescription(self) -> str:
        return tr(self.summary).partition(". ")[0].rstrip(".") + "."

    def shortHelpString(self) -> str:
        return html.escape(tr(self.summary), quote=False)

    def icon(self) -> QIcon:
        return icon(self.groupId())

    def svgIconPath(self) -> str:
        return icon_path(self.groupId())

    def helpUrl(self) -> str:
        return help_url(self.key)

    def createCustomParametersWidget(self, parent: QWidget | None = None) -> QWidget | None:
        return dialog_for(self, parent)

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: Mapping[str, Any] | None = None) -> None:
        entries = self.declare()
        fold_settings([it for it in entries if isinstance(it, Parameter)], self.unfolded)
        for entry in entries:
            if isinstance(entry, Parameter):
                self.addParameter(entry)
            else:
                self.addOutput(entry)

    def checkParameterValues(
        self, parameters: Mapping[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        from ..core.rasters.access import SMALL_BLOCK_CACHE

        if slip := misspelling(self, parameters):
            return False, slip
        parameters = options_by_position(self, parameters)
        # QGIS opens each file as a layer, and would keep every block that it reads for a stretch.
        with SMALL_BLOCK_CACHE:
            acceptable, message = super().checkParameterValues(parameters, context)
        remedy = "" if acceptable else advice(self, parameters, context)
        return acceptable, f"{message}. {remedy}" if remedy else message

    def prepareAlgorithm(
        self,
        parameters: Mapping[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        from .jobs.job import Job
        from .jobs.run_record import RunRecord
        from .layers.replaced import stores_of, with_layers_closed

        # An error raised here would reach scripts without its message, so it waits for the run.
        self._job: Job | TerraglassError
        try:
            self._job = Job(self, options_by_position(self, parameters), context)
            if "REPORT" in self._job.outputs:
                self._job.report_ending = RunRecord(self._job).section()
            self._job.staging.unlocker = partial(with_layers_closed, stores_of(context))
        except TerraglassError as error:
            self._job = error
        return True

    def processAlgorithm(
        self,
        parameters: Mapping[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        job = self._job
        del self._job  # its feature sources must not outlive the run
        try:
            if isinstance(job, TerraglassError):
                raise job
            with job.staging, SINGLE_THREADED_BLAS:
                job.start(context, feedback)
                results = self.compute(job)
                job.progress.advance(1)
            vectors = [str(file.path) for file in job.vector_files.values()]
            self._written = [*job.outputs.values(), *vectors]
            RECENT.note(job)
            job.name_results()
            return {**job.outputs, **results}
        except TerraglassError as error:
            message = str(error)
        except MemoryError:
            message = tr("There is not enough memory. Use fewer samples, bands or threads.")
        # QGIS would add to the error a list of the results that it cannot open.
        context.setLayersToLoadOnCompletion({})
        raise QgsProcessingException(message)

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        from .layers.replaced import reopen_replaced

        reopen_replaced(context, self._written)
        return {}
