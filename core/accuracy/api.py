"""The assessment tools as Python functions that take the paths of files."""

from __future__ import annotations

from pathlib import Path

from ..base.defaults import LABEL_FIELD
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting
from ..rasters.class_map import ClassMap
from ..rasters.stack import RasterLike
from ..samples.areas import read_areas
from ..samples.table import Table
from ..samples.vector_file import VectorFile
from .assessment import Assessment, assess
from .comparison import MapComparison, MapPair, compare, finer_map
from .design import draw_sample
from .earlier import EarlierSample
from .fields import Fields, read_geometries
from .settings import COUNT, EXPECTED_ACCURACY, MIN_PER_CLASS, TARGET_ERROR
from .transitions import write_transitions
from .weighting import Design

_DRIVERS = {".gpkg": "GPKG", ".shp": "ESRI Shapefile", ".csv": "CSV", ".geojson": "GeoJSON"}


def assess_accuracy(
    classified: RasterLike,
    reference: PathLike,
    class_field: str,
    *,
    probability_sample: bool = False,
    training: PathLike | None = None,
    stratum_field: str = "",
    weight_field: str = "",
    match_codes: bool = False,
    progress: Progress = SILENT,
) -> Assessment:
    """Compare a classified raster with the features of a vector file."""
    source = ClassMap.open(classified, progress=progress.part(0, 0.6), measured=True)
    areas, fields = read_areas(reference, class_field, source.grid.crs), Fields.of_file(reference)
    return assess(
        source,
        areas,
        probability_sample=probability_sample,
        design=Design.read(fields, stratum_field, weight_field),
        training=read_geometries(training, source.grid.crs),
        fields=fields,
        match_codes=match_codes,
        progress=progress.part(0.6, 1),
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
    held = None
    if earlier is not None:
        labelled = read_areas(earlier, LABEL_FIELD, source.grid.crs)
        held = EarlierSample.on(source, labelled, Design.read(Fields.of_file(earlier)))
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
    areas = read_geometries(training, finer_map(source, other).grid.crs)
    maps = MapPair(source, other, areas, mask)
    comparison = compare(maps, change, match_codes, progress.step(2, 4))
    if changes is not None:
        write_transitions(comparison, changes, progress.step(3, 4))
    return comparison


def _vector_file(path: Path) -> VectorFile:
    if path.suffix.lower() not in _DRIVERS:
        raise InputError(f"“{path}” must end in {', '.join(_DRIVERS)}.")
    return VectorFile(path, _DRIVERS[path.suffix.lower()], path.stem)
