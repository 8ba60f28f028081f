"""Reading the sample parameters as samples."""

from __future__ import annotations

from dataclasses import replace

from ...core.base.defaults import DEFAULT_CAP
from ...core.base.errors import InputError
from ...core.base.parsing import DECIMAL_MARKS
from ...core.base.progress import Progress
from ...core.base.settings import Setting
from ...core.base.wording import listed
from ...core.inputs.stack import Stack
from ...core.samples.areas import Areas, areas_in
from ...core.samples.background import add_background
from ...core.samples.extraction import Extraction
from ...core.samples.fractions import fractions_from, mix_samples
from ...core.samples.from_areas import extract_areas
from ...core.samples.from_rasters import LabelRaster, extract_labels
from ...core.samples.from_tables import extract_table
from ...core.samples.numbers import Notation
from ...core.samples.quantities import extract_quantity
from ...core.samples.samples import Samples
from ...core.samples.table_inputs import TableFields
from ...core.targets.target import CLASSES, FRACTIONS, QUANTITY
from ..parameters import samples as settings
from ..parameters.common import SEED
from .job import Job
from .stack import stack_from

_SOURCES = {"TRAINING": "training areas", "LABELS": "a label raster", "SAMPLES": "a table"}
_FIELD_LISTS = ("INPUT_FIELDS", "CATEGORICAL_FIELDS", "ANGLE_FIELDS")


def has_labels(job: Job) -> bool:
    """Return whether training areas, a label raster or a table were given."""
    return any(map(job.given, _SOURCES))


def sampling_stack(job: Job) -> Stack | None:
    """Return the stack that samples are read from, or None if a table holds their values."""
    if job.given("SAMPLES"):
        return None
    if not any(map(job.given, ("RASTERS", "CATEGORICAL", "ANGLES", "TERRAIN"))):
        raise InputError(
            "Rasters (RASTERS) is required, unless a table (SAMPLES) holds the values."
        )
    return stack_from(job)


def samples_from(
    job: Job, stack: Stack | None, seed: int, progress: Progress, kind: str = CLASSES
) -> Samples:
    """Return samples of this kind: "classes", "quantity" or "fractions". A table needs no stack."""
    cap = job.setting(settings.MAX_PER_CLASS if kind == CLASSES else settings.MAX_SAMPLES)
    if kind != FRACTIONS:
        return _extraction(job, stack, cap, seed, progress, kind).samples
    if stack is None or job.given("SAMPLES"):
        pure = _extraction(job, stack, DEFAULT_CAP, seed, progress, CLASSES)
        return mix_samples(pure.samples, cap, seed, progress)
    _check_sources(job)
    source, block_size = _labels(job, stack, seed, progress, kind), job.setting(settings.BLOCK_SIZE)
    return fractions_from(stack, source, cap, seed, progress.part(0.3, 1), block_size)


def tool_extraction(
    job: Job, progress: Progress, cap: Setting[int] = settings.MAX_PER_CLASS
) -> Extraction:
    """Return the samples of a tool that takes either classes or a quantity."""
    if job.given("CLASS_FIELD") and job.given("VALUE_FIELD"):
        raise InputError(
            "Give a class field (CLASS_FIELD) or a value field (VALUE_FIELD), not both."
        )
    kind = QUANTITY if job.given("VALUE_FIELD") or job.setting(settings.QUANTITY) else CLASSES
    return _extraction(
        job, sampling_stack(job), job.setting(cap), job.setting(SEED), progress, kind
    )


