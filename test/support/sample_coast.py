"""The sample project's training samples and scene."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from synthetic import write_areas
from terraglass.core.demo.files import write_landscape
from terraglass.core.inputs.stack import Stack
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas


@cache
def sample_coast():
    """Return the samples, and a table of cells from all over the scene."""
    with tempfile.TemporaryDirectory() as folder:
        landscape = write_landscape(Path(folder))
        outlines = [
            (f"POLYGON(({','.join(f'{x} {y}' for x, y in [*ring, ring[0]])}))", name)
            for name, ring in landscape.areas
        ]
        stack = Stack.open(landscape.rasters)
        areas = read_areas(write_areas(Path(folder, "areas.gpkg"), outlines), "class", "")
        return replace(sample_areas(stack, areas), stack=None), stack.read().table()[::47]
