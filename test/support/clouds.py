"""Synthetic tables of overlapping classes, each a Gaussian with its own shape."""

from dataclasses import replace

import numpy as np

from terraglass.core.rasters.bands import Band, Kind
from terraglass.core.samples.samples import Samples
from terraglass.core.targets.classes import Classes
from terraglass.core.targets.legend import numbered_legend
from terraglass.core.validation.default_methods import default_methods, with_settings


def clouds(classes=4, inputs=5, size=150, apart=1.2, seed=0):
    """Training inputs and classes, then test inputs and classes. Later classes are larger."""
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(classes), 2 * (size + size * np.arange(classes) // classes))
    means = apart * random.normal(size=(classes, inputs))
    shapes = np.eye(inputs) + random.normal(size=(classes, inputs, inputs)) / (2 * inputs**0.5)
    noise = random.normal(size=(len(labels), inputs))
    values = np.vstack([means[k] + noise[labels == k] @ shapes[k] for k in range(classes)])
    values = 500 + values * random.uniform(1, 50, inputs)
    return values[::2], labels[::2], values[1::2], labels[1::2]


def table_samples(values, labels, kinds=None):
    """A table as samples that each stand alone. `kinds` is by column; the rest are continuous."""
    kinds = [(kinds or {}).get(column, Kind.CONTINUOUS) for column in range(values.shape[1])]
    bands = tuple(Band(f"input {column + 1}", kind=kind) for column, kind in enumerate(kinds))
    codes, positions = np.unique(labels, return_inverse=True)
    rows = np.arange(len(values))
    places = np.column_stack([rows, rows])
    return Samples(bands, values, positions, Classes(numbered_legend(codes)), rows, places, rows)


def quick_contestants():
    """Every method, with a smaller forest."""
    return with_settings(default_methods(), "TREES=25")


def encoded(classifier, values):
    """The features that a fitted classifier sees, to give an oracle the same."""
    return classifier.encoding_.encode_rows(values).astype(float)


def votes(classifier, values):
    """The classes' shares of the vote, before they are calibrated: (samples, classes)."""
    return classifier.predictor_.scores(classifier.encoding_.encode(np.transpose(values))).T


def predictor_with(classifier, **arrays):
    """A fitted classifier's predictor, with some of its stored arrays replaced."""
    snapshot = classifier.snapshots_[-1]
    changed = replace(snapshot, arrays={**snapshot.arrays, **arrays})
    return classifier.predictor(changed, classifier.n_features_in_, len(classifier.classes_))
