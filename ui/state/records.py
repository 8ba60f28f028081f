"""The plain values that the workbench holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from ...core.models.model import Model
from ...core.rasters.bands import Kind
from ...core.rasters.grid import Grid
from ...core.rasters.source import Raster
from ...core.rasters.stack import Cells, Stack
from ...core.samples.samples import Samples
from ...core.targets.legend import Label
from ...core.validation.cross_validation import Validation


class Input(NamedTuple):
    """A ticked raster."""

    layer_id: str
    kind: Kind = Kind.CONTINUOUS
    dataspace: str = ""


class AreaClass(NamedTuple):
    label: Label  # what the class field holds
    name: str
    colour: str
    code: int  # what the class's cells hold in a map


class Fingerprint(NamedTuple):
    """Checksums of what a training starts from, to tell when a run is out of date."""

    inputs: int
    areas: int


class MapKind(str, Enum):
    CLASSES = "classes"
    CONFIDENCE = "confidence"
    RUNNER_UP = "runner-up"
    APPLICABILITY = "applicability"
    HIDDEN = "hidden"
    OUTPUT = "output"
    HIGHLIGHT = "highlight"


@dataclass(frozen=True)
class LiveMap:
    """What a live layer shows. `index` is a node's position among the hidden or output nodes."""

    kind: MapKind
    index: int = 0
    values: tuple[float, ...] = ()  # for a highlight: those of the hidden node that light up

    @classmethod
    def from_list(cls, fields: Sequence[Any]) -> LiveMap:
        """The inverse of `astuple`, after a trip through JSON."""
        kind, index, values = fields
        return cls(MapKind(kind), abs(int(index)), tuple(map(float, values)))


class View(NamedTuple):
    """The model's inputs under the canvas, at no more than the screen's resolution."""

    grid: Grid
    cells: Cells


@dataclass(eq=False)
class Run:
    """One training, or one opened model. Its model is replaced at each new snapshot."""

    name: str
    model: Model
    layer_ids: tuple[str, ...] = ()  # the rasters that feed it
    stack: Stack | None = None  # None while those are missing from the project
    samples: Samples | None = None  # what it was trained on; None for one read from a file
    validation: Validation | None = None
    branched_at: float | None = None  # the epoch of an earlier run from which it went on
    kept: bool = True  # False for a run that the next stroke's retraining replaces
    rasters: tuple[Raster, ...] = ()  # its layers as they were when the stack was opened
    fingerprint: Fingerprint | None = None  # None for a model that was trained elsewhere
    warnings: tuple[str, ...] = ()
