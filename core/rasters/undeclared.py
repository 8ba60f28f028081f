"""Detecting what a raster does not declare: fills, alpha bands, categories and quality bands.

One rule decides them all, and `tiles.py` follows it too:

1. Believe what the user, the layer or the file declares.
2. Decide without asking only where no valid input looks the same. `notes.py` logs the decision.
3. Otherwise ask, with an `AmbiguousInputError`.

Values are judged on fixed patches of the whole file, and the decision is kept in its `Raster`. So
it is the same for every window, extent and worker.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.errors import AmbiguousInputError, InputError
from ..base.parsing import number_in
from ..base.wording import listed
from .bands import Kind
from .grid import Window
from .mosaic import open_reader, read_each_band
from .patches import corner_patches, patchwork
from .quality import FMASK, SCL, quality_named
from .satellite.metadata import declared_band
from .satellite.sensors import satellite_named
from .source import FileBand, Fills, Source

NO_FILL = "none"

# These need not be met in the patches: far from a band's values they can mean nothing else.
_USUAL_FILLS = (-9999.0, -32767.0, -32768.0, -99999.0, -(2.0**31))
_MODIS_INDEX_FILL, _MODIS_INDEX = -3000.0, re.compile(r"(?i)(?<![a-z])(M[OY]D|VNP)13")
_FILLS = (*_USUAL_FILLS, -999.0, _MODIS_INDEX_FILL, 32767.0, 65535.0, 2.0**31 - 1, 2.0**32 - 1)
# What comes with a product's bands but says how they were made: angles, the air, and flags.
_ANCILLARY = re.compile(
    r"(?i)(?<![a-z0-9])(qa_radsat|(sr_)?(qa_aerosol|cloud_qa|atmos_opacity)|msk_[a-z]+|[sv][az]a"
    r"|st_(qa|atran|cdist|[dtu]rad|emis|emsd)|aot|wvp|cld|snw)(?![a-z0-9])"
)
_QUICK_CELLS = 2**18  # to decode, in any format
_FEWEST_LEVELS = 16  # distinct values in a band of measurements
_NEGLIGIBLE = 0.001  # of the cells: too few to ask about
_IMAGE_BANDS = 3  # fewer may well be 0 together, as tree cover and height are


class _Zeros(NamedTuple):
    """The cells of one file's patches that hold 0 in every band, where they could be a fill."""

    share: float
    is_border: bool  # they lie along the edges, and hardly anywhere else
    is_frame: bool  # they hold all four corners


def fills_in(values: np.ndarray, unmet: Sequence[float] = ()) -> set[float]:
    """Return the well-known fills, such as -9999, that cannot be ordinary values among these.

    This is the one list for rasters, labels and tables. Those of `unmet` count even if absent.
    """
    values = values.astype(np.float64)
    is_listed = np.isin(values, _FILLS)
    others, found = values[~is_listed & ~np.isnan(values)], set()
    for fill in {*values[is_listed].tolist(), *unmet}:
        is_far = not np.any(others / fill > 0.5)
        if fill > 0:
            # Bright cells pile up at the largest value, and a mask holds little else.
            is_fill = is_far and len(np.unique(others)) > _FEWEST_LEVELS
        else:
            near = np.count_nonzero(np.abs(others / fill - 1) < 0.01)
            is_fill = is_far or bool(np.count_nonzero(values == fill) > 5 * (near + 1))
        found |= {fill} if is_fill else set()
    return found


def stated_fill(text: str | float) -> float | None:
    """Return the number that the user states; None for `none` and for no statement."""
    if str(text).strip().casefold() in ("", NO_FILL):
        return None
    value = number_in(str(text))
    if math.isnan(value):
        raise InputError(f"The fill value (FILL) must be a number or “{NO_FILL}”, not “{text}”.")
    return value


def with_marks(source: Source) -> Source:
    """Return a map or a label raster with fills such as -9999 as nodata. Its zeros stay data."""
    return source.with_fills(_fills_of(source)[0])


