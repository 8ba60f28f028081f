"""The reports of change: as mapped from two dates, and as estimated from labelled points."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

import numpy as np

from ..accuracy.change import ChangeAssessment
from ..accuracy.estimation import Estimate
from ..accuracy.inference import Inference
from ..base.wording import counted, percent
from ..change.mapping import STRENGTH_COLOURS, Change
from ..samples.table import Table
from .assessment import AreaFormat, area_basis, percents_with_bounds
from .document import (
    Caution,
    Element,
    Headlines,
    ReportTable,
    Section,
    TableCell,
    render_report,
    titled_bullets,
)
from .map_comparison import TO_PUBLISH, difference_picture, gains_and_losses, largest_transitions
from .map_pictures import class_map_picture, class_panels, image_panels, stretched_picture
from .tables import class_cells, matrix_table


def change_report(change: Change) -> str:
    """Return the report of `map_change` as HTML."""
    total, unit = change.areas.sum(), change.cell_areas.unit
    shown, picture = AreaFormat(total), change.picture
    figures = [
        (f"{shown(change.changed_area)} {unit.symbol}", "changed"),
        (percent(change.changed_area / total), f"of the {shown(total)} {unit.symbol} compared"),
    ]
    titles = [f"{when}: {name}" for when, name in zip(("Before", "After"), change.names)]
    summary: list[Element] = [
        Headlines(figures),
        *map(Caution, change.cautions),
        f"These areas include the map's errors. {TO_PUBLISH}",
        image_panels(picture.images, titles, picture.grid, "The two dates, each stretched alone."),
        _change_picture(change),
    ]
    sections = [Section("Change", summary)]
    if change.has_classes:
        other = (
            f"In another {shown(change.unclassed_area)} {unit.symbol} the images differ, but the "
            "class does not. That may be a harvest, a cloud, or a cover that the model lacks."
        )
        sections += [
            Section("Gains and losses", [gains_and_losses(change.matrix, unit, shown), other]),
            largest_transitions(change.transitions, unit, shown),
        ]
    caption = "Above 1, a cell differs clearly more than the two dates do as a whole."
    strength: list[Element] = [
        stretched_picture(picture.strength, STRENGTH_COLOURS, picture.grid, "Strength", caption),
        f"The dates were compared by iMAD (Nielsen 2007), on {change.grid.describe()}. "
        + area_basis(change.cell_areas),
    ]
    subtitle = "From “{}” to “{}”".format(*change.names)
    return render_report(
        "Change between two dates", subtitle, [*sections, Section("Strength of change", strength)]
    )


def _change_picture(change: Change) -> Element:
    grid, pairs, count = change.picture.grid, change.picture.pairs, len(change.legend)
    later, earlier = np.divmod(pairs, count)
    if change.has_classes:
        return difference_picture(later, earlier, later < count, grid, change.legend, True)
    return class_panels(later[None], (), grid, change.legend, "The cells that changed.")


def change_assessment_report(assessment: ChangeAssessment) -> str:
    """Return the report of `assess_change` as HTML."""
    detection, at = assessment.detection, assessment.position
    inference, unit = cast(Inference, detection.inference), detection.unit.symbol
    shown = AreaFormat(detection.mapped_areas.sum())
    figures = [
        (areas_with_bounds(assessment.changed, shown)[0], f"{unit} changed"),
        (shown(assessment.mapped_change), f"{unit} on the map"),
        (percents_with_bounds(inference.users)[at], "of the mapped change is real"),
        (percents_with_bounds(inference.producers)[at], "of the real change is mapped"),
    ]
    summary: list[Element] = [
        Headlines(figures),
        *map(Caution, detection.cautions),
        "A point has changed if its two classes differ. Each is weighted by the stratum that it "
        "was drawn in (Stehman 2014). Brackets give the 95 % confidence bounds.",
        class_map_picture(detection.source, "The map that was assessed."),
    ]
    net = assessment.gains.value - assessment.losses.value
    columns: dict[str, Iterable[str | TableCell]] = {
        "Class": class_cells(assessment.legend),
        f"Gained, {unit}": areas_with_bounds(assessment.gains, shown),
        f"Lost, {unit}": areas_with_bounds(assessment.losses, shown),
        f"Net, {unit}": map(shown.signed, net),
    }
    caption = (
        "These are corrected for the map's errors: publish them with their bounds. More points in "
        f"the stable stratum lower the upper bounds. {area_basis(detection.source.cell_areas)}"
    )
    points = [matrix_table(detection.counts, "In points.")]
    sections = [
        Section("Change", summary),
        Section("Gains and losses", [ReportTable.of_columns(columns, caption)]),
        Section("Confusion matrix", [*points, *titled_bullets("Left out:", detection.left_out)]),
    ]
    subtitle = f"“{detection.source.name}”: {counted(int(detection.counts.total), 'point')}"
    return render_report("Areas of change", subtitle, sections)


def gain_and_loss_table(assessment: ChangeAssessment) -> Table:
    """Return a row for each class, with its gain and its loss, and their bounds."""
    unit = assessment.detection.unit.suffix
    areas = {
        f"{name}{part}_{unit}": values
        for name, estimate in (("gain", assessment.gains), ("loss", assessment.losses))
        for part, values in (
            ("", estimate.value),
            ("_lower", estimate.lower),
            ("_upper", estimate.upper),
        )
    }
    return Table({"class": assessment.legend.names, **areas})


def areas_with_bounds(estimate: Estimate, shown: AreaFormat) -> list[str]:
    return [
        f"{shown(value)} ({shown(lower)}–{shown(upper)})"
        for value, _, lower, upper in zip(*estimate)
    ]
