"""The multilayer perceptron's settings, and what they make of a set of samples."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...base.progress import SILENT, Progress
from ...base.settings import AutoInteger, AutoNumber, Choice, Number, Text
from ..base import TrainingData, scaling_setting, snapshot_setting
from ..snapshot import Snapshot
from ..weighting import WeightedMethod
from .activations import HIDDEN_ACTIVATIONS, LOGISTIC, SOFTMAX, TANH
from .forward import NetworkPredictor
from .gradient import CROSS_ENTROPY, LOSSES
from .learner import Lessons, Plan
from .network import Layer, Network, check_size
from .optimisers import ADAM, OPTIMISERS
from .run import Run


class LayerSizes(Text):
    def checked(self, value: Any) -> str:
        text = super().checked(value)
        if not re.fullmatch(r"0|[1-9]\d{0,8}([\s,;x-]+[1-9]\d{0,8})*", text, re.ASCII):
            raise self.refusal(value, "node counts such as 10 or 32,16, or 0 for none")
        return text


class MLP(WeightedMethod):
    key = "mlp"
    title = "Neural network (MLP)"
    summary = (
        "A multilayer perceptron whose every node can be shown as a map, at any epoch of its "
        "training. It is a good first choice: it learns curved boundaries between classes, takes "
        "any kind of input, and classifies large scenes fastest. The defaults need no tuning."
    )
    tags = ("neural network", "perceptron", "ann", "backpropagation", "quickprop", "adam")
    resumable = True

    hidden = LayerSizes(
        "Hidden nodes",
        "64",
        "Nodes in each hidden layer, such as 10 or 32,16. Fewer are easier to read as maps. "
        "0 gives a linear classifier.",
        structural=True,
    )
    activation = Choice(
        "Activation",
        TANH,
        "The hidden nodes' function. Logistic is the classic one.",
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
    loss = Choice(
        "Error function",
        CROSS_ENTROPY,
        "Cross-entropy has softmax outputs, which are probabilities. Squared error has logistic "
        "outputs, as in the classic network.",
        LOSSES,
        advanced=True,
        structural=True,
    )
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
        "The rate at the start. Left out, it suits the optimiser: "
        + ", ".join(f"{rule.default_rate:g} for {name}" for name, rule in OPTIMISERS.items())
        + ".",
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
    scaling = scaling_setting()

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        network = self._new_network(data.features.shape[1], data.class_count)
        if resume and any(layer["skips"] for layer in resume.info["layers"]):
            raise InputError("A network with links that skip a layer cannot be trained further.")
        weights = self.sample_weights(data.targets).astype(np.float32)
        lessons = Lessons(data.features, data.targets, weights)
        plan = self._plan(len(data.targets))
        run = Run(data, lessons, plan, self.epochs, self.snapshot_every, progress)
        return run.snapshots(network, resume)

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> NetworkPredictor:
        return NetworkPredictor(Network.from_snapshot(snapshot, feature_count, class_count))

    def widened(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Snapshot:
        known = snapshot.info["layers"][-1]["size"]
        *hidden, output = Network.from_snapshot(snapshot, feature_count, known).layers
        # Just below the mean of the other nodes, a new one never wins, yet is quick to learn.
        added = np.repeat(output.weights.mean(axis=0, keepdims=True), class_count - known, axis=0)
        added[:, -1] -= 1
        wider = replace(output, weights=np.concatenate([output.weights, added]))
        return Network((*hidden, wider)).snapshot(snapshot.epoch)

    def candidates(self) -> list[dict[str, Any]]:
        return [{"hidden": "10"}, {"hidden": "64,32"}, {"weight_decay": 3e-3}]

    @property
    def error_name(self) -> str:  # type: ignore[override]
        return self.loss

    def _new_network(self, feature_count: int, class_count: int) -> Network:
        hidden = [size for size in map(int, re.findall(r"\d+", self.hidden)) if size]
        sizes = [feature_count, *hidden, class_count]
        limits.LAYERS.check(len(hidden) + 1, "The network")
        check_size(sum(sizes[1:]), sum((a + 1) * b for a, b in zip(sizes, sizes[1:])))
        output = SOFTMAX if self.loss == CROSS_ENTROPY else LOGISTIC
        generator = np.random.default_rng([self.seed, 0])
        layers = []
        activations = [self.activation] * len(hidden) + [output]
        for sources, size, activation in zip(sizes, sizes[1:], activations):
            # Glorot's range keeps the spread alike from layer to layer; the logistic is flatter.
            widening = 2 / self.gain if activation == LOGISTIC else 1
            reach = math.sqrt(6 / (sources + size)) * widening
            weights = generator.uniform(-reach, reach, (size, sources + 1)).astype(np.float32)
            layers.append(Layer(weights, activation, self.gain))
        return Network(tuple(layers))

    def _plan(self, count: int) -> Plan:
        rule = OPTIMISERS[self.optimizer]
        suited = int(np.clip(2 ** round(math.log2(2 * math.sqrt(count))), 16, 512))
        batch = count if rule.full_batch else self.batch_size or suited
        return Plan(
            self.optimizer,
            self.learning_rate or rule.default_rate,
            self.momentum,
            self.half_life or rule.half_life / math.ceil(count / batch),
            batch,
            self.weight_decay,
            self.seed,
        )
