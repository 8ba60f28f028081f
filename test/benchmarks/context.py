"""The peer of a network with context: scipy's filters, and then Pyspatialml."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from peers import run
from scenes import CACHE, Scene
from timing import Timing


@dataclass
class FiltersAndPyspatialml:
    nodes: int
    name = "Pyspatialml"

    def classify(self, scene: Scene, output: Path) -> Timing:
        python, script = (
            CACHE / "venv-peers/bin/python",
            Path(__file__).with_name("context_peer.py"),
        )
        return Timing.receive(run(python, script, self.nodes, scene.samples, scene.raster, output))
