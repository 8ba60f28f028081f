"""Write resources/chains. Run it on the oldest supported QGIS, so that every version opens them.

With QT_HASH_SEED=0, Qt writes the attributes in the same order each time.
"""

from __future__ import annotations

from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingParameterDefinition

from model_building import Link, ModelBuilder, output
from qgis_profile import ROOT, loaded_provider

FOLDER = ROOT / "resources" / "chains"
TRAIN, CLASSIFY, SMOOTH = "terraglass:train_mlp", "terraglass:classify", "terraglass:smooth_map"
ASSESS, SOIL_LOSS = "terraglass:assess_accuracy", "terraglass:soil_loss"
COMPARE, SERIES = "terraglass:compare_maps", "terraglass:build_series"
QUICKPROP = 1
SAME_CAP = 5_000  # the trainers' default, so that cleaning judges the samples that they do
OPTIONAL = int(QgsProcessingParameterDefinition.Flag.FlagOptional)


def ask_for_training(chain: ModelBuilder, row: float) -> dict[str, Link]:
    """Return the training areas and their field, as required inputs."""
    return {
        "TRAINING": chain.ask(f"{TRAIN}:TRAINING", (0, row), flags=0),
        "CLASS_FIELD": chain.ask(f"{TRAIN}:CLASS_FIELD", (0, row + 0.7), flags=0),
    }


def ask_for_reference(
    chain: ModelBuilder, row: float, training: dict[str, Link]
) -> dict[str, Link]:
    """Return the links of an assessment that leaves the training areas out."""
    field = "REFERENCE_FIELD", "Reference class field"
    return {
        "REFERENCE": chain.ask(f"{ASSESS}:REFERENCE", (0, row)),
        "CLASS_FIELD": chain.ask(f"{ASSESS}:CLASS_FIELD", (0, row + 0.7), *field),
        "PROBABILITY_SAMPLE": chain.ask(f"{ASSESS}:PROBABILITY_SAMPLE", (0, row + 1.4)),
        "TRAINING": training["TRAINING"],
    }


def ask_for_statements(chain: ModelBuilder, row: float, tool: str, *names: str) -> dict[str, Link]:
    """Return the advanced inputs that answer a step's questions on the rasters."""
    return {name: chain.ask(f"{tool}:{name}", (0, row + 0.7 * at)) for at, name in enumerate(names)}


def terrain() -> QgsProcessingModelAlgorithm:
    chain = ModelBuilder(
        "Map from imagery and terrain",
        "Trains a network on the imagery, the geology and the terrain of a DEM, then classifies, "
        "smooths and assesses the map. Use it for vegetation and soils, which follow the terrain "
        "as much as the image. The model derives slope, aspect and the rest itself, so Classify "
        "needs only the imagery, the geology and the DEM.",
    )
    bands = chain.ask(f"{TRAIN}:RASTERS", (0, 0), title="Imagery", flags=0)
    dem = chain.ask(f"{TRAIN}:TERRAIN", (0, 0.7), "DEM", "Elevation", "A DEM, in any CRS.", flags=0)
    help = "Or any other rasters of categories."
    geology = chain.ask(
        f"{TRAIN}:CATEGORICAL", (0, 1.4), title="Geology", help=help, flags=OPTIONAL
    )
    training = ask_for_training(chain, 2.1)
    reference = ask_for_reference(chain, 4.2, training)
    help = "An odd number. Larger windows remove larger specks, and narrow features with them."
    size = chain.ask(f"{SMOOTH}:SIZE", (0, 3.5), title="Smoothing window, in cells", help=help)
    stated = ask_for_statements(chain, 6.3, TRAIN, "FILL", "TILES")
    measured = chain.ask(f"{TRAIN}:MEASURED", (0, 7.7))

    # Wider radii blur ridges and valleys unless the training areas reach right up to them.
    inputs = {"RASTERS": bands, "CATEGORICAL": geology, "TERRAIN": dem, "TERRAIN_RADII": "1"}
    inputs |= {"MEASURED": measured, **stated}
    chain.step("train", TRAIN, "Train a network", (1.6, 0.6), **inputs, **training)
    applied = {
        "MODEL": output("train", "MODEL"),
        "RASTERS": [bands, geology, measured, dem],
        **stated,
    }
    chain.step("classify", CLASSIFY, "Classify", (1.6, 2.1), **applied)
    raw = {"INPUT": output("classify"), "PROBABILITIES": output("classify", "PROBABILITIES")}
    chain.step("smooth", SMOOTH, "Smooth", (1.6, 3.4), **raw, SIZE=size)
    chain.step("assess", ASSESS, "Assess accuracy", (1.6, 4.8), MAP=output("smooth"), **reference)
    chain.give("train", MODEL="Model", REPORT="Training report")
    chain.give("smooth", OUTPUT="Classification")
    chain.give("assess", REPORT="Accuracy report", TABLE="Class accuracies")
    return chain.finished()


