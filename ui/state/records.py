"""The plain values that the workbench holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Callable, NamedTuple, cast

import numpy as np

from ...core.base.settings import Choice
from ...core.inputs.settings import DerivedInputs
from ...core.inputs.stack import Stack
from ...core.methods.base import Method
from ...core.methods.snapshot import Snapshot
from ...core.models.model import Model
from ...core.rasters.bands import Kind
from ...core.rasters.settings import TILES
from ...core.rasters.source import Raster
from ...core.samples.exclusions import Fingerprint
from ...core.samples.samples import Samples
from ...core.targets.legend import Label
from ...core.validation.cross_validation import Validation
from ...core.validation.simple_copy import SimpleCopy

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
    gradients: str = ""
    shapes: str = ""
    ratios: bool = False
    terrain_id: str = ""  # one of the inputs
    smooth: int = 0
    quantity: bool = False  # whether the field holds amounts instead of classes
    log: bool = False
    kriging: bool | None = None  # None leaves it to the method
    valid_range: str = ""
    group_field: str = ""
    block_size: float | None = None

    @property
    def masking(self) -> Masking:
        return Masking(self.mask_id, self.mask_values, self.fill, self.tiles)

    @property
    def of_training(self) -> list[object]:
        """The options that change a run, though its inputs and samples stay the same."""
        # Options at their defaults add nothing, so that the runs of stored projects stay current.
        return [self.smooth, self.log, self.group_field, self.block_size, *self.of_amounts.items()]

    @property
    def of_amounts(self) -> dict[str, Any]:
        """Those of the `TrainingOptions` for a quantity that were set."""
        values = {"kriging": self.kriging, "valid_range": self.valid_range or None}
        return {name: it for name, it in values.items() if self.quantity and it is not None}

    @property
    def derived(self) -> dict[str, Any]:
        """Some settings of `DerivedInputs`. Their names in capitals are Processing's parameters."""
        indices = ", ".join(filter(None, [*self.indices, self.formulas]))
        names = (setting.name for setting in DerivedInputs.settings())
        return {it: getattr(self, it) for it in names if it in self._fields} | {"indices": indices}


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
    is_adapted: bool = False  # whether its rasters are matched to the training scene
    kept: bool = True  # False for a run that the next stroke's retraining replaces
    rasters: tuple[Raster, ...] = ()  # its layers as they were when the stack was opened
    fingerprint: Fingerprint | None = None  # None for a model that was trained elsewhere
    warnings: tuple[str, ...] = ()
    areas_id: str = ""  # the layer that it learned from, if that is known
    method: Method | None = None  # as the user chose it; None for one read from a file
    choices: tuple[str, ...] = ()  # what the automatic method chose, and what that gained
    is_copy: bool = False  # a simplified one, which nothing was held out of
    saved: SavedFrom | None = None
    copy: SimpleCopy | None = None  # made when Inside needs it, and never stored

    def sample_accuracy(self, snapshot: Snapshot) -> Sequence[float]:
        """Return `saved.accuracy`, if that is of this snapshot's map."""
        return self.saved.accuracy if self.saved and self.saved.epoch == snapshot.epoch else ()
