"""Samples from a table or a layer that already holds the inputs' values."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.errors import InputError
from ..base.parsing import DECIMAL_MARKS
from ..base.progress import SILENT, Progress
from ..base.wording import listed
from ..targets import TARGETS
from ..targets.classes import Classes, Fractions, LegendTarget
from ..targets.target import CLASSES, FRACTIONS, QUANTITY, Target
from . import fields
from .areas import Areas, areas_in
from .drawing import count_capped
from .extraction import Extraction, finish_sampling
from .fractions import mix_extraction
from .grouping import Origins, as_names, blocks_of_places, coarsest_cell, numbered
from .layers import FeatureSource, LayerFile
from .notes import Losses
from .numbers import Notation, read_numbers
from .options import SamplingOptions
from .parts import measured_parts
from .quantities import quantity_name, quantity_of, values_of
from .reservoir import Reservoir, capped_weights, cell_numbers, lottery_tickets
from .samples import Samples
from .sheet import Spreadsheet
from .table_inputs import TableFields, coordinate_fields, read_inputs, read_positions, repeating_id

_CAPS = {CLASSES: "max_per_class", QUANTITY: "max_samples", FRACTIONS: "max_samples"}


def read_samples(
    path: str | os.PathLike[str],
    target_field: str | None = None,
    inputs: Sequence[str] | str = (),
    *,
    kind: str = CLASSES,
    categorical: Sequence[str] | str = (),
    angles: Sequence[str] | str = (),
    fraction_fields: Sequence[str] | str = (),
    group_field: str | None = None,
    block_size: float | None = None,
    log: bool = False,
    decimal_mark: str = "",
    layer: str | int = 0,
    cap: int | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Samples:
    """Return the rows of a CSV file, a spreadsheet or a vector layer as samples.

    `kind` says what `target_field` holds: "classes", a "quantity", or classes to be mixed into
    "fractions". Without `inputs`, every numeric field is one, except ids, dates and coordinates.
    `decimal_mark`, "." or ",", settles numbers such as 1.398 that can be read both ways.
    `fraction_fields` hold measured parts of a whole, which are then learned instead.
    """
    kind = FRACTIONS if fraction_fields else kind
    if kind not in _CAPS:
        raise InputError(f"The kind is “{kind}”, not {listed(_CAPS)}.")
    marks = {mark: name for name, mark in DECIMAL_MARKS.items()}
    if decimal_mark not in marks:
        raise InputError(f"The decimal mark is “{decimal_mark}”, not “.” or “,”.")
    options = SamplingOptions(
        target_field=target_field,
        input_fields=inputs,
        categorical_fields=categorical,
        angle_fields=angles,
        fraction_fields=fraction_fields,
        group_field=group_field,
        block_size=block_size,
        log_scale=log,
        decimal_mark=marks[decimal_mark],
        seed=seed,
        **({} if cap is None else {_CAPS[kind]: cap}),
    )
    return extract_table(LayerFile(path, layer), TARGETS[kind], options, progress).samples


def extract_table(
    layer: FeatureSource,
    kind: type[Target],
    options: SamplingOptions,
    progress: Progress,
    styles: dict[object, tuple[str, str]] | None = None,
) -> Extraction:
    """Return a table's rows as samples of this kind of target, with their origins."""
    if issubclass(kind, Fractions) and not options.fraction_fields:
        pure = extract_table(layer, Classes, options, progress, styles)
        return mix_extraction(pure, options, progress)
    named = next(iter(options.fraction_fields), options.target_field)
    layer = Spreadsheet(layer, named or kind.label_field, progress)
    chosen = TableFields.found_in(layer, options, kind.label_field)
    places = (name for pair in coordinate_fields(layer.fields) for name in pair)
    others = [*chosen.candidates(layer), *places, *chosen.ids(layer)]
    rows = areas_in(layer, chosen.target, chosen.group, styles, others, chosen.parts)
    notation = Notation(DECIMAL_MARKS[options.decimal_mark])
    rows = replace(rows, notation=notation.beside([rows.labels, *rows.columns.values()]))
    if not rows.labels:
        raise InputError(f"“{layer.name}” has no rows. Check the selection and the filter.")
    legend = rows.legend(progress) if issubclass(kind, LegendTarget) and not rows.parts else None
    target: Target | None = rows.target(legend) if legend else None
    if rows.parts:
        labels, target = measured_parts(rows, progress)
    else:
        labels = legend.positions(rows.labels) if legend else values_of(rows)
    bands, values = read_inputs(layer, chosen, rows, progress)
    positions, crs = read_positions(layer, rows)

    losses, names = Losses(), [band.name for band in bands]
    labelled = labels >= 0 if legend else ~np.isnan(labels).reshape(len(labels), -1)[:, 0]
    usable = _usable_rows(losses, rows, labelled, values, names, positions)
    classes = labels if legend else np.zeros(len(labels), dtype=np.intp)
    class_names = dict(enumerate(legend.names)) if legend else {}
    gone = np.setdiff1d(list(class_names), classes[usable]).astype(int).tolist()
    blank = _blank_fields(values[np.isin(classes, gone)], names)
    losses.lose_classes(
        [class_names[i] for i in gone], f"They have no value in {blank}." * bool(blank)
    )

    origins = _origins(rows)
    cap = options.max_per_class if legend else options.max_samples
    kept, weights = _draw_rows(usable, classes, origins, rows.weights(), cap, options.seed)
    before, after = (Counter(classes[part].tolist()) for part in (usable, kept))
    count_capped(losses, before, after, class_names, "rows")
    target = target or quantity_of(
        labels[kept], quantity_name(rows), rows.subject, options.log_scale
    )
    numbers = np.arange(len(labels))
    samples = Samples(bands, values, labels, target, numbers, positions, numbers, crs=crs)
    samples = replace(samples.subset(kept), weights=weights)
    groups = None if rows.groups is None else as_names(rows.groups, len(labels))[kept]
    origins = origins.take(kept)
    if groups is None and not {fields.SOURCE_AREA_FIELD, fields.GROUP_FIELD} & set(rows.own):
        ids = {name: as_names(rows.columns[name], len(labels))[kept] for name in chosen.ids(layer)}
        groups = _groups_of_ids(samples, ids, options, progress)
    samples = _with_grid_facts(samples, origins, rows)
    return finish_sampling(samples, origins, losses, options, progress, groups)


