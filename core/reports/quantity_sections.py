"""The sections of a training report on a quantity or on fractions: errors, map and samples."""

from __future__ import annotations

from typing import cast

import numpy as np

from ..base.defaults import LEVEL
from ..base.progress import Progress
from ..base.wording import percent
from ..maps.intervals import held_out_coverage
from ..maps.preview import Preview
from ..models.model import Model
from ..targets.quantity import Quantity
from ..targets.scores import QuantityScores
from ..validation.cross_validation import Validation
from ..validation.folds import held_out_label
from ..validation.training import Training
from .document import Element, Headlines, ReportTable, Section, TableCell
from .holding_out import map_accuracy_note, training_headline
from .map_pictures import value_panels
from .quantity_plots import interval_plot, observed_against_predicted, residual_map
from .tables import class_cells, coefficient, percentage_points, short_number
from .training_record import sample_sizes, smoothing_note

_MOST_PANELS = 16
_LEVELS = (0.5, 0.8, LEVEL.default, 0.95)
MEANINGS = (
    "R² is the share of the variance that is explained: below 0, the mean of the samples would do "
    "better. RMSE is the root mean square error, and MAE the mean absolute error. A positive bias "
    "means that predictions are too high. Lin's concordance is 1 where all equal the observed."
)


def error_headlines(scores: QuantityScores, where: str) -> list[tuple[str, str]]:
    """Return R², RMSE, MAE, bias and concordance. `where` follows the first."""
    return [
        (coefficient(scores.r2), f"R² {where}"),
        (short_number(scores.rmse), "RMSE"),
        (short_number(scores.mae), "MAE"),
        (short_number(scores.bias, signed=True), "bias"),
        (coefficient(scores.concordance), "concordance"),
    ]


def quantity_accuracy(
    training: Training, validation: Validation, progress: Progress
) -> list[Section]:
    """Return the main figures, the errors as plots, and the intervals' coverage."""
    samples, held_out = training.samples, validation.held_out
    target, scores = cast(Quantity, training.model.target), cast(QuantityScores, validation.scores)
    figures = [
        *error_headlines(scores, held_out_label(samples)),
        training_headline(training, progress),
    ]
    units = f"Errors are in the units of “{target.name}”"
    units += _log_scale_note(target) if target.log else "."
    summary: list[Element] = [
        Headlines(figures),
        f"{MEANINGS} {units} {map_accuracy_note(samples)}",
    ]
    plots: list[Element] = []
    if held_out:
        rows = held_out.tested
        observed, predicted = samples.supervised()[0][rows], held_out.predicted[rows]
        plots.append(observed_against_predicted(observed, predicted, target.name, target.log))
        if samples.positions is not None:
            plots.append(residual_map(samples.positions[rows], predicted - observed, target.name))
    return [
        Section("Accuracy", summary),
        Section("Held-out errors", plots),
        Section("Prediction intervals", _intervals(training, target.name, progress)),
    ]


def quantity_map(model: Model, preview: Preview, progress: Progress) -> list[Element]:
    target = model.target
    caption = f"“{target.map_title}”, as the saved model maps it.{smoothing_note(model, preview)}"
    return [value_panels(preview.predicted(model, progress), (), preview.grid, target, caption)]


def quantity_samples(training: Training) -> list[Element]:
    values, target = training.samples.supervised()
    figures = [*np.percentile(values, [0, 50, 100]), values.mean(), values.std()]
    header = ["Quantity", "Minimum", "Median", "Maximum", "Mean", "Deviation"]
    caption = f"From {sample_sizes(training.samples)}."
    caption += " It was learned on a log scale." * target.log
    return [ReportTable(header, [[target.map_title, *(f"{x:,.5g}" for x in figures)]], caption)]


def _log_scale_note(target: Quantity) -> str:
    low, high = map(short_number, target.limits)
    return (
        f", though it was learned on a log scale. Results are multiplied by "
        f"{target.correction:.2f} to give the mean, so their bias here is close to 0. They are "
        f"held between {low} and {high}."
    )


def _intervals(training: Training, name: str, progress: Progress) -> list[Element]:
    found = held_out_coverage(training.model, _LEVELS, progress)
    if not found:
        return ["Too few samples were held out to check the intervals."]
    usual = min(found, key=lambda coverage: abs(coverage.level - LEVEL.default))
    figures = [
        (
            percent(usual.share),
            f"of held-out values lie in their {percent(usual.level, 0)} interval",
        ),
        (short_number(usual.width), "mean width"),
    ]
    rows = [[percent(it.level, 0), percent(it.share), short_number(it.width)] for it in found]
    return [
        Headlines(figures),
        "Each fold was checked against intervals made from the errors of the other folds. To map "
        "the bounds, run Predict with LOWER and UPPER.",
        ReportTable(["Level", "Real coverage", "Mean width"], rows),
        interval_plot(usual.observed, usual.lower, usual.upper, name),
    ]


def fraction_accuracy(
    training: Training, validation: Validation, progress: Progress
) -> list[Section]:
    """Return the errors of all classes together, then those of each."""
    samples, scores = training.samples, cast(QuantityScores, validation.scores)
    target = training.model.target
    rmse, mae = target.encode(np.array([scores.rmse, scores.mae]))
    figures = [
        (percentage_points(rmse), f"points RMSE {held_out_label(samples)}"),
        (percentage_points(mae), "points MAE"),
        (coefficient(scores.r2), "R²"),
        training_headline(training, progress),
    ]
    note = (
        "Errors are in percentage points of a cell, over all classes: a share of 30 % that is "
        "mapped as 40 % is off by 10 points. "
    )
    summary = Section("Accuracy", [Headlines(figures), note + map_accuracy_note(samples)])
    if validation.held_out is None:
        return [summary]
    tested = samples.subset(validation.held_out.tested)
    observed, predicted = map(
        target.encode, (tested.supervised()[0], validation.held_out.predicted)
    )
    rows: list[list[str | TableCell]] = []
    for name, own, found in zip(
        class_cells(training.model.legend), observed.T, predicted[validation.held_out.tested].T
    ):
        errors = QuantityScores.of(found, own, tested.weights)
        share = percent(np.average(own, weights=tested.weights))
        sizes = map(percentage_points, (errors.rmse, errors.mae, errors.bias))
        rows.append([name, share, *sizes, coefficient(errors.r2), coefficient(errors.concordance)])
    header = ["Class", "Mean share", "RMSE", "MAE", "Bias", "R²", "Concordance"]
    return [summary, Section("Errors by class", [ReportTable(header, rows, MEANINGS)])]


def fraction_map(model: Model, preview: Preview, progress: Progress) -> list[Element]:
    mapped = preview.predicted(model, progress)
    shown = np.sort(np.argsort(-np.nansum(mapped, axis=(1, 2)), kind="stable")[:_MOST_PANELS])
    caption = f"Each class's share of a cell.{smoothing_note(model, preview)}"
    if len(shown) < len(mapped):
        caption += f" These are the largest {len(shown)} of {len(mapped):,} classes."
    names = model.legend.subset(shown).names
    shares = Quantity("Share", usual_range=model.target.usual_range)
    return [value_panels(mapped[shown], names, preview.grid, shares, caption)]


def fraction_samples(training: Training) -> list[Element]:
    samples = training.samples
    shares = np.average(
        training.model.target.encode(samples.supervised()[0]), axis=0, weights=samples.weights
    )
    rows = list(zip(class_cells(training.model.legend), map(percent, shares)))
    return [ReportTable(["Class", "Mean share"], rows, f"From {sample_sizes(samples)}.")]
