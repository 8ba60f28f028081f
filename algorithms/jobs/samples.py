"""Reading the sample parameters as samples."""

from __future__ import annotations

from dataclasses import replace

from ...core.base.errors import InputError
from ...core.base.parsing import DECIMAL_MARKS
from ...core.base.progress import Progress
from ...core.base.settings import Setting
from ...core.base.wording import listed
from ...core.inputs.settings import DerivedInputs
from ...core.inputs.stack import Stack
from ...core.samples.areas import Areas, areas_in
from ...core.samples.background import add_background
from ...core.samples.extraction import Extraction
from ...core.samples.fractions import extract_fractions
from ...core.samples.from_rasters import LabelRaster, extract_classes
from ...core.samples.from_tables import extract_table
from ...core.samples.numbers import Notation
from ...core.samples.options import SamplingOptions
from ...core.samples.quantities import extract_quantity
from ...core.samples.samples import Samples
from ...core.targets import TARGETS
from ...core.targets.target import CLASSES, FRACTIONS, QUANTITY
from ..kinds import KINDS, TargetTools
from ..parameters.samples import FIELD_LISTS
from .job import Job
from .stack import stack_from

_SOURCES = {"TRAINING": "training areas", "LABELS": "a label raster", "SAMPLES": "a table"}
_FIELD_LISTS = [setting.name.upper() for setting in FIELD_LISTS]
_EXTRACTORS = {CLASSES: extract_classes, QUANTITY: extract_quantity, FRACTIONS: extract_fractions}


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
    job: Job, stack: Stack | None, seed: int, progress: Progress, kind: str
) -> Samples:
    """Return samples of one of the `KINDS`. A table needs no stack."""
    return _extraction(job, stack, kind, progress, seed=seed).samples


def tool_extraction(
    job: Job, progress: Progress, cap: Setting[int] = SamplingOptions.max_per_class
) -> Extraction:
    """Return the samples of a tool that takes either classes or a quantity, under one cap."""
    if job.given("CLASS_FIELD") and job.given("VALUE_FIELD"):
        raise InputError(
            "Give a class field (CLASS_FIELD) or a value field (VALUE_FIELD), not both."
        )
    is_quantity = job.given("VALUE_FIELD") or job.setting(SamplingOptions.quantity)
    kind, most = QUANTITY if is_quantity else CLASSES, job.setting(cap)
    return _extraction(
        job, sampling_stack(job), kind, progress, max_per_class=most, max_samples=most
    )


def _extraction(
    job: Job, stack: Stack | None, kind: str, progress: Progress, **settled: int
) -> Extraction:
    """Return the samples under the job's options. `settled` overrides some of those."""
    _check_sources(job)
    options = SamplingOptions(**job.options(SamplingOptions) | settled)
    sampling = progress.part(0.3, 1)
    if job.given("SAMPLES"):
        target = next(filter(job.given, ("TARGET_FIELD", "CLASS_FIELD", "VALUE_FIELD")), "")
        lists = {name.lower(): job.fields(name) for name in _FIELD_LISTS}
        options.set_params(target_field=target and job.text(target), **lists)
        layer = job.layer("SAMPLES", None, progress.part(0, 0.3))
        return extract_table(layer, TARGETS[kind], options, sampling, job.styles.get(target))
    if stack is None:
        raise InputError("Choose at least one raster (RASTERS).")
    source = _labels(job, stack, KINDS[kind], options, progress)
    return _EXTRACTORS[kind](stack, source, options, sampling)


def _labels(
    job: Job, stack: Stack, kind: TargetTools, options: SamplingOptions, progress: Progress
) -> Areas | LabelRaster:
    """Return the label raster, or the training areas with any background points."""
    if labels := job.raster("LABELS"):
        raster = LabelRaster(stack, labels, options.unlabelled, job.styles["LABELS"])
        if SamplingOptions.quantity in kind.sampling and not options.quantity:
            raster.refuse_classes()
        return raster
    field, layer = kind.label_field, job.layer("TRAINING", stack.grid.crs, progress.part(0, 0.2))
    background = options.background if SamplingOptions.background in kind.sampling else 0
    if not (job.given(field) or background or options.fraction_fields):
        noun = field.lower().replace("_", " ")
        raise InputError(f"Choose a {noun} of “{layer.name}”: {listed(layer.fields)}.")
    styles, parts = job.styles.get(field), options.fraction_fields
    areas = areas_in(layer, job.text(field), options.group_field, styles, parts=parts)
    areas = replace(areas, notation=Notation(DECIMAL_MARKS[options.decimal_mark]))
    if background:
        return add_background(stack, areas, background, options.seed, progress.part(0.2, 0.3))
    return areas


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
    if job.setting(SamplingOptions.background) and given != ["TRAINING"]:
        raise InputError("Background points (BACKGROUND) need rasters and training areas.")
    others = list(filter(job.given, ("LABELS", "CLASS_FIELD", "TARGET_FIELD")))
    if (
        others
        and job.algorithm.parameterDefinition("FRACTION_FIELDS")
        and job.given("FRACTION_FIELDS")
    ):
        raise InputError(f"Give either FRACTION_FIELDS or {others[0]}, not both.")
    if job.given("GROUP_FIELD") and given == ["LABELS"]:
        raise InputError("A label raster has no fields. Use BLOCK_SIZE instead of GROUP_FIELD.")
    if given != ["SAMPLES"] and (lists := list(filter(job.given, _FIELD_LISTS))):
        raise InputError(f"{lists[0]} names fields of a table. Give that table as SAMPLES.")
    if given == ["SAMPLES"]:
        _refuse_raster_options(job)


def _refuse_raster_options(job: Job) -> None:
    """Refuse what would choose or derive inputs, since a table's fields are the only inputs."""
    named = ("BANDS", "INDICES", "CONTEXT", "GRADIENTS", "SHAPES", "TERRAIN")
    flags = (DerivedInputs.ratios, DerivedInputs.coordinates)
    asked = [*filter(job.given, named), *(it.name.upper() for it in flags if job.setting(it))]
    if asked:
        raise InputError(
            f"{asked[0]} works on rasters, not on a table (SAMPLES). Choose the table's inputs "
            "with INPUT_FIELDS, or give these options to Extract samples."
        )
