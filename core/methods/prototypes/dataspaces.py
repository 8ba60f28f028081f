"""Dataspaces: a self-organising map for each group of inputs, united by a supervised stage."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...base.blas import matmul
from ...base.progress import Progress
from ...base.settings import Choice, Integer, Number, Text
from ...base.wording import listed
from ..base import in_chunks
from ..holdout import CalibratedPredictor
from ..predictor import softmax
from ..snapshot import Snapshot
from ..training_data import TrainingData
from .dataspace_predictors import DataspaceMaps, MembershipPredictor, WinnerPredictor
from .geometry import several_nearest, squared_norms
from .grouping import correlated_groups, named_groups
from .job import State, TrainingJob
from .lattice import LONGEST_SIDE, Lattice, Ordering
from .lvq import RULES_HELP, count_setting, usual_count, with_new_classes
from .method import PrototypeMethod, epochs_setting
from .placement import K_NN, place, quotas
from .rules import BATCH, OLVQ1, RULES, STEPS, Descent, Tuning, labelled_state, remaining
from .som import HEXAGONAL, topology_setting

PROBABILISTIC, WINNING_UNITS = FORMS = ("Probabilistic", "Winning units")
_MAP_EPOCHS = 20
_RATE = 0.3
_SHARING_UNITS = 7  # a winner and the six around it
_NARROWEST = 0.02  # a unit's least variance, as a share of its dataspace's
_NEVER = -1e9  # the bias of a class that a snapshot knows nothing of


class Dataspaces(PrototypeMethod):
    key = "dataspaces"
    title = "Dataspaces"
    summary = (
        "Clusters each group of inputs, such as spectral, terrain and geology, on a "
        "self-organising map of its own, and learns the classes from those maps. Use it where "
        "inputs are of different kinds, to see what each kind says about the classes."
    )
    tags = ("dataspace", "som", "lvq", "kohonen", "hierarchical", "multi-source", "neural")

    dataspaces = Text(
        "Dataspaces",
        "",
        "Named groups of inputs, such as “spectral=1-5; terrain=dem,slope”. Give the inputs' "
        "numbers, or the names of bands or layers. Inputs that are not named form a last group. "
        "Left empty, inputs are grouped by correlation.",
        structural=True,
    )
    form = Choice(
        "Form",
        PROBABILISTIC,
        "Probabilistic passes a cell's soft membership of every unit to a logistic regression. "
        "Winning units, the published form, passes only each map's winner to LVQ, and is "
        "usually less accurate.",
        FORMS,
        structural=True,
    )
    map_size = Integer(
        "Units along each map's side",
        10,
        "Larger maps tell more cells apart, and need more samples.",
        2,
        LONGEST_SIDE // 2,
        structural=True,
    )
    epochs = epochs_setting(30, "Of the supervised stage. The maps are made before epoch 0.")
    softness = Number(
        "Softness (probabilistic form)",
        1.0,
        "How widely a cell is shared among units. Higher values give smoother boundaries.",
        0.01,
        100,
        advanced=True,
        structural=True,
    )
    regularisation = Number(
        "Regularisation (probabilistic form)",
        0.05,
        "The penalty on the logistic regression's squared weights. Raise it for noisy labels.",
        0,
        1_000,
        advanced=True,
    )
    rule = Choice("Learning rule (winning units)", OLVQ1, RULES_HELP, RULES, advanced=True)
    prototypes = count_setting("Prototypes (winning units)", advanced=True)
    topology = topology_setting()

    @property
    def name(self) -> str:
        return f"{self.title} ({self.form.lower()})"

    def unmet_needs(self, has_labels: bool) -> dict[str, str]:
        soft, winning = (self._unless("form", form) for form in (PROBABILISTIC, WINNING_UNITS))
        return {"softness": soft, "regularisation": soft, "rule": winning, "prototypes": winning}

    def layout(self, data: TrainingData, progress: Progress) -> dict[str, Any]:
        bands, feature_inputs = data.encoding.bands, data.encoding.feature_inputs
        if self.dataspaces:
            groups = named_groups(self.dataspaces, bands)
        else:
            groups = correlated_groups(data.features, feature_inputs, bands)
        homes = np.empty(len(bands), np.intp)
        for position, (name, members) in enumerate(groups.items()):
            homes[members] = position
            progress.log(
                f"The dataspace “{name}” holds {listed(bands[member].name for member in members)}."
            )
        return {
            **asdict(Lattice(self.map_size, self.map_size, self.topology == HEXAGONAL)),
            "names": list(groups),
            "homes": homes[feature_inputs].tolist(),
            "prototypes": self.prototypes or usual_count(data, self.seed),
        }

    def start(self, job: TrainingJob, generator: np.random.Generator) -> State:
        maps = self._maps(job)
        if self.form == PROBABILISTIC:
            units = len(maps["units"]) * len(maps["widths"])
            sizes = np.bincount(job.labels, job.weights, job.class_count)
            weights = np.zeros((job.class_count, units), np.float32)
            return {**maps, "weights": weights, "biases": np.log(sizes / sizes.max(), dtype="f4")}
        # Every dataspace gets the same say in the distance, whatever its units and its size.
        variances = np.bincount(maps["homes"], np.square(job.spreads))
        relevances = np.divide(
            variances.mean(), variances, np.zeros_like(variances), where=variances > 0
        )
        counts = quotas(job.class_sizes, job.layout["prototypes"], "Proportional")
        placed = place(_quantised(maps, job), counts, K_NN, generator)
        return {**maps, **labelled_state(*placed, relevances[maps["homes"]])}

    def advance(
        self, state: State, job: TrainingJob, epoch: int, generator: np.random.Generator
    ) -> State:
        if self.form == WINNING_UNITS:
            tuning = Tuning(self.rule, self.epochs)
            return tuning.advance(state, _quantised(state, job), epoch, generator)
        maps = DataspaceMaps(state, job.layout, job.features.shape[1])
        weights, biases = Descent(state["weights"]), Descent(state["biases"])
        decay = self.regularisation * BATCH / len(job.labels)
        for step, batch in enumerate(job.batches(STEPS, BATCH, generator)):
            memberships = maps.memberships(job.features[batch].T)
            residuals = softmax(matmul(weights.values, memberships) + biases.values[:, None])
            residuals[job.labels[batch], np.arange(BATCH)] -= 1
            residuals *= job.weights[batch]
            rate = _RATE * remaining(epoch, self.epochs, step, STEPS)
            weights.step(matmul(residuals, memberships.T) + decay * weights.values, rate)
            biases.step(residuals.sum(axis=1), rate / 4)
        return {**state, "weights": weights.values, "biases": biases.values}

    def adopt(self, state: State, job: TrainingJob, generator: np.random.Generator) -> State:
        if self.form == WINNING_UNITS:
            return with_new_classes(state, _quantised(state, job), generator)
        is_new = (state["biases"] <= _NEVER) & (job.class_sizes > 0)
        return {**state, "biases": np.where(is_new, np.float32(0), state["biases"])}

    def widened(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Snapshot:
        arrays = dict(snapshot.arrays)
        for name, array in snapshot.arrays.items():
            if name.endswith(("weights", "biases")) and array.ndim and len(array) < class_count:
                value = _NEVER if name.endswith("biases") else 0
                added = np.full((class_count - len(array), *array.shape[1:]), value, np.float32)
                arrays[name] = np.concatenate([array, added])
        return replace(snapshot, arrays=arrays)

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> CalibratedPredictor:
        kind = MembershipPredictor if self.form == PROBABILISTIC else WinnerPredictor
        return kind(snapshot, feature_count, class_count)

    def variations(self) -> list[dict[str, Any]]:
        changes: dict[str, tuple[float, ...]] = {"map_size": (6, 14)}
        if self.form == PROBABILISTIC:
            changes |= {"softness": (0.3, 3), "regularisation": (0.003, 0.3)}
        else:
            changes |= {"prototypes": (50, 500)}
        return [{name: value} for name, values in changes.items() for value in values]

    def _maps(self, job: TrainingJob) -> State:
        """Return each dataspace's map, trained without labels, and its memberships' width."""
        homes = np.array(job.layout["homes"], np.int32)
        ordering = Ordering(Lattice.stored(job.layout), _MAP_EPOCHS)
        units = np.empty((len(ordering.lattice), len(homes)), np.float32)
        widths = np.empty(homes.max() + 1, np.float32)
        for position in range(len(widths)):
            samples = job.features[: 100 * len(units), homes == position]
            codebook = ordering.start(samples)
            for epoch in range(1, ordering.epochs + 1):
                codebook = ordering.advance(codebook, samples, epoch, job.progress)
            units[:, homes == position] = codebook
            widths[position] = self.softness * _width(samples, codebook, job.progress)
        return {"homes": homes, "units": units, "widths": widths}


def _width(samples: np.ndarray, codebook: np.ndarray, progress: Progress) -> float:
    """Return the variance of the Gaussian around a unit."""
    ranked = several_nearest(samples, codebook, min(_SHARING_UNITS, len(codebook)), progress)
    residual, farther = (squared_norms(samples - codebook[at]).mean() for at in ranked[[0, -1]])
    # With many inputs most of the residual is noise, which is the same towards every unit.
    width = min(residual, (farther - residual) / 2)
    # Few samples, or categories alone, are fitted exactly, which says nothing of new cells.
    return max(float(width), _NARROWEST * float(samples.var(axis=0).sum()), 1e-12)


def _quantised(state: State, job: TrainingJob) -> TrainingJob:
    maps = DataspaceMaps(state, job.layout, job.features.shape[1])
    features = in_chunks(maps.quantised, job.features.T, 2_048, job.progress)
    return replace(job, features=np.ascontiguousarray(features.T))
