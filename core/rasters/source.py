"""A raster as the user gives it, and what its file says about it."""

from __future__ import annotations

import itertools
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from osgeo import gdal, gdal_array

from ..base.errors import InputError
from ..base.staging import file_identity
from ..base.wording import printable
from ..targets.legend import label_key
from .access import open_raster, refuse_truncated
from .bands import Band, Kind, NamedCodes
from .grid import Grid, covering_grid
from .satellite.files import products_at
from .satellite.scene import SatelliteScene
from .stored_legend import category_names, styled_names
from .vrt import needs_placing, placed, variables_as_bands, with_signs

# Larger values are the undeclared fills that tools leave behind, such as -9.22e18 and -3.4e38.
LARGEST_VALUE = 1e18
Range = tuple[float, float]
_CHEAPEST_THINNING = 8
_SHARED_BY_TILES = ("kind", "gain", "offset", "codes")


@dataclass(frozen=True)
class Fills:
    """The stored values that stand for missing data in a raster that does not declare them."""

    by_band: Mapping[int, Sequence[float]] = field(default_factory=dict)  # by band number
    in_all_bands: float | None = None  # missing only where every band holds it
    met: Sequence[float] = ()  # those of `by_band` that were seen in the file
    unseen_bands: Sequence[int] = ()  # the numbers of the bands in which no data was seen


@dataclass(frozen=True)
class Raster:
    """A GDAL raster or a satellite product, and what the user says of it. Bands go by number."""

    uri: str
    name: str = ""
    kind: Kind | None = None  # left out, measurements unless the file names its categories
    crs: str = ""
    nodata: Mapping[int, Sequence[Range]] = field(default_factory=dict)  # beside the file's own
    ignore_file_nodata: frozenset[int] = frozenset()
    # Values become value * gain + offset, after the file's own scale and offset.
    gain: Mapping[int, float] = field(default_factory=dict)
    offset: Mapping[int, float] = field(default_factory=dict)
    fill: str | float = ""  # an undeclared nodata value, or "none". Left out, it is detected
    mask_values: str = ""  # for a mask or a quality band: see `MaskRule.parse`
    alpha_is_mask: bool | None = None  # for a band that is tagged alpha. Left out, it is detected
    tiling: str = ""  # "mosaic" or "separate", beside rasters with the same bands: see `tiles.py`
    categories: NamedCodes = ()  # as its layer's style names them
    codes: Mapping[int, NamedCodes] = field(default_factory=dict)  # to give categories, by name
    # What `inspect_all` decides, so that inspecting again or on another machine gives the same.
    fills: Fills | None = None
    tiles: tuple[Raster, ...] = ()  # of a mosaic, whose `uri` is that of the first
    shift: float = 0.0  # degrees added to the longitudes
    measures: Sequence[str] = ()  # the only bands to take of a scene

    @classmethod
    def of(cls, raster: Raster | str | os.PathLike[str]) -> Raster:
        return raster if isinstance(raster, Raster) else cls(os.fspath(raster))

    def as_json(self) -> dict[str, Any]:
        """Return plain data for `from_json`, with absolute paths."""
        return asdict(self) | {
            "uri": os.path.abspath(self.uri) if os.path.exists(self.uri) else self.uri,
            "ignore_file_nodata": list(self.ignore_file_nodata),
            "tiles": [tile.as_json() for tile in self.tiles],
        }

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> Raster:
        def by_number(mapping: dict[str, Any]) -> dict[int, Any]:
            return {int(number): value for number, value in mapping.items()}

        fills = entry["fills"]
        typed: dict[str, Any] = {
            name: by_number(entry[name]) for name in ("nodata", "gain", "offset", "codes")
        } | {
            "kind": entry["kind"] and Kind(entry["kind"]),
            "ignore_file_nodata": frozenset(entry["ignore_file_nodata"]),
            "fills": fills and Fills(**fills | {"by_band": by_number(fills["by_band"])}),
            "tiles": tuple(map(cls.from_json, entry["tiles"])),
        }
        return cls(**entry | typed)

    def is_same_data(self, other: Raster) -> bool:
        return file_identity(self.uri) == file_identity(other.uri)

    @property
    def title(self) -> str:
        """Return the name to show and to keep in models, which never holds a path."""
        name = printable(self.name or self.uri)
        if "password=" in name or re.match(r"\w+: ?(dbname|host|service)=", name):
            table = re.search(r"""\btable=['"]?([\w.]+)""", name)
            return table[1] if table else "database"
        if self.name and not re.search(r"""(^|[\s:"'=])([/\\~]\S|[A-Za-z]:[/\\])""", name):
            return name
        last = re.split(r"[/\\]", name.split("?")[0])[-1]
        return re.sub(r'\.\w+("|(?=:)|$)', "", last)


