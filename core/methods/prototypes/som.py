"""The self-organising map: clusters without labels, and a classifier with them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...base.progress import SILENT, Progress
from ...base.settings import AutoInteger, AutoNumber, Choice, Number
from ...base.wording import counted
from ...targets.legend import Legend, legend_of_clusters
from ..snapshot import Snapshot
from ..training_data import TrainingData
from .geometry import nearest, squared_norms
from .job import State, TrainingJob
from .lattice import (
    FINAL_RADIUS,
    GAUSSIAN,
    LONGEST_SIDE,
    NEIGHBOURHOODS,
    Lattice,
    Ordering,
    merged_units,
)
from .lvq import RULES_HELP, usual_count
from .method import PrototypeMethod, epochs_setting
from .placement import label_units
from .predictors import MapPredictor
from .rules import GRLVQ, RULES, Tuning, labelled_state

HEXAGONAL = "Hexagonal"
NO_TUNING = "None"
_SIDE_HELP = (
    "With neither rows nor columns given, a map without labels has 10 × 10 units, or more for "
    "over 25 clusters. One with labels has from 6 × 6 to about 20 × 20: more with many samples "
    "and distinct classes. With one given, the map is square."
)


def topology_setting() -> Choice:
    return Choice(
        "Grid of units",
        HEXAGONAL,
        "A hexagonal grid gives each unit six equal neighbours and favours no direction.",
        (HEXAGONAL, "Rectangular"),
        advanced=True,
        structural=True,
    )


class SOM(PrototypeMethod):
    key = "som"
    title = "Self-organising map"
    summary = (
        "Lays a grid of units through the data so that neighbouring units stand for similar "
        "cells. Use it without labels to cluster a scene and see what it holds, or with labels "
        "for a classifier whose classes can be seen side by side on the grid."
    )
    tags = ("som", "kohonen", "self-organizing", "unsupervised", "cluster", "u-matrix", "neural")
    labels_optional = True
    error_name = "Error"  # the share misclassified, or without labels the quantisation error

    rows = AutoInteger("Rows of units", None, _SIDE_HELP, 1, LONGEST_SIDE, structural=True)
    columns = AutoInteger("Columns of units", None, _SIDE_HELP, 1, LONGEST_SIDE, structural=True)
    clusters = AutoInteger(
        "Clusters (without labels)",
        None,
        "Merges similar units into this many clusters. Left out, the number is chosen for the "
        "scene. If you give rows or columns instead, every unit is a cluster.",
        2,
        limits.CLASSES.most,
        structural=True,
    )
    fine_tuning = Choice(
        "Fine-tuning (with labels)",
        GRLVQ,
        "The LVQ rule that moves the labelled units in the second half of the epochs. It raises "
        f"accuracy and disturbs the map's order a little. {RULES_HELP}",
        (NO_TUNING, *RULES),
    )
    epochs = epochs_setting(40, "While the map is ordered, an epoch is one pass over the samples.")
    topology = topology_setting()
    neighbourhood = Choice(
        "Neighbourhood",
        GAUSSIAN,
        "How a sample pulls the units around its winner: less with distance (Gaussian), or "
        "equally out to twice the radius (Bubble).",
        NEIGHBOURHOODS,
        advanced=True,
    )
    radius = AutoNumber(
        "First radius",
        None,
        "The neighbourhood's radius at the start, in units. Left out, a sixth of the longer side.",
        0.1,
        LONGEST_SIDE,
        advanced=True,
    )
    final_radius = Number(
        "Final radius",
        FINAL_RADIUS,
        "Small, the units fit the data closely. At 1 or more the map is smoother and better "
        "ordered, but fits less closely.",
        0.1,
        LONGEST_SIDE,
        advanced=True,
    )

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        if resume and ("clusters" in resume.info) != (data.labels is None):
            was = "with" if data.labels is None else "without"
            raise InputError(f"The map was trained {was} labels, and must go on {was} them.")
        return super().train(data, progress, resume)

    def unmet_needs(self, has_labels: bool) -> dict[str, str]:
        if has_labels:
            return {"clusters": "no training areas, whose classes the units take"}
        return dict.fromkeys(("fine_tuning", "balance"), "training areas")

    def layout(self, data: TrainingData, progress: Progress) -> dict[str, Any]:
        side = self.rows or self.columns or _usual_side(data, self.seed)
        lattice = Lattice(self.rows or side, self.columns or side, self.topology == HEXAGONAL)
        if data.labels is None:
            _require_units(lattice, self.clusters or 2, "clusters")
            return {**asdict(lattice), "clusters": self.clusters or len(lattice)}
        _require_units(lattice, data.class_count, "classes")
        return asdict(lattice)

    def start(self, job: TrainingJob, generator: np.random.Generator) -> State:
        codebook = self._ordering(job).start(job.features)
        return _with_owners(codebook, job)

    def advance(
        self, state: State, job: TrainingJob, epoch: int, generator: np.random.Generator
    ) -> State:
        ordering = self._ordering(job)
        if epoch > ordering.epochs:
            tuning = Tuning(self.fine_tuning, self.epochs - ordering.epochs)
            return tuning.advance(state, job, epoch - ordering.epochs, generator)
        codebook = ordering.advance(state["prototypes"], job.features, epoch, job.progress)
        return _with_owners(codebook, job)

    def adopt(self, state: State, job: TrainingJob, generator: np.random.Generator) -> State:
        if not job.class_count or not len(job.lacking(state["labels"])):
            return state
        _require_units(Lattice.stored(job.layout), job.class_count, "classes")
        labels = label_units(job, state["prototypes"], state["relevances"], state["labels"])
        return {**state, "labels": labels.astype(np.int32)}

    def errors(self, state: State, job: TrainingJob, probe: TrainingData) -> np.ndarray:
        if job.class_count:
            return super().errors(state, job, probe)
        codebook = state["prototypes"]
        winners = nearest(probe.features, codebook, job.progress)
        return np.sqrt(squared_norms(probe.features - codebook[winners]))

    def predictor(self, snapshot: Snapshot, feature_count: int, class_count: int) -> MapPredictor:
        return MapPredictor(snapshot, feature_count, class_count)

    def cluster_legend(self, snapshot: Snapshot) -> Legend:
        lattice = Lattice.stored(snapshot.info)
        if snapshot.info["clusters"] == len(lattice):
            return lattice.legend
        return legend_of_clusters(snapshot.info["clusters"])

    @property
    def most_classes(self) -> int:
        side = self.rows or self.columns
        return (self.rows or side) * (self.columns or side) if side else super().most_classes

    def variations(self) -> list[dict[str, Any]]:
        return [{"rows": side, "columns": side} for side in (8, 12, 18, 24) if side != self.rows]

    def _ordering(self, job: TrainingJob) -> Ordering:
        is_tuned = job.class_count and self.fine_tuning != NO_TUNING
        epochs = (self.epochs + 1) // 2 if is_tuned else self.epochs
        lattice = Lattice.stored(job.layout)
        return Ordering(lattice, epochs, self.neighbourhood, self.radius, self.final_radius)


def _usual_side(data: TrainingData, seed: int) -> int:
    if data.labels is None:
        return 10
    units = max(usual_count(data, seed), 4 * data.class_count, 36)
    return round(math.sqrt(units))


def _require_units(lattice: Lattice, needed: int, what: str) -> None:
    if len(lattice) < needed:
        raise InputError(
            f"A map of {lattice.rows} × {lattice.columns} has {counted(len(lattice), 'unit')}, "
            f"too few for {needed} {what}. Raise ROWS or COLUMNS."
        )


def _with_owners(codebook: np.ndarray, job: TrainingJob) -> State:
    """Return the state in which each unit has its class, or its cluster."""
    relevances = np.ones(codebook.shape[1], np.float32)
    if job.class_count:
        owners = label_units(job, codebook, relevances)
    elif job.layout["clusters"] < len(codebook):
        owners = merged_units(codebook, job.layout["clusters"])
    else:
        owners = np.arange(len(codebook))
    return labelled_state(codebook, owners, relevances)