def with_fills(sources: Sequence[Source]) -> list[Source]:
    """Return inputs with their fills as nodata: stated ones, marks, and an image's border of 0."""
    files = [file for source in sources for file in source.parts if file.raster.fills is None]
    found = {id(file): _fills_of(file) for file in files}
    zeros = {key: own for key, (_, own) in found.items() if own}
    bordered = {id(file) for file in _with_zero_fill(sources, zeros)}

    def decided(file: Source) -> Source:
        if id(file) not in found:
            return file
        fills = found[id(file)][0]
        return file.with_fills(replace(fills, in_all_bands=0.0) if id(file) in bordered else fills)

    return [source.with_parts([decided(file) for file in source.parts]) for source in sources]


def with_alpha(source: Source) -> Source:
    """Return the source with its alpha band as an input, if that holds measurements.

    GDAL tags the fourth band of every Byte file as alpha, so the tag alone declares nothing.
    """
    if source.raster.alpha_is_mask is not None or source.has_measured_alpha or not source.alpha:
        return source
    as_input = Source.inspect(replace(source.raster, alpha_is_mask=False))
    values, valid = patches_of(as_input, [it for it in as_input.bands if it.number in source.alpha])
    shown = values[valid & (values > 0)]
    is_opaque = not len(shown) or (shown.max() >= 255 and np.mean(shown == shown.max()) > 0.5)
    return source if is_opaque else as_input


def with_quality(sources: Sequence[Source]) -> list[Source]:
    """Return the sources with their quality bands marked, which are known by name and by value.

    The ancillary bands of a product become optional.
    """
    named = {
        (at, band): (quality, bool(band.quality) or _fits(quality, source, band))
        for at, source in enumerate(sources)
        for band in source.bands
        if (quality := quality_named(band.label) or quality_named(source.names))
    }
    # A mask that is empty tells nothing of itself, and is taken to be like those of other dates.
    proven = {quality for quality, fits in named.values() if fits}

    def marked(at: int, band: FileBand) -> FileBand:
        quality, fits = named.get((at, band), ("", False))
        if quality in proven and fits is not False:
            return replace(band, quality=quality)
        source = sources[at]
        if satellite_named(source.names):
            is_ancillary = bool(_ANCILLARY.search(band.label or source.names))
        else:
            is_ancillary = bool(
                proven and _ANCILLARY.fullmatch((band.label or source.name).partition(",")[0])
            )
        return replace(band, is_optional=True) if is_ancillary and not source.raster.kind else band

    bands = [tuple(marked(at, band) for band in it.bands) for at, it in enumerate(sources)]
    return [it if own == it.bands else replace(it, bands=own) for it, own in zip(sources, bands)]


def kind_of(source: Source, band: FileBand) -> Kind:
    """Return whether a band holds categories or measurements, where the user has not said."""
    if not (band.categories or band.has_colour_table):
        return Kind.CONTINUOUS
    if band.categories:
        # Measurements may have names for a few flags, such as cloud or water. 0 is often unnamed.
        values, valid = patches_of(source.parts[0], [band])
        if np.isin(values[valid], [0, *dict(band.categories)]).all():
            return Kind.CATEGORICAL
    cause = "names some of its values" if band.categories else "has a colour table"
    raise kind_question(source, band, cause)


def kind_question(source: Source, band: FileBand, cause: str) -> AmbiguousInputError:
    """Return the question of whether a band holds categories. `cause` follows its name."""
    name, uris = f"{source.name} {band.label}".strip(), [it.raster.uri for it in source.parts]
    opening = f"“{name}” {cause}, so its values may be categories or measurements."
    if len(source.bands) > 1:
        return AmbiguousInputError(
            f"{opening} Set Bands (BANDS) to “{name}:categorical” or “{name}:continuous”.",
            {"Measurements": {"MEASURED": uris}},
        )
    return AmbiguousInputError(
        f"{opening} List it under Categorical rasters (CATEGORICAL) or under Measured rasters "
        "(MEASURED).",
        {"Categories": {"CATEGORICAL": uris}, "Measurements": {"MEASURED": uris}},
    )


