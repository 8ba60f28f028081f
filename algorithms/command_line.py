"""A `qgis_process` command as text, quoted for the user's shell."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsApplication


class PosixShell:
    """The shells of Linux and macOS."""

    where = "a terminal"

    def program(self) -> str:
        return "qgis_process"

    def quoted(self, word: str) -> str | None:
        """Return the word as the shell must get it, or None if it cannot."""
        return shlex.quote(word)

    def command(self, algorithm: str, words: Sequence[str]) -> str:
        return " \\\n  ".join([f"{self.program()} run {algorithm} --", *words])


class WindowsShell(PosixShell):
    """cmd.exe, which the OSGeo4W Shell runs."""

    where = "the OSGeo4W Shell"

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

    def command(self, algorithm: str, words: Sequence[str]) -> str:
        return " ^\n  ".join([f"{self.program()} run {algorithm} --", *words])
