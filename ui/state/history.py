"""Processing's history, and the files that its entries need in order to run again."""

from __future__ import annotations

import hashlib
import io
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext
from qgis.gui import QgsGui

from ...core.base.defaults import EXTENSION
from ...core.base.staging import Staging
from ...core.models.model import Model
from ...core.models.model_file import write_model
from .area_file import working_folder


def add_to_history(
    tool: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> None:
    """Record a run as the tool's own dialog does."""
    command = tool.asPythonCommand(parameters, context)
    if not hasattr(QgsGui, "historyProviderRegistry"):  # before QGIS 3.24
        from processing.core.ProcessingLog import ProcessingLog

        ProcessingLog.addToLog(command)
        return
    entry = {
        "python_command": command,
        "algorithm_id": tool.id(),
        "parameters": tool.asMap(parameters, context),
    }
    shell_command, has_one = tool.asQgisProcessCommand(parameters, context)
    if has_one:
        entry["process_command"] = shell_command
    QgsGui.historyProviderRegistry().addEntry("processing", entry)


def history_folder() -> Path:
    """Return the folder for a tool's inputs. QGIS's temporary one would not outlast the day."""
    return working_folder() / "history"


def kept_copy(model: Model) -> str:
    """Return a lasting file of the model. It is named by its content, so it is kept only once."""
    content = io.BytesIO()
    write_model(model, content)
    path = history_folder() / f"{hashlib.sha256(content.getbuffer()).hexdigest()[:16]}.{EXTENSION}"
    if not path.exists():
        with Staging() as staging:
            staging.write_bytes(path, content.getvalue())
    return str(path)
