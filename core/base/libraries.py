"""Optional libraries: importing one, or telling the user why that failed and what to do."""

from __future__ import annotations

import importlib
import shlex
import sys
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from .errors import MissingLibraryError


class Library(NamedTuple):
    """An optional library, with the names of its packages."""

    name: str  # as pip and conda know it
    debian: str

    def load(self, module: str, purpose: str) -> ModuleType:
        """Import one of its modules. `purpose` starts a sentence: "Training a random forest"."""
        try:
            return importlib.import_module(module)
        # Not ImportError alone: a build for another numpy raises ValueError or AttributeError.
        except Exception as error:
            raise MissingLibraryError(
                f"{purpose} needs {self.name}, which could not be imported "
                f"({type(error).__name__}: {error}). {self.install_step()} Then restart QGIS."
            ) from error

    def install_step(self) -> str:
        """Return the sentence that says how to install the library on this platform."""
        prefix = Path(sys.prefix)
        if (prefix / "conda-meta").is_dir():
            return f"In QGIS's conda environment, run “conda install -c conda-forge {self.name}”."
        pip = f"-m pip install {self.name}"
        if sys.platform == "win32":
            return f"Open the OSGeo4W Shell from QGIS's Start menu folder and run “python {pip}”."
        if sys.platform == "darwin" or sys.prefix != sys.base_prefix:
            return f"In a terminal, run “{shlex.quote(str(_interpreter(prefix)))} {pip}”."
        return (
            "Install it with the system's package manager: on Debian and Ubuntu, run "
            f"“sudo apt install {self.debian}”."
        )


def _interpreter(prefix: Path) -> Path:
    """Return the Python to run pip with. Not `sys.executable`, which may be QGIS itself."""
    # Current macOS bundles have their prefix in Contents/Frameworks, and a launcher that sets it.
    launcher = prefix.parent / "MacOS" / "python"
    return launcher if launcher.exists() else prefix / "bin" / "python3"


SCIKIT_LEARN = Library("scikit-learn", "python3-sklearn")
ONNX = Library("onnx", "python3-onnx")
DISTRIBUTED = Library("distributed", "python3-distributed")