def _usable_rows(
    losses: Losses,
    rows: Areas,
    labelled: np.ndarray,
    values: np.ndarray,
    names: list[str],
    positions: np.ndarray | None,
) -> np.ndarray:
    """Return the rows that have a label, every value and, if others have one, a place."""
    blanks = np.isnan(values)
    filled = labelled | ~blanks.all(axis=1)  # spreadsheets often end in empty rows
    total, complete = int(filled.sum()) + rows.unread, labelled & ~blanks.any(axis=1)
    placed = complete if positions is None else complete & np.isfinite(positions).all(axis=1)
    blank = _blank_fields(values[labelled], names)
    losses.count(np.sum(filled & ~labelled), total, "row", f"without a value in “{rows.name}”")
    losses.count(np.sum(labelled & ~complete), total, "row", f"without a value in {blank}")
    unplaced = rows.unread + np.sum(complete & ~placed)
    losses.count(unplaced, total, "row", "whose coordinates cannot be read")
    if not placed.any():
        raise InputError(
            f"There are no samples. Left out: {' '.join(losses.notes)} Merged tables must have "
            "the same field names. Otherwise choose the fields that are filled (INPUT_FIELDS)."
        )
    return np.flatnonzero(placed)


def _blank_fields(values: np.ndarray, names: list[str]) -> str:
    """Return a list of the fields that have blanks, those with the most first."""
    counts = np.isnan(values).sum(axis=0)
    return listed((names[i] for i in np.argsort(-counts, kind="stable") if counts[i]), 3)


def _origins(rows: Areas) -> Origins:
    """Return the origins and the cells that the fields of extracted samples record."""
    origins = Origins.of_fields(rows.own, len(rows.labels))
    axes = [name for name in (fields.COLUMN_FIELD, fields.ROW_FIELD) if name in rows.own]
    cells = np.array([read_numbers(rows.own[name], f"The field “{name}”") for name in axes]).T
    known = len(axes) == 2 and (cells >= 0).all()
    return origins._replace(cells=cells.astype(np.int64)) if known else origins


def _groups_of_ids(
    samples: Samples, ids: dict[str, np.ndarray], options: SamplingOptions, progress: Progress
) -> np.ndarray | None:
    """Return each sample's group, if an id repeats. With places, it is a block of whole ids."""
    placed = samples.positions is not None
    name = repeating_id(ids, samples.supervised()[0], samples.legend is not None, placed)
    if name is None:
        return None
    progress.log(
        f"Rows that share a value of “{name}” are held out together. To group them otherwise, "
        "set GROUP_FIELD."
    )
    if options.block_size or not placed:
        return ids[name]
    return blocks_of_places(samples.places, numbered(ids[name])).astype(object)


def _with_grid_facts(samples: Samples, origins: Origins, rows: Areas) -> Samples:
    """Return the samples with the cell size and the margin that extracted samples record."""
    if samples.positions is None or origins.cells is None:
        return samples
    scenes = numbered(origins.scenes)
    size = coarsest_cell(samples.positions, origins.cells, scenes)
    margins = read_numbers(
        rows.own.get(fields.MARGIN_FIELD, ()), f"The field “{fields.MARGIN_FIELD}”"
    )
    # Whoever holds out whole scenes means to train on the same places in the others.
    has_buffer = size is not None and (rows.groups is None or not np.ptp(scenes))
    margin = int(np.nan_to_num(margins).max(initial=0)) if has_buffer else 0
    return replace(samples, cell_size=size, least_margin=margin)


def _draw_rows(
    rows: np.ndarray,
    classes: np.ndarray,
    origins: Origins,
    weights: np.ndarray,
    cap: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return at most `cap` of these rows for each class, and their new weights.

    Extracted cells are drawn and ordered as they would be from their rasters, since some formats
    store rows in an order of their own.
    """
    numbers = rows
    if origins.cells is not None:
        scenes, numbers = numbered(origins.scenes[rows]), cell_numbers(*origins.cells[rows].T)
        order = np.lexsort((numbers, scenes))
        salts = lottery_tickets(scenes - scenes.min(), 0)  # 0 for the first scene
        rows, numbers = rows[order], (numbers.astype(np.uint64) + salts)[order]
    kept = rows[np.sort(Reservoir(cap, seed).contenders(numbers, classes[rows]))]
    totals = np.bincount(classes[rows], weights[rows])
    return kept, capped_weights(classes[kept], weights[kept], totals)
