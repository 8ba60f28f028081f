"""Valid parameters for a quick run of every algorithm, and its results in a form to compare."""

import json
import zipfile
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr, osr
from qgis.core import QgsApplication

from foreign_networks import SNNS
from made_products import landsat
from processing_runs import Runner
from synthetic import CELL, NORTH, WEST, Scene, point, write_areas, write_raster
from two_dates import later_truth, spring

METHODS = ("mlp", "som", "lvq", "dataspaces", "classical", "forest", "svm")
TRAINERS = tuple(f"train_{method}" for method in METHODS)
REGRESSORS = tuple(f"regress_{method}" for method in ("classical", "mlp", "forest", "svm", "auto"))
TAKE_AREAS = (
    *TRAINERS,
    "compare_classifiers",
    "extract_samples",
    "explore_samples",
    "clean_samples",
)
APPLY_MODELS = (
    "classify",
    "node_layers",
    "network_figure",
    "animate_training",
    "input_contributions",
    "last_change",
    "suggest_samples",
    "export_map_algebra",
    "explain_model",
    "simplify_model",
    "summarise_zones",
)
TAKE_MAPS = ("lump", "smooth_map", "validation_sample", "assess_accuracy", "map_to_polygons")
OTHERS = (
    "train_fractions",
    "compare_regressors",
    "predict",
    "assess_quantity",
    "compare_maps",
    "map_change",
    "assess_change",
    "cluster",
    "name_classes",
    "derive_inputs",
    "build_series",
    "open_scene",
    "soil_loss",
    "import_network",
)
TOOLS = (*TAKE_AREAS, "train_auto", *REGRESSORS, *APPLY_MODELS, *TAKE_MAPS, *OTHERS)
CHAINS = ("chain_cleaning", "chain_erosion", "chain_series", "chain_terrain")
# The trainers of one kind of target are one algorithm, as far as reading and writing go.
WRITERS = tuple(key for key in TOOLS if key not in (*TRAINERS[1:], "train_auto", *REGRESSORS[1:]))
READ_RASTERS = tuple(key for key in WRITERS if key not in ("import_network", "open_scene"))


def algorithm_of(key):
    return QgsApplication.processingRegistry().algorithmById(f"terraglass:{key}")


