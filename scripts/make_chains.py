"""Write resources/chains. Run it on the oldest supported QGIS, so that every version opens them."""

from __future__ import annotations

import importlib
import os
import sys

from qgis.analysis import QgsNativeAlgorithms
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm

from model_building import Link, ModelBuilder
from qgis_profile import ROOT, temporary_profile

FOLDER = ROOT / "resources" / "chains"
TRAIN, ASSESS, SOIL_LOSS = (
    f"terraglass:{key}" for key in ("train_mlp", "assess_accuracy", "soil_loss")
)
output = Link.fromChildOutput

# Heights are in metres also where the DEM's cells are in degrees.
Z_FACTOR = "if(layer_property(@DEM, 'crs_definition') LIKE '%longlat%', 1 / 111120, 1)"
CORNER = """coalesce(@CORNER, array_to_string(array(
  @LS_minx, (@LS_minx + @LS_maxx) / 2, @LS_miny, (@LS_miny + @LS_maxy) / 2)))"""


def ask_for_training(chain: ModelBuilder, column: float, row: float) -> dict[str, Link]:
    """Required here, since a chain takes no label raster."""
    return {
        "TRAINING": chain.ask(f"{TRAIN}:TRAINING", (column, row), flags=0),
        "CLASS_FIELD": chain.ask(f"{TRAIN}:CLASS_FIELD", (column, row + 0.7), flags=0),
    }


def terrain() -> QgsProcessingModelAlgorithm:
    chain = ModelBuilder(
        "Terrain and imagery to an assessed map",
        "Derives slope and aspect from a DEM, trains a network on them with the imagery and the "
        "geology, then classifies, smooths and assesses the map. Use it for vegetation and soils, "
        "which follow the terrain as much as the image.",
    )
    bands = chain.ask(f"{TRAIN}:RASTERS", (2.2, 0), title="Imagery")
    dem = chain.ask("native:slope:INPUT", (0.5, 0), "DEM", "Elevation", "A DEM, in any CRS.")
    help = "Or any other rasters of categories."
    geology = chain.ask(f"{TRAIN}:CATEGORICAL", (3.2, 0), title="Geology", help=help)
    training = ask_for_training(chain, 4.2, 0)
    reference = chain.ask(f"{ASSESS}:REFERENCE", (4.2, 3))
    reference_field = chain.ask(
        f"{ASSESS}:CLASS_FIELD", (4.2, 3.7), "REFERENCE_FIELD", "Reference class field"
    )
    random = chain.ask(f"{ASSESS}:PROBABILITY_SAMPLE", (4.2, 4.4))
    size = chain.ask("terraglass:smooth_map:SIZE", (0, 3.5), title="Smoothing window, in cells")

    z_factor = Link.fromExpression(Z_FACTOR)
    chain.step("slope", "native:slope", "Slope", (0, 1), INPUT=dem, Z_FACTOR=z_factor)
    chain.step("aspect", "native:aspect", "Aspect", (1, 1), INPUT=dem, Z_FACTOR=z_factor)
    # The modeler calls every result OUTPUT, and reports would list both inputs under that name.
    for column, key in enumerate(("slope", "aspect")):
        named = {"INPUT": output(key, "OUTPUT"), "NAME": key.title()}
        chain.step(
            f"name_{key}", "native:renamelayer", f"Name it “{key.title()}”", (column, 2), **named
        )
    continuous, aspect = (
        [bands, dem, output("name_slope", "OUTPUT")],
        output("name_aspect", "OUTPUT"),
    )
    chain.step(
        "train",
        TRAIN,
        "Train a network",
        (2.2, 2),
        RASTERS=continuous,
        CATEGORICAL=geology,
        ANGLES=aspect,
        **training,
    )
    chain.step(
        "classify",
        "terraglass:classify",
        "Classify",
        (1.1, 3.2),
        MODEL=output("train", "MODEL"),
        RASTERS=[*continuous, geology, aspect],
    )
    chain.step(
        "smooth",
        "terraglass:smooth_map",
        "Smooth",
        (1.1, 4.3),
        INPUT=output("classify", "OUTPUT"),
        PROBABILITIES=output("classify", "PROBABILITIES"),
        SIZE=size,
    )
    chain.step(
        "assess",
        ASSESS,
        "Assess accuracy",
        (2.7, 5.3),
        MAP=output("smooth", "OUTPUT"),
        REFERENCE=reference,
        CLASS_FIELD=reference_field,
        PROBABILITY_SAMPLE=random,
        TRAINING=training["TRAINING"],
    )
    chain.give("train", "MODEL", "Model", (3.2, 2.5))
    chain.give("train", "REPORT", "Training report", (3.2, 3))
    chain.give("smooth", "OUTPUT", "Classification", (1.4, 5.3))
    chain.give("assess", "REPORT", "Accuracy report", (3.8, 5.8))
    chain.give("assess", "TABLE", "Accuracy by class", (3.8, 6.3))
    return chain.finished()


