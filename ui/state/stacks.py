"""Opening the ticked rasters, with their mask and derived bands, as Processing would."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, NamedTuple

from qgis.core import QgsProject

from ...algorithms.layers.rasters import raster_of
from ...core.base.errors import InputError
from ...core.base.parallel import memory_returned
from ...core.base.progress import Progress
from ...core.inputs.stack import Stack, available_indices
from ...core.rasters.aligned import inspect_all
from ...core.rasters.bands import Kind
from ...core.rasters.gaps import describe_gaps, doubt_about, looks_like_classes
from ...core.rasters.source import Raster, Source
from ...core.rasters.undeclared import kind_question
from .records import Input, Masking, Options


class StackRequest(NamedTuple):
    """Everything that a stack is opened from. Equal requests give equal stacks."""

    rasters: tuple[Raster, ...] = ()
    skipped: tuple[tuple[int, ...], ...] = ()  # for each raster, the numbers of its unticked bands
    mask: Raster | None = None
    derived: Mapping[str, Any] = Options().derived
    terrain: Raster | None = None

    @classmethod
    def of(cls, project: QgsProject, inputs: Sequence[Input], options: Options) -> StackRequest:
        """Read the layers' properties. Call it on the main thread."""
        rasters = {
            it.layer_id: options.masking.stated(raster_of(project.mapLayer(it.layer_id), it.kind))
            for it in inputs
        }
        return cls(
            tuple(rasters.values()),
            tuple(entry.skipped for entry in inputs),
            mask_of(project, options.masking),
            options.derived,
            rasters.get(options.terrain_id),
        )


class OpenedStack(NamedTuple):
    """A stack, with what the dock says about it."""

    request: StackRequest = StackRequest()
    stack: Stack | None = None
    bands: str = ""  # the ticked bands, as Processing's BANDS
    indices: tuple[str, ...] = ()  # the known indices that these bands allow
    warnings: tuple[str, ...] = ()
    refusal: InputError | None = None  # why there is no stack


def open_stack(request: StackRequest) -> OpenedStack:
    """Open a stack on any thread. A refusal is returned as its `refusal`."""
    opened = OpenedStack(request)
    try:
        bands = _ticked_bands(request) if any(request.skipped) else ""
        layers = Stack.open(request.rasters, bands=bands, mask=request.mask)
        _ask_about_classes(layers)
        indices = available_indices(layers, request.derived["band_roles"], may_ask=True)
        opened = opened._replace(bands=bands, indices=tuple(indices))
        stack = layers.with_derived(terrain=request.terrain, **request.derived)
    except InputError as error:
        return opened._replace(refusal=error)
    warnings = list(stack.warnings)
    # Sampling names a file that cannot be read. Closing the files frees what GDAL has cached.
    with suppress(InputError), memory_returned(), closing(layers):
        warnings += describe_gaps(layers.rasters)
    return opened._replace(stack=stack, warnings=tuple(warnings))


def _ask_about_classes(stack: Stack) -> None:
    """Raise a question if a raster that is read as continuous looks like a map of classes."""
    for source, band in zip(stack.rasters.sources, stack.bands):
        if band.kind is Kind.CONTINUOUS and looks_like_classes(source):
            raise kind_question(source, source.bands[0], "holds a few whole numbers")


def mask_of(project: QgsProject, masking: Masking) -> Raster | None:
    layer = project.mapLayer(masking.layer_id)
    return replace(raster_of(layer), mask_values=masking.values) if layer else None


def doubts_about(rasters: Mapping[str, Raster], progress: Progress) -> dict[str, str]:
    """Return why each raster may not be meant as an input, or an empty text."""
    doubts = {}
    for key, raster in rasters.items():
        progress.check()
        try:
            doubts[key] = doubt_about(raster)
        except InputError as error:
            doubts[key] = str(error)
    return doubts


def dataspaces_text(inputs: Sequence[Input], opened: OpenedStack) -> str:
    """Return text such as `spectral=1-5; terrain=6,7`: by number, as names may hold commas."""
    spans: dict[str, list[str]] = {}
    sources = opened.stack.rasters.sources if opened.stack else ()
    for entry, raster in zip(inputs, opened.request.rasters):
        own = [number for number, source in enumerate(sources, 1) if _is_from(source, raster)]
        if entry.dataspace and own:
            span = f"{own[0]}-{own[-1]}" if own[1:] else str(own[0])
            spans.setdefault(entry.dataspace, []).append(span)
    return "; ".join(f"{name}={','.join(members)}" for name, members in spans.items())


def _is_from(source: Source, raster: Raster) -> bool:
    """Return whether a source is this raster, or a mosaic that begins with it."""
    first = (*source.raster.tiles, source.raster)[0]
    return (first.uri, first.name, first.kind) == (raster.uri, raster.name, raster.kind)


def _ticked_bands(request: StackRequest) -> str:
    # By label, since a mosaic of two sensors' scenes has other numbers than its first layer.
    unticked = [
        (raster, band.label)
        for raster, skipped in zip(request.rasters, request.skipped)
        for band in (Source.inspect(raster).bands if skipped else ())
        if band.number in skipped
    ]
    ticks = [
        not any(band.label == label for raster, label in unticked if _is_from(source, raster))
        for source in inspect_all(request.rasters)
        for band in source.bands
    ]
    return ",".join(str(number) for number, ticked in enumerate(ticks, 1) if ticked)