def patches_of(
    source: Source, bands: Sequence[FileBand], may_blend: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return stored values and their validity, (bands, rows, columns), from patches of a file.

    It reads the corners and the middle, and more patches only if a value there could be a fill.
    """
    stored = [replace(band, scale=1.0, offset=0.0, recoding=()) for band in bands]
    reader = open_reader(source, stored, Kind.CONTINUOUS, source.grid)
    is_large = math.prod(source.grid.window.shape) > _QUICK_CELLS
    step = source.cheap_thinning if may_blend and is_large else 1
    scene = Window(0, 0, max(1, source.grid.width // step), max(1, source.grid.height // step))

    def read(window: Window) -> tuple[np.ndarray, np.ndarray]:
        return read_each_band(reader, Window(*(step * side for side in window)), window.shape)

    with closing(reader):
        values, valid = corner_patches(read, scene, len(stored))
        has_gaps = _all_zero(values, valid).any() or not valid.any(axis=(1, 2)).all()
        if has_gaps or np.isin(values[valid], _FILLS).any():
            values, valid = patchwork(read, scene, len(stored))
    return values, valid


def _fills_of(source: Source) -> tuple[Fills, _Zeros | None]:
    """Return a file's fills apart from 0, and its zeros if they could be one."""
    raster, (values, valid) = source.raster, patches_of(source, source.bands, may_blend=True)
    stated = stated_fill(raster.fill)
    # Whoever turns off a file's own nodata wants every value.
    denied = stated is None and bool(str(raster.fill).strip() or raster.ignore_file_nodata)
    # The values of a byte are ordinary ones too, and mark a fill only where all bands agree.
    is_ordinary = stated is not None and 0 <= stated <= 255
    by_band, met = {}, set()
    for band, plane, known in zip(source.bands, values, valid):
        storable = [fill for fill in _USUAL_FILLS if _can_store(band.dtype, fill)]
        found = set() if denied else fills_in(plane[known], storable)
        if not denied and band.dtype == np.int16 and _MODIS_INDEX.search(source.names):
            found.add(_MODIS_INDEX_FILL)
        found |= set() if stated is None or is_ordinary else {stated}
        by_band[band.number] = tuple(sorted(found))
        met |= {value for value in found if np.any(plane[known] == value)}
        known &= ~np.isin(plane, list(found))
    unseen = tuple(band.number for band, known in zip(source.bands, valid) if not known.any())
    fills = Fills(by_band, None, tuple(sorted(met)), unseen)
    if denied or not source.is_measured:
        return fills, None
    if is_ordinary:
        return replace(fills, in_all_bands=stated), None
    is_declared = any(band.declares_nodata or band.mask for band in source.bands)
    return fills, None if is_declared else _zeros_of(values, valid)


def _can_store(dtype: np.dtype, negative: float) -> bool:
    return dtype.kind == "f" or np.iinfo(dtype).min <= negative


def _all_zero(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    return ((values == 0) | ~valid).all(axis=0) & valid.any(axis=0)


def _zeros_of(values: np.ndarray, valid: np.ndarray) -> _Zeros | None:
    """Return the cells that are 0 in every band, unless they are plainly data."""
    zeros = _all_zero(values, valid)
    count, data = int(zeros.sum()), valid & ~zeros
    if not data.any():
        return _Zeros(1.0, True, True) if count and len(values) >= _IMAGE_BANDS else None
    if not count or not _stand_apart_from_zero(values, data):
        return None
    along_rows, along_columns = _reach_an_edge(zeros), _reach_an_edge(zeros.T).T
    border = np.count_nonzero(along_rows & along_columns)
    is_border = np.count_nonzero(along_rows | along_columns) >= 0.95 * count and border >= count / 2
    # Ink and deep shadow are black in a picture of bytes.
    if not is_border and values.dtype.itemsize == 1 and border < 0.1 * zeros.size:
        return None
    return _Zeros(count / zeros.size, bool(is_border), bool(zeros[np.ix_([0, -1], [0, -1])].all()))


def _with_zero_fill(sources: Sequence[Source], zeros: dict[int, _Zeros]) -> Iterator[Source]:
    """Yield the files whose zeros are the border of an image. `zeros` is by a file's `id`."""
    files = [(it, zeros[id(it)]) for source in sources for it in source.parts if id(it) in zeros]
    borders = [(file, own) for file, own in files if own.is_border]
    count = sum(len(it.bands) for it in sources if any(id(file) in zeros for file in it.parts))
    total = sum(len(source.bands) for source in sources if source.is_measured)
    if count < _IMAGE_BANDS and (count <= total / 2 or not borders):
        return
    # An image may come as a file for each band. One band alone may be a depth of snow.
    is_all = count == total and (count > 1 or all(own.is_frame for _, own in files))
    is_image = is_all or (count >= _IMAGE_BANDS and count > total / 2)
    unsure = []
    for file, own in files:
        alike = [it.share for other, it in borders if other.grid == file.grid]
        if len(file.bands) >= _IMAGE_BANDS and own.is_border:
            yield file
        elif len(file.bands) < _IMAGE_BANDS and is_image and alike:
            # The file with the fewest zeros masks the border for the others, which have real ones.
            yield from [file] if own.share == min(alike) else ()
        elif (declared := declared_band(file.raster.uri, "")) and declared.nodata == 0:
            yield file
        elif own.share > _NEGLIGIBLE:
            unsure.append(file.name)
    if unsure:
        raise AmbiguousInputError(
            f"Some cells hold 0 in every band of {listed(unsure, 5)}, and no nodata is declared. "
            "If 0 means no data, set Fill value (FILL) to 0. If it is a real value, set FILL to "
            f"“{NO_FILL}”. For one layer only, set its nodata under Properties > Transparency.",
            {"0 means no data": {"FILL": "0"}, "0 is a real value": {"FILL": NO_FILL}},
        )


def _stand_apart_from_zero(values: np.ndarray, data: np.ndarray) -> bool:
    """Return whether the data are measurements that, unlike rainfall, do not run down to 0."""
    sizes = np.ma.array(np.abs(values.astype(np.float64)), mask=~data)[:, data.any(axis=0)]
    is_faint = (sizes <= 0.1 * np.ma.median(sizes, axis=1)[:, None]).all(axis=0)
    has_levels = len(np.unique(sizes.compressed())) > _FEWEST_LEVELS
    return bool(has_levels and is_faint.mean() < 0.01 and np.ma.median((sizes == 0).mean(1)) < 0.05)


def _reach_an_edge(cells: np.ndarray) -> np.ndarray:
    """Return the cells that an unbroken run joins to the left or the right edge."""
    from_left = np.logical_and.accumulate(cells, axis=1)
    return from_left | np.logical_and.accumulate(cells[:, ::-1], axis=1)[:, ::-1]


def _fits(quality: str, source: Source, band: FileBand) -> bool | None:
    """Return whether a band's values are those of a quality band; None if it holds only fill."""
    if quality == FMASK and "HLS" in source.names.upper():
        return True
    values, valid = patches_of(source.parts[0], [band])
    codes = np.unique(values[valid])
    codes = codes[~np.isin(codes, [0] if quality == SCL else [0, 1])]
    if not len(codes):
        return None
    if quality == SCL:  # up to 11 for snow. Below 4 lie only defects and shadows
        return bool(np.isin(codes, range(12)).all() and codes.max() >= 4)
    if quality == FMASK:  # the program of that name writes classes up to 5, and not bits
        return bool(np.isin(codes, range(256)).all() and np.any((codes > 5) & (codes < 255)))
    # Its upper byte holds confidences, which are never all 0. Few patterns of bits occur.
    return bool(np.all((codes == np.round(codes)) & (codes > 255)) and len(codes) <= 100)
