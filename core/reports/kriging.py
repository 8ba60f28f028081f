"""The section of a training report on kriging."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np

from ..base.progress import Progress
from ..base.wording import percent
from ..figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR, tidy_axes
from ..maps.outputs import make_products
from ..maps.preview import Preview
from ..methods.kriging import ordinary_kriging
from ..models.surface import Surface
from ..rasters.ground import ground_points
from ..rasters.styles import Stretch
from ..targets.scores import QuantityScores
from ..validation.folds import training_mask
from ..validation.held_out import HeldOut
from ..validation.training import Training
from .document import Element, Picture, ReportTable, Section
from .map_pictures import stretched_picture
from .plots import plot
from .tables import coefficient, short_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def kriging_section(training: Training, preview: Preview | None, progress: Progress) -> Section:
    """Return what the rasters and the place explain, the variogram, and the kriged surface."""
    model, validation = training.model, training.validation
    if model.surface is None:
        return Section("Kriging", [])
    reach, weight = model.surface.describe_range(), percent(model.surface.slope, 0)
    blocks: list[Element] = [
        f"The model's errors were kriged. Within about {reach} of the samples the place corrects "
        "the map, and beyond that the rasters decide alone. Near the samples, the result from the "
        f"rasters has a weight of {weight}."
    ]
    if validation and validation.held_out:
        blocks.append(_shares(training, validation.held_out, progress))
    blocks.append(_variogram(model.surface, model.target.log))
    if preview:
        (plane,) = preview.products(model, ["kriged"])
        (product,) = make_products(model, None, ["kriged"])
        caption = "What kriging adds. Red raises the map, and blue lowers it."
        name, stretch = product.layout.band_names[0], cast(Stretch, product.colouring)
        blocks.append(stretched_picture(plane[0], stretch, preview.grid, name, caption))
    return Section("Kriging", blocks)


def _shares(training: Training, held_out: HeldOut, progress: Progress) -> ReportTable:
    samples, tested = training.samples, held_out.tested
    observed, points = samples.supervised()[0], ground_points(samples.places, samples.crs)
    folds, ordinary = np.unique(held_out.folds[tested]), np.empty(len(samples))
    for index, fold in enumerate(folds):
        own = held_out.folds == fold
        rest = training_mask(samples, own, training.model.smooth)
        step = progress.step(index, len(folds))
        ordinary[own] = ordinary_kriging(points[rest], observed[rest], points[own], step)
    rows = []
    for name, predicted in (
        ("The rasters alone", held_out.unkriged),
        ("The place alone (ordinary kriging)", ordinary),
        ("Both: this model", held_out.predicted),
    ):
        scores = QuantityScores.of(predicted[tested], observed[tested], samples.weights[tested])
        rows.append([name, coefficient(scores.r2), short_number(scores.rmse)])
    caption = "All are measured on the same held-out samples. Each fold was kriged without them."
    return ReportTable(["Predicted from", "R²", "RMSE"], rows, caption)


def _variogram(surface: Surface, log: bool) -> Picture:
    variogram, (distances, halves) = surface.variogram, surface.lags.T
    line = np.linspace(0, distances.max(initial=0) or variogram.range, 100)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.plot(distances, halves, "o", color=TRAINING_COLOUR, label="Pairs of samples")
        axes.plot(line, variogram.at(line), color=HELD_OUT_COLOUR, label="Exponential model")
        axes.set(
            xlabel="Distance" + ", m" * bool(surface.grid.crs),
            ylabel="Semivariance",
            xlim=(0, None),
            ylim=(0, None),
        )
        axes.legend(frameon=False, loc="lower right")
        tidy_axes(axes)

    nugget = percent(variogram.nugget / (variogram.nugget + variogram.sill), 0)
    caption = (
        "The variogram of the residuals, as a share of the variance of the samples"
        f"{' on a log scale' * log}. The nugget is {nugget} of its height: no sample nearby can "
        "explain that part. The line is fitted to the samples themselves, by maximum likelihood, "
        "so it need not pass through the dots."
    )
    return plot(draw, caption, 6, 3)
