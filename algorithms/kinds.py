"""What differs between the tools that learn each kind of target."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..core.base.defaults import on_held_out
from ..core.base.settings import Setting
from ..core.samples.options import SamplingOptions
from ..core.targets.target import CLASSES, FRACTIONS, QUANTITY
from ..core.validation.options import TrainingOptions
from .base import Group


class TargetTools(NamedTuple):
    """The words and parameters for one kind. In the first three, {} stands for the method's own."""

    key: str
    title: str
    summary: str
    keywords: tuple[str, ...]
    map_title: str
    map_help: str
    results: dict[str, str]  # a trainer's numeric outputs, with their descriptions
    section: Group
    label_field: str  # the parameter that names the labels' field in the training areas
    areas_help: str
    raster_help: str
    sampling: tuple[Setting[Any], ...]  # besides the options that all kinds have
    idle_options: tuple[Setting[Any], ...]  # those of `TrainingOptions` that do not apply
    suitability: bool = False  # whether trainers have the output SUITABILITY
    raster_folded: bool = True  # whether LABELS is an advanced parameter


_KEEPING = "To keep the model after QGIS closes, give it a file name."
_ERRORS = {"R2": f"R² {on_held_out()}", "RMSE": f"Root mean squared error {on_held_out()}"}
_OF_A_QUANTITY = (TrainingOptions.kriging, TrainingOptions.valid_range)
_THRESHOLDS = (TrainingOptions.threshold, TrainingOptions.threshold_rule)
KINDS = {
    CLASSES: TargetTools(
        "train_{}",
        "{} classifier",
        "{}\n\nTo learn your classes, choose rasters, training areas and their class field. "
        f"Maps of categories, such as geology, go under Categorical rasters.\n\n{_KEEPING} For "
        "probability maps, run Classify next: it opens with this model.",
        ("supervised", "land cover", "susceptibility"),
        "Classification",
        "The rasters, classified by the new model.",
        {
            "ACCURACY": f"Accuracy {on_held_out()}",
            "AUC": f"AUC {on_held_out()}, for two classes",
            "BOYCE": f"Boyce index {on_held_out()}, with background points",
        },
        section=Group.TRAIN,
        label_field="CLASS_FIELD",
        areas_help="Points, lines or polygons of known class, in any CRS.",
        raster_help="A raster of classes, instead of training areas. Its nodata is unlabelled.",
        sampling=(SamplingOptions.max_per_class, SamplingOptions.background),
        idle_options=_OF_A_QUANTITY,
        suitability=True,
    ),
    QUANTITY: TargetTools(
        "regress_{}",
        "{} regression",
        "{}\n\nTo map a quantity, choose the rasters, the places where it was measured and their "
        "value field. The map comes from the rasters' values, and kriging can add the place."
        f"\n\n{_KEEPING} For lower and upper bounds, run Predict next: it opens with this model.",
        ("regression", "quantity", "continuous", "soil", "biomass", "kriging", "interpolation"),
        "Prediction",
        "The quantity over the rasters, in its own units.",
        _ERRORS,
        section=Group.REGRESS,
        label_field="VALUE_FIELD",
        areas_help="Points, lines or polygons where the quantity was measured, in any CRS.",
        raster_help="A raster of the quantity, instead of training areas. "
        "Finer cells are averaged.",
        sampling=(SamplingOptions.log_scale, SamplingOptions.max_samples, SamplingOptions.quantity),
        idle_options=_THRESHOLDS,
    ),
    FRACTIONS: TargetTools(
        "train_fractions",
        "Fractions of classes (unmixing)",
        "Trains a neural network to give each class's share of a cell. The shares sum to one. "
        "Use it where cells are larger than the things that you map, as for tree cover or sealed "
        "ground.\n\nIt learns from a finer raster of classes, or from ordinary training areas by "
        "mixing their cells at random. It also learns measured parts of a whole, such as sand, "
        f"silt and clay.\n\n{_KEEPING} Apply it to other rasters with Predict.",
        ("regression", "unmixing", "subpixel", "cover", "proportion", "composition", "texture"),
        "Fractions",
        "A band for each class or part. They sum to one, or to the measured whole.",
        _ERRORS,
        section=Group.REGRESS,
        label_field="CLASS_FIELD",
        areas_help="Points, lines or polygons of one class each. Their cells are mixed at random.",
        raster_help="A raster of classes with finer cells than the inputs, "
        "instead of training areas.",
        sampling=(SamplingOptions.fraction_fields, SamplingOptions.max_samples),
        idle_options=(TrainingOptions.clean, *_THRESHOLDS, *_OF_A_QUANTITY),
        raster_folded=False,
    ),
}
