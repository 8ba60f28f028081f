"""The maps of a prediction: class, confidence, probabilities, runner-up, and a quantity."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np

from ..base.wording import counted
from ..methods.predictor import Predictor
from ..rasters.geotiff import Layout
from ..rasters.styles import SEQUENTIAL, Categories, Stretch, even_stops, gradient_style
from ..targets.answers import winner
from ..targets.legend import Legend
from ..targets.quantity import Quantity
from ..targets.suitability import PRESENCE
from ..targets.target import Target
from .evaluation import Chunk

_SHARES = Stretch.linear(0, 1, SEQUENTIAL)


class _ClassCodes:
    band_name: str

    def __init__(self, predictor: Predictor, legend: Legend) -> None:
        self.predictor, self.colouring = predictor, Categories(legend)
        self.layout = Layout.of_classes(legend, [self.band_name])
        self._codes = np.append(legend.codes, self.layout.nodata).astype(self.layout.dtype)
        self._are_consecutive = bool((np.diff(legend.codes) == 1).all())

    def compute(self, chunk: Chunk) -> np.ndarray:
        positions = self.positions(chunk)
        if self._are_consecutive and positions.max() < len(self._codes) - 1:
            return positions + self._codes[:1]  # many times faster than looking them up
        return self._codes.take(positions)

    def positions(self, chunk: Chunk) -> np.ndarray:
        raise NotImplementedError


class MappedClasses(_ClassCodes):
    """Each cell's class code. Rejected cells are nodata."""

    band_name = "Class"

    def positions(self, chunk: Chunk) -> np.ndarray:
        return chunk.answers(self.predictor).classes

    def tally(self, values: np.ndarray) -> int | np.integer:
        return np.count_nonzero(values == self.layout.nodata)

    def tally_sentence(self, count: int) -> str:
        return f"Rejected as unlike every class: {counted(count, 'cell')}."


class RunnerUp(_ClassCodes):
    """The likeliest class after the one that was given."""

    band_name = "Runner-up class"

    def positions(self, chunk: Chunk) -> np.ndarray:
        probabilities = chunk.answers(self.predictor).probabilities
        given, count = chunk.answers(self.predictor).classes, len(probabilities)
        others = np.where(np.arange(count)[:, None] == given, np.float32(-1), probabilities)
        return np.where(given == count, count, winner(others))


def opening_class(legend: Legend) -> int:
    """Return the class whose probability is shown first. Of two it is the second, as in “true”."""
    return 1 if len(legend) == 2 else 0


class Probabilities:
    """A band for each class: its probability or, for a model of fractions, its share."""

    def __init__(self, predictor: Predictor, target: Target) -> None:
        self.predictor, self._target, legend = predictor, target, cast(Legend, target.legend)
        self.colouring = output_stretch(target)
        style = gradient_style(even_stops(*target.usual_range), band=opening_class(legend) + 1)
        self.layout = replace(Layout.of_values(legend.names, style), threshold=predictor.threshold)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return self._target.decode(chunk.answers(self.predictor).probabilities)


class PresenceProbability:
    """The suitability: the probability of a presence against a background of the same weight."""

    colouring = _SHARES

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self.layout = Layout.of_values(["Suitability"], _SHARES.style())

    def compute(self, chunk: Chunk) -> np.ndarray:
        return chunk.answers(self.predictor).probabilities[PRESENCE]


class Confidence:
    """The probability of the class that was given; 0 where the cell is rejected."""

    colouring = _SHARES

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self.layout = Layout.of_values(["Confidence"])

    def compute(self, chunk: Chunk) -> np.ndarray:
        probabilities = chunk.answers(self.predictor).probabilities
        given, count = chunk.answers(self.predictor).classes, len(probabilities)
        chosen = np.take_along_axis(probabilities, np.minimum(given, count - 1)[None], axis=0)
        return chosen * (given < count)


class Values:
    """A quantity in its own units."""

    def __init__(self, predictor: Predictor, quantity: Quantity, band_name: str = "") -> None:
        self.predictor, self._quantity = predictor, quantity
        self.colouring = output_stretch(quantity)
        self.layout = Layout.of_values([band_name or quantity.name], self.colouring.style())

    def compute(self, chunk: Chunk) -> np.ndarray:
        return self._quantity.decode(chunk.answers(self.predictor).scores)

    def tally(self, values: np.ndarray) -> int | np.integer:
        return self._quantity.count_held(values)

    def tally_sentence(self, count: int) -> str:
        return self._quantity.describe_held(self.layout.band_names[0], count)


class Outputs:
    """A band for each output, in the units that the method learned."""

    def __init__(self, predictor: Predictor, target: Target) -> None:
        self.predictor, self._target = predictor, target
        self.layout = Layout(target.output_names, np.dtype(np.float32), np.nan)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return self._target.outputs(chunk.answers(self.predictor))


class Labels:
    """The main map in the form of the target's labels: class positions, fractions or a quantity.

    A cell without a class has the number of classes.
    """

    def __init__(self, predictor: Predictor, target: Target) -> None:
        self.predictor, self._target = predictor, target
        self.layout = Layout(target.output_names, np.dtype(float), np.nan)
        if target.class_count:
            self.layout = Layout(["Class"], np.dtype(np.intp), target.class_count)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return self._target.predicted(chunk.answers(self.predictor))

    @staticmethod
    def as_rows(values: np.ndarray) -> np.ndarray:
        """Return its values (bands, cells) as labels: (cells,), or fractions (cells, classes)."""
        return values[0] if len(values) == 1 else values.T


def output_stretch(target: Target) -> Stretch:
    """Return the colours of a target's outputs. For a quantity they span most training values."""
    low, high = target.usual_range
    if target.log and 0 < low < high:
        return Stretch(np.geomspace(low, high, 17), np.linspace(0, 1, 17), SEQUENTIAL)
    return Stretch.linear(low, high, SEQUENTIAL)
