"""The multilayer perceptron for classes and for a quantity: settings and initial weights."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...base.progress import SILENT, Progress
from ...base.settings import AutoInteger, AutoNumber, Choice, Number, PatternText
from ...targets.target import CLASSES, FRACTIONS
from ..base import Method, scaling_setting, snapshot_setting
from ..regressor import Regressor
from ..snapshot import Snapshot
from ..training_data import TrainingData
from ..weighting import WeightedMethod
from .activations import HIDDEN_ACTIVATIONS, IDENTITY, LOGISTIC, RELU, SOFTMAX
from .forward import NetworkPredictor
from .gradient import CROSS_ENTROPY, LOSSES, SQUARED_ERROR
from .learner import LearningPlan
from .network import Layer, Network, check_size
from .optimisers import ADAM, BACKPROPAGATION, OPTIMISERS
from .run import Run

_MOST_WARM_UP_EPOCHS, _MOST_FIXED_EPOCHS = 3, 1_000


class Perceptron(Method):
    """What the networks for classes and for a quantity share: all but the output layer."""

    key = "mlp"
    title = "Neural network (MLP)"
    tags: ClassVar[tuple[str, ...]] = (
        "neural network",
        "perceptron",
        "ann",
        "backpropagation",
        "quickprop",
        "adam",
    )
    resumable = True

    hidden = PatternText(
        "Hidden nodes",
        "64",
        "Nodes in each hidden layer, such as 10 or 32,16. Fewer are easier to read as maps. "
        "0 gives a linear model.",
        pattern=r"0|[1-9]\d{0,8}([\s,;x-]+[1-9]\d{0,8})*",
        expected="node counts such as 10 or 32,16, or 0 for none",
        structural=True,
    )
    activation = Choice(
        "Activation",
        RELU,
        "The hidden nodes' function. ReLU maps fastest. Logistic is the classic one. Tanh and "
        "Softsign also level off, so their outputs stay within bounds far from the samples.",
        HIDDEN_ACTIVATIONS,
        structural=True,
    )
    optimizer = Choice(
        "Optimiser",
        ADAM,
        "Adam needs the least tuning. Backpropagation has momentum. Quickprop takes one step an "
        "epoch, from all samples at once.",
        list(OPTIMISERS),
    )
    epochs = AutoInteger(
        "Epochs",
        None,
        "Passes over the samples, counted from the start of training also when resuming. Left out, "
        "training stops when the error on held-out areas no longer falls.",
        1,
        limits.EPOCHS.most,
    )
    snapshot_every = snapshot_setting()
    gain = Number(
        "Logistic gain",
        1.0,
        "The a in 1 / (1 + exp(−a·net)).",
        0.01,
        100,
        advanced=True,
        structural=True,
    )
    learning_rate = AutoNumber(
        "Learning rate",
        None,
        "The highest rate, which then falls. Left out, it suits the optimiser: "
        + ", ".join(f"{rule.default_rate:g} for {name}" for name, rule in OPTIMISERS.items())
        + ". Adam's is lower with more than 25 inputs.",
        1e-6,
        1e6,
        advanced=True,
    )
    momentum = Number(
        "Momentum",
        0.9,
        "Backpropagation's momentum at the start. It falls with the rate, to half of this at most.",
        0,
        0.999,
        advanced=True,
    )
    half_life = AutoInteger(
        "Epochs until the rate has halved",
        None,
        "The rate falls as 1 / (1 + epoch / this). Left out, it suits the optimiser and the "
        "number of samples.",
        1,
        10**9,
        advanced=True,
    )
    batch_size = AutoInteger(
        "Samples for each update",
        None,
        "Left out, it grows with the samples, from 16 to 512. Quickprop always takes them all.",
        1,
        10**9,
        advanced=True,
    )
    weight_decay = Number(
        "Weight decay",
        2e-4,
        "Pulls weights towards zero. More gives smoother boundaries, and helps with noisy labels.",
        0,
        1,
        advanced=True,
    )
    noise = Number(
        "Input noise",
        0.0,
        "Random noise that is added to the inputs in training, in standard deviations, such as "
        "0.25. It gives smoother boundaries, and helps where there are only a few training areas.",
        0,
        10,
        advanced=True,
    )
    scaling = scaling_setting()

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        network = self._new_network(data.features.shape[1], data.class_count)
        if resume and any(layer["skips"] for layer in resume.info["layers"]):
            raise InputError("A network with links that skip a layer cannot be trained further.")
        run = Run(data, self._plan(data), self.epochs, self.snapshot_every, progress)
        return run.snapshots(network, resume)

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> NetworkPredictor:
        return NetworkPredictor(Network.from_snapshot(snapshot, feature_count, class_count))

    def unmet_needs(self, has_labels: bool) -> dict[str, str]:
        nodes = "" if self._hidden_sizes else "hidden nodes (HIDDEN)"
        has_logistic_outputs = self._output_activation == LOGISTIC
        return {
            "activation": nodes,
            "gain": "" if has_logistic_outputs else nodes or self._unless("activation", LOGISTIC),
            "momentum": self._unless("optimizer", BACKPROPAGATION),
            "batch_size": self._unless("optimizer", BACKPROPAGATION, ADAM),
        }

    def lasting(self, updates: int, batch: int, sample_count: int) -> Method:
        """Return the network set to train for about so many updates, without early stopping."""
        epochs = min(math.ceil(updates / math.ceil(sample_count / batch)), _MOST_FIXED_EPOCHS)
        return self.changed({"epochs": epochs, "batch_size": batch})

    def variations(self) -> list[dict[str, Any]]:
        return [{"hidden": "10"}, {"hidden": "64,32"}, {"weight_decay": 3e-3}]

    @property
    def _output_activation(self) -> str:
        raise NotImplementedError

    @property
    def _hidden_sizes(self) -> list[int]:
        return [size for size in map(int, re.findall(r"\d+", self.hidden)) if size]

    def _new_network(self, feature_count: int, class_count: int) -> Network:
        hidden = self._hidden_sizes
        sizes = [feature_count, *hidden, class_count]
        limits.LAYERS.check(len(hidden) + 1, "The network")
        check_size(sum(sizes[1:]), sum((a + 1) * b for a, b in zip(sizes, sizes[1:])))
        generator = np.random.default_rng([self.seed, 0])
        layers = []
        activations = [self.activation] * len(hidden) + [self._output_activation]
        for sources, size, activation in zip(sizes, sizes[1:], activations):
            # Glorot's range keeps the spread alike from layer to layer; the logistic is flatter.
            widening = 2 / self.gain if activation == LOGISTIC else 1
            reach = math.sqrt(6 / (sources + size)) * widening
            weights = generator.uniform(-reach, reach, (size, sources + 1)).astype(np.float32)
            layers.append(Layer(weights, activation, self.gain))
        return Network(tuple(layers))

    def _plan(self, data: TrainingData) -> LearningPlan:
        rule, count = OPTIMISERS[self.optimizer], len(data)
        suited = int(np.clip(2 ** round(math.log2(2 * math.sqrt(count))), 16, 512))
        batch = count if rule.full_batch else self.batch_size or suited
        updates = math.ceil(count / batch)
        return LearningPlan(
            optimiser=self.optimizer,
            rate=self.learning_rate or rule.suited_rate(data.features.shape[1]),
            momentum=self.momentum,
            half_life=self.half_life or rule.half_life / updates,
            warm_up=min(rule.warm_up, _MOST_WARM_UP_EPOCHS * updates),
            batch=batch,
            decay=self._decay(count),
            noise=self.noise,
            seed=self.seed,
        )

    def _decay(self, sample_count: int) -> float:
        return self.weight_decay


class MLP(Perceptron, WeightedMethod):
    summary = (
        "A multilayer perceptron whose every node can be shown as a map, at any epoch of its "
        "training. It is a good first choice: it learns curved boundaries between classes, takes "
        "any kind of input, and classifies large scenes fastest. The defaults need no tuning."
    )
    target_kinds = (CLASSES, FRACTIONS)

    loss = Choice(
        "Error function",
        CROSS_ENTROPY,
        "Cross-entropy has softmax outputs, which are probabilities. Squared error has logistic "
        "outputs, as in the classic network.",
        LOSSES,
        advanced=True,
        structural=True,
    )

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        return super().train(self.balanced(data), progress, resume)

    def widened(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Snapshot:
        known = snapshot.info["layers"][-1]["size"]
        *hidden, output = Network.from_snapshot(snapshot, feature_count, known).layers
        # Just below the mean of the other nodes, a new one never wins, yet is quick to learn.
        added = np.repeat(output.weights.mean(axis=0, keepdims=True), class_count - known, axis=0)
        added[:, -1] -= 1
        wider = replace(output, weights=np.concatenate([output.weights, added]))
        return Network((*hidden, wider)).snapshot(snapshot.epoch)

    @property
    def error_name(self) -> str:  # type: ignore[override]
        return self.loss

    @property
    def _output_activation(self) -> str:
        return SOFTMAX if self.loss == CROSS_ENTROPY else LOGISTIC


class MLPRegressor(Perceptron, Regressor):
    summary = (
        "A multilayer perceptron with one linear output, whose every node can be shown as a map, "
        "at any epoch of its training. It learns smooth, curved responses, takes any kind of "
        "input, and maps large scenes fastest. The defaults need no tuning."
    )
    error_name = SQUARED_ERROR

    weight_decay = AutoNumber(  # type: ignore[assignment]
        "Weight decay",
        None,
        "Pulls weights towards zero. More gives a smoother map, and helps with noisy measurements. "
        "Left out, it falls as the samples grow in number, from 0.01 to 0.0001.",
        0,
        1,
        advanced=True,
    )

    def _decay(self, sample_count: int) -> float:
        suited = min(max(3 / sample_count, 1e-4), 0.01)
        return suited if self.weight_decay is None else self.weight_decay

    @property
    def _output_activation(self) -> str:
        return IDENTITY
