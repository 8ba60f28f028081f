"""What self-organising maps add to the training report: one map, or one for each dataspace."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.progress import Progress
from ..base.wording import listed, percent
from ..inputs.encoding import Encoding
from ..methods.predictor import Predictor
from ..methods.prototypes.decoding import input_values, planes_of
from ..methods.prototypes.geometry import sums_by
from ..methods.prototypes.lattice import MapFit, UnitMap
from ..rasters.bands import Kind
from ..targets.legend import Legend
from ..targets.matrix import cross_table
from ..validation.held_out import mapped_at
from ..validation.training import Training
from .document import Element, Headlines, ReportTable, Section
from .prototype_plots import NO_SAMPLES, component_planes, map_overview
from .tables import class_cells, short_number

_MOST_INPUT_ROWS = 40
_MOST_PLANES = 24  # in a report
_MOST_DRAWN_MAPS = 8
_MOST_CLUSTER_COLUMNS = 50
_LAYER_COLOURS = "Colours of its node layer"
_PANELS = (
    "The U-matrix is each unit's mean distance to its neighbours: dark ridges part clusters. "
    "Hits count the samples that each unit wins; grey units win none."
)
_ERRORS = (
    "The quantisation error is the mean distance, in scaled inputs, from a sample to its unit. "
    "The topographic error is the share of samples whose two nearest units are not neighbours."
)


class _Fitted(NamedTuple):
    unit_map: UnitMap
    fit: MapFit


def map_sections(training: Training, features: np.ndarray, progress: Progress) -> list[Section]:
    predictor = training.model.predictor()
    fitted = [
        _Fitted(unit_map, unit_map.fit_to(features, progress)) for unit_map in predictor.unit_maps
    ]
    if not fitted:
        return []
    if fitted[0].unit_map.labels is not None:
        return [_single_map(training, predictor, fitted[0].fit, features, progress)]
    drawn = fitted[:_MOST_DRAWN_MAPS]
    planes = _MOST_PLANES // len(drawn)
    return [
        Section("Dataspaces", [_dataspace_table(training, fitted)]),
        *(_dataspace(training, *entry, planes, progress) for entry in drawn),
    ]


def _single_map(
    training: Training,
    predictor: Predictor,
    fit: MapFit,
    features: np.ndarray,
    progress: Progress,
) -> Section:
    model, (unit_map,) = training.model, predictor.unit_maps
    lattice, is_labelled = unit_map.lattice, training.samples.labels is not None
    has_owners = is_labelled or len(model.legend) < len(lattice)
    fills = {_LAYER_COLOURS if has_owners else "Colours in the raster": lattice.legend.colours}
    if has_owners:
        owners = np.array(model.legend.colours)[predictor.prototype_labels].tolist()
        fills = {"Classes" if is_labelled else "Clusters": owners, **fills}
    grid = "hexagonal" if lattice.hexagonal else "rectangular"
    figures = [
        (f"{lattice.rows} × {lattice.columns}", f"{grid} units"),
        (short_number(fit.quantisation_error), "quantisation error"),
        (percent(fit.topographic_error), "topographic error"),
        (f"{np.count_nonzero(fit.hits == 0):,}", "units without samples"),
    ]
    curve = "share of samples misclassified" if is_labelled else "quantisation error"
    blocks: list[Element] = [
        Headlines(figures),
        f"{_ERRORS} A larger final radius lowers the second and raises the first; "
        f"fine-tuning raises both. The learning curve shows the {curve}.",
        map_overview(unit_map, fit.hits, fills, _PANELS, model.legend if has_owners else None),
    ]
    progress.check()
    blocks.append(_planes(model.encoding, unit_map, _MOST_PLANES))
    if not is_labelled and len(model.legend) <= _MOST_CLUSTER_COLUMNS:
        clusters = mapped_at(model, training.samples, progress)
        blocks.append(_cluster_table(training, features, clusters))
    return Section("The map of units", blocks)


def _cluster_table(training: Training, features: np.ndarray, clusters: np.ndarray) -> ReportTable:
    encoding, legend = training.model.encoding, training.model.legend
    sizes = np.bincount(clusters, minlength=len(legend))
    used = np.flatnonzero(sizes)
    return profile_table(
        encoding,
        legend.subset(used),
        {"Share": [percent(size / len(clusters)) for size in sizes[used]]},
        sums_by(clusters, features, len(legend))[used] / sizes[used, None],
        "Each cluster's share of the map, and its cells' mean values or commonest category.",
    )


def profile_table(
    encoding: Encoding,
    legend: Legend,
    first_rows: dict[str, list[str]],
    points: np.ndarray,
    caption: str,
) -> ReportTable:
    """Return a table of each class's point in feature space, with a row for each input."""
    rows = [[title, *cells] for title, cells in first_rows.items()]
    for band, values in zip(encoding.bands[:_MOST_INPUT_ROWS], input_values(encoding, points).T):
        is_code = band.kind is Kind.CATEGORICAL
        rows.append([band.name, *(f"{x:.10g}" if is_code else short_number(x) for x in values)])
    if len(encoding.bands) > _MOST_INPUT_ROWS:
        caption += f" These are the first {_MOST_INPUT_ROWS} inputs."
    return ReportTable(["", *class_cells(legend)], rows, caption)


