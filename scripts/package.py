"""Write the ZIP that QGIS's "Install from ZIP" takes. Needs only Python and git."""

from __future__ import annotations

import argparse
import configparser
import subprocess
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHIPPED = (
    *("LICENSE", "README.md", "CHANGELOG.md", "metadata.txt", ":(glob)*.py"),
    *("algorithms", "core", "docs", "resources", "ui"),
)


def plugin_version() -> str:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


def shipped_files() -> list[Path]:
    """The plugin's files in the working tree, relative to its root, less those git ignores."""
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *SHIPPED],
        cwd=ROOT,
        encoding="utf-8",
    )
    return sorted(Path(name) for name in listing.split("\0") if (ROOT / name).is_file())


def write_package(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"terraglass-{plugin_version()}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in shipped_files():
            archive.write(ROOT / file, "terraglass" / file)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", action="store_true", help="only print what would be shipped")
    if parser.parse_args().list:
        print(*shipped_files(), sep="\n")
    else:
        print(write_package(ROOT / "dist"))