def series() -> QgsProcessingModelAlgorithm:
    chain = ModelBuilder(
        "Map from many cloudy dates",
        "Fills the gaps in a time series, trains a network on it, then maps and assesses the "
        "classes. Use it for crops and other land cover that differ in their seasons, or where no "
        "single date is free of clouds.",
    )
    names = ("RASTERS", "MASKS", "MASK_VALUES", "DATES", "STEP", "METHOD")
    dates = {name: chain.ask(f"{SERIES}:{name}", (0, 0.7 * row)) for row, name in enumerate(names)}
    training = ask_for_training(chain, 4.2)
    reference = ask_for_reference(chain, 6.3, training)
    smooth = chain.ask(f"{TRAIN}:SMOOTH", (0, 5.6))
    dates |= ask_for_statements(chain, 8.4, SERIES, "FILL", "TILES", "UNITS")

    chain.step("series", SERIES, "Build the series", (1.6, 1.6), **dates)
    inputs = {"RASTERS": output("series"), "SMOOTH": smooth}
    chain.step("train", TRAIN, "Train and classify", (1.6, 4), **inputs, **training)
    chain.step("assess", ASSESS, "Assess accuracy", (1.6, 6.6), MAP=output("train"), **reference)
    chain.give("series", OUTPUT="Series")
    chain.give("train", "OUTPUT", OUTPUT="Classification", MODEL="Model", REPORT="Training report")
    chain.give("assess", REPORT="Accuracy report", TABLE="Class accuracies")
    return chain.finished()


def cleaning() -> QgsProcessingModelAlgorithm:
    chain = ModelBuilder(
        "Clean, train and classify (chain)",
        "Sets aside the samples that look wrong, trains a network on the rest and classifies the "
        "rasters. The accuracy is of all samples, the rejected ones too. Use it where the labels "
        "come from an old map or from several people, and look at the rejected samples afterwards.",
    )
    stack = {
        name: chain.ask(f"{TRAIN}:{name}", (0, 2 + 0.7 * index), flags=OPTIONAL * bool(index))
        for index, name in enumerate(("RASTERS", "CATEGORICAL", "ANGLES"))
    }
    training = ask_for_training(chain, 0)
    stack["MEASURED"] = chain.ask(f"{TRAIN}:MEASURED", (0, 4.1))
    stated = ask_for_statements(chain, 4.8, TRAIN, "FILL", "TILES")
    # The trainer cleans for itself, in each fold. The first step shows what its last fit rejects.
    samples = {**stack, **stated, **training, "MAX_PER_CLASS": SAME_CAP}
    chain.step("clean", "terraglass:clean_samples", "Find the wrong samples", (1.6, 1.2), **samples)
    chain.step("train", TRAIN, "Clean and train", (1.6, 2.8), **samples, CLEAN=True)
    applied = {"MODEL": output("train", "MODEL"), "RASTERS": list(stack.values()), **stated}
    chain.step("classify", CLASSIFY, "Classify", (1.6, 4.5), **applied)
    chain.give("clean", REJECTED="Samples rejected")
    chain.give("train", MODEL="Model", REPORT="Training report")
    chain.give("classify", OUTPUT="Classification", CONFIDENCE="Confidence")
    return chain.finished()


def erosion() -> QgsProcessingModelAlgorithm:
    chain = ModelBuilder(
        "Learn erosion risk (chain)",
        "Labels the cells whose soil loss, R·K·LS·C·P, exceeds a tolerance, and lets a quickprop "
        "network learn them from the factors in one corner of the map. Use it to see how far a "
        "rule that was learned in one place carries: the network's map is compared with the "
        "equation's in every cell outside the corner.",
    )
    rows = {"R": 0.7, "K": 2.1, "LS": 2.8, "C": 3.5, "P": 4.2, "TOLERANCE": 1.4}
    factors = {name: chain.ask(f"{SOIL_LOSS}:{name}", (0, row)) for name, row in rows.items()}
    title, help = "Corner to learn from", "It must hold cells above and below the tolerance."
    corner = chain.ask(f"{SOIL_LOSS}:EXTENT", (0, 4.9), "CORNER", title, help, flags=0)

    chain.step("rule", SOIL_LOSS, "Label the whole map", (1.5, 0.3), **factors)
    chain.step("corner", SOIL_LOSS, "Label the corner", (1.5, 3), **factors, EXTENT=corner)
    inputs = [factors[name] for name in ("LS", "K", "C", "P")]
    settings = {"OPTIMIZER": QUICKPROP, "HIDDEN": "12", "LABELS": output("corner")}
    chain.step(
        "train",
        TRAIN,
        "Train by quickprop",
        (1.5, 5.7),
        RASTERS=inputs,
        MEASURED=inputs,
        **settings,
    )
    outline = "native:polygonfromlayerextent"
    chain.step("outline", outline, "Outline the corner", (2.7, 3.4), INPUT=output("corner"))
    maps = {"MAP": output("train"), "REFERENCE": output("rule"), "TRAINING": output("outline")}
    chain.step("assess", COMPARE, "Compare the rest", (2.7, 4.6), **maps, MATCH_CODES=True)
    chain.give("rule", LOSS="Soil loss", OUTPUT="Areas as calculated")
    chain.give(
        "train", "OUTPUT", OUTPUT="Areas as learned", MODEL="Model", REPORT="Training report"
    )
    chain.give("assess", REPORT="Accuracy report")
    return chain.finished()


CHAINS = {
    "chain_terrain": terrain,
    "chain_cleaning": cleaning,
    "chain_erosion": erosion,
    "chain_series": series,
}

if __name__ == "__main__":
    with loaded_provider():
        FOLDER.mkdir(exist_ok=True)
        for name, build in CHAINS.items():
            build().toFile(str(FOLDER / f"{name}.model3"))
