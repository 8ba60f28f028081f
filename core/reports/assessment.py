"""An accuracy assessment as a report, and as a table with a row for each class."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast

import numpy as np

from ..accuracy.assessment import Assessment
from ..accuracy.estimation import Estimate
from ..accuracy.inference import Inference
from ..base.wording import counted, percent
from ..figures.page import INK
from ..rasters.ground import HECTARES, CellAreas
from ..samples.table import Table
from ..targets.matrix import ErrorMatrix
from .document import (
    Caution,
    Element,
    Headlines,
    Picture,
    ReportTable,
    Section,
    render_report,
    titled_bullets,
)
from .map_pictures import class_map_picture
from .plots import key_beside, name_rows, plot
from .ranking_plots import calibration_plot, roc_plot
from .tables import accuracy_table, class_cells, coefficient, matrix_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BARS = 30
_COUNTED = (
    "These figures describe the reference samples, not the whole map: classes count as often as "
    "they were sampled, and places chosen by eye are easier than the rest. For estimates with "
    "confidence intervals, label the points from Validation sample."
)
_BY_MAP_CLASS = (
    "The points are taken as a random sample within each class of this map, and weighted by the "
    "classes' areas (Olofsson et al. 2014). Brackets give the 95 % confidence bounds."
)
_BY_STRATUM = (
    "Each point is weighted by the stratum that it was drawn in, so the estimates hold even if the "
    "map has changed since (Stehman 2014). Brackets give the 95 % confidence bounds."
)


class AreaFormat:
    """Writes areas with as many decimals as suit the whole map."""

    def __init__(self, total: float) -> None:
        self._digits = int(np.clip(4 - math.floor(math.log10(total)), 0, 8))

    def __call__(self, area: float) -> str:
        return "–" if math.isnan(area) else f"{area:,.{self._digits}f}"

    def signed(self, area: float) -> str:
        return ("+" if area > 0 else "") + self(area)


def assessment_report(assessment: Assessment) -> str:
    """Return the report as HTML."""
    counts = assessment.counts
    sections = [_summary(assessment), _classes(assessment), *_ranking(assessment)]
    sections += [_areas(assessment), _matrices(assessment), _samples(assessment)]
    sizes = counted(len(counts.legend), "class", "classes"), counted(int(counts.total), "sample")
    return render_report(
        "Accuracy assessment", f"“{assessment.source.name}”: {', '.join(sizes)}", sections
    )


def assessment_table(assessment: Assessment) -> Table:
    """Return a row for each class. What only a probability sample can give is NaN without one."""
    matrix, inference = assessment.matrix, assessment.inference
    blank, unit = np.full(len(matrix.legend), np.nan), assessment.unit.suffix
    if inference:
        users, producers, areas = inference.users, inference.producers, inference.areas
    else:
        values = matrix.users, matrix.producers, blank
        users, producers, areas = (Estimate(it, blank, blank, blank) for it in values)
    codes = zip(matrix.legend.codes.tolist(), assessment.mapped_areas)
    return Table(
        {
            "class": matrix.legend.names,
            "code": [code if area else None for code, area in codes],
            "samples": assessment.counts.reference_totals,
            "user_accuracy": users.value,
            "user_ci": users.margin,
            "producer_accuracy": producers.value,
            "producer_ci": producers.margin,
            "f1": matrix.f1,
            f"mapped_{unit}": assessment.mapped_areas,
            f"area_{unit}": areas.value,
            f"area_ci_{unit}": areas.margin,
            "user_lower": users.lower,
            "user_upper": users.upper,
            "producer_lower": producers.lower,
            "producer_upper": producers.upper,
            f"area_lower_{unit}": areas.lower,
            f"area_upper_{unit}": areas.upper,
            **_in_cells(assessment),
        }
    )


def _in_cells(assessment: Assessment) -> dict[str, np.ndarray]:
    """Return the mapped and the estimated areas in cells, if the map has no CRS."""
    cell = assessment.source.cell_areas.uniform
    if assessment.unit == HECTARES or cell is None:
        return {}
    mapped = np.rint(assessment.mapped_areas / cell).astype(np.int64)
    estimated = assessment.inference.areas.value if assessment.inference else mapped * np.nan
    return {"mapped_cells": mapped, "area_cells": estimated / cell}


def overall_text(assessment: Assessment) -> str:
    if assessment.inference:
        return percents_with_bounds(assessment.inference.overall)[0]
    return percent(assessment.matrix.overall)


def agreement_headlines(matrix: ErrorMatrix) -> list[tuple[str, str]]:
    return [
        (percent(matrix.overall), "overall"),
        (percent(matrix.balanced), "balanced"),
        (percent(matrix.quantity_disagreement), "quantity disagreement"),
        (percent(matrix.allocation_disagreement), "allocation disagreement"),
        (coefficient(matrix.kappa), "kappa"),
    ]


def _summary(assessment: Assessment) -> Section:
    inference = assessment.inference
    overall = overall_text(assessment), f"overall accuracy {assessment.basis}"
    figures = [overall, *agreement_headlines(assessment.matrix)[1:]]
    blocks: list[Element] = [
        Headlines(figures),
        *map(Caution, assessment.cautions),
        (_BY_STRATUM if inference.recorded_strata else _BY_MAP_CLASS) if inference else _COUNTED,
        "Balanced accuracy counts each class the same. Quantity disagreement is the error from "
        "mapping too much or too little of a class, and allocation disagreement that from mapping "
        "it in the wrong places.",
        class_map_picture(assessment.source, "The map that was assessed."),
    ]
    return Section("Accuracy of the map" if inference else "Accuracy on chosen samples", blocks)


def _classes(assessment: Assessment) -> Section:
    counts, inference = assessment.counts, assessment.inference
    if inference is None:
        return Section("Classes", [accuracy_table(counts)])
    texts = (
        percents_with_bounds(inference.users),
        percents_with_bounds(inference.producers),
        map(percent, inference.matrix.f1),
    )
    return Section("Classes", [accuracy_table(counts, accuracies=texts)])


def _ranking(assessment: Assessment) -> list[Section]:
    if assessment.ranking is None:
        return []
    name, roc, bins = assessment.ranking
    specificity, sensitivity = assessment.matrix.producers
    figures = [
        (f"{roc.area:.3f}", "AUC"),
        (percent(sensitivity), "sensitivity"),
        (percent(specificity), "specificity"),
    ]
    blocks: list[Element] = [
        Headlines(figures),
        roc_plot(roc.false_rates, roc.true_rates, roc.area, name, (1 - specificity, sensitivity)),
        calibration_plot(*bins, name)
        if bins
        else "The values do not lie between 0 and 1, so their calibration cannot be judged.",
    ]
    return [Section("Probabilities", blocks)]


def _areas(assessment: Assessment) -> Section:
    mapped, inference = assessment.mapped_areas, assessment.inference
    shown = AreaFormat(mapped.sum())
    unit = assessment.unit.symbol
    header = ["Class", f"Mapped, {unit}", "Share of the map"]
    columns = [list(map(shown, mapped)), list(map(percent, mapped / mapped.sum()))]
    if cells := _in_cells(assessment):
        header.insert(1, "Mapped, cells")
        columns.insert(0, [f"{count:,}" for count in cells["mapped_cells"]])
    caption = "Mapped areas include the map's errors. "
    if inference:
        header += [f"Estimated, {unit}", "Lower bound", "Upper bound", "Olofsson's half-width"]
        value, margin, lower, upper = inference.areas
        columns += [list(map(shown, column)) for column in (value, lower, upper, margin)]
        caption += (
            "Estimated areas are corrected for them: publish these, with their 95 % bounds. The "
            "half-width is 1.96 standard errors, which is too narrow for rare classes. "
        )
    rows = list(zip(class_cells(assessment.matrix.legend), *columns))
    caption += area_basis(assessment.source.cell_areas)
    blocks: list[Element] = [ReportTable(header, rows, caption)]
    if inference and len(mapped) <= _MOST_BARS:
        blocks.append(area_plot(assessment))
    return Section("Areas", blocks)


def area_basis(areas: CellAreas) -> str:
    """Return a sentence on how the cells were measured."""
    if areas.uniform is None:
        return "The CRS distorts areas, so each cell was measured on the ellipsoid."
    cause = "" if areas.unit == HECTARES else " Hectares are unknown, since the map has no CRS."
    return f"Each cell covers {areas.uniform:,.6g} {areas.unit.symbol}.{cause}"


def area_plot(assessment: Assessment) -> Picture:
    """Return a chart of the areas that a probability sample estimates."""
    estimate = cast(Inference, assessment.inference).areas
    return plot(
        lambda figure: _draw_areas(figure, assessment, estimate),
        "Estimated areas with their 95 % confidence bounds, beside the mapped ones.",
        height=0.9 + 0.3 * len(estimate.value),
    )


def _draw_areas(figure: Figure, assessment: Assessment, estimate: Estimate) -> None:
    axes, legend = figure.subplots(), assessment.matrix.legend
    rows, (areas, _, lower, upper) = np.arange(len(legend)), np.nan_to_num(estimate)
    margins = [areas - lower, upper - areas]
    axes.barh(rows, areas, 0.62, color=legend.colours, alpha=0.85)
    look = {"color": INK, "linestyle": "none"}
    axes.errorbar(estimate.value, rows, xerr=margins, capsize=3, label="Estimated", **look)
    axes.plot(assessment.mapped_areas, rows, "D", ms=5, mfc="white", label="Mapped", **look)
    name_rows(axes, legend.names, assessment.unit.name.capitalize())
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter("{x:,.10g}")
    key_beside(axes)


def _matrices(assessment: Assessment) -> Section:
    tables = [matrix_table(assessment.counts, "In samples.")]
    if assessment.inference:
        caption = "In per cent of the area. The accuracies above come from this one."
        tables.append(
            matrix_table(assessment.inference.matrix, caption, lambda x: f"{100 * x:.2f}")
        )
    return Section("Confusion matrix", tables)


def _samples(assessment: Assessment) -> Section:
    used = f"{counted(int(assessment.counts.total), 'sample')}: one for each point, and for each "
    text = f"{used}cell of a line or polygon. {assessment.matching}"
    return Section("Reference samples", [text, *titled_bullets("Left out:", assessment.left_out)])


def percents_with_bounds(estimate: Estimate) -> list[str]:
    return [
        "–" if math.isnan(value) else f"{percent(value)} ({100 * lower:.1f}–{100 * upper:.1f})"
        for value, _, lower, upper in zip(*estimate)
    ]
