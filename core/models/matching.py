"""Opening rasters as the inputs of a trained model."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Callable, Union

from ..base.errors import AmbiguousInputError, InputError
from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.progress import SILENT, Progress
from ..base.wording import listed
from ..inputs.encoding import Input
from ..inputs.reflectance import BRIGHTEST, declared_unpacking
from ..inputs.stack import Stack
from ..inputs.survey import probe
from ..rasters.aligned import AlignedRasters, Bounds, RasterLike, inspect_all, inspect_optional
from ..rasters.bands import Band, Kind, NamedCodes
from ..rasters.satellite.sensors import MEASURES
from ..rasters.source import Raster, Source, all_bands
from ..targets.legend import label_key
from .adaptation import Finding, SceneComparison, is_training_scene
from .corrections import Scaling, describe_scaling, read_scaling, rescaled, rescaled_bands
from .input_check import check_inputs
from .model import Model
from .novelty import describe_novelty
from .pairing import BandPairing, pair_bands

Inputs = Union[Stack, RasterLike, Sequence[RasterLike]]


@SINGLE_THREADED_BLAS
def open_inputs(
    model: Model,
    rasters: RasterLike | Sequence[RasterLike],
    *,
    grid: RasterLike | None = None,
    mask: RasterLike | None = None,
    bounds: Callable[[str], Bounds | None] | Bounds | None = None,
    pairing: str = "",
    gain: float | str = "",
    offset: float | str = "",
    check: bool = True,
    adapt: bool = False,
    progress: Progress = SILENT,
) -> Stack:
    """Return the rasters as a stack with the model's inputs, in its order and of its kinds.

    `bounds` is in the grid's CRS, or is a function of that CRS. `pairing` is "order", or the given
    bands in the model's order, such as "3, 2, 1"; left out, bands are found by name. Values become
    value × `gain` + `offset`; each is a number for all continuous inputs, or text such as
    "1-6: 0.25". `adapt` matches the values to the training scene. Unless `check` is off, rasters
    in other units or another order are refused, and so is another date that the model does not fit.
    """
    if adapt and model.scene is None:
        raise InputError(
            "ADAPT needs the statistics of the training scene. This model has none, because it was "
            "trained on a table or before Terraglass 3.0, or imported. Train it again on rasters."
        )
    whole, pairs, scaling = _aligned(
        model, rasters, grid, mask, pairing, gain, offset, check, progress
    )
    extent = bounds(whole.grid.crs) if callable(bounds) else bounds
    layers = whole.reopened(whole.base, extent) if extent else whole
    stack = Stack(layers, matched_to=_trained_on(model)).with_recipe(model.recipe)
    stack.announce(progress)
    if model.samples is None:
        return stack

    # The whole scene is judged, since an extent may rightly hold nothing but sea.
    with ExitStack() as release:
        release.callback(whole.close)
        cells = probe(whole, progress)
        comparison = SceneComparison(model, whole, cells, progress) if model.scene else None
        if check:
            check_inputs(model, whole, cells, comparison, pairs.doubtful, scaling, adapt, progress)
        cells = cells if layers is whole else probe(layers, progress)
        finding = comparison.finding() if comparison and not adapt else None
        if comparison and adapt:
            finding = comparison.remaining_finding()
            layers.close()
            layers = rescaled_bands(layers, comparison.adaptation)
            cells = comparison.adaptation.apply(cells)
            progress.log(comparison.describe_adaptation())
        if layers is whole:
            release.pop_all()  # the blocks that the check decoded will serve the run
    cautions = _announced(finding, describe_novelty(model, cells), adapt, progress)
    return Stack(layers, matched_to=_trained_on(model), cautions=cautions).with_recipe(model.recipe)


def paired_inputs(
    model: Model,
    rasters: RasterLike | Sequence[RasterLike],
    mask: RasterLike | None,
    pairing: str,
    progress: Progress,
) -> AlignedRasters:
    """Return the rasters in the order of the model's inputs, whatever their values."""
    paired = _aligned(model, rasters, None, mask, pairing, "", "", True, progress)[0]
    paired.announce(progress)
    return paired


