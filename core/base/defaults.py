"""The defaults and names that the tools declare.

QGIS reads these as it starts, so they stand apart from the code that uses them.
"""

from __future__ import annotations

from .settings import AutoNumber, Integer, Number, named

EXTENSION = "tgmodel"
EXTENSIONS = ("tif", "tiff")  # of the rasters that are written
QGIS, GDAL, GRASS = DIALECTS = ("QGIS raster calculator", "gdal_calc", "r.mapcalc")

DEFAULT_CAP = 5_000  # samples of one class
DEFAULT_QUANTITY_CAP = 20_000  # samples of a quantity, or of fractions
DEFAULT_FOLDS = 5
DEFAULT_SPLITS, DEFAULT_PARTS = 10, 3  # of a comparison
DEFAULT_COUNT = 20  # of suggested locations
LABEL_FIELD = "reference"  # of validation points
DATE_FIELDS = "before", "after"  # in its place, in a sample for change

NOTABLE_LOSS = 0.05  # the share of samples or cells above which a loss is a warning
OUTLIER_FACTOR = 4.0
RATIO = 1.75  # of the distances that mark an area as mislabelled

MOST_NODES = 10  # in a layer of a figure
READING_SECONDS = 5.0  # for a figure's sketch of the scene
MOST_FRAMES = 100
FRAMES_A_SECOND = 3.0
ROUNDS_FOR_A_MAP, ROUNDS_FOR_A_CELL = 16, 256  # of the inputs' contributions

SEED = named(
    "SEED",
    Integer("Random seed", 0, "The same seed gives the same result.", 0, 2**31 - 1, advanced=True),
)
SNAPSHOT = named(
    "SNAPSHOT",
    AutoNumber(
        "Snapshot",
        None,
        "The epoch whose state is used. Left out, the final state.",
        0,
        2**31,
        advanced=True,
    ),
)
LARGEST_SMOOTH = 16
FEWEST_KRIGED = 30  # samples; fewer cannot show a variogram

SMOOTH = named(
    "SMOOTH",
    Integer(
        "Smoothing radius, in cells",
        0,
        "Removes speckle from the map, and keeps the edges and thin features that the rasters "
        "show. 2 suits most land-cover maps. The held-out accuracy includes it. 0 turns it off.",
        0,
        LARGEST_SMOOTH,
    ),
)
THRESHOLD = named(
    "THRESHOLD",
    AutoNumber(
        "Threshold for two classes",
        None,
        "The probability from which a cell gets the second class, such as 1 or “true”. Lower it to "
        "miss less of that class.",
        0,
        1,
        advanced=True,
    ),
)
LEVEL = named(
    "LEVEL",
    Number(
        "Level of the intervals",
        0.9,
        "The share of true values that should lie between the lower and the upper bound.",
        0.5,
        0.99,
    ),
)


MAX_NODES = named(
    "MAX_NODES",
    Integer(
        "Most hidden nodes",
        12,
        "The copy has fewer if they are enough. Fewer nodes are easier to read, and more agree "
        "better with the model.",
        1,
        64,
    ),
)
MIN_AGREEMENT = named(
    "MIN_AGREEMENT",
    Number(
        "Agreement that is enough",
        0.99,
        "Nodes are removed for as long as this share of the cells keeps its class. For a quantity "
        "or fractions it is R². Lower it to get fewer and plainer nodes.",
        0.5,
        1,
        advanced=True,
    ),
)


def on_held_out(noun: str = "samples") -> str:
    """Return the words after a held-out score, which tell it apart from the map's accuracy."""
    return f"on held-out training {noun}"
