"""The assessment tools as Python functions that take the paths of files."""

from __future__ import annotations

from pathlib import Path

from ..base.defaults import COUNT, EXPECTED_ACCURACY, LEVEL, MIN_PER_CLASS, TARGET_ERROR
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting
from ..models.model import Model
from ..models.model_file import load_model
from ..rasters.aligned import RasterLike
from ..rasters.class_map import ClassMap
from ..samples.areas import areas_in, read_areas
from ..samples.table import Table
from ..samples.vector_file import LayerFile, VectorFile
from .assessment import Assessment, assess
from .comparison import MapComparison, MapPair, compare_class_maps, finer_map, write_transitions
from .design import EarlierSample, draw_sample
from .naming import Named, Rules, write_named
from .quantities import QuantityAssessment, assess_values, open_quantity
from .weighting import Design

_DRIVERS = {".gpkg": "GPKG", ".shp": "ESRI Shapefile", ".csv": "CSV", ".geojson": "GeoJSON"}


def assess_accuracy(
    classified: RasterLike,
    reference: PathLike,
    class_field: str,
    *,
    probability_sample: bool = False,
    training: PathLike | None = None,
    probabilities: RasterLike | None = None,
    stratum_field: str = "",
    weight_field: str = "",
    match_codes: bool = False,
    progress: Progress = SILENT,
) -> Assessment:
    """Compare a classified raster with the features of a vector file."""
    source = ClassMap.open(classified, progress=progress.part(0, 0.6), measured=True)
    layer = LayerFile(reference, crs=source.grid.crs)
    return assess(
        source,
        areas_in(layer, class_field),
        probability_sample=probability_sample,
        design=Design.read(layer, stratum_field, weight_field),
        training=_geometries(training, source.grid.crs),
        probabilities=probabilities,
        layer=layer,
        match_codes=match_codes,
        progress=progress.part(0.6, 1),
    )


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
    layer = LayerFile(reference, crs=stack.grid.crs)
    return assess_values(
        stack,
        areas_in(layer, value_field),
        level=level,
        design=Design.read(layer, stratum_field, weight_field),
        training=_geometries(training, stack.grid.crs),
        progress=progress,
    )


def validation_sample(
    classified: RasterLike,
    output: PathLike | None = None,
    *,
    target_error: float = TARGET_ERROR.default,
    expected_accuracy: float = EXPECTED_ACCURACY.default,
    min_per_class: int = MIN_PER_CLASS.default,
    count: int | None = None,
    seed: int = 0,
    earlier: PathLike | None = None,
    progress: Progress = SILENT,
) -> Table:
    """Draw stratified random points to label, and write them to `output` if it is given."""
    file = None if output is None else _vector_file(Path(output))
    refuse_overwriting(filter(None, [output]), map(str, filter(None, [earlier])))
    source = ClassMap.open(classified, progress=progress.part(0, 0.3), measured=True)
    held = EarlierSample.on(source, LayerFile(earlier, crs=source.grid.crs)) if earlier else None
    points = draw_sample(
        source,
        target_error=TARGET_ERROR.checked(target_error),
        expected_accuracy=EXPECTED_ACCURACY.checked(expected_accuracy),
        min_per_class=MIN_PER_CLASS.checked(min_per_class),
        count=COUNT.checked(count),
        seed=seed,
        earlier=held,
        progress=progress.part(0.3, 1),
    )
    if file:
        with Staging() as staging:
            file.write(points, staging)
    return points


def compare_maps(
    classified: RasterLike,
    reference: RasterLike,
    changes: PathLike | None = None,
    *,
    change: bool = False,
    training: PathLike | None = None,
    mask: RasterLike | None = None,
    match_codes: bool = False,
    progress: Progress = SILENT,
) -> MapComparison:
    """Compare two classified rasters in every cell, and write the from-to map to `changes`."""
    source = ClassMap.open(classified, progress=progress.step(0, 4), measured=True)
    other = ClassMap.open(reference, progress=progress.step(1, 4))
    areas = _geometries(training, finer_map(source, other).grid.crs)
    maps = MapPair(source, other, areas, mask)
    comparison = compare_class_maps(maps, change, match_codes, progress.step(2, 4))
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
    loaded = model if model is None or isinstance(model, Model) else load_model(model)
    crs = source.grid.crs if source else ""
    areas = read_areas(reference, class_field, crs) if reference else None
    return write_named(source, loaded, rules, areas, output, output_model, progress)


def _geometries(path: PathLike | None, crs: str) -> list[bytes]:
    return LayerFile(path, crs=crs).read([])[0] if path else []


def _vector_file(path: Path) -> VectorFile:
    if path.suffix.lower() not in _DRIVERS:
        raise InputError(f"“{path}” must end in {', '.join(_DRIVERS)}.")
    return VectorFile(path, _DRIVERS[path.suffix.lower()], path.stem)