def stack_for(
    model: Model, given: Inputs, progress: Progress = SILENT, adapt: bool = False
) -> Stack:
    """Return the model's inputs, from a stack of any origin or from the rasters themselves.

    The training stack gains the model's own derived bands. Another stack is matched and checked,
    unless `open_inputs` has done that for the same inputs.
    """
    if not isinstance(given, Stack):
        return open_inputs(model, given, adapt=adapt, progress=progress)
    layers = given.rasters
    is_as_given = given.matched_to is None and layers.bands == model.layer_bands
    is_ready = is_as_given and is_training_scene(model, layers, progress)
    if not adapt and (is_ready or given.matched_to == _trained_on(model)):
        return given.with_recipe(model.recipe)
    return open_inputs(
        model,
        [tile.raster for source in layers.given for tile in source.parts],
        grid=layers.base.raster if layers.grid_band is None else None,
        mask=layers.mask.raster if layers.mask else None,
        bounds=layers.bounds,
        adapt=adapt,
        progress=progress,
    )


def _aligned(
    model: Model,
    rasters: RasterLike | Sequence[RasterLike],
    grid: RasterLike | None,
    mask: RasterLike | None,
    pairing: str,
    gain: float | str,
    offset: float | str,
    check: bool,
    progress: Progress,
) -> tuple[AlignedRasters, BandPairing, Scaling]:
    sources, pairs = _paired(model, inspect_all(rasters), pairing)
    kinds = {position: band.kind for position, band in zip(pairs.positions, model.layer_bands)}
    continuous = [position for position, kind in kinds.items() if kind is Kind.CONTINUOUS]
    scaling = read_scaling(gain, offset, _offered(sources), continuous)
    scaling = _with_unpacking(scaling, model, sources, pairs)
    sources = _recoded(rescaled(sources, scaling), model, pairs, check, progress)
    base = inspect_optional(grid)
    if base is None and pairs.grid_band is not None:
        base = all_bands(sources)[pairs.grid_band][0]
    whole = AlignedRasters(sources, kinds, base=base, mask=inspect_optional(mask))
    progress.log(_describe_pairs(model.layer_bands, whole.bands, pairs))
    if scaling.bands.any():
        progress.log(f"Values are converted with {describe_scaling(scaling, continuous)}.")
    return whole, pairs, scaling


def _announced(
    finding: Finding | None, novelty: str, is_adapted: bool, progress: Progress
) -> tuple[str, ...]:
    """Warn of the findings with their remedies, and return them without, for the maps to keep."""
    if finding:
        remedy = "" if is_adapted else "For another date, switch on ADAPT. "
        progress.warn(f"{finding.text} {remedy}To compare two dates of one place, use map_change.")
    if novelty:
        progress.warn(
            f"{novelty} To see where, ask Classify or Predict for the map of applicability "
            "(APPLICABILITY). To fix it, train with samples from this scene."
        )
    return tuple(filter(None, [finding.text if finding else "", novelty]))


def _trained_on(model: Model) -> tuple[Input, ...]:
    """Return the inputs that rasters must fill, with their statistics in training."""
    return model.encoding.inputs[: len(model.layer_bands)]


def _with_unpacking(
    stated: Scaling, model: Model, sources: Sequence[Source], pairs: BandPairing
) -> Scaling:
    """Add what turns band files into the values of a scene that the model learned from."""
    located = all_bands(sources)
    inputs = [
        pair for pair in zip(pairs.positions, _trained_on(model)) if pair[1].band.label in MEASURES
    ]
    if not any(entry.maximum <= BRIGHTEST for _, entry in inputs):
        return stated
    scaling = Scaling(stated.gain.copy(), stated.offset.copy())
    for at, _ in inputs:
        if not stated.bands[at] and (unpacking := declared_unpacking(*located[at])):
            scaling.gain[at], scaling.offset[at] = unpacking
    return scaling


