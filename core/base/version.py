"""The plugin's version."""

from __future__ import annotations

import configparser
from functools import cache
from pathlib import Path


@cache
def version() -> str:
    """Return the version in metadata.txt, such as “2.0.0”."""
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(Path(__file__).parents[2] / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
