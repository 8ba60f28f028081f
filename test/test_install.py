"""The plugin's ZIP meets the plugin repository's rules, and both ways to install work."""

import configparser
import posixpath
import re
import subprocess
import zipfile
from pathlib import Path
from urllib.parse import urlparse

import numpy as np
import pytest

import made_products
from on_screen import needs_desktop, on_screen
from package import ROOT, write_package
from synthetic import read_raster

SECOND_RELEASE = "6fa693e"


@pytest.fixture(scope="module")
def plugin_zip(tmp_path_factory):
    with zipfile.ZipFile(write_package(tmp_path_factory.mktemp("zip"))) as archive:
        yield archive


def second_release(folder):
    """Return the plugin's ZIP as it was released."""
    path = folder / "released.zip"
    archive = ["git", "archive", "--prefix=terraglass/", "-o", path, SECOND_RELEASE]
    if subprocess.run(archive, cwd=ROOT).returncode:
        pytest.skip("needs the repository's history")
    return path


@pytest.mark.slow
@needs_desktop
@pytest.mark.parametrize("way", ["from_zip", "from_clone", "over_a_release"])
def test_it_installs_and_does_the_main_job(way, plugin_zip, provider, scene, tmp_path):
    """The clone is of the last commit, and the ZIP of the working tree."""
    source = ROOT if way == "from_clone" else plugin_zip.filename
    source = [second_release(tmp_path), source] if way == "over_a_release" else source
    product = made_products.sentinel(tmp_path, packed=True)
    download = {
        "RASTERS": [product.path],
        "TRAINING": made_products.areas(tmp_path / "fields.gpkg"),
        "CLASS_FIELD": "class",
        "MODEL": tmp_path / "product.tgmodel",
        "OUTPUT": tmp_path / "product.tif",
    }
    seen = on_screen("installing.py", way, source, scene.training(), download, plugin=None)

    assert (
        np.mean((read_raster(seen["product"]) == made_products.truth(10) + 1)[product.clear]) > 0.99
    )
    assert Path(seen["origin"]).parts[-4:] == ("python", "plugins", "terraglass", "__init__.py")
    assert np.array_equal(read_raster(seen["map"]), scene.truth)
    assert np.abs(read_raster(seen["amount"]) - scene.truth).mean() < 0.1
    assert seen["legend"] == list(scene.names)
    assert seen["dock"]
    assert seen["algorithms"] == sorted(algorithm.id() for algorithm in provider.algorithms())


def test_the_zip_is_one_folder_with_what_the_plugin_repository_requires(plugin_zip):
    names = plugin_zip.namelist()
    assert {name.split("/")[0] for name in names} == {"terraglass"}
    assert {"terraglass/LICENSE", "terraglass/metadata.txt", "terraglass/__init__.py"} <= set(names)
    assert Path(plugin_zip.filename).stat().st_size < 25e6


def test_the_zip_has_no_tests_tools_caches_binaries_or_hidden_files(plugin_zip):
    parts = {part for name in plugin_zip.namelist() for part in name.split("/")}
    assert not parts & {"test", "scripts", "build", "dist", "__pycache__", "Makefile"}
    assert not [part for part in parts if part.startswith(".") or ".." in part]
    known = {"", ".py", ".txt", ".md", ".html", ".qml", ".model3", ".svg", ".png", ".gif"}
    assert {Path(part).suffix for part in parts} <= known


def test_the_metadata_is_complete(plugin_zip):
    parser = configparser.ConfigParser()  # as the repository reads it, so a bare % is an error
    parser.read_string(plugin_zip.read("terraglass/metadata.txt").decode())
    fields = dict(parser["general"])
    required = ("name", "description", "version", "qgisminimumversion", "author", "email", "about")
    assert all(fields[name] for name in required)
    assert "/" not in fields["author"]
    assert all(urlparse(fields[name]).netloc for name in ("homepage", "repository", "tracker"))
    assert "scikit-learn" in fields["about"]
    assert f"terraglass/{fields['icon']}" in plugin_zip.namelist()


def test_the_manual_ships_with_every_page_and_picture_that_it_links_to(plugin_zip):
    names = set(plugin_zip.namelist())
    linked = {
        posixpath.normpath(posixpath.join(posixpath.dirname(page), link))
        for page in names
        if page.endswith(".md")
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", plugin_zip.read(page).decode())
    }
    assert "terraglass/docs/dock.md" in linked
    # A link that leads nowhere in the checkout either is the manual's tests' concern.
    assert not [name for name in linked - names if (ROOT / name.partition("/")[2]).exists()]