def _recoded(
    sources: list[Source], model: Model, pairs: BandPairing, check: bool, progress: Progress
) -> list[Source]:
    """Return the sources with the model's code for each category that both of them name."""
    located = [(at, band) for at, source in enumerate(sources) for band in source.bands]
    codes: dict[int, dict[int, NamedCodes]] = defaultdict(dict)
    for position, own in zip(pairs.positions, model.layer_bands):
        at, band = located[position]
        ours, theirs = ([name for _, name in it.categories] for it in (own, band))
        given = sources[at].offered[sources[at].bands.index(band)].name
        if set(map(label_key, ours)) & set(map(label_key, theirs)):
            codes[at][band.number] = own.categories
        elif ours and theirs and check:
            raise AmbiguousInputError(
                f"The categories of “{given}” are {listed(theirs, 5)}, but the model knows "
                f"{listed(ours, 5)}. Give them the model's names. If the codes mean the same, "
                "turn off “Check the inputs” (CHECK_INPUTS)."
            )
        elif ours and not theirs and not model.offered:
            numbered = ", ".join(f"{code} is “{name}”" for code, name in own.categories)
            progress.warn(f"“{given}” does not name its categories. For the model, {numbered}.")
    return [
        source
        if source.raster.codes == codes[at]
        else Source.inspect(replace(source.raster, codes=codes[at]))
        for at, source in enumerate(sources)
    ]


def _paired(model: Model, sources: list[Source], stated: str) -> tuple[list[Source], BandPairing]:
    """Pair the bands, without those tagged as alpha if the model was trained without them."""
    try:
        return sources, _pairing(model, sources, stated)
    except InputError as error:
        if not any(source.has_measured_alpha for source in sources):
            raise
        files = [file.raster for source in sources for file in source.parts]
        sources = inspect_all([replace(file, alpha_is_mask=True) for file in files])
        try:
            return sources, _pairing(model, sources, stated)
        except InputError:
            raise error from None


def _pairing(model: Model, sources: Sequence[Source], stated: str) -> BandPairing:
    bands = enumerate(band for source in sources for band in source.bands)
    optional = [position for position, band in bands if band.is_optional or band.quality]
    return pair_bands(model, _offered(sources), stated, optional)


def _offered(sources: Sequence[Source]) -> list[Band]:
    return [band for source in sources for band in source.offered]


def _describe_pairs(inputs: Sequence[Band], bands: Sequence[Band], pairs: BandPairing) -> str:
    # Bands that keep their labels are told as one layer.
    names = dict.fromkeys(
        (own.layer, band.layer) if own.label == band.label else (own.name, band.name)
        for own, band in zip(inputs, bands)
    )
    others = [f"“{given}” stands for “{own}”" for own, given in names if own != given]
    sentences = [f"Among the model's inputs, {', '.join(others)}."] if others else []
    if in_order := [band.name for band, is_ordered in zip(bands, pairs.in_order) if is_ordered]:
        sentences.append(f"These bands are paired by their order: {listed(in_order)}.")
    return " ".join(sentences) or "Each of the model's inputs was found under its own name."


def rasters_by_name(model: Model, candidates: Mapping[str, Raster]) -> list[str]:
    """Return the keys of the rasters that are called as the model's were. A name may repeat."""
    inputs = model.layer_bands
    unused, ids = dict(candidates), []
    seen: Counter = Counter()
    taken: Counter = Counter()
    for band in model.offered or inputs:
        seen[band.layer, band.label] += 1
        if seen[band.layer, band.label] > taken[band.layer]:
            name = band.layer.casefold()
            if found := next((i for i, r in unused.items() if r.title.casefold() == name), None):
                ids.append(found)
                taken[band.layer] += 1
                del unused[found]
    missing = dict.fromkeys(band.layer for band in inputs if not taken[band.layer])
    if missing:
        raise InputError(f"The project has no raster called {listed(missing)}.")
    return ids
