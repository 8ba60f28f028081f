"""The class that each of a model's clusters belongs to, and the ways to change that."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count

from ...core.accuracy.naming import Evidence, plan_names
from ...core.base.progress import Progress
from ...core.base.wording import printable
from ...core.models.model import Model
from ...core.samples.samples import Samples
from ...core.targets.colours import colour_for, default_colour
from ...core.targets.legend import LARGEST_CODE, Legend, MapClass, label_key
from ...core.targets.renaming import ClassChange

Names = tuple[MapClass, ...]  # for each cluster; merged clusters have equal entries
_AUTOMATIC_COLOURS = frozenset(map(default_colour, range(64)))


class Clustering:
    """A model of clusters. The model holds its names, so they go wherever it is saved."""

    def __init__(self, model: Model) -> None:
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
        entry = known or self._new_class(name, self.names[min(clusters)], others)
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
            first.code: ClassChange(entry.name, None, entry.colour)
            for first, entry, counts in zip(legend.classes, self.names, evidence.counts)
            if self.is_named(entry) and not counts.any()
        }
        renaming = plan_names(legend, kept, evidence, progress)
        return renaming.legend.subset(renaming.positions).classes

    @property
    def _numbered(self) -> list[tuple[int, MapClass]]:
        return list(enumerate(self.names))

    def _unnamed(self, clusters: Collection[int]) -> Names:
        """Part clusters from their classes, and from any that were merged under their numbers."""
        first = self.unnamed.legend.classes
        freed = {first[cluster].name for cluster in clusters}
        return self._settled(
            [first[i] if i in clusters or it.name in freed else it for i, it in self._numbered]
        )

    def _new_class(self, name: str, earlier: MapClass, others: Sequence[MapClass]) -> MapClass:
        """Return a new class. One that is only renamed keeps its code, and a chosen colour."""
        named = list(filter(self.is_named, others))
        code, colour = (
            _free_code({it.code for it in named}),
            colour_for(name, {it.colour for it in named}),
        )
        if self.is_named(earlier) and earlier not in others:
            code = earlier.code
            colour = colour if earlier.colour in _AUTOMATIC_COLOURS else earlier.colour
        # Reference labels that are numbers are matched with codes, so the two must agree.
        number = label_key(name)
        if isinstance(number, int) and abs(number) <= LARGEST_CODE:
            code = number
        return MapClass(code, name, colour)

    def _settled(self, names: Sequence[MapClass]) -> Names:
        """Give an unnamed cluster another code or colour where a named class has taken its own."""
        classes = sorted(
            dict.fromkeys(names),
            key=lambda it: (not self.is_named(it), label_key(it.name) != it.code),
        )
        codes, colours = {it.code for it in classes}, {it.colour for it in classes}
        settled: dict[MapClass, MapClass] = {}
        for entry in classes:
            code, colour, earlier = entry.code, entry.colour, settled.values()
            if any(it.code == code for it in earlier):
                codes.add(code := _free_code(codes))
            if not self.is_named(entry) and any(it.colour == colour for it in earlier):
                colours.add(colour := colour_for("", colours))
            settled[entry] = MapClass(code, entry.name, colour)
        return tuple(settled[entry] for entry in names)


def _free_code(taken: Collection[int]) -> int:
    return next(code for code in count(1) if code not in taken)
