"""The assessment of a map of a quantity as a report, and as a layer of residuals."""

from __future__ import annotations

import numpy as np

from ..accuracy.quantities import QuantityAssessment
from ..base.wording import counted, percent
from ..samples.table import Table
from .document import Caution, Element, Headlines, Section, render_report, titled_bullets
from .map_pictures import value_map_picture
from .quantity_plots import interval_plot, observed_against_predicted, residual_map
from .quantity_sections import MEANINGS, error_headlines
from .tables import short_number


def quantity_assessment_report(assessment: QuantityAssessment) -> str:
    """Return the report as HTML."""
    count, name = counted(len(assessment.observed), "sample"), assessment.name
    residuals = assessment.predicted - assessment.observed
    places = [
        value_map_picture(assessment.stack, name, "The map that was assessed."),
        residual_map(assessment.positions, residuals, name),
    ]
    samples: list[Element] = [
        f"{count}: a line or a polygon is compared with the mean of its cells."
    ]
    samples += titled_bullets("Left out:", assessment.left_out)
    sections = [_summary(assessment), *_intervals(assessment), Section("On the map", places)]
    subtitle = f"“{assessment.stack.base.name}” against “{name}”: {count}"
    sections.append(Section("Reference samples", samples))
    return render_report("Accuracy of a quantity", subtitle, sections)


def residual_table(assessment: QuantityAssessment) -> Table:
    """Return a point for each sample, with its observed and predicted value."""
    observed, predicted = assessment.observed, assessment.predicted
    columns = {"observed": observed, "predicted": predicted, "residual": predicted - observed}
    if assessment.bounds is not None:
        columns |= dict(
            zip(("lower", "upper", "covered"), (*assessment.bounds, assessment.covered))
        )
    return Table(columns, assessment.positions, assessment.stack.grid.crs)


def _summary(assessment: QuantityAssessment) -> Section:
    blocks: list[Element] = [
        Headlines(error_headlines(assessment.scores, assessment.basis)),
        *map(Caution, assessment.cautions),
        "The figures describe these samples. They hold for the whole map only if the samples were "
        "placed at random."
        if assessment.weights is None
        else "Each point is weighted by its stratum, so the figures hold for the whole map.",
        MEANINGS,
        observed_against_predicted(assessment.observed, assessment.predicted, assessment.name),
    ]
    return Section(
        "Accuracy of the map" if assessment.weights is not None else "Accuracy on chosen samples",
        blocks,
    )


def _intervals(assessment: QuantityAssessment) -> list[Section]:
    if assessment.bounds is None or assessment.coverage is None:
        return []
    (share, least, most), (lower, upper) = assessment.coverage, assessment.bounds
    figures = [
        (f"{percent(share)} ({100 * least:.1f}–{100 * most:.1f})", "of the values lie inside"),
        (percent(assessment.level, 0), "should lie inside"),
        (short_number(np.average(upper - lower, weights=assessment.weights)), "mean width"),
    ]
    blocks: list[Element] = [
        Headlines(figures),
        "The brackets give the 95 % confidence bounds of the coverage.",
        interval_plot(assessment.observed, lower, upper, assessment.name),
    ]
    return [Section("Prediction intervals", blocks)]