def erosion() -> QgsProcessingModelAlgorithm:
    chain = ModelBuilder(
        "Learn where erosion needs management",
        "Labels the cells whose soil loss, R·K·LS·C·P, exceeds a tolerance, and lets a quickprop "
        "network learn them from the factors in one corner of the map. Use it to see how far a "
        "rule that was learned in one place carries: random points outside the corner compare the "
        "network's map with the equation's.",
    )
    names = ("R", "K", "LS", "C", "P", "TOLERANCE")
    columns = (0, 2, 3, 4, 5, 1)
    factors = {
        name: chain.ask(f"{SOIL_LOSS}:{name}", (column * 0.9, 0))
        for name, column in zip(names, columns)
    }
    help = "It must hold cells of both kinds. Left out, the south-west quarter of LS."
    chain.ask(f"{SOIL_LOSS}:EXTENT", (1.5, 0.9), "CORNER", "Corner to learn from", help)

    chain.step("rule", SOIL_LOSS, "Label the whole map", (0.2, 1.8), **factors)
    extent = Link.fromExpression(CORNER)
    chain.step("corner", SOIL_LOSS, "Label the corner", (2.4, 1.8), **factors, EXTENT=extent)
    labels = output("corner", "OUTPUT")
    chain.step(
        "train",
        TRAIN,
        "Train by quickprop",
        (3.6, 2.9),
        RASTERS=[factors[name] for name in ("LS", "K", "C", "P")],
        LABELS=labels,
        OPTIMIZER=1,
        HIDDEN="12",
    )
    chain.step(
        "outline", "native:polygonfromlayerextent", "Outline the corner", (2.4, 3.4), INPUT=labels
    )
    chain.step(
        "points",
        "terraglass:validation_sample",
        "Draw random points",
        (0.2, 3.8),
        MAP=output("rule", "OUTPUT"),
        COUNT=2000,
        MIN_PER_CLASS=500,
    )
    chain.step(
        "assess",
        ASSESS,
        "Compare outside the corner",
        (2.4, 5),
        MAP=output("train", "OUTPUT"),
        REFERENCE=output("points", "OUTPUT"),
        CLASS_FIELD="tg_stratum",
        TRAINING=output("outline", "OUTPUT"),
    )
    chain.give("rule", "LOSS", "Soil loss", (1.3, 2.4))
    chain.give("rule", "OUTPUT", "Management areas by the equation", (1.3, 2.9))
    chain.give("train", "OUTPUT", "Management areas by the network", (4.6, 4.5))
    chain.give("train", "MODEL", "Model", (4.6, 3.5))
    chain.give("train", "REPORT", "Training report", (4.6, 4))
    chain.give("assess", "REPORT", "Accuracy report", (3.5, 5.6))
    return chain.finished()


CHAINS = {"chain_terrain": terrain, "chain_erosion": erosion}

if __name__ == "__main__":
    with temporary_profile() as profile:
        os.environ.update(profile.environment, QT_QPA_PLATFORM="offscreen")
        application = QgsApplication([], False)
        application.initQgis()
        native = QgsNativeAlgorithms()
        application.processingRegistry().addProvider(native)
        sys.path.append(str(profile.plugins_folder))
        plugin = importlib.import_module("terraglass").classFactory(None)
        plugin.initProcessing()
        FOLDER.mkdir(exist_ok=True)
        for name, build in CHAINS.items():
            build().toFile(str(FOLDER / f"{name}.model3"))
        application.exitQgis()
