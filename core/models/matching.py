"""Finding a model's inputs among the rasters that it is given."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Callable

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import counted, listed
from ..inputs.stack import with_recipe
from ..rasters.bands import Band
from ..rasters.stack import Bounds, RasterLike, Stack, inspect_all, inspect_optional
from .model import Model
from .plausibility import OVERRIDE, check_inputs


def open_inputs(
    model: Model,
    rasters: Sequence[RasterLike],
    *,
    grid: RasterLike | None = None,
    mask: RasterLike | None = None,
    bounds: Callable[[str], Bounds | None] | Bounds | None = None,
    check: bool = True,
    progress: Progress = SILENT,
) -> Stack:
    """The rasters as a stack with the model's inputs, in its order and of its kinds.

    `bounds` is in the grid's CRS, or is a function of that CRS. Unless `check` is off, values that
    cannot be what the model was trained on are refused.
    """
    sources = inspect_all(rasters)
    given = [band for source in sources for band in source.offered]
    inputs = model.layer_bands
    offered, chosen = model.offered or inputs, model.chosen or range(len(inputs))
    pairs, by_name = _pair(offered, chosen, given)
    kinds = {pairs[position]: band.kind for position, band in zip(chosen, inputs)}

    base = inspect_optional(grid)
    if base is None and model.grid_band in pairs:
        base = [source for source in sources for _ in source.bands][pairs[model.grid_band]]
    left_out = inspect_optional(mask)

    def stack_within(extent: Bounds | None) -> Stack:
        layers = Stack(sources, kinds, base=base, mask=left_out, bounds=extent)
        return with_recipe(layers, model.recipe)

    whole = stack_within(None)
    extent = bounds(whole.grid.crs) if callable(bounds) else bounds
    stack = stack_within(extent) if extent else whole
    stack.announce(progress)
    progress.log(_describe_pairs(inputs, stack.bands))
    if check:
        _refuse_shifted_series(offered, given, pairs, by_name)
    if check and model.samples is not None:
        # "band 3" is a position too, whatever the layer is called.
        sure = {position for position in by_name if not _is_numbered(offered[position])}
        guessed = [index for index, position in enumerate(chosen) if position not in sure]
        # The whole scene is judged, since an extent may rightly hold nothing but sea.
        with ExitStack() as release:
            release.callback(whole.close)
            check_inputs(model, whole, guessed, progress)
            if stack is whole:
                release.pop_all()  # the blocks that the check decoded will serve the run
    return stack


def _describe_pairs(inputs: Sequence[Band], bands: Sequence[Band]) -> str:
    names = [(own.name, band.name) for own, band in zip(inputs, bands)]
    others = [f"“{given}” stands for “{own}”" for own, given in names if own != given]
    if not others:
        return "Each of the model's inputs was found under its own name."
    return f"Among the model's inputs, {', '.join(others)}."


def _pair(
    offered: Sequence[Band], chosen: Sequence[int], given: Sequence[Band]
) -> tuple[dict[int, int], set[int]]:
    """Positions in `given` by position in `offered`, and which of them were found by name."""
    pairs: dict[int, int] = {}
    # Whole names first; then band labels such as "B8A", which another date's file shares.
    for key in (lambda band: band.name.casefold(), _telling_label):
        theirs = {i: key(band) for i, band in enumerate(given) if i not in pairs.values()}
        ours = {i: key(band) for i, band in enumerate(offered) if i not in pairs}
        repeats = Counter(theirs.values()) | Counter(ours.values())
        found = {name: position for position, name in theirs.items() if name and repeats[name] == 1}
        pairs |= {position: found[name] for position, name in ours.items() if name in found}
    by_name = set(pairs)

    spare = sorted(set(range(len(given))) - set(pairs.values()))
    for wanted in (chosen, range(len(offered))):
        missing = [position for position in wanted if position not in pairs]
        if len(missing) == len(spare):
            return pairs | dict(zip(missing, spare)), by_name
    raise InputError(
        f"The model expects {counted(len(chosen), 'band')}: "
        f"{listed(offered[position].name for position in chosen)}. "
        f"It got {len(given):,}: {listed(band.name for band in given)}."
    )


def _refuse_shifted_series(
    offered: Sequence[Band], given: Sequence[Band], pairs: dict[int, int], by_name: set[int]
) -> None:
    """Years 2021 and 2022 for a model of 2020 and 2021: names and order disagree, values agree."""

    def series(band: Band) -> str:
        return re.sub(r"\d+", "#", band.name.casefold())

    for guess in pairs.keys() - by_name:
        for named in by_name:
            bands = (offered[guess], given[pairs[guess]], offered[named])
            crossed = (guess < named) != (pairs[guess] < pairs[named])
            if crossed and len(set(map(series, bands))) == 1:
                raise InputError(
                    f"By its name “{bands[2].name}” would keep its place in the model, which "
                    f"leaves “{bands[1].name}” to stand for “{bands[0].name}”, against the order "
                    "given. Rename the layers so that all or none have the model's names: "
                    f"{listed(band.name for band in offered)}. {OVERRIDE}"
                )


def _is_numbered(band: Band) -> bool:
    return band.label.casefold().removeprefix("band ").isdigit()


def _telling_label(band: Band) -> str:
    return "" if _is_numbered(band) else band.label.casefold()
