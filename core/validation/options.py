"""The options of a training job, and the combinations of them that are refused."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..base.defaults import DEFAULT_FOLDS, FEWEST_KRIGED, SMOOTH, THRESHOLD
from ..base.errors import InputError
from ..base.settings import Flag, Integer, Options
from ..inputs.settings import DerivedInputs
from ..methods.committee.automatic import AutomaticMethod
from ..targets.quantity import ValidRange
from ..targets.ranking import LIKELIEST, THRESHOLD_RULE

if TYPE_CHECKING:
    from ..methods.base import Method
    from ..samples.samples import Samples


class TrainingOptions(Options):
    title = "Training"

    smooth = SMOOTH
    folds = Integer(
        "Cross-validation folds",
        DEFAULT_FOLDS,
        "Accuracy is measured on whole areas that are held out, or on spatial blocks of points and "
        "label rasters. 0 skips this. The saved model is trained on everything either way.",
        0,
        100,
        advanced=True,
    )
    search = Flag(
        "Search for better settings",
        False,
        "Tries a few values of the main settings in nested cross-validation, and keeps the best. "
        "Takes about ten times as long.",
        advanced=True,
    )
    select_inputs = Flag(
        "Select the inputs",
        False,
        "Forward selection: adds the input that helps most on held-out samples, until none helps. "
        "The reported accuracy is of folds that had no part in the choice. It can take minutes.",
        advanced=True,
    )
    clean = Flag(
        "Leave out samples that look wrong",
        False,
        "Trains without what Clean samples would reject. Each fold cleans its own training "
        "samples, and all held-out samples are scored.",
        advanced=True,
    )
    kriging = Flag(
        "Add kriged residuals",
        False,
        "Learns from the rasters, and kriges what is left. It helps where near samples have "
        "similar errors, and fades out away from them. Training takes about four times as long.",
    )
    valid_range = ValidRange(
        "Valid range, such as 0, 100",
        "",
        "The lowest and the highest value that are possible. The map and its bounds stay between "
        "them. Either may be left out, as in “0,”.",
    )
    threshold = THRESHOLD
    threshold_rule = THRESHOLD_RULE
    # The automatic method needs them to find the indices that the bands allow.
    band_roles = DerivedInputs.band_roles

    def check(self, method: Method, samples: Samples, is_resumed: bool) -> None:
        """Refuse options that do not suit each other, the method or the samples."""
        self.checked_settings()
        if self.folds == 1:
            raise InputError("FOLDS must be 0 for no validation, or at least 2, not 1.")
        if self.search + self.select_inputs + is_resumed > 1:
            raise InputError("Only one of SEARCH, SELECT_INPUTS and RESUME can be used at a time.")
        if isinstance(method, AutomaticMethod) and (self.search or self.select_inputs):
            raise InputError(
                "The automatic method chooses for itself: leave out SEARCH and SELECT_INPUTS."
            )
        if self.clean and (refusal := samples.supervised()[1].cleaning_refusal):
            raise InputError(refusal)
        if self.smooth and not samples.are_cells:
            raise InputError(
                "SMOOTH needs samples from rasters, so that the held-out accuracy can include it. "
                "For a table, or for mixtures of pure cells, train without it and set it when "
                "you make the map."
            )
        is_quantity = bool(samples.target and "kriged" in samples.target.products)
        if (self.kriging or self.valid_range) and not is_quantity:
            raise InputError("KRIGING and VALID_RANGE need samples of one quantity.")
        can_krige = samples.positions is not None and len(samples) >= FEWEST_KRIGED
        if self.kriging and not (can_krige or isinstance(method, AutomaticMethod)):
            raise InputError(
                f"KRIGING needs at least {FEWEST_KRIGED} samples, and there are {len(samples):,}. "
                "Points in one cell count once."
                if samples.positions is not None
                else "KRIGING needs samples with a place: a geometry, or the fields X and Y."
            )
        can_tune = samples.class_count == 2 and self.folds and self.threshold is None
        if self.threshold_rule != LIKELIEST and not can_tune:
            raise InputError(
                "THRESHOLD_RULE needs two classes, FOLDS of 2 or more, and no THRESHOLD."
            )

    def rule_for(self, samples: Samples) -> str:
        """Return the rule by which the threshold is chosen: the given one, or the target's own."""
        is_open = self.threshold_rule == LIKELIEST and self.threshold is None
        return samples.target.threshold_rule if is_open and samples.target else self.threshold_rule