class QuickRuns:
    """Inputs in one folder, which no run may change."""

    def __init__(self, folder):
        self.scene, self.run = Scene(folder), Runner()
        scene, network = self.scene, folder / "network.net"
        settings = {"HIDDEN": "3", "EPOCHS": 2, "FOLDS": 0, "OUTPUT": folder / "map.tif"}
        trained = self.run("train_mlp", **scene.training(**settings))
        network.write_text(SNNS)
        factor = write_raster(folder / "factor.tif", scene.truth.astype(np.float32))
        truth = write_raster(folder / "truth.tif", scene.truth.astype(np.uint8))
        cells = [(column, row) for column in range(1, 90, 8) for row in (1, 28)]
        labelled = [(point(column, row), column // 30 + 1) for column, row in cells]
        amounts = [(wkt, 1.5 * at) for at, (wkt, _) in enumerate(scene.features)]
        plots = {"TRAINING": write_areas(folder / "plots.gpkg", amounts), "VALUE_FIELD": "class"}
        regressed = self.run(
            "regress_classical",
            RASTERS=[scene.raster],
            **plots,
            FOLDS=2,
            MODEL=folder / "amount.tgmodel",
            OUTPUT=folder / "amount.tif",
        )
        dates = {"DATES": "2020-01-01,2020-01-15,2020-02-01,2020-02-15"}
        later = spring(scene, later_truth(scene))
        changed = write_raster(folder / "changed.tif", np.uint8(later_truth(scene) != scene.truth))
        drawing = {"MAP": changed, "CHANGE": True, "COUNT": 30, "OUTPUT": folder / "sample.gpkg"}
        sample = self.run("validation_sample", **drawing)["OUTPUT"]
        ogr.Open(sample, 1).ExecuteSQL("UPDATE sample SET before = 1, after = min(tg_stratum, 2)")
        self._known = {
            **scene.training(MODEL=trained["MODEL"]),
            **dict.fromkeys(("MAP", "INPUT"), trained["OUTPUT"]),
            **dict.fromkeys(("DEM", "K", "LS", "C"), factor),
            **{"R": 1, "TOLERANCE": 4, "CLASS": "crop", "ROUNDS": 2, "MAX_FRAMES": 2},
            **{"EPOCHS": 3, "TREES": 5, "FOLDS": 2, "SPLITS": 2, "METHODS": [4, 5]},
            "EFFORT": 0,
            "CORNER": f"{WEST},{WEST + 50 * CELL},{NORTH - 10 * CELL},{NORTH}",
            "REFERENCE": write_areas(folder / "reference.gpkg", labelled),
            "REFERENCE_FIELD": "class",
            "PROBABILITY_SAMPLE": True,
        }
        self._particular = {
            "assess_accuracy": {"TRAINING": None},
            "assess_quantity": {
                **{"MAP": regressed["OUTPUT"], "VALUE_FIELD": "class", "TRAINING": None},
                **{"LOWER": factor, "UPPER": write_raster(folder / "high.tif", scene.truth + 20.0)},
            },
            **dict.fromkeys(("build_series", "chain_series"), dates),
            **dict.fromkeys(REGRESSORS, plots),
            "assess_change": {"MAP": changed, "REFERENCE": sample},
            "map_change": {"BEFORE": [scene.raster], "AFTER": [later]},
            "summarise_zones": {"ZONES": scene.areas},
            "cluster": {"CLUSTERS": 3},
            "compare_maps": {"REFERENCE": truth},
            "compare_regressors": {**plots, "METHODS": [3, 4]},
            "derive_inputs": {"MODEL": None, "CONTEXT": "1"},
            "open_scene": {"PRODUCT": str(landsat(folder, 8, packed=True).path)},
            "name_classes": {"REFERENCE": scene.areas},
            "predict": {"MODEL": regressed["MODEL"]},
            "simplify_model": {"MAX_NODES": 2},
            "train_fractions": {"MAX_SAMPLES": 300},
            "import_network": {"INPUT": str(network)},
            "train_dataspaces": {"DATASPACES": "1-2; 3-4"},
        }

    def inputs(self, key):
        definitions = algorithm_of(key).parameterDefinitions()
        names = [entry.name() for entry in definitions if not entry.isDestination()]
        given = {name: self._known[name] for name in names if name in self._known}
        given |= self._particular.get(key, {})
        return {name: value for name, value in given.items() if value is not None}

    def raster(self, key):
        """The name of the parameter that takes the main raster, and its file."""
        inputs = self.inputs(key)
        name = next(name for name in ("RASTERS", "BEFORE", "MAP", "INPUT", "LS") if name in inputs)
        return name, inputs[name][0] if isinstance(inputs[name], list) else inputs[name]

    def outputs(self, key, folder, reports=False):
        """A path for each output. Optional reports are slow to draw, and left out by default."""
        paths = {}
        for entry in algorithm_of(key).destinationParameterDefinitions():
            if entry.name() == "SUITABILITY":  # needs background points
                continue
            extension = "gpkg" if entry.type() == "sink" else entry.defaultFileExtension()
            if reports or extension != "html" or not entry.flags() & entry.Flag.FlagOptional:
                paths[entry.name()] = str(folder / f"{entry.name().lower()}.{extension}")
        return paths

    def __call__(self, key, folder, reports=False, **changes):
        """Run it, with outputs in `folder`."""
        return self.run(key, **self.inputs(key) | self.outputs(key, folder, reports) | changes)


def contents(results):
    """What results hold, apart from paths, times and the pictures' pixels."""
    return {name: _content(value) for name, value in results.items()}


def files_in(folder):
    """Every file's bytes, hidden ones too."""
    return {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _content(value):
    # A GeoPackage that is written again is named with its layer.
    value = value.partition("|")[0] if isinstance(value, str) else value
    suffix = Path(value).suffix if isinstance(value, str) else ""
    if suffix == ".tif":
        dataset = gdal.Open(value)
        code = dataset.GetSpatialRef().GetAuthorityCode(None)
        style = Path(value).with_suffix(".qml").read_text(encoding="utf-8")
        return dataset.GetGeoTransform(), code, style, dataset.ReadRaster()
    if suffix == ".gpkg":
        dataset = gdal.OpenEx(value)
        features = [json.loads(feature.ExportToJson()) for feature in dataset.GetLayer(0)]
        return [
            (it["geometry"], {k: v for k, v in it["properties"].items() if "second" not in k})
            for it in features
        ]
    if suffix == ".tgmodel":
        with zipfile.ZipFile(value) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if scene := manifest.get("scene"):  # QGIS and GDAL spell one CRS differently
                scene["crs"] = osr.SpatialReference(scene["crs"]).GetAuthorityCode(None)
            return manifest, [(entry.filename, entry.CRC) for entry in archive.infolist()[1:]]
    return Path(value).stat().st_size > 0 if suffix else value
