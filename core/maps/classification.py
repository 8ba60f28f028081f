"""Mapping a stack into files with `classify` or `predict`, on this machine or on a cluster."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ..base.defaults import LEVEL
from ..base.errors import InputError
from ..base.map_options import MappingOptions
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting
from ..inputs.stack import Stack
from ..models.input_check import refuse_odd_tiles
from ..models.matching import Inputs, stack_for
from ..models.model import Model
from ..models.model_file import as_model
from .dask.client import DaskRunner
from .dask.tasks import write_order
from .kriged import describe_kriging
from .mapping import run_locally, write_products
from .outputs import make_products

_BOUNDS = {"lower", "upper"}


def classify(
    model: Model | PathLike,
    stack: Inputs,
    output: PathLike | None = None,
    *,
    confidence: PathLike | None = None,
    probabilities: PathLike | None = None,
    runner_up: PathLike | None = None,
    suitability: PathLike | None = None,
    applicability: PathLike | None = None,
    smooth: int | None = None,
    threshold: float | None = None,
    adapt: bool = False,
    snapshot: float | None = None,
    scheduler: str = "",
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Write the maps of a model of classes or clusters.

    `stack` is the training stack, one from `open_inputs`, or the rasters themselves. `smooth` and
    `threshold` override the model's own. `adapt` matches another date to the training scene.
    `scheduler` is the address of a Dask scheduler.
    """
    paths = {
        "output": output,
        "confidence": confidence,
        "probabilities": probabilities,
        "runner_up": runner_up,
        "suitability": suitability,
        "applicability": applicability,
    }
    options = MappingOptions(
        smooth=smooth, threshold=threshold, snapshot=snapshot, scheduler=scheduler
    )
    model = model_for("classify", model)
    write_maps(model, stack_for(model, stack, progress, adapt), paths, options, progress, staging)


def predict(
    model: Model | PathLike,
    stack: Inputs,
    output: PathLike | None = None,
    *,
    lower: PathLike | None = None,
    upper: PathLike | None = None,
    applicability: PathLike | None = None,
    kriged: PathLike | None = None,
    kriging: bool = True,
    level: float = LEVEL.default,
    smooth: int | None = None,
    adapt: bool = False,
    snapshot: float | None = None,
    scheduler: str = "",
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Write the maps of a model of a quantity or of fractions. The arguments are as `classify`'s.

    `lower` and `upper` bound the interval that holds the true value with a chance of `level`.
    `kriged` maps what a model's kriged residuals add, and without `kriging` they are left out.
    """
    paths = {"output": output, "lower": lower, "upper": upper, "applicability": applicability}
    options = MappingOptions(
        smooth=smooth, level=level, snapshot=snapshot, scheduler=scheduler, kriging=kriging
    )
    model, paths = model_for("predict", model), {**paths, "kriged": kriged}
    write_maps(model, stack_for(model, stack, progress, adapt), paths, options, progress, staging)


def model_for(tool: str, model: Model | PathLike) -> Model:
    """Return the model, loaded if it is a path. One that the other tool maps is refused."""
    model = as_model(model)
    target = model.target
    if target.tool != tool:
        raise InputError(
            f"This model predicts {target.description}. Map it with {target.tool.title()} "
            f"({target.tool}), not with {tool.title()}."
        )
    return model


def write_maps(
    model: Model,
    stack: Stack,
    wanted: Mapping[str, PathLike | None],
    options: MappingOptions | None = None,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Write each product that has a path, in one pass over a stack from `stack_for`."""
    paths, offered = {key: os.fspath(p) for key, p in wanted.items() if p}, model.target.products
    if not paths or paths.keys() - offered:
        names = ", ".join(key.upper() for key in offered)
        lacking = "".join(f"There is no {key.upper()}. " for key in paths if key not in offered)
        raise InputError(
            f"{lacking}For {model.target.description}, ask for one or more of {names}."
        )
    options = options or MappingOptions()
    snapshot, level, scheduler = options.snapshot, options.level, options.scheduler
    if paths.keys() & _BOUNDS:
        _require_own_intervals(model, options)
    model = model.deciding(options.smooth, options.threshold).with_kriging(options.kriging)
    refuse_overwriting(paths.values(), ())
    if stack.matched_to is None:  # the training rasters, where a tile may have no sample
        refuse_odd_tiles(model, stack.rasters, progress)
    products = make_products(model, snapshot, paths, progress.part(0, 0), level)
    if model.surface:
        progress.log(describe_kriging(model.surface, stack.grid))
    order = scheduler and write_order(model, snapshot, stack, list(paths), level)
    runner = DaskRunner(scheduler, order) if order else run_locally
    by_path = dict(zip(paths.values(), products))
    write_products(stack, model.encoding, by_path, progress, staging, runner)


def _require_own_intervals(model: Model, options: MappingOptions) -> None:
    """Refuse options under which the model's held-out errors would not be those of the map."""
    if options.smooth not in (None, model.smooth):
        raise InputError(
            f"The intervals hold only for the model's own smoothing radius, {model.smooth}. Leave "
            "out SMOOTH here, or train the model with it."
        )
    if model.snapshot(options.snapshot) is not model.snapshot():
        raise InputError("The intervals hold only for the final model. Leave out SNAPSHOT.")