@dataclass(frozen=True)
class FileBand:
    number: int
    label: str
    dtype: np.dtype
    nodata: tuple[Range, ...]  # of stored values, before scale and offset
    declares_nodata: bool  # NaN too, which needs no range
    scale: float
    offset: float
    # The band whose mask applies, as a VRT names it ("mask,1"), or an alpha band's number.
    mask: str
    has_colour_table: bool = False
    is_marked_bad: bool = False  # in an ENVI header's bad-band list
    categories: NamedCodes = ()  # with the codes that reading gives
    recoding: tuple[tuple[int, int], ...] = ()  # a stored code, and the one that reading gives
    quality: str = ""  # SCL, QA_PIXEL or Fmask, if it is such a band
    is_optional: bool = False  # a product's band that is an input only on request

    @property
    def is_packed(self) -> bool:
        return (self.scale, self.offset) != (1.0, 0.0)


@dataclass(frozen=True)
class Source:
    """An inspected raster. It holds no handle, so any thread may use it."""

    raster: Raster
    uri: str  # the raster's own, or a VRT that repairs it
    name: str
    grid: Grid
    block: tuple[int, int]  # width, height
    bands: tuple[FileBand, ...]
    files: tuple[str, ...]
    alpha: tuple[int, ...] = ()  # the bands that are tagged alpha. Those not in `bands` mask
    # JPEG 2000 decodes large blocks slowly, but is quick at a resolution this many times lower.
    cheap_thinning: int = 1
    tiles: tuple[Source, ...] = ()  # of a mosaic, whose `uri` and `bands` are those of the first
    scene: SatelliteScene | None = None  # if it is a product, or the VRT of one

    @classmethod
    def inspect(cls, raster: Raster) -> Source:
        if raster.tiles:
            shared = {name: getattr(raster, name) for name in _SHARED_BY_TILES}
            own = [replace(tile, **shared) for tile in raster.tiles]
            return cls.mosaic([cls.inspect(tile) for tile in own], raster.name)
        name, uri, scene = raster.title, raster.uri, None
        if products_at(uri):
            scene = SatelliteScene.open(uri, raster.mask_values)
            name, uri = name if raster.name else scene.name, scene.as_vrt()
        dataset = open_raster(uri, name)
        files = () if scene else tuple(dataset.GetFileList() or ())
        scene = scene or SatelliteScene.of_vrt(dataset)
        if scene and raster.measures:
            scene = scene.with_only(raster.measures)
            uri = scene.as_vrt()
            dataset = open_raster(uri, name)
        if dataset.RasterCount == 0:
            uri = variables_as_bands(dataset, name)
            dataset = open_raster(uri, name)
        refuse_truncated(dataset, name)
        bad, tagged = _bad_bands(dataset), _tagged_alpha(dataset)
        alpha = _masking(dataset, tagged, raster)
        if needs_placing(dataset):
            uri = placed(dataset, name, bool(alpha))
            dataset = open_raster(uri, name)
            alpha = [dataset.RasterCount]
        if "SIGNEDBYTE" in dataset.GetRasterBand(1).GetMetadata("IMAGE_STRUCTURE").values():
            uri = with_signs(dataset)
            dataset = open_raster(uri, name)
        # QGIS lays a raster without georeferencing below the x axis.
        west, *rest = dataset.GetGeoTransform(can_return_null=True) or (0, 1, 0, 0, 0, -1)
        crs = raster.crs or dataset.GetProjection()
        grid = Grid(dataset.RasterXSize, dataset.RasterYSize, (west + raster.shift, *rest), crs)
        block = tuple(dataset.GetRasterBand(1).GetBlockSize())
        bands = _inspect_bands(dataset, raster, alpha, bad)
        thinning = _cheap_thinning(dataset)
        source = cls(raster, uri, name, grid, block, bands, files, tuple(tagged), thinning)
        if scene:
            return source._as_scene(scene)
        return source.with_fills(raster.fills) if raster.fills else source

    def _as_scene(self, scene: SatelliteScene) -> Source:
        bands = tuple(
            replace(band, label=own.measure, is_optional=own.is_optional)
            for band, own in zip(self.bands, scene.bands)
        )
        usual = [it for it in scene.bands if not it.is_optional] or scene.bands
        finest = max((it.file for it in usual), key=lambda it: it.size)
        files = (*self.files, *scene.files)
        thinning = _CHEAPEST_THINNING if finest.is_jpeg_2000 else 1
        source = replace(
            self, scene=scene, bands=bands, block=finest.block, files=files, cheap_thinning=thinning
        )
        return source.with_fills(Fills())  # a product declares its nodata

    @classmethod
    def mosaic(cls, tiles: Sequence[Source], name: str = "") -> Source:
        """Return the tiles as one raster, with the cells and by default the name of the first."""
        first, rasters = tiles[0], tuple(tile.raster for tile in tiles)
        raster = replace(first.raster, name=name or first.name, tiles=rasters)
        return replace(
            first,
            raster=raster,
            name=raster.title if raster.name else first.name,
            grid=covering_grid([tile.grid for tile in tiles]),
            files=tuple(file for tile in tiles for file in tile.files),
            tiles=tuple(tiles),
        )

    @property
    def parts(self) -> tuple[Source, ...]:
        """Return the tiles of a mosaic, or else the source itself."""
        return self.tiles or (self,)

    def with_parts(self, parts: Sequence[Source]) -> Source:
        return Source.mosaic(parts, self.raster.name) if self.tiles else parts[0]

    def with_fills(self, fills: Fills) -> Source:
        """Return this source with these fills as nodata."""
        bands = []
        for band in self.bands:
            ranges = [(value, value) for value in fills.by_band.get(band.number, ())]
            bands.append(replace(band, nodata=band.nodata + _as_stored(ranges, band.dtype)))
        return replace(self, raster=replace(self.raster, fills=fills), bands=tuple(bands))

    @property
    def fills(self) -> Fills:
        return self.raster.fills or Fills()

    @property
    def offered(self) -> list[Band]:
        kind = self.raster.kind or Kind.CONTINUOUS
        return [Band(self.name, band.label, kind) for band in self.bands]

    @property
    def block_bytes(self) -> int:
        """Return the size of what GDAL decodes at once. A scene is read one band at a time."""
        sizes = [band.dtype.itemsize for band in self.bands]
        return math.prod(self.block) * (max(sizes) if self.scene else sum(sizes))

    @property
    def names(self) -> str:
        """Return the names of the layer and of its file, which may tell the sensor."""
        return f"{self.name} {replace(self.raster, name='').title}"

    @property
    def is_measured(self) -> bool:
        """Return whether nothing says that it holds categories, directions or a mask."""
        if self.raster.kind:
            return self.raster.kind is Kind.CONTINUOUS
        return not all(band.categories or band.quality for band in self.bands)

    @property
    def has_measured_alpha(self) -> bool:
        return any(band.number in self.alpha for band in self.bands)


