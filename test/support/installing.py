"""Runs in the desktop: the ways to install and to upgrade, each followed by the main job."""

import subprocess
import sys

import processing
import pyplugin_installer
from pyplugin_installer.installer_data import repositories
from qgis import utils
from qgis.core import QgsApplication
from qgis.PyQt.QtWidgets import QDockWidget


def from_zip(user, path, training, download):
    _require_clean_offline_profile()
    pyplugin_installer.instance().installFromZipFile(path)
    return _main_job(user, training, download)


def from_clone(user, repository, training, download):
    _require_clean_offline_profile()
    folder = f"{QgsApplication.qgisSettingsDirPath()}/python/plugins/terraglass"
    subprocess.run(["git", "clone", "--quiet", repository, folder], check=True)
    # What ticking it in the plugin manager does.
    utils.updateAvailablePlugins()
    assert utils.loadPlugin("terraglass") and utils.startPlugin("terraglass")
    return _main_job(user, training, download)


def over_a_release(user, paths, training, download):
    """Install an earlier release and use it, and then install this one over it."""
    _require_clean_offline_profile()
    installer, (earlier, latest) = pyplugin_installer.instance(), paths
    installer.installFromZipFile(earlier)
    trained = processing.run("terraglass:train_mlp", {**training, "REPORT": "TEMPORARY_OUTPUT"})
    utils.plugins["terraglass"].open_model(trained["MODEL"])
    installer.installFromZipFile(latest)
    return _main_job(user, training, download)


def _require_clean_offline_profile():
    assert "terraglass" not in utils.available_plugins
    pyplugin_installer.instance()  # reads the list of repositories
    assert repositories.all() and not repositories.allEnabled()


def _main_job(user, training, download):
    """Train, classify with what the dialog offers, open the dock, map a quantity and a product."""
    user.add_raster(training["RASTERS"][0], "bands")
    trained = processing.run("terraglass:train_mlp", {**training, "REPORT": "TEMPORARY_OUTPUT"})
    dialog = processing.createAlgorithmDialog("terraglass:classify")
    offered = dialog.createProcessingParameters()
    output = training["MODEL"] + ".tif"
    processing.runAndLoadResults("terraglass:classify", {**offered, "OUTPUT": output})
    dialog.close()
    (layer,) = (layer for layer in user.project.mapLayers().values() if layer.source() == output)
    utils.plugins["terraglass"].open_model(trained["MODEL"])
    registry = QgsApplication.processingRegistry()
    return {
        "origin": sys.modules["terraglass"].__file__,
        "map": output,
        "amount": _map_a_quantity(training["RASTERS"], output),
        "product": processing.run("terraglass:train_classical", download)["OUTPUT"],
        "legend": [entry.label for entry in layer.renderer().classes()],
        "dock": user.iface.mainWindow().findChild(QDockWidget, "terraglass_dock").isVisible(),
        "algorithms": sorted(a.id() for a in registry.providerById("terraglass").algorithms()),
    }


def _map_a_quantity(rasters, labels):
    """Learn the values of the raster `labels` as numbers, and return the path of their map."""
    given = {"RASTERS": rasters, "MODEL": f"{labels}.tgmodel"}
    amounts = {"LABELS": labels, "QUANTITY": True, "MAX_SAMPLES": 300}
    processing.run("terraglass:regress_classical", given | amounts)
    return processing.run("terraglass:predict", {**given, "OUTPUT": f"{labels}.amount.tif"})[
        "OUTPUT"
    ]
