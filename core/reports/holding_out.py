"""What a report says of how samples were held out, and what that means for its figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..base.progress import Progress
from ..base.rows import thinned
from ..base.wording import counted, length_in_words
from ..figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR, tidy_axes
from ..maps.preview import Preview
from ..samples.samples import Samples
from ..targets.ranking import OVERALL
from ..validation.folds import buffer_cells, metres_to_nearest
from ..validation.held_out import predict_at
from ..validation.training import Training
from .document import Caution, Element, Headlines, Picture, ReportTable, Section
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCORED_SAMPLES, _MEASURED_CELLS = 5_000, 5_000
_ALIKE = 2  # the ratio up to which two median distances count as the same
_UNITS = {
    "area": "An area is a training feature, with those that nearly touch it.",
    "block": "A block is a square of the ground, with all the samples in it.",
    "group": "A group is a set of samples that belong together, such as those of one site.",
    "row": "The rows have no places, so neighbours may stand on both sides of a split. That "
    "overstates the accuracy: name a group field to prevent it.",
}


def map_accuracy_note(samples: Samples) -> str:
    """Return a sentence on how far a held-out figure holds for the map."""
    if samples.are_drawn:
        return (
            "Drawn areas are clear examples, so the whole map is less accurate, often by far. "
            "To publish the accuracy of a map, assess it with a validation sample."
        )
    return "These figures hold for the whole map only as far as the samples are typical of it."


def training_headline(training: Training, progress: Progress) -> tuple[str, str]:
    """Return the model's score on its own samples, and the words below that figure."""
    samples = training.samples.subset(thinned(np.arange(len(training.samples)), _SCORED_SAMPLES))
    labels, target = samples.supervised()
    predicted = predict_at(training.model, samples, progress.part(0, 0)).predicted
    figure, meaning = target.describe_fit(target.score(predicted, labels, samples.weights))
    return figure, f"{meaning} (optimistic)"


def unvalidated_section(training: Training, progress: Progress) -> Section:
    """Return the section on accuracy for a model without held-out figures."""
    noun = training.samples.group_noun
    owner = "each class" if training.model.target.class_count else "it"
    text = (
        f"No {noun}s were held out, so the accuracy of the map is unknown. To measure it, set "
        f"FOLDS to 2 or more, and give {owner} at least two {noun}s."
    )
    if training.resumed_from is not None:
        text += (
            " A continued model also gets no accuracy where it does clearly worse than new ones: "
            "train it afresh."
        )
    return Section("Accuracy", [Headlines([training_headline(training, progress)]), Caution(text)])


def holding_out_section(training: Training, preview: Preview | None) -> Section:
    """Return the section on folds, the buffer and distances. `preview` is of the samples' scene."""
    samples, validation, title = training.samples, training.validation, "How samples were held out"
    if validation is None:
        return Section(title, [])
    noun, folds = samples.group_noun, validation.fold_scores
    target = training.model.target
    worst, best = map(target.format_score, (min(folds), max(folds)))
    # The folds' overall scores say little of a target that is ranked by another measure.
    spread = f"Folds scored from {worst} to {best}. " * (target.measures[0] == OVERALL)
    blocks: list[Element] = [
        f"The {counted(len(np.unique(samples.groups)), noun)} were split into {len(folds)} folds, "
        f"and each fold was predicted by a model that had seen none of its {noun}s. "
        f"{_UNITS.get(noun, '')} {spread}The saved model was trained on all folds.",
        buffer_sentence(samples, training.model.smooth),
    ]
    if training.is_cleaned:
        blocks.append(
            "Each model left out what looked wrong among its own training samples (CLEAN). All "
            "held-out samples were scored, also those that look wrong."
        )
    if training.resumed_from is not None:
        blocks.append(
            Caution(
                f"This model went on from epoch {training.resumed_from} of another, which may have "
                "seen these samples. So the folds were trained afresh, with the same settings."
            )
        )
    if validation.held_out and np.isfinite(validation.held_out.distances).any():
        blocks += _distances(samples, validation.held_out.distances, preview)
    return Section(title, blocks)


def buffer_sentence(samples: Samples, smooth: int) -> str:
    reach = buffer_cells(samples, smooth)
    if samples.are_spaced_as_map:
        return "The blocks' size matches the map's distances from the samples. There is no buffer."
    if not reach:
        return "No buffer was left around held-out samples."
    return (
        f"Buffer: samples within {counted(reach, 'cell')} of a held-out one did not train its "
        "model, because derived bands or smoothing look that far."
    )


def _distances(samples: Samples, held_out: np.ndarray, preview: Preview | None) -> list[Element]:
    found = {"Held-out samples": held_out[np.isfinite(held_out)]}
    if preview and preview.cells.valid.any():
        cells = thinned(preview.positions(), _MEASURED_CELLS)
        found["The map's cells"] = metres_to_nearest(cells, samples.places, samples.crs)
    rows = [
        [name, *(length_in_words(it) for it in np.percentile(own, [0, 10, 50, 90]))]
        for name, own in found.items()
    ]
    header = ["Distance to the nearest training sample", "Least", "10 %", "Median", "90 %"]
    caption = "" if samples.crs else "There is no CRS, so coordinates are taken as metres."
    table = ReportTable(header, rows, caption)
    if len(found) == 1:
        return [table]
    return [_verdict(*map(np.median, found.values())), table, _distance_plot(found)]


def _verdict(held_out: float, cells: float) -> Element:
    if cells > _ALIKE * held_out:
        return Caution(
            "The map's cells lie much farther from the training samples than the held-out samples "
            "did, so the figures may be too good for the map. For a fairer test, raise BLOCK_SIZE."
        )
    if held_out > _ALIKE * cells:
        return (
            "The held-out samples lay farther from the training samples than the map's cells do. "
            "In distance, the test was harder than the map's task."
        )
    return (
        "The held-out samples lay about as far from the training samples as the map's cells do. "
        "In distance, the test was like the map's task."
    )


def _distance_plot(found: dict[str, np.ndarray]) -> Picture:
    shares = np.linspace(0, 100, 101)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for (name, own), colour in zip(found.items(), (HELD_OUT_COLOUR, TRAINING_COLOUR)):
            axes.plot(np.percentile(own, shares), shares, color=colour, label=name)
        axes.set(xlabel="Distance to the nearest training sample, m", ylabel="Share within it, %")
        axes.set_xlim(left=0)
        axes.legend(frameon=False, loc="lower right")
        tidy_axes(axes)

    return plot(draw, "The closer the curves, the more the test is like the map's task.", 6, 2.8)