def distinct_sources(sources: Iterable[Source]) -> list[Source]:
    """Return each source once. They are told apart by identity, as they cannot be hashed."""
    return list({id(source): source for source in sources}.values())


def all_bands(sources: Iterable[Source]) -> list[tuple[Source, FileBand]]:
    """Return each band with its source, in the order in which BANDS counts them."""
    return [(source, band) for source in sources for band in source.bands]


def _cheap_thinning(dataset: gdal.Dataset) -> int:
    is_wavelet = dataset.GetDriver().ShortName.startswith("JP2")
    levels = dataset.GetRasterBand(1).GetOverviewCount() if is_wavelet else 0
    return min(_CHEAPEST_THINNING, 2**levels)


def _tagged_alpha(dataset: gdal.Dataset) -> list[int]:
    numbers = range(1, dataset.RasterCount + 1)
    tags = {n: dataset.GetRasterBand(n).GetColorInterpretation() for n in numbers}
    tagged = [number for number, tag in tags.items() if tag == gdal.GCI_AlphaBand]
    return tagged if len(tagged) < len(numbers) else []


def _masking(dataset: gdal.Dataset, tagged: Sequence[int], raster: Raster) -> list[int]:
    """Return the bands tagged alpha that are masks. One described as anything else is an input."""
    if raster.alpha_is_mask is not None:
        return list(tagged) if raster.alpha_is_mask else []
    vague = r"(?i)|(band|layer)?[ _]?\d+|.*(alpha|mask|opacity|transparen).*"
    return [n for n in tagged if re.fullmatch(vague, _label(dataset.GetRasterBand(n)))]


def unreadable(name: str) -> str:
    return f"The raster “{name}” cannot be read; it may be cut short or damaged"


