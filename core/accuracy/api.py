"""The assessment tools as Python functions that take the paths of files."""

from __future__ import annotations

from typing import Any

from ..base.defaults import DATE_FIELDS, LEVEL
from ..base.map_options import AssessmentOptions, MapComparisonOptions, ValidationSampleOptions
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting
from ..models.model import Model
from ..models.model_file import as_model
from ..rasters.aligned import RasterLike
from ..rasters.class_map import ClassMap
from ..samples.areas import areas_in, read_areas
from ..samples.layers import LayerFile
from ..samples.table import Table
from ..samples.vector_file import VectorFile
from .assessment import Assessment, assess
from .change import ChangeAssessment, assess_dates
from .comparison import MapComparison, compare_class_maps, write_transitions
from .design import draw_sample, refuse_replacing_labels
from .naming import Named, Rules, write_named
from .quantities import QuantityAssessment, assess_values, open_quantity
from .reference import Reference, geometries_in
from .weighting import Design


def assess_accuracy(
    classified: RasterLike,
    reference: PathLike,
    class_field: str,
    *,
    training: PathLike | None = None,
    probabilities: RasterLike | None = None,
    stratum_field: str = "",
    weight_field: str = "",
    progress: Progress = SILENT,
    **settings: Any,
) -> Assessment:
    """Compare a classified raster with a vector file. `settings` are `AssessmentOptions`."""
    options = AssessmentOptions(**settings)
    source = ClassMap.open(classified, progress=progress.part(0, 0.6), measured=True)
    fields = class_field, stratum_field, weight_field
    sample = _reference(reference, fields, training, source.grid.crs)
    return assess(source, sample, options, probabilities, progress.part(0.6, 1))


def assess_quantity(
    predicted: RasterLike,
    reference: PathLike,
    value_field: str,
    *,
    lower: RasterLike | None = None,
    upper: RasterLike | None = None,
    level: float = LEVEL.default,
    band: int | None = None,
    training: PathLike | None = None,
    stratum_field: str = "",
    weight_field: str = "",
    progress: Progress = SILENT,
) -> QuantityAssessment:
    """Compare a map of a quantity, and any maps of its bounds, with the values in a vector file."""
    stack = open_quantity(predicted, lower, upper, band, progress)
    fields = value_field, stratum_field, weight_field
    sample = _reference(reference, fields, training, stack.grid.crs)
    return assess_values(stack, sample, level, progress)


def assess_change(
    changes: RasterLike,
    reference: PathLike,
    before_field: str = DATE_FIELDS[0],
    after_field: str = DATE_FIELDS[1],
    *,
    stratum_field: str = "",
    weight_field: str = "",
    progress: Progress = SILENT,
) -> ChangeAssessment:
    """Estimate total change, gains and losses, from points with a class on both dates."""
    source = ClassMap.open(changes, progress=progress.part(0, 0.6), measured=True)
    crs = source.grid.crs
    after = _reference(reference, (after_field, stratum_field, weight_field), None, crs)
    before = read_areas(reference, before_field, crs)
    return assess_dates(source, after, before, progress.part(0.6, 1))


def validation_sample(
    classified: RasterLike,
    output: PathLike | None = None,
    *,
    earlier: PathLike | None = None,
    training: PathLike | None = None,
    progress: Progress = SILENT,
    **settings: Any,
) -> Table:
    """Draw stratified random points to label, and write them to `output` if it is given.

    No point is drawn in the `training` areas. `settings` are `ValidationSampleOptions`.
    """
    options = ValidationSampleOptions(**settings)
    options.checked_settings()
    file = None if output is None else VectorFile.of(output)
    refuse_overwriting(filter(None, [output]), map(str, filter(None, [earlier, training])))
    if file:
        refuse_replacing_labels(file)
    source = ClassMap.open(classified, progress=progress.part(0, 0.3), measured=True)
    crs, drawing = source.grid.crs, progress.part(0.3, 1)
    trained = geometries_in(_layer(training, crs))
    points = draw_sample(source, options, _layer(earlier, crs), drawing, trained)
    if file:
        with Staging() as staging:
            file.write(points, staging)
    return points


def compare_maps(
    classified: RasterLike,
    reference: RasterLike,
    changes: PathLike | None = None,
    *,
    training: PathLike | None = None,
    mask: RasterLike | None = None,
    progress: Progress = SILENT,
    **settings: Any,
) -> MapComparison:
    """Compare two classified rasters in every cell, and write the from-to map to `changes`.

    `settings` are `MapComparisonOptions`.
    """
    options = MapComparisonOptions(**settings)
    source = ClassMap.open(classified, progress=progress.step(0, 4), measured=True)
    other = ClassMap.open(reference, progress=progress.step(1, 4))
    comparison = compare_class_maps(
        source,
        other,
        options,
        lambda crs: geometries_in(_layer(training, crs)),
        mask,
        progress.step(2, 4),
    )
    if changes is not None:
        write_transitions(comparison, changes, progress.step(3, 4))
    return comparison


def name_classes(
    classified: RasterLike | None = None,
    output: PathLike | None = None,
    rules: Rules = "",
    *,
    model: Model | PathLike | None = None,
    output_model: PathLike | None = None,
    reference: PathLike | None = None,
    class_field: str = "class",
    progress: Progress = SILENT,
) -> Named:
    """Rename, recode, recolour and merge the classes of a map, of a model, or of both.

    `rules` is text such as `1, 4-6 = Forest`, or new names by present code. Other classes take
    the commonest label of the `reference` features in them.
    """
    source = None if classified is None else ClassMap.open(classified)
    loaded = None if model is None else as_model(model)
    crs = source.grid.crs if source else ""
    areas = read_areas(reference, class_field, crs) if reference else None
    return write_named(source, loaded, rules, areas, output, output_model, progress)


def _reference(
    path: PathLike, fields: tuple[str, str, str], training: PathLike | None, crs: str
) -> Reference:
    """Read a reference. `fields` names those of its labels, its strata and its weights."""
    layer = LayerFile(path, crs=crs)
    areas, design = areas_in(layer, fields[0]), Design.read(layer, *fields[1:])
    return Reference(areas, design, geometries_in(_layer(training, crs)), layer)


def _layer(path: PathLike | None, crs: str) -> LayerFile | None:
    return LayerFile(path, crs=crs) if path else None
