"""The class that each of a model's clusters belongs to, and the ways to change that."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.progress import Progress
from ..base.wording import printable
from ..inputs.stack import Stack
from ..maps.evaluation import evaluate_window
from ..maps.outputs import make_products
from ..maps.preview import Preview
from ..models.model import Model
from ..rasters.grid import Window, reproject
from ..samples.samples import Samples
from ..targets.colours import colour_for, default_colour
from ..targets.legend import LARGEST_CODE, Legend, MapClass, label_key
from ..targets.renaming import ClassChange
from .naming import Evidence, free_codes, plan_names

Names = tuple[MapClass, ...]  # for each cluster; merged clusters have equal entries
_AUTOMATIC_COLOURS = frozenset(map(default_colour, range(64)))
_SURVEYED_SIDE = 128  # cells along the scene, from which the shares are counted


class ClusterSurvey(NamedTuple):
    shares: tuple[float, ...] = ()  # of the scene, by cluster
    units: tuple[tuple[int, ...], ...] = ()  # by cluster: the values of the winning-unit node


class NamedClusters:
    """A model of clusters. The model holds its names, so they go wherever it is saved.

    A cluster that gets the name of a `drawn` class takes its code and its colour, so that the maps
    with and without training can be compared. No cluster changes colour as others are named.
    """

    def __init__(self, model: Model, drawn: Sequence[MapClass] = ()) -> None:
        self._drawn = {label_key(entry.name): entry for entry in drawn}
        legend = model.method.cluster_legend(model.snapshot())
        self.unnamed = replace(model.with_legend(legend), merged=())
        self.names: Names = model.unmerged.legend.classes
        self._first_names = set(legend.names)

    def is_named(self, entry: MapClass) -> bool:
        return entry.name not in self._first_names

    def model_with(self, names: Names) -> Model:
        """Return the model that maps these classes. Its legend lists the named ones first."""
        classes = sorted(set(names), key=lambda entry: (not self.is_named(entry), entry.code))
        merged = () if tuple(classes) == names else tuple(map(classes.index, names))
        return replace(self.unnamed.with_legend(Legend(tuple(classes))), merged=merged)

    def named(self, clusters: Collection[int], text: str) -> Names:
        """Put clusters into the class of this name, which may be new. No name takes them out."""
        name = " ".join(printable(text).split())
        if not name:
            return self._unnamed(clusters)
        others = [entry for cluster, entry in self._numbered if cluster not in clusters]
        known = next((it for it in others if label_key(it.name) == label_key(name)), None)
        entry = (
            known
            or next((it for it in self.names if it.name == name), None)
            or self._drawn.get(label_key(name))
            or self._new_class(name, self.names[min(clusters)], others)
        )
        return self._settled([entry if i in clusters else it for i, it in self._numbered])

    def merged(self, clusters: Collection[int]) -> Names:
        """Merge the clusters' classes into the first that has a name, or else into the first."""
        classes = [self.names[cluster] for cluster in sorted(clusters)]
        kept = next(filter(self.is_named, classes), classes[0])
        return tuple(kept if entry in classes else entry for entry in self.names)

    def recoloured(self, clusters: Collection[int], colour: str) -> Names:
        classes = {self.names[cluster] for cluster in clusters}
        return tuple(replace(it, colour=colour) if it in classes else it for it in self.names)

    def named_after(self, samples: Samples, progress: Progress) -> Names:
        """Give each cluster the commonest label in it. One without samples keeps its name."""
        legend, evidence = self.unnamed.legend, Evidence.of_model(self.unnamed, samples, progress)
        kept = {
            first.code: ClassChange(entry.name if self.is_named(entry) else "", None, entry.colour)
            for first, entry, counts in zip(legend.classes, self.names, evidence.counts)
            if not counts.any()
        }
        renaming = plan_names(legend, kept, evidence, progress)
        found = renaming.legend.subset(renaming.positions).classes
        return self._settled([self._drawn.get(label_key(it.name), it) for it in found])

    def survey(self, stack: Stack | None, progress: Progress) -> ClusterSurvey:
        model, predictor, count = self.unnamed, self.unnamed.predictor(), len(self.names)
        winners, owners = predictor.hidden_nodes()[0].legend, predictor.prototype_labels
        units: list[list[int]] = [
            winners.codes[owners == it].tolist() if winners else [] for it in range(count)
        ]
        shares = []
        if stack:
            seen = Preview.of(stack, _SURVEYED_SIDE, progress, model.smooth).labels(model, progress)
            shares = (np.bincount(seen, minlength=count) / max(len(seen), 1)).tolist()
        return ClusterSurvey(tuple(shares), tuple(map(tuple, units)))

    def cluster_at(
        self, stack: Stack, epoch: float, place: tuple[float, float, str], progress: Progress
    ) -> int | None:
        """Return the cluster that the map shows at a place (x, y, CRS), after any smoothing."""
        (x, y, crs), model, grid = place, self.unnamed, stack.grid
        column, row = grid.to_cells(*reproject(np.array(x), np.array(y), crs, grid.crs))
        if not grid.holds(column, row):
            return None
        cell, codes = Window(int(column), int(row), 1, 1), model.legend.codes.tolist()
        products = make_products(model, epoch, ["output"])
        code = evaluate_window(products, model.encoding, stack, cell, progress)[0][0].item()
        return codes.index(code) if code in codes else None

    @property
    def _numbered(self) -> list[tuple[int, MapClass]]:
        return list(enumerate(self.names))

    def _unnamed(self, clusters: Collection[int]) -> Names:
        """Give clusters their first names back, and likewise any that were merged into them."""
        first = self.unnamed.legend.classes
        freed = {first[cluster].name for cluster in clusters}
        return self._settled(
            [first[i] if i in clusters or it.name in freed else it for i, it in self._numbered]
        )

    def _new_class(self, name: str, earlier: MapClass, others: Sequence[MapClass]) -> MapClass:
        """Return a new class. One that is only renamed keeps its code, and a chosen colour."""
        drawn = list(self._drawn.values())
        code = next(free_codes({it.code for it in [*filter(self.is_named, others), *drawn]}))
        colour = colour_for(name, {it.colour for it in [*others, *drawn]})
        if self.is_named(earlier) and earlier not in [*others, *drawn]:
            code = earlier.code
            colour = colour if earlier.colour in _AUTOMATIC_COLOURS else earlier.colour
        # Reference labels that are numbers are matched with codes, so the two must agree.
        number = label_key(name)
        if isinstance(number, int) and abs(number) <= LARGEST_CODE:
            code = number
        return MapClass(code, name, colour)

    def _settled(self, names: Sequence[MapClass]) -> Names:
        """Make the codes unique. In a clash, named and then drawn classes keep theirs."""

        def claim(entry: MapClass) -> tuple[bool, bool, bool]:
            key = label_key(entry.name)
            return self.is_named(entry), key in self._drawn, key == entry.code

        codes = {it.code for it in [*names, *self._drawn.values()]}
        settled: dict[MapClass, MapClass] = {}
        for entry in sorted(dict.fromkeys(names), key=claim, reverse=True):
            code = entry.code
            if any(it.code == code for it in settled.values()):
                codes.add(code := next(free_codes(codes)))
            settled[entry] = replace(entry, code=code)
        return tuple(settled[entry] for entry in names)