def _extraction(
    job: Job, stack: Stack | None, cap: int, seed: int, progress: Progress, kind: str
) -> Extraction:
    _check_sources(job)
    block_size, log = job.setting(settings.BLOCK_SIZE), job.setting(settings.LOG_SCALE)
    reading, sampling = progress.part(0, 0.3), progress.part(0.3, 1)
    if job.given("SAMPLES"):
        target = next(filter(job.given, ("TARGET_FIELD", "CLASS_FIELD", "VALUE_FIELD")), "")
        group = job.setting(settings.GROUP_FIELD)
        inputs, categorical, angles = map(job.fields, _FIELD_LISTS)
        chosen = TableFields(
            target and job.text(target), group, inputs, categorical, angles, _decimal_mark(job)
        )
        layer, styles = job.layer("SAMPLES", None, reading), job.styles.get(target)
        return extract_table(layer, chosen, kind, cap, seed, sampling, log, block_size, styles)
    if stack is None:
        raise InputError("Choose at least one raster (RASTERS).")
    source = _labels(job, stack, seed, progress, kind)
    if kind == QUANTITY:
        return extract_quantity(stack, source, cap, seed, sampling, log, block_size)
    if isinstance(source, LabelRaster):
        return extract_labels(stack, source, cap, seed, sampling, block_size)
    return extract_areas(stack, source, cap, seed, sampling, block_size)


def _labels(
    job: Job, stack: Stack, seed: int, progress: Progress, kind: str
) -> Areas | LabelRaster:
    """Return the label raster, or the training areas with any background points."""
    if labels := job.raster("LABELS"):
        raster = LabelRaster(stack, labels, job.setting(settings.UNLABELLED), job.styles["LABELS"])
        if kind == QUANTITY and not job.setting(settings.QUANTITY):
            raster.refuse_classes()
        return raster
    field, noun = ("VALUE_FIELD", "value") if kind == QUANTITY else ("CLASS_FIELD", "class")
    layer = job.layer("TRAINING", stack.grid.crs, progress.part(0, 0.2))
    background = job.setting(settings.BACKGROUND) if kind == CLASSES else 0
    if not (job.given(field) or background):
        raise InputError(f"Choose a {noun} field of “{layer.name}”: {listed(layer.fields)}.")
    group = job.setting(settings.GROUP_FIELD)
    areas = areas_in(layer, job.text(field), group, job.styles.get(field))
    areas = replace(areas, notation=Notation(_decimal_mark(job)))
    if background:
        return add_background(stack, areas, background, seed, progress.part(0.2, 0.3))
    return areas


def _decimal_mark(job: Job) -> str:
    return DECIMAL_MARKS[job.setting(settings.DECIMAL_MARK)]


def _check_sources(job: Job) -> None:
    """Refuse all but one source of labels, and parameters that this source cannot obey."""
    given = [name for name in _SOURCES if job.given(name)]
    if len(given) != 1:
        offered = [name for name in _SOURCES if job.algorithm.parameterDefinition(name)]
        choices = " or ".join(f"{_SOURCES[name]} ({name})" for name in given or offered)
        raise InputError(f"Give either {choices}{', not both' if given else ''}.")
    if job.given("UNLABELLED") and given != ["LABELS"]:
        job.progress.warn(
            "UNLABELLED applies only to a label raster. To leave out features, filter them."
        )
    if job.setting(settings.BACKGROUND) and given != ["TRAINING"]:
        raise InputError("Background points (BACKGROUND) need rasters and training areas.")
    if job.given("GROUP_FIELD") and given == ["LABELS"]:
        raise InputError("A label raster has no fields. Use BLOCK_SIZE instead of GROUP_FIELD.")
    if given != ["SAMPLES"] and (lists := list(filter(job.given, _FIELD_LISTS))):
        raise InputError(f"{lists[0]} names fields of a table. Give that table as SAMPLES.")
    if given == ["SAMPLES"]:
        _refuse_raster_options(job)


def _refuse_raster_options(job: Job) -> None:
    """Refuse what would choose or derive inputs, since a table's fields are the only inputs."""
    asked = [name for name in ("BANDS", "INDICES", "CONTEXT", "TERRAIN") if job.given(name)]
    if job.algorithm.parameterAsBoolean(job.parameters, "COORDINATES", job.context):
        asked.append("COORDINATES")
    if asked:
        raise InputError(
            f"{asked[0]} works on rasters, not on a table (SAMPLES). Choose the table's inputs "
            "with INPUT_FIELDS, or give these options to Extract samples."
        )
