"""A clean, offline QGIS profile with this checkout enabled as the plugin `terraglass`."""

from __future__ import annotations

import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]

# The news feed's key has changed between versions, so it is here in both forms.
# QGIS adds its plugin repository, switched on, to a profile that does not list it.
# The demo's polygons have two routes to WGS 84, which QGIS would ask about in a modal dialog.
SETTINGS = r"""
[app]
plugin_repositories\Official\url=https://plugins.qgis.org/plugins/plugins.xml
plugin_repositories\Official\enabled=false
projections\promptWhenMultipleTransformsExist=false

[core]
NewsFeed\httpsfeedqgisorg\disabled=true
httpsfeedqgisorg\disabled=true

[fonts]
downloadMissingFonts=false

[plugins]
automatically-check-for-updates=false

[qgis]
allowVersionCheck=false
checkVersion=false
showTips=false

[PythonPlugins]
processing=true
"""


def qgis_process_name() -> str:
    """Debian 12 wraps the program in a script that adds an option only the desktop accepts."""
    is_wrapped = Path(f"{shutil.which('qgis_process')}.bin").exists()
    return "qgis_process.bin" if is_wrapped else "qgis_process"


class Profile:
    """The profile in `folder`, made if need be. With `plugin=None` it starts without plugins."""

    def __init__(self, folder: Path, plugin: Path | None = ROOT) -> None:
        self.folder = folder
        default = folder / "profiles" / "default"
        self.settings_file = default / "QGIS" / "QGIS3.ini"
        self.plugins_folder = default / "python" / "plugins"
        if default.exists():
            return
        self.settings_file.parent.mkdir(parents=True)
        self.settings_file.write_text(SETTINGS + ("terraglass=true\n" if plugin else ""))
        self.plugins_folder.mkdir(parents=True)
        if plugin is not None:
            (self.plugins_folder / "terraglass").symlink_to(plugin, target_is_directory=True)

    @property
    def environment(self) -> dict[str, str]:
        """The variables under which any QGIS program uses this profile."""
        return {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(self.folder), "PROJ_NETWORK": "OFF"}

    def qgis_process(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Run `qgis_process` and capture its output, whether it succeeds or not."""
        return subprocess.run(
            [qgis_process_name(), *arguments],
            env={**self.environment, "QT_QPA_PLATFORM": "offscreen"},
            capture_output=True,
            text=True,
        )

    def run(self, algorithm: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Run an algorithm through `qgis_process`, and return its results."""
        arguments = [
            f"--{name}={item}"
            for name, value in parameters.items()
            for item in (value if isinstance(value, list) else [value])
        ]
        finished = self.qgis_process("--json", "run", algorithm, *arguments)
        if finished.returncode:
            raise RuntimeError(f"{algorithm} failed:\n{finished.stdout}{finished.stderr}")
        return json.loads(finished.stdout)["results"]

    def desktop(self, *arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
        """Run the desktop on the current display until it quits.

        `arguments` are QGIS's own, such as layers or `--code FILE`; `options` go to
        `subprocess.run`, such as `timeout`.
        """
        environment = {**self.environment, **options.pop("env", {})}
        environment.pop("QT_QPA_PLATFORM", None)
        command = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", str(self.folder)]
        return subprocess.run([*command, *arguments], env=environment, text=True, **options)


@contextmanager
def temporary_profile(plugin: Path | None = ROOT) -> Iterator[Profile]:
    with tempfile.TemporaryDirectory(prefix="terraglass-profile-") as folder:
        yield Profile(Path(folder), plugin)


@contextmanager
def loaded_provider() -> Iterator[Any]:
    """QGIS without a window in this process, with Processing and the plugin's provider."""
    from qgis.core import QgsApplication

    with temporary_profile() as profile:
        os.environ.update(profile.environment, QT_QPA_PLATFORM="offscreen")
        application = QgsApplication([], False)
        application.initQgis()
        sys.path.append(str(profile.plugins_folder))
        importlib.import_module("processing.core.Processing").Processing.initialize()
        plugin = importlib.import_module("terraglass").classFactory(None)
        plugin.initProcessing()
        yield plugin.provider
        application.exitQgis()
