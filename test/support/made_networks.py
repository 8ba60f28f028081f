"""Models around networks whose weights a test chooses."""

import numpy as np

from terraglass.core.inputs.encoding import Encoding, Input
from terraglass.core.methods import METHODS
from terraglass.core.methods.mlp.network import Layer, Network
from terraglass.core.models.model import KeptSamples, Model
from terraglass.core.rasters.bands import Band
from terraglass.core.targets.classes import Classes
from terraglass.core.targets.legend import numbered_legend


def random_layers(*sizes, skips=False, seed=0):
    random = np.random.default_rng(seed)
    return [
        Layer(
            random.normal(size=(size, (sum(sizes[:depth]) if skips else sizes[depth - 1]) + 1)),
            "Softmax" if depth == len(sizes) - 1 else "Logistic",
            skips=skips,
        )
        for depth, size in enumerate(sizes[1:], start=1)
    ]


def model_of(*states, values=None):
    """A snapshot for each list of layers. Inputs are unscaled, and `values` are the samples."""
    count = states[0][0].links.shape[1]
    encoding = Encoding(tuple(Input(Band(f"x{i + 1}"), -3, 3, 0, 1) for i in range(count)))
    snapshots = tuple(Network(tuple(layers)).snapshot(epoch) for epoch, layers in enumerate(states))
    legend = numbered_legend(np.arange(states[0][-1].size) + 1)
    zeros = None if values is None else np.zeros(len(values), int)
    samples = None if values is None else KeptSamples(values, zeros, zeros)
    return Model(encoding, Classes(legend), METHODS["mlp"](), snapshots, samples)
