"""Deciding from names which given band stands for each of a model's inputs."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..base.errors import InputError
from ..base.parsing import split_list
from ..base.wording import counted, listed
from ..rasters.bands import Band, find_bands, sensor_band
from ..rasters.dates import SERIES_STEP
from ..rasters.satellite.sensors import MEASURES, satellite_named
from ..samples.fields import field_names
from .model import Model

IN_ORDER = "order"
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-_ .]?(0[1-9]|1[0-2])(?:[-_.]?([0-3]\d))?)?(?!\d)")

Pairs = dict[int, int]  # positions among the given bands, by position among those of training


class BandPairing(NamedTuple):
    positions: list[int]  # for each input, its position among the given bands
    doubtful: list[bool]  # for each input, whether only the values can confirm the pair
    in_order: list[bool]  # for each input, whether only its position paired it
    grid_band: int | None = None  # the given band in the place of the one that gave the grid


def pair_bands(
    model: Model, given: Sequence[Band], stated: str = "", optional: Collection[int] = ()
) -> BandPairing:
    """Return the pairing. `stated` is empty, `order`, or the given bands in the model's order.

    The given bands at the positions `optional` need not stand for any input.
    """
    inputs = model.layer_bands
    offered, chosen = model.offered or inputs, model.chosen or range(len(inputs))
    stated = stated.strip()
    if stated.casefold() not in ("", IN_ORDER):
        named = pairs = dict(zip(chosen, _stated_positions(stated, inputs, given)))
        in_time: Pairs = {}
    else:
        measured = {} if stated else _by_measure(offered, chosen, given)
        named = {} if stated else _by_name(offered, given, measured, are_fields=not model.offered)
        # Another sensor may have more bands, which stand for nothing.
        usable = [at for at, band in enumerate(given) if not (measured and _measure(band))]
        # A table says nothing of the other bands that its rasters had.
        is_complete = not model.offered and len(named) == len(inputs)
        rest = {} if is_complete else _by_position(offered, chosen, named, usable, optional)
        if rest is None or _pairs_unlike_bands(offered, given, named, rest):
            raise _mismatch(offered, chosen, given, named)
        _refuse_crossed(offered, given, named, rest)
        in_time = _by_date(offered, given, rest, keep_order=bool(stated))
        pairs = named | rest | in_time
    sure = in_time.keys() | {position for position in named if not _is_numbered(offered[position])}
    return BandPairing(
        [pairs[position] for position in chosen],
        [position not in sure for position in chosen],
        [position not in named | in_time for position in chosen],
        None if model.grid_band is None else pairs.get(model.grid_band),
    )


def _stated_positions(text: str, inputs: Sequence[Band], given: Sequence[Band]) -> list[int]:
    positions = [position for item in split_list(text) for position in find_bands(item, given)]
    if len(positions) != len(inputs) or len(set(positions)) < len(positions):
        raise InputError(
            f"The pairing (PAIRING) must name a different band for each of the model's "
            f"{counted(len(inputs), 'input')}: {listed(band.name for band in inputs)}. "
            f"It names {len(positions):,}: {listed(given[at].name for at in positions)}."
        )
    return positions


def _by_measure(offered: Sequence[Band], chosen: Sequence[int], given: Sequence[Band]) -> Pairs:
    """Pair satellite bands by what they measure, if that finds every such input.

    Of several dates, the earliest stands for the earliest.
    """

    def by_measure(bands: Sequence[Band]) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for at in sorted(range(len(bands)), key=lambda at: _date(bands[at])):
            positions[_measure(bands[at])].append(at)
        return positions

    theirs = by_measure(given)
    pairs: Pairs = {}
    for measure, ours in by_measure(offered).items():
        if measure and len(ours) == len(theirs[measure]):
            # Two layers of the same names keep them, whatever their order.
            own = {given[at].name: at for at in theirs[measure]}
            has_names = len(own) == len(ours) and own.keys() == {offered[at].name for at in ours}
            found = [own[offered[at].name] for at in ours] if has_names else theirs[measure]
            pairs.update(zip(ours, found))
    return pairs if all(at in pairs for at in chosen if _measure(offered[at])) else {}


def _measure(band: Band) -> str:
    """Return a label such as "nir" or "nir may 01", or what a sensor's band file measures."""
    if band.label:
        label = band.label.casefold()
        return label if SERIES_STEP.sub("", label).strip() in MEASURES else ""
    sensor = satellite_named(band.layer)
    return sensor.measures.get(sensor_band(band.layer), "") if sensor else ""


def band_identity(band: Band) -> str:
    """Return what a band shares with the same band of another date, if its name says that."""
    measure = SERIES_STEP.sub("", _measure(band)).strip()
    return measure or sensor_band(_telling_label(band) if band.label else band.layer)


def _pairs_unlike_bands(
    offered: Sequence[Band], given: Sequence[Band], named: Pairs, rest: Pairs
) -> bool:
    """Return whether a scene's missing band would be made up for by any band that is left."""
    layers = {given[named[at]].layer for at in named if offered[at].label in MEASURES}
    return bool(layers) and any(
        offered[at].label in MEASURES
        and (given[other].label in MEASURES or given[other].layer not in layers)
        for at, other in rest.items()
    )


def _by_name(
    offered: Sequence[Band], given: Sequence[Band], known: Pairs, are_fields: bool
) -> Pairs:
    """Add the names that occur once on each side, trying the strictest spelling first."""
    pairs = dict(known)
    for own_names, given_names in _spellings(offered, given, are_fields):
        taken = set(pairs.values())
        ours = {i: name for i, name in enumerate(own_names) if i not in pairs}
        theirs = {i: name for i, name in enumerate(given_names) if i not in taken}
        repeats = Counter(theirs.values()) | Counter(ours.values())
        found = {name: position for position, name in theirs.items() if name and repeats[name] == 1}
        pairs |= {position: found[name] for position, name in ours.items() if name in found}
    return pairs


