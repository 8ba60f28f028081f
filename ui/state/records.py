"""The plain values that the workbench holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Callable, NamedTuple, cast

import numpy as np

from ...core.base.settings import Choice
from ...core.inputs.stack import Stack
from ...core.methods.base import Method
from ...core.methods.snapshot import Snapshot
from ...core.models.model import Model
from ...core.rasters.bands import Kind
from ...core.rasters.grid import Grid
from ...core.rasters.settings import TILES
from ...core.rasters.source import Raster
from ...core.rasters.windows import Cells
from ...core.samples.samples import Samples
from ...core.targets.legend import Label
from ...core.validation.cross_validation import Validation

TILINGS = cast(Choice, TILES).options


class Input(NamedTuple):
    """A ticked raster."""

    layer_id: str
    kind: Kind | None = None  # unless the user has said, the core decides or asks
    dataspace: str = ""
    skipped: tuple[int, ...] = ()  # the numbers of its unticked bands


class Masking(NamedTuple):
    """Which cells are left out, besides the rasters' own nodata, and how tiles are read."""

    layer_id: str = ""
    values: str = ""  # of that layer, or else of the inputs' quality bands
    fill: str = ""  # an undeclared nodata value of the inputs, or "none"
    tiles: str = TILES.default

    def stated(self, raster: Raster) -> Raster:
        """Return an input with what the user has said about all of them."""
        values = "" if self.layer_id else self.values
        return replace(raster, fill=self.fill, tiling=self.tiles, mask_values=values)


class Options(NamedTuple):
    """What shapes the inputs, the labels and the validation, whatever the method."""

    mask_id: str = ""
    mask_values: str = ""
    fill: str = ""
    tiles: str = TILES.default
    indices: tuple[str, ...] = ()  # known names
    formulas: str = ""
    band_roles: str = ""
    context: str = ""  # radii
    terrain_id: str = ""  # one of the inputs
    smooth: int = 0
    quantity: bool = False  # whether the field holds amounts instead of classes
    log: bool = False
    group_field: str = ""
    block_size: float | None = None

    @property
    def masking(self) -> Masking:
        return Masking(self.mask_id, self.mask_values, self.fill, self.tiles)

    @property
    def index_text(self) -> str:
        """The indices and formulas, as Processing's INDICES."""
        return ", ".join(filter(None, [*self.indices, self.formulas]))


class AreaClass(NamedTuple):
    label: Label  # what the class field holds
    name: str
    colour: str
    code: int  # what the class's cells hold in a map


@dataclass(frozen=True, eq=False)
class Question:
    """Something that only the user can decide."""

    text: str
    answers: Mapping[str, Callable[[], object]]  # what each button does, by its text


class Fingerprint(NamedTuple):
    """Checksums of what a training starts from, to tell when a run is out of date."""

    inputs: int
    areas: int
    options: int


class MapKind(str, Enum):
    PRODUCT = "product"  # one of `outputs_of(model)`
    HIDDEN = "hidden"
    OUTPUT = "output"
    HIGHLIGHT = "highlight"
    INPUT = "input"  # a band of the ticked inputs
    IMAGE = "image"  # a picture of them to draw on


_VERSION_1_PRODUCTS = {
    "classes": "output",
    "confidence": "confidence",
    "runner-up": "runner_up",
    "applicability": "applicability",
}


@dataclass(frozen=True)
class LiveMap:
    """What a live layer shows."""

    kind: MapKind
    index: int = 0  # a node's position among the hidden or output nodes, or a product's band
    values: tuple[float, ...] = ()  # for a highlight: those of the hidden node that light up
    name: str = ""  # a product's key, an input's name, or the kind of image

    @classmethod
    def product(cls, key: str, band: int = 0) -> LiveMap:
        return cls(MapKind.PRODUCT, band, name=key)

    @classmethod
    def from_list(cls, fields: Sequence[Any]) -> LiveMap:
        """Return the map that `astuple` described, after a trip through JSON."""
        kind, index, values, *name = fields
        if kind in _VERSION_1_PRODUCTS:
            return cls.product(_VERSION_1_PRODUCTS[kind])
        return cls(MapKind(kind), abs(int(index)), tuple(map(float, values)), *map(str, name))

    @property
    def is_of_model(self) -> bool:
        return self.kind not in (MapKind.INPUT, MapKind.IMAGE)


MAIN_MAP, APPLICABILITY_MAP = LiveMap.product("output"), LiveMap.product("applicability")


class View(NamedTuple):
    """The model's inputs under the canvas, at no more than the screen's resolution."""

    grid: Grid
    cells: Cells


class SavedFrom(NamedTuple):
    """The map that was last saved from a run, and its accuracy on a validation sample."""

    layer_id: str
    epoch: float
    accuracy: Sequence[float] = ()  # overall, with the ends of its 95 % confidence interval


@dataclass(eq=False)
class Run:
    """One training, or one opened model. Its model is replaced at each new snapshot."""

    name: str
    model: Model
    layer_ids: tuple[str, ...] = ()  # the rasters that feed it
    stack: Stack | None = None  # None while those are missing from the project
    samples: Samples | None = None  # what it was trained on; None for one read from a file
    validation: Validation | None = None
    pairs: np.ndarray | None = None  # for a quantity: held-out (predicted, observed) rows
    branched_at: float | None = None  # the epoch of an earlier run from which it went on
    masking: Masking = field(default_factory=Masking)
    kept: bool = True  # False for a run that the next stroke's retraining replaces
    rasters: tuple[Raster, ...] = ()  # its layers as they were when the stack was opened
    fingerprint: Fingerprint | None = None  # None for a model that was trained elsewhere
    warnings: tuple[str, ...] = ()
    areas_id: str = ""  # the layer that it learned from, if that is known
    method: Method | None = None  # as the user chose it; None for one read from a file
    choices: tuple[str, ...] = ()  # what the automatic method chose, and what that gained
    is_copy: bool = False  # a simplified one, which nothing was held out of
    saved: SavedFrom | None = None

    def sample_accuracy(self, snapshot: Snapshot) -> Sequence[float]:
        """Return `saved.accuracy`, if that is of this snapshot's map."""
        return self.saved.accuracy if self.saved and self.saved.epoch == snapshot.epoch else ()
