"""Write resources/chains. Run it on the oldest supported QGIS, so that every version opens them."""

from __future__ import annotations

from qgis.core import QgsProcessingModelAlgorithm

from model_building import Link, ModelBuilder, output
from qgis_profile import ROOT, loaded_provider

FOLDER = ROOT / "resources" / "chains"
TRAIN, CLASSIFY, SMOOTH = "terraglass:train_mlp", "terraglass:classify", "terraglass:smooth_map"
ASSESS, SOIL_LOSS = "terraglass:assess_accuracy", "terraglass:soil_loss"
QUICKPROP = 1
# Heights are in metres also where cells are in degrees. QGIS 3.22 knows the CRS only of a project's
# layers, so there the extent may have to tell.
Z_FACTOR = """if(coalesce(
  layer_property(@DEM, 'crs_definition') LIKE '%longlat%',
  @DEM_minx >= -181 AND @DEM_maxx <= 361 AND @DEM_miny >= -91 AND @DEM_maxy <= 91
), 1 / 111120, 1)"""


def ask_for_training(chain: ModelBuilder, row: float) -> dict[str, Link]:
    """Required here, since a chain takes no label raster."""
    return {
        "TRAINING": chain.ask(f"{TRAIN}:TRAINING", (0, row), flags=0),
        "CLASS_FIELD": chain.ask(f"{TRAIN}:CLASS_FIELD", (0, row + 0.7), flags=0),
    }


def derive(chain: ModelBuilder, key: str, dem: Link, row: float) -> Link:
    """The modeler calls every result OUTPUT, which would tell a reader of the report nothing."""
    title, z_factor = key.title(), Link.fromExpression(Z_FACTOR)
    chain.step(key, f"native:{key}", title, (1, row), INPUT=dem, Z_FACTOR=z_factor)
    named = {"INPUT": output(key), "NAME": title}
    chain.step(f"name_{key}", "native:renamelayer", f"Name it {title}", (2, row), **named)
    return output(f"name_{key}")


def terrain() -> QgsProcessingModelAlgorithm:
    chain = ModelBuilder(
        "Terrain and imagery to an assessed map",
        "Derives slope and aspect from a DEM, trains a network on them with the imagery and the "
        "geology, then classifies, smooths and assesses the map. Use it for vegetation and soils, "
        "which follow the terrain as much as the image.",
    )
    bands = chain.ask(f"{TRAIN}:RASTERS", (0, 2), title="Imagery")
    dem = chain.ask("native:slope:INPUT", (0, 1.3), "DEM", "Elevation", "A DEM, in any CRS.")
    help = "Or any other rasters of categories."
    geology = chain.ask(f"{TRAIN}:CATEGORICAL", (0, 2.7), title="Geology", help=help)
    training = ask_for_training(chain, 3.4)
    reference = {
        "REFERENCE": chain.ask(f"{ASSESS}:REFERENCE", (0, 5.2)),
        "CLASS_FIELD": chain.ask(
            f"{ASSESS}:CLASS_FIELD", (0, 5.9), "REFERENCE_FIELD", "Reference class field"
        ),
        "PROBABILITY_SAMPLE": chain.ask(f"{ASSESS}:PROBABILITY_SAMPLE", (0, 6.6)),
        "TRAINING": training["TRAINING"],
    }
    size = chain.ask(f"{SMOOTH}:SIZE", (2, 4.5), title="Smoothing window, in cells")

    continuous, aspect = (
        [bands, dem, derive(chain, "slope", dem, 0)],
        derive(chain, "aspect", dem, 1),
    )
    inputs = {"RASTERS": continuous, "CATEGORICAL": geology, "ANGLES": aspect}
    chain.step("train", TRAIN, "Train a network", (3.3, 2.2), **inputs, **training)
    applied = {"MODEL": output("train", "MODEL"), "RASTERS": [*continuous, geology, aspect]}
    chain.step("classify", CLASSIFY, "Classify", (3.3, 3.7), **applied)
    raw = {"INPUT": output("classify"), "PROBABILITIES": output("classify", "PROBABILITIES")}
    chain.step("smooth", SMOOTH, "Smooth", (3.3, 5), **raw, SIZE=size)
    chain.step("assess", ASSESS, "Assess accuracy", (3.3, 6.4), MAP=output("smooth"), **reference)
    chain.give("train", MODEL="Model", REPORT="Training report")
    chain.give("smooth", OUTPUT="Classification")
    chain.give("assess", REPORT="Accuracy report", TABLE="Class accuracies")
    return chain.finished()


