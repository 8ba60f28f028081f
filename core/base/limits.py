"""The stated limits. Past one, a job is refused before it starts."""

from __future__ import annotations

from typing import NamedTuple

from .errors import LimitError


class Limit(NamedTuple):
    what: str
    most: int

    def check(self, count: int, subject: str) -> None:
        if count > self.most:
            raise LimitError(f"{subject} has {count:,} {self.what}; the limit is {self.most:,}.")


INPUTS = Limit("input bands", 2_000)
CATEGORIES = Limit("categories", 500)
FEATURES = Limit("inputs after categories are expanded", 5_000)
CLASSES = Limit("classes", 500)
CLUSTERS = Limit("units or clusters", 10_000)
LAYERS = Limit("layers", 64)
NODES = Limit("nodes", 10_000)
WEIGHTS = Limit("weights", 5_000_000)
EPOCHS = Limit("epochs", 100_000)
SNAPSHOTS = Limit("snapshots", 2_000)
MODEL_MEGABYTES = Limit("MB of arrays", 2_000)
POINTS = Limit("points", 1_000_000)
ZONE_VALUES = Limit("pairs of a zone and a class", 50_000_000)
LOCATIONS = Limit("suggested locations", 500)
