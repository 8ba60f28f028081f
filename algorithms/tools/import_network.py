"""Make a model of a network that was trained elsewhere."""

from __future__ import annotations

import csv
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterFile

from ...core.base.settings import Text, named
from ..base import Algorithm, Group
from ..parameters import common as shared

if TYPE_CHECKING:
    from ..jobs.job import Job

_FILTER = "Networks (*.net *.onnx);;All files (*.*)"
CLASSES = named(
    "CLASSES",
    Text(
        "Class names",
        "",
        "A name or a number for each output node, in order, with commas between; two for a single "
        "output, the low one first. Left out, the file's own are used, or the nodes are numbered.",
    ),
)
INPUT_NAMES = named(
    "INPUT_NAMES",
    Text(
        "Input names",
        "",
        "A name for each input, in order, with commas between. Rasters with these names are then "
        "matched to them in any order.",
        advanced=True,
    ),
)


class ImportNetwork(Algorithm):
    key = "import_network"
    title = "Import a network (ONNX, SNNS)"
    section = Group.INSPECT
    summary = (
        "Makes a model of a feed-forward network from an SNNS or ONNX file. Use it to classify "
        "with a network trained in PyTorch, Keras, scikit-learn or SNNS, and to see its nodes as "
        "maps.\n\nScaling that is part of the file is kept. Otherwise the rasters must be on the "
        "scale that the network was trained on. ONNX files need the Python package onnx."
    )
    keywords = ("onnx", "snns", "pytorch", "keras", "tensorflow", "scikit-learn", "neural network")

    def declare(self) -> list[Any]:
        return [
            shared.described(
                QgsProcessingParameterFile("INPUT", "Network", fileFilter=_FILTER),
                "An SNNS .net file, or an .onnx file of dense layers.",
            ),
            shared.parameter_for(CLASSES),
            shared.parameter_for(INPUT_NAMES),
            shared.file_output("MODEL", "Model", "The network as a model.", shared.MODEL_FILTER),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.exchange.networks.importing import import_network
        from ...core.models.model_file import save_model

        classes, inputs = (_names(job.setting(setting)) for setting in (CLASSES, INPUT_NAMES))
        model = import_network(job.text("INPUT"), classes, inputs, job.progress)
        save_model(model, job.outputs["MODEL"], job.staging)
        return {}


def _names(text: str) -> list[str]:
    """Return the names in a list. A name that holds a comma stands in double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]
