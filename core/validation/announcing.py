"""What the log says of a training job, and the checks on a resumed one."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.wording import counted, listed
from ..inputs.stack import layers_of
from ..maps.losses import neutral_counts, neutral_notes
from ..models.model import Model
from ..rasters.bands import Kind
from ..rasters.sketch import sketch
from ..rasters.stack import Stack
from ..samples.samples import Samples
from ..targets.legend import Legend
from .cross_validation import Validation
from .held_out import predict_at
from .search import Search
from .separation import buffer_cells

_SHORTFALL = 0.05  # in accuracy or R², up to which fresh folds may stand for a resumed model


def announce_search(search: Search | None, progress: Progress) -> None:
    if search is None:
        progress.warn("No search was made: it needs labels, settings to try, and three folds.")
    else:
        progress.log(f"The search chose {search.choice}.")


def announce_cleaning(rejected: int, total: int, progress: Progress) -> None:
    progress.log(
        f"Cleaning left {rejected:,} of {counted(total, 'sample')} out of the saved model."
    )


def announce_validation(
    validation: Validation | None, samples: Samples, smooth: int, progress: Progress
) -> None:
    noun, reach = samples.group_noun, buffer_cells(samples, smooth)
    if validation is None:
        apart = f" more than {counted(reach, 'cell')} from the rest" if reach else ""
        progress.warn(f"Accuracy cannot be measured: there is no second {noun}{apart} to hold out.")
        return
    if validation.not_held_out:
        progress.warn(
            f"Not validated, because they have only one {noun}: {listed(validation.not_held_out)}."
        )
    folds = len(validation.fold_scores)
    progress.log(f"Accuracy {validation.label}: {validation.scores.describe()}, in {folds} folds.")
    for name, figure in (("AUC", validation.auc), ("Boyce index", validation.boyce)):
        if figure is not None:
            progress.log(f"{name} {validation.label}: {figure:.3f}.")


def warn_of_unseen_categories(model: Model, stack: Stack | None, progress: Progress) -> None:
    """Warn if much of the scene lies in categories that no sample has."""
    if stack and any(band.kind is Kind.CATEGORICAL for band in model.layer_bands):
        cells = sketch(layers_of(stack), 100, progress=progress.quiet().part(1, 1))
        counts = neutral_counts(model.encoding, cells)
        for warning in neutral_notes(model.encoding, counts, int(cells.valid.sum()))[0]:
            progress.warn(warning)


def warn_of_missing_classes(known: Legend, sampled: Legend, progress: Progress) -> None:
    missing = np.flatnonzero(sampled.positions(known.labels) < 0)
    if len(missing) and known.textual == sampled.textual:
        progress.warn(
            f"There are no samples of {listed(known.subset(missing).names)}, so the model may "
            "forget them, and its accuracy leaves them out. Give it the earlier samples too."
        )


def falls_short(
    resumed: Model, samples: Samples, validation: Validation, progress: Progress
) -> bool:
    """Return whether it does worse on its own samples than fresh folds on unseen ones, and warn.

    The folds' figures are then not this model's, and must not be given for it.
    """
    tested = samples.subset(validation.held_out.tested) if validation.held_out else samples
    labels, target = tested.supervised()
    own = target.score(predict_at(resumed, tested, progress).predicted, labels, tested.weights)
    folds = validation.scores
    gaps = [getattr(folds, it, 0) - getattr(own, it, 0) for it in ("overall", "balanced")]
    if max(gaps) <= _SHORTFALL:
        return False
    progress.warn(
        f"The continued model gets only {own.describe()} on its own samples, and new models get "
        f"{folds.describe()} on held-out ones. So its accuracy is unknown. Train it afresh."
    )
    return True