def _bad_bands(dataset: gdal.Dataset) -> set[int]:
    """Return the numbers of the bands that have a 0 in an ENVI header's bad-band list."""
    flags = (dataset.GetMetadataItem("bbl", "ENVI") or "").strip("{} ").split(",")
    return {n for n, flag in enumerate(flags, start=1) if re.fullmatch(r"\s*0[.0e+]*\s*", flag)}


def _inspect_bands(
    dataset: gdal.Dataset, raster: Raster, alpha: Sequence[int], bad: set[int]
) -> tuple[FileBand, ...]:
    numbers = [n for n in range(1, dataset.RasterCount + 1) if n not in alpha]
    bands = {number: dataset.GetRasterBand(number) for number in numbers}
    labels = [_label(band) for band in bands.values()]
    if not all(labels) or len(set(labels)) < len(labels):
        labels = [f"band {number}" for number in bands]

    inspected = []
    for (number, band), label in zip(bands.items(), labels):
        if gdal.DataTypeIsComplex(band.DataType):
            raise InputError(f"“{raster.title}” holds complex numbers. Use their amplitude.")
        dtype = np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType))
        flags = band.GetMaskFlags()
        has_mask = not flags & (gdal.GMF_ALL_VALID | gdal.GMF_ALPHA) and flags != gdal.GMF_NODATA
        own_mask = f"mask,{1 if flags & gdal.GMF_PER_DATASET else number}"
        gain = raster.gain.get(number, 1.0)
        names = category_names(band) | (styled_names(raster) if len(bands) == 1 else {})
        inspected.append(
            FileBand(
                number,
                label if len(bands) > 1 else "",
                dtype,
                _nodata_ranges(band, number, dtype, raster),
                band.GetNoDataValue() is not None or number in raster.nodata,
                (band.GetScale() or 1.0) * gain,
                (band.GetOffset() or 0.0) * gain + raster.offset.get(number, 0.0),
                own_mask if has_mask else str(alpha[0]) if alpha else "",
                _is_colourful(band.GetColorTable()),
                number in bad,
                *_recoded(names, raster.codes.get(number, ())),
            )
        )
    return tuple(inspected)


def _recoded(
    names: Mapping[int, str], wanted: NamedCodes
) -> tuple[NamedCodes, tuple[tuple[int, int], ...]]:
    """Return a band's categories and recoding, so that each name gets the code that is wanted."""
    if not wanted:
        return tuple(sorted(names.items())), ()
    categories, codes = dict(wanted), {label_key(name): code for code, name in wanted}
    unused = itertools.count(max([*categories, *names]) + 1)
    # A stored code without a name must not pass for the category that has it in `wanted`.
    recoding = {code: next(unused) for code in sorted(categories.keys() - names.keys())}
    for code, name in sorted(names.items()):
        recoding[code] = codes.setdefault(label_key(name), next(unused))
        categories.setdefault(recoding[code], name)
    return tuple(categories.items()), tuple(it for it in recoding.items() if it[0] != it[1])


def _label(band: gdal.Band) -> str:
    """Return the band's description, without the path that tools which stack files put there."""
    return Raster("", printable(band.GetDescription()).strip()).title


def _is_colourful(table: gdal.ColorTable | None) -> bool:
    """Return whether a colour table has other colours than the greys of measurements."""
    entries = range(table.GetCount()) if table else ()
    return any(len(set(table.GetColorEntry(entry)[:3])) > 1 for entry in entries if table)


def _nodata_ranges(
    band: gdal.Band, number: int, dtype: np.dtype, raster: Raster
) -> tuple[Range, ...]:
    ranges = list(raster.nodata.get(number, ()))
    declared = band.GetNoDataValue()
    if declared is not None and number not in raster.ignore_file_nodata:
        ranges.append((declared, declared))
    if dtype.kind != "f" and dtype.itemsize == 8:
        ranges += [(-math.inf, -LARGEST_VALUE), (LARGEST_VALUE, math.inf)]
    return _as_stored(ranges, dtype)


def _as_stored(ranges: Sequence[Range], dtype: np.dtype) -> tuple[Range, ...]:
    """Round ranges as the file does: -9999.9 in a Float32 file is not the double -9999.9."""

    def rounded(value: float) -> float:
        if dtype.kind != "f":
            return float(value)
        return float(dtype.type(min(max(float(value), -LARGEST_VALUE), LARGEST_VALUE)))

    return tuple((rounded(low), rounded(high)) for low, high in ranges if not math.isnan(low))
