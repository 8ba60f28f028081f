"""What sampling reports: what it left out and why, misspelt names, and inputs that copy labels."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from difflib import SequenceMatcher
from itertools import combinations
from typing import SupportsInt

import numpy as np

from ..base.defaults import NOTABLE_LOSS
from ..base.rows import thinned
from ..base.wording import counted, listed, percent
from ..inputs.stack import Stack
from ..rasters.grid import Window
from .reservoir import Drawn
from .samples import Samples

_PROBES = 20  # cells that are read again to find the cause of a loss

_CHECKED_SAMPLES = 5_000


class Losses:
    """What was left out. Each note completes "Left out: …"."""

    def __init__(self) -> None:
        self.serious: list[str] = []  # whole classes, and more than a few per cent
        self.minor: list[str] = []

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.serious, *self.minor)

    def count(self, lost: SupportsInt, total: int, noun: str, reason: str) -> None:
        """Note that `lost` of `total` things were left out, if any were."""
        if int(lost) > NOTABLE_LOSS * total:
            share = percent(int(lost) / total, 0)
            self.serious.append(f"{counted(int(lost), noun)} {reason} ({share}).")
        elif int(lost):
            self.minor.append(f"{counted(int(lost), noun)} {reason}.")

    def lose_classes(self, names: Sequence[str], cause: str = "") -> None:
        """Note, before all else, that these classes have no samples."""
        if names:
            sentence = f"Every sample of {listed(names)}, which therefore cannot appear in the map."
            self.serious.insert(0, f"{sentence} {cause}".strip())


def nodata_cause(stack: Stack, lost: Drawn) -> str:
    """Return a phrase that names the inputs without a value at these cells."""
    first_of_class = np.unique(lost.classes, return_index=True)[1][:_PROBES]
    probes = np.union1d(first_of_class, thinned(np.arange(len(lost.classes)), _PROBES))
    blamed: Counter[str] = Counter()
    layer_bands = len(stack.rasters.sources)
    with closing(stack):
        for column, row in lost.cells[probes].tolist():
            missing = list(stack.rasters.missing(Window(column, row, 1, 1)))
            # Where every input lacks a value, none is to blame.
            blamed.update(missing if len(missing) < max(layer_bands, 2) else ["*"])
    names = [name for name, _ in blamed.most_common() if name != "*"]
    if not names:
        if any(source.scene for source in stack.rasters.sources):
            return "on clouds, their shadows or nodata"
        return "on nodata in every raster" if blamed else "on nodata"
    masks = [mask.name for mask in stack.rasters.masks if mask.name in names]
    bands = [name for name in names if name not in masks]
    causes = [f"on nodata in {listed(bands, 3)}"] * bool(bands)
    causes += ["in every raster" if bands else "on nodata in every raster"] * ("*" in blamed)
    return " or ".join(causes + [f"under the mask “{mask}”" for mask in masks])


def extent_cause(stack: Stack) -> str:
    """Return a phrase for features off the grid, which names a raster that makes the grid small."""
    areas = {
        source.name: source.grid.width * source.grid.height * np.prod(source.grid.cell_size)
        for source in stack.rasters.sources
        if source.grid.crs == stack.rasters.base.grid.crs
    }
    if areas and min(areas.values()) < (1 - NOTABLE_LOSS) * max(areas.values()):
        return f"off the rasters, of which “{min(areas, key=areas.__getitem__)}” is the smallest"
    return "off the rasters"


def sample_warnings(samples: Samples) -> list[str]:
    """Return a sentence for each input that gives the labels away and each pair of like names."""
    warnings = [
        f"The input “{name}” alone gives nearly every label. If it is a map of the answer, take it "
        "out: the model would only copy it, and its accuracy would be false."
        for name in revealing_inputs(samples)
    ]
    legend = samples.legend
    return warnings + spelling_warnings(
        legend.names if legend and legend.textual else (), "classes"
    )


def spelling_warnings(names: Sequence[str], plural: str) -> list[str]:
    """Return a sentence for each of the first pairs of names that may be one name misspelt."""
    return [
        f"“{first}” and “{second}” are two {plural}. If they are one, correct the spelling."
        for first, second in similar_names(names)[:10]
    ]


def revealing_inputs(samples: Samples) -> list[str]:
    """Return the names of the inputs that are a copy or a recoding of the labels."""
    if samples.labels is None or samples.target is None:
        return []
    labels, values = (thinned(it, _CHECKED_SAMPLES) for it in (samples.labels, samples.values))
    reveals = samples.target.is_revealed_by
    return [band.name for band, column in zip(samples.bands, values.T) if reveals(column, labels)]


def similar_names(names: Sequence[str]) -> list[tuple[str, str]]:
    """Return the pairs of names that differ only in punctuation, accents or a slip in one word."""
    words = {name: _words(name) for name in names}
    return [pair for pair in combinations(names, 2) if _are_alike(*(words[name] for name in pair))]


def _words(name: str) -> list[str]:
    """Return a name's words and numbers, without Latin accents. Signs such as < and + count."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name.casefold()))
    return re.findall(r"\d+(?:[.,]\d+)*|[^\d\s.,;:!?'\"_/()-]+", bare)


def _are_alike(first: list[str], second: list[str]) -> bool:
    if "".join(first) == "".join(second):
        return bool(first) and not any(word.isdigit() for word in first if first != second)
    differing = [pair for pair in zip(first, second) if pair[0] != pair[1]]
    if len(first) != len(second) or len(differing) != 1:
        return False
    short, long = sorted(differing[0], key=len)
    if len(short) < 4 or len(long) < 5 or len(long) - len(short) > 1 or short[0] != long[0]:
        return False
    shared = sum(block.size for block in SequenceMatcher(None, short, long).get_matching_blocks())
    return long.isalpha() and shared >= len(long) - 1
