"""Writing a classified map with renamed, recoded, recoloured or merged classes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...base.progress import SILENT, Progress
from ...base.staging import PathLike, Staging
from ...rasters.class_map import ClassMap
from ...rasters.grid import Window
from ...targets.renaming import Renaming
from .rewriting import rewrite


def recode_map(
    source: ClassMap,
    path: PathLike,
    renaming: Renaming,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Write the map under a renaming of its legend."""
    order = np.argsort(renaming.legend.codes)
    positions = np.append(np.argsort(order)[list(renaming.positions)], len(order))

    def recoded(window: Window) -> np.ndarray:
        return positions.take(source.positions(window))

    renamed = replace(source, legend=renaming.legend.subset(order))
    rewrite(renamed, path, source.grid, source.stack.window_size(24), recoded, progress, staging)
