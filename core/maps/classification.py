"""Classifying a stack into files, on this machine or on a cluster."""

from __future__ import annotations

import os

from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting
from ..models.model import Model
from ..rasters.stack import Stack
from .dask.client import Cluster
from .dask.tasks import write_order
from .mapping import run_locally, write_products
from .outputs import classification_products


def classify(
    model: Model,
    stack: Stack,
    output: PathLike,
    *,
    confidence: PathLike | None = None,
    probabilities: PathLike | None = None,
    runner_up: PathLike | None = None,
    applicability: PathLike | None = None,
    snapshot: int | None = None,
    scheduler: str = "",
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """`stack` is the one that the model was trained on, or comes from `open_inputs`.

    `scheduler` is the address of a dask.distributed scheduler, whose workers then do the windows.
    """
    offered = {
        "output": output,
        "confidence": confidence,
        "probabilities": probabilities,
        "runner_up": runner_up,
        "applicability": applicability,
    }
    paths = {name: os.fspath(path) for name, path in offered.items() if path}
    refuse_overwriting(paths.values(), ())
    products = classification_products(model, snapshot, paths, progress.part(0, 0))
    runner = (
        Cluster(scheduler, write_order(model, snapshot, stack, list(paths))) if scheduler else None
    )
    by_path = dict(zip(paths.values(), products))
    write_products(stack, model.encoding, by_path, progress, staging, runner or run_locally)
