"""Naming the inputs that are mostly nodata, or that leave much of a map empty."""

from __future__ import annotations

import numpy as np

from ..base.defaults import NOTABLE_LOSS
from ..base.wording import counted, listed, percent
from .aligned import AlignedRasters, RasterLike
from .grid import Window
from .patches import patchwork
from .source import Raster, Source, distinct_sources
from .undeclared import patches_of, with_marks, with_quality

HARDLY_CLEAR = (
    "Hardly any cell of the scene is clear. Choose another date, or keep the clouds with Mask "
    "values (MASK_VALUES) “none”."
)

_MOST_CLASSES = 20
_MOST_NAMED = 3


def describe_gaps(stack: AlignedRasters) -> list[str]:
    """Return warnings about the cells that some inputs cover and the map will not.

    The shares are exact for a small scene, and estimated from patches of a large one.
    """

    step, whole = stack.cheap_thinning, stack.grid.window

    def read(patch: Window) -> tuple[np.ndarray, np.ndarray]:
        window = Window(*(step * side for side in patch))
        return stack.read_apart(window, patch.shape).valid, stack.masked(window, patch.shape)

    scene = Window(0, 0, max(1, whole.width // step), max(1, whole.height // step))
    valid, masked = patchwork(read, scene, len(stack.chosen))
    covered = valid.any(axis=0)
    if stack.masks and covered.any() and masked[covered].mean() > 0.99:
        return [
            f"The mask “{stack.masks[0].name}” leaves out nearly every cell. Say which of its "
            "values to leave out with Mask values (MASK_VALUES)."
        ]
    in_scenes = [source.scene is not None for source in stack.sources]
    if len({id(source) for source in stack.sources if source.scene}) == 1:
        masked |= ~valid[in_scenes].any(axis=0)  # its clouds are left out on purpose
        if masked.all():
            return [HARDLY_CLEAR]
    lacking = ~valid[:, covered & ~masked]
    lost = lacking.any(axis=0).mean() if lacking.size else 0
    if lost < NOTABLE_LOSS:
        return []
    shares = _shares_by_input(stack, lacking)
    worst = sorted(shares, key=shares.__getitem__, reverse=True)
    opening = f"About {percent(lost, 0)} of the area that has data is left empty"
    named = [name for name in worst if shares[name] > lost / 2]
    if 0 < len(named) <= _MOST_NAMED:
        each = ", ".join(f"“{name}” is nodata in {percent(shares[name], 0)}" for name in named)
        return [f"{opening}: {each} of it. Leave an input out to map the cells that it lacks."]
    return [
        f"{opening}, because a cell needs every input. {counted(len(worst), 'input')} have gaps; "
        f"the largest are in {listed(worst[:_MOST_NAMED])}. If they are dates with clouds, fill "
        "the gaps with Build a time series (build_series)."
    ]


def doubt_about(raster: RasterLike) -> str:
    """Return a warning if a raster is mostly nodata or looks like classes, or an empty text."""
    source = with_marks(Source.inspect(Raster.of(raster)))
    if all(band.quality for band in with_quality([source])[0].bands):
        return ""  # it masks the others
    share = patches_of(source, source.bands)[1].all(axis=0).mean()
    if share < 0.25:
        return f"“{source.name}” is about {percent(1 - share, 0)} nodata."
    if looks_like_classes(source):
        return f"“{source.name}” holds few whole numbers, which look like classes."
    return ""


def looks_like_classes(source: Source) -> bool:
    """Return whether a raster of unstated kind is one band of a few whole numbers."""
    if source.raster.kind or len(source.bands) > 1:
        return False
    values, valid = patches_of(source.parts[0], source.bands)
    levels = np.unique(values[valid]).astype(float)
    is_few = 1 < len(levels) <= _MOST_CLASSES and np.all(levels == np.round(levels))
    # Temperatures in a byte take few values too, but they run with hardly a gap, far from 0.
    return bool(is_few and not np.ptp(levels) < 1.5 * len(levels) < levels[0])


def _shares_by_input(stack: AlignedRasters, lacking: np.ndarray) -> dict[str, float]:
    """Return the share that each band lacks; as one for a raster whose bands lack the same."""
    shares = {}
    for source in distinct_sources(stack.sources):
        own = [index for index, other in enumerate(stack.sources) if other is source]
        if (lacking[own] == lacking[own[0]]).all():
            shares[source.name] = float(lacking[own[0]].mean())
        else:
            shares |= {stack.bands[index].name: float(lacking[index].mean()) for index in own}
    return {name: share for name, share in shares.items() if share}
