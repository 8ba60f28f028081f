"""The report that explores samples before any training."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable

import numpy as np

from ..advice.exploration import BAD_OVERLAP, Exploration
from ..base.defaults import on_held_out
from ..base.progress import SILENT, Progress
from ..base.rows import PrincipalAxes
from ..base.wording import counted, listed, percent
from ..inputs.components import correlated_inputs
from ..rasters.bands import Kind
from ..samples.folds import groups_by_class
from . import sample_plots as plots
from .document import (
    Caution,
    Element,
    ReportTable,
    Section,
    TableCell,
    render_report,
    titled_bullets,
)
from .map_pictures import sample_map
from .tables import class_cells

_MOST_COLUMNS, _MOST_ROWS, _MOST_PAIRS, _MOST_COMPONENTS, _MOST_CATEGORIES = 14, 250, 12, 8, 5
_FAR_APART = 1.9  # the customary bar for Jeffries-Matusita distances


def exploration_report(found: Exploration, progress: Progress = SILENT) -> str:
    """Return the report on samples of classes, as HTML."""
    parts = (
        _samples,
        _separability,
        _signatures,
        _histograms,
        _scatter,
        _categories,
        _correlations,
        _components,
    )
    sections = [Section("Warnings", list(map(Caution, found.samples.warnings)))]
    for index, part in enumerate(parts):
        sections.append(part(found))
        progress.advance((index + 1) / len(parts))
    sizes = (
        counted(len(found.legend), "class", "classes"),
        counted(len(found.samples.bands), "input"),
        counted(len(found.samples), "sample"),
    )
    return render_report("Samples", ", ".join(sizes), sections)


def separability_sentence(found: Exploration) -> str:
    """Return the verdict: which classes are likely to be confused, and how often."""
    pairs, names = found.confusable_pairs(), found.legend.names
    if len(names) < 2:
        return "There is only one class, and so nothing to tell apart."
    named = [
        f"“{names[first]}” and “{names[second]}” ({percent(found.confusion[first, second], 0)})"
        for first, second in pairs[:3]
    ]
    right = (
        f"A quick classifier has an accuracy of {percent(found.accuracy, 0)} {on_held_out()}, as "
        "a mean over the classes."
    )
    if not pairs:
        closest = " and ".join(f"“{names[label]}”" for label in found.pairs()[0])
        return f"All classes are well apart. The closest are {closest}. {right}"
    more = f"; and {counted(len(pairs) - 3, 'more pair')}" if len(pairs) > 3 else ""
    return f"Likely to be confused: {'; '.join(named)}{more}. {right}"


def alike_inputs(features: np.ndarray, names: Sequence[str]) -> list[Element]:
    """Return a list of the groups of strongly correlated features, if there are any."""
    groups = correlated_inputs(features, np.arange(len(names)))
    lines = [listed((names[i] for i in group), 8) for group in groups if len(group) > 1]
    return titled_bullets("These inputs say much the same:", lines)


def _samples(found: Exploration) -> Section:
    samples, noun = found.samples, found.samples.group_noun
    counts = samples.class_counts()
    shares = np.bincount(found.labels, samples.weights) / samples.weights.sum()
    groups = groups_by_class(found.labels, samples.groups, len(found.legend))
    rows: list[list[str | TableCell]] = [
        [name, f"{areas:,}", f"{count:,}", percent(share)]
        for name, areas, count, share in zip(class_cells(found.legend), groups, counts, shares)
    ]
    header = ["Class", f"{noun.title()}s", "Samples", "Share"]
    blocks: list[Element] = [ReportTable(header, rows)]
    for lacking, trouble in (
        (groups == 1, f"a single {noun}, which cannot be held out to measure accuracy"),
        (counts <= len(found.names), "no more samples than inputs, so the figures here are rough"),
    ):
        names = [name for name, lacks in zip(found.legend.names, lacking) if lacks]
        blocks += [Caution(f"{listed(names)}: {trouble}.")] if names else []
    blocks += titled_bullets("Left out:", samples.minor_notes)
    return Section("Classes", [*blocks, *sample_map(samples)])


def _separability(found: Exploration) -> Section:
    pairs, cells = found.confusable_pairs(), class_cells(found.legend)
    distances, confusion = found.separability, found.confusion
    sentence = separability_sentence(found)
    blocks: list[Element] = [Caution(sentence) if pairs else sentence]
    if pairs:
        rows = [
            [
                *(cells[label] for label in pair),
                "overlap badly" if confusion[pair] >= BAD_OVERLAP else "overlap",
                found.names[found.contrasts(*pair).argmax()],
                percent(confusion[pair], 0),
                f"{distances[pair]:.2f}",
            ]
            for pair in pairs[:_MOST_PAIRS]
        ]
        advice = (
            "Confused is the share of the two classes' held-out samples that were taken for each "
            "other. For such a pair: check its labels, add an input that separates it, or merge it."
        )
        header = ["Class", "Class", "Verdict", "Best single input", "Confused", "Distance"]
        blocks.append(ReportTable(header, rows, advice, text_columns=4))
    caption = (
        "Jeffries-Matusita distances, from 0 (alike) to 2 (apart). They take each class as one "
        "Gaussian cloud, and are too high where areas are few or inputs are many."
    )
    if len(cells) > _MOST_COLUMNS:
        blocks.append(plots.matrix_picture(distances, found.legend.names, (0, 2), "magma", caption))
    elif len(cells) > 1:
        blocks.append(_square_table(distances, cells, _separability_shade, caption))
    return Section("Separability", blocks)


def _separability_shade(distance: float) -> float:
    return 0.2 if distance >= _FAR_APART else distance / 2 - 1


def _signatures(found: Exploration) -> Section:
    blocks: list[Element] = [*plots.signatures(found.samples)]
    figures = zip(found.in_units(found.means).T, found.deviations_in_units.T)
    texts = np.array([_means_and_deviations(*pair) for pair in figures], dtype=object)
    down: Sequence[str | TableCell] = found.names
    across: Sequence[str | TableCell] = class_cells(found.legend)
    if len(across) > max(len(down), _MOST_COMPONENTS):
        down, across, texts = across, down, texts.T
    if len(across) <= _MOST_COLUMNS:
        rows = [[name, *row] for name, row in zip(down[:_MOST_ROWS], texts)]
        blocks.append(ReportTable(["", *across], rows, "Mean ± standard deviation."))
    return Section("Signatures", blocks)


def _histograms(found: Exploration) -> Section:
    return Section("Histograms", [plots.histograms(found)])


def _scatter(found: Exploration) -> Section:
    components, several = PrincipalAxes.of(found.correlation), len(found.names) > 1
    return Section("Scatter plots", [plots.scatter_plots(found, components)] if several else [])


def _categories(found: Exploration) -> Section:
    tables = []
    for band, column in zip(found.samples.bands, found.samples.values.T):
        if band.kind is Kind.CATEGORICAL:
            rows: list[list[str | TableCell]] = [
                [name, _commonest(column[found.labels == label])]
                for label, name in enumerate(class_cells(found.legend))
            ]
            tables.append(ReportTable(["Class", f"Commonest in {band.name}"], rows, text_columns=2))
    return Section("Categories", tables)


def _correlations(found: Exploration) -> Section:
    names, caption = found.names, "Correlations over all samples."
    if len(names) < 2:
        return Section("Correlations", [])
    blocks: list[Element] = [
        _square_table(found.correlation, _numbered(names), lambda r: r * abs(r), caption, True)
        if len(names) <= _MOST_COLUMNS
        else plots.matrix_picture(found.correlation, names, (-1, 1), "RdBu", caption)
    ]
    blocks += alike_inputs(found.features, names)
    constant = [name for name, spread in zip(names, found.spreads) if not spread]
    blocks += [Caution(f"{listed(constant)}: the same in every sample.")] if constant else []
    return Section("Correlations", blocks)


def _components(found: Exploration) -> Section:
    own = "Of the covariance matrix, in the inputs' own units: those with wide values dominate."
    scaled = "Of the correlation matrix, where every input counts the same."
    return Section(
        "Eigenvalues and loadings",
        [
            _component_table(PrincipalAxes.of(found.covariance), found.names, own),
            _component_table(PrincipalAxes.of(found.correlation), found.names, scaled),
        ],
    )


def _component_table(components: PrincipalAxes, names: Sequence[str], caption: str) -> ReportTable:
    shown = slice(_MOST_COMPONENTS)
    reached = components.shares.cumsum()
    rows: list[list[str | TableCell]] = [
        ["Eigenvalue", *(f"{value:,.5g}" for value in components.eigenvalues[shown])],
        ["Share of the variance", *map(percent, components.shares[shown])],
        ["Cumulative", *map(percent, reached[shown])],
    ]
    for name, loadings in zip(names[:_MOST_ROWS], components.loadings):
        rows.append([name, *(TableCell(f"{x:.2f}", shade=x * abs(x)) for x in loadings[shown])])
    needed = min(int(np.searchsorted(reached, 0.95)) + 1, len(names))
    caption += (
        f" It takes {counted(needed, 'component')} of {len(names)} to reach {percent(0.95, 0)}."
    )
    return ReportTable(["Component", *map(str, range(1, len(rows[0])))], rows, caption)


def _square_table(
    matrix: np.ndarray,
    titles: Sequence[str | TableCell],
    shade: Callable[[float], float],
    caption: str,
    numbered: bool = False,
) -> ReportTable:
    rows: list[list[str | TableCell]] = []
    for row, (title, values) in enumerate(zip(titles, matrix)):
        rows.append([title, *(TableCell(f"{value:.2f}", shade=shade(value)) for value in values)])
        rows[-1][row + 1] = "·"
    header = map(str, range(1, len(titles) + 1)) if numbered else titles
    return ReportTable(["", *header], rows, caption)


def _numbered(names: Sequence[str]) -> list[str]:
    return [f"{number}. {name}" for number, name in enumerate(names, start=1)]


def _means_and_deviations(means: np.ndarray, deviations: np.ndarray) -> list[str]:
    """Return “mean ± deviation” for each class, to the second digit of the usual deviation."""
    scale = np.median(deviations) or np.abs(means).max() or 1
    digits = int(np.clip(1 - np.floor(np.log10(scale)), 0, 8))
    return [f"{mean:,.{digits}f} ± {sd:,.{digits}f}" for mean, sd in zip(means, deviations)]


def _commonest(values: np.ndarray) -> str:
    categories, counts = np.unique(values, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
    return ", ".join(f"{categories[i]:.10g} ({percent(counts[i] / len(values), 0)})" for i in order)