def _votes(training: Training, fit: MapFit) -> np.ndarray:
    """Return (units, classes): how many samples of each class a unit wins."""
    labels, legend = training.samples.labelled()
    return cross_table(fit.winners, labels, (len(fit.hits), len(legend)))


def _dataspace_table(training: Training, fitted: list[_Fitted]) -> ReportTable:
    encoding = training.model.encoding
    rows = []
    for unit_map, fit in fitted:
        inputs = np.unique(encoding.feature_inputs[unit_map.features])
        purity = _votes(training, fit).max(axis=1).sum() / len(fit.winners)
        names = listed((encoding.bands[position].name for position in inputs), 12)
        errors = short_number(fit.quantisation_error), percent(fit.topographic_error)
        rows.append([unit_map.name, names, *errors, percent(purity)])
    return ReportTable(
        ["Dataspace", "Inputs", "Quantisation error", "Topographic error", "Purity"],
        rows,
        f"{_ERRORS} Purity is the share of samples that belong to their unit's commonest class: "
        "an optimistic measure of what that dataspace alone says about the classes.",
        text_columns=2,
    )


def _dataspace(
    training: Training, unit_map: UnitMap, fit: MapFit, most_planes: int, progress: Progress
) -> Section:
    progress.check()
    legend = training.model.legend
    commonest = np.array(legend.colours)[_votes(training, fit).argmax(axis=1)]
    fills = {
        "Commonest class": np.where(fit.hits > 0, commonest, NO_SAMPLES).tolist(),
        _LAYER_COLOURS: unit_map.lattice.legend.colours,
    }
    overview = map_overview(unit_map, fit.hits, fills, _PANELS, legend)
    planes = _planes(training.model.encoding, unit_map, most_planes)
    return Section(f"The map of “{unit_map.name}”", [overview, planes])


def _planes(encoding: Encoding, unit_map: UnitMap, most: int) -> Element:
    planes = planes_of(encoding, unit_map)
    continuous = [plane for plane in planes if plane.is_continuous]
    others = [plane for plane in planes if not plane.is_continuous]
    caption = "Component planes: each input across the map. Inputs that look alike go together."
    if (total := len(unit_map.features)) > most:
        caption += f" These are {most} of {total:,}."
        # An even pick covers a whole spectrum, and the categories that vary most are the commonest.
        room = min(len(continuous), most - min(len(others), most // 3))
        continuous = [continuous[i] for i in np.linspace(0, len(continuous) - 1, room).astype(int)]
        others = sorted(others, key=lambda plane: -plane.values.std())[: most - room]
    return component_planes(unit_map.lattice, continuous + others, caption)