def _spellings(
    offered: Sequence[Band], given: Sequence[Band], are_fields: bool
) -> Iterator[tuple[list[str], list[str]]]:
    for key in (lambda band: band.name.casefold(), _telling_label):
        yield [key(band) for band in offered], [key(band) for band in given]
    # Processing once cut a path's name at its first dot, and stored models have such names.
    yield (
        [band.name.casefold() for band in offered],
        [replace(band, layer=band.layer.partition(".")[0]).name.casefold() for band in given],
    )
    if are_fields:
        fields = _plain(band.name for band in offered)
        yield fields, _plain(band.name for band in given)
        yield fields, _plain(field_names(given))
        yield fields, _plain(band.label for band in given)
        # Such as the field "B4" for the file "T33TVM_20170720_B04_10m".
        yield (
            [sensor_band(band.name) for band in offered],
            [sensor_band(band.name) for band in given],
        )
    # Another year's series. One name in common with this year's would be chance.
    ours, theirs = ([_without_year(band) for band in bands] for bands in (offered, given))
    if sorted(filter(None, ours)) == sorted(filter(None, theirs)):
        yield ours, theirs


def _by_position(
    offered: Sequence[Band],
    chosen: Sequence[int],
    named: Pairs,
    usable: Sequence[int],
    optional: Collection[int],
) -> Pairs | None:
    """Pair the usable bands that are left, with or without the optional and the unused ones."""
    left = sorted(set(usable) - set(named.values()))
    for spare in ([position for position in left if position not in optional], left):
        for wanted in (chosen, range(len(offered))):
            missing = [position for position in wanted if position not in named]
            if len(missing) == len(spare):
                return dict(zip(missing, spare))
    return None


def _mismatch(
    offered: Sequence[Band], chosen: Sequence[int], given: Sequence[Band], named: Pairs
) -> InputError:
    lost = [offered[position] for position in chosen if position not in named]
    return InputError(
        f"The model expects {counted(len(chosen), 'band')}: "
        f"{_names([offered[position] for position in chosen])}. "
        f"It got {len(given):,}: {_names(given)}."
        + (f" No band has the name of {_names(lost)}." if named and lost else "")
        + (" To choose among them, set “Pairing” (PAIRING)." if len(given) > len(chosen) else "")
    )


def _names(bands: Sequence[Band]) -> str:
    """Return the bands' names. Those of one scene share its long name."""
    if len({band.layer for band in bands}) == 1 and bands[0].label in MEASURES:
        return f"{listed(band.label for band in bands)} of “{bands[0].layer}”"
    return listed(band.name for band in bands)


def _by_date(
    offered: Sequence[Band], given: Sequence[Band], pairs: Pairs, keep_order: bool
) -> Pairs:
    """Return the pairs that are a series with one band a date, first date with first date."""
    dates = {own: (_date(offered[own]), _date(given[other])) for own, other in pairs.items()}
    dated = [own for own in pairs if all(dates[own])]
    if len(dated) < 2 or any(
        len({dates[at][side] for at in dated}) < len(dated) for side in (0, 1)
    ):
        return {}
    ours, theirs = (sorted(dated, key=lambda at: dates[at][side]) for side in (0, 1))
    if keep_order and ours != theirs:
        return {}
    return {own: pairs[other] for own, other in zip(ours, theirs)}


def _refuse_crossed(
    offered: Sequence[Band], given: Sequence[Band], named: Pairs, rest: Pairs
) -> None:
    """Refuse numbered names that are one place off, such as 2021-2024 for a model of 2020-2023."""
    for guess, position in rest.items():
        pattern = _pattern(offered[guess])
        for known in named:
            is_crossed = (guess < known) != (position < named[known])
            is_run = pattern == _pattern(offered[known])
            if is_crossed and is_run and _pattern(given[position]) == _pattern(given[named[known]]):
                raise InputError(
                    f"The names and the order disagree. By its name “{given[named[known]].name}” "
                    f"would stand for “{offered[known].name}”, which leaves "
                    f"“{given[position].name}” to stand for “{offered[guess].name}”. Another "
                    "sensor or a later series numbers its bands differently. Give the rasters in "
                    f"the order of the model's inputs, {listed(band.name for band in offered)}, "
                    f"and set PAIRING = “{IN_ORDER}”."
                )


def _name_or_label(band: Band) -> str:
    return _telling_label(band) or band.name.casefold()


def _pattern(band: Band) -> str:
    """Return the name without its numbers and months, which is the same all along a series."""
    return re.sub(r"\d+", "#", SERIES_STEP.sub("#", _name_or_label(band)))


def _telling_label(band: Band) -> str:
    """Return a label such as "B8A", which another date's file shares. "band 3" is a position."""
    label = band.label.casefold()
    return "" if label.removeprefix("band ").isdigit() else label


def _is_numbered(band: Band) -> bool:
    """Return whether the name is a band's number, which is another wavelength on another sensor."""
    is_series = SERIES_STEP.search(band.name.casefold())
    return not is_series and (bool(sensor_band(band.name)) or band.label.isdigit())


def _date(band: Band) -> tuple[str, ...]:
    found = _DATE.search(band.label) or _DATE.search(band.layer)
    return found.groups("") if found else ()


def _without_year(band: Band) -> str:
    name = _name_or_label(band)
    found = _DATE.search(name)
    return name.replace(found[1], "#", 1) if found and found[2] else ""


def _plain(names: Iterable[str]) -> list[str]:
    """Return the names without case, accents, spaces and punctuation."""
    return [re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name.casefold())) for name in names]