def cleaning() -> QgsProcessingModelAlgorithm:
    chain = ModelBuilder(
        "Clean the samples, train and classify",
        "Turns training areas into samples, sets aside those that look wrong, trains a network on "
        "the rest and classifies the rasters. Use it where the labels come from an old map or from "
        "several people, and look at the rejected samples afterwards.",
    )
    stack = {
        name: chain.ask(f"{TRAIN}:{name}", (0, 2 + 0.7 * index))
        for index, name in enumerate(("RASTERS", "CATEGORICAL", "ANGLES"))
    }
    training = ask_for_training(chain, 0)
    extract, clean = "terraglass:extract_samples", "terraglass:clean_samples"
    chain.step("extract", extract, "Extract samples", (1.6, 0.6), **stack, **training)
    points = {**stack, "CLASS_FIELD": "class"}
    chain.step("clean", clean, "Clean samples", (1.6, 1.9), **points, TRAINING=output("extract"))
    chain.step("train", TRAIN, "Train a network", (1.6, 3.2), **points, TRAINING=output("clean"))
    applied = {"MODEL": output("train", "MODEL"), "RASTERS": list(stack.values())}
    chain.step("classify", CLASSIFY, "Classify", (1.6, 4.5), **applied)
    chain.give("clean", REJECTED="Samples rejected")
    chain.give("train", MODEL="Model", REPORT="Training report")
    chain.give("classify", OUTPUT="Classification", CONFIDENCE="Confidence")
    return chain.finished()


def erosion() -> QgsProcessingModelAlgorithm:
    chain = ModelBuilder(
        "Learn where erosion needs management",
        "Labels the cells whose soil loss, R·K·LS·C·P, exceeds a tolerance, and lets a quickprop "
        "network learn them from the factors in one corner of the map. Use it to see how far a "
        "rule that was learned in one place carries: random points outside the corner compare the "
        "network's map with the equation's.",
    )
    rows = {"R": 0.7, "K": 2.1, "LS": 2.8, "C": 3.5, "P": 4.2, "TOLERANCE": 1.4}
    factors = {name: chain.ask(f"{SOIL_LOSS}:{name}", (0, row)) for name, row in rows.items()}
    title, help = "Corner to learn from", "It must hold cells above and below the tolerance."
    corner = chain.ask(f"{SOIL_LOSS}:EXTENT", (0, 4.9), "CORNER", title, help, flags=0)

    chain.step("rule", SOIL_LOSS, "Label the whole map", (1.5, 0.3), **factors)
    chain.step("corner", SOIL_LOSS, "Label the corner", (1.5, 3), **factors, EXTENT=corner)
    inputs = [factors[name] for name in ("LS", "K", "C", "P")]
    settings = {"OPTIMIZER": QUICKPROP, "HIDDEN": "12", "LABELS": output("corner")}
    chain.step("train", TRAIN, "Train by quickprop", (1.5, 5.7), RASTERS=inputs, **settings)
    outline = "native:polygonfromlayerextent"
    chain.step("outline", outline, "Outline the corner", (2.7, 3.4), INPUT=output("corner"))
    sample = {"MAP": output("rule"), "COUNT": 2000, "MIN_PER_CLASS": 500}
    chain.step("points", "terraglass:validation_sample", "Draw points", (2.7, 2.2), **sample)
    # A point's stratum is the equation's class there, which makes it the reference.
    points = {"REFERENCE": output("points"), "CLASS_FIELD": "tg_stratum"}
    compared = {"MAP": output("train"), "TRAINING": output("outline"), **points}
    chain.step("assess", ASSESS, "Compare the rest", (2.7, 4.6), **compared)
    chain.give("rule", LOSS="Soil loss", OUTPUT="Areas as calculated")
    chain.give(
        "train", "OUTPUT", OUTPUT="Areas as learned", MODEL="Model", REPORT="Training report"
    )
    chain.give("assess", REPORT="Accuracy report")
    return chain.finished()


CHAINS = {"chain_terrain": terrain, "chain_cleaning": cleaning, "chain_erosion": erosion}

if __name__ == "__main__":
    with loaded_provider():
        FOLDER.mkdir(exist_ok=True)
        for name, build in CHAINS.items():
            build().toFile(str(FOLDER / f"{name}.model3"))
