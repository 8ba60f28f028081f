"""What is sent to the workers, and what they do with it.

Only plain data travels: the model as its file's bytes, and the rest as JSON. So a worker needs
neither QGIS, nor the client's numpy, nor the name that the plugin's folder happens to have.
"""

from __future__ import annotations

import io
import json
import pkgutil
import threading
import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ...base.errors import InputError, TerraglassError
from ...inputs.stack import Stack
from ...models.model import Model
from ...models.model_file import read_model, write_model
from ...rasters.aligned import AlignedRasters
from ...rasters.bands import Kind
from ...rasters.grid import Window
from ...rasters.source import Raster, Source
from ..mapping import WindowJob
from ..outputs import make_products

Answer = tuple[list[bytes], dict[Any, int]]
_PREPARING = threading.Lock()


def write_order(
    model: Model, epoch: float | None, stack: Stack, outputs: Sequence[str], level: float
) -> tuple[bytes, str]:
    """Return the model with just the snapshots in use, and the description of the job."""
    content = io.BytesIO()
    needed = dict.fromkeys([model.snapshot(epoch), model.snapshot()])
    write_model(replace(model, snapshots=tuple(needed)), content)
    description = {
        "run": uuid.uuid4().hex,  # so that no worker reuses an earlier run's open files
        "epoch": epoch,
        "level": level,
        "outputs": list(outputs),
        "rasters": [source.raster.as_json() for source in stack.rasters.given],
        "chosen": [
            (position, band.kind) for position, band in zip(stack.rasters.chosen, stack.bands)
        ],
        "base": stack.rasters.base.raster.as_json(),
        "mask": stack.rasters.mask and stack.rasters.mask.raster.as_json(),
        "bounds": stack.rasters.bounds,
        "size": stack.grid.window.shape,
    }
    return content.getvalue(), json.dumps(description)


def run_window(model: bytes, description: str, window: Sequence[int]) -> Answer | str:
    """Return one window's products and counts, or our error's message. It runs on a worker."""
    try:
        with _PREPARING:
            job = _prepare(model, description)
        results, counts = job(Window(*window))
    except TerraglassError as error:
        return str(error)
    return [result.tobytes() for result in results], dict(counts)


class RunWindow:
    """Arrives on a worker as the `run_window` of the `terraglass` that is installed there."""

    def __call__(self, model: bytes, description: str, window: Sequence[int]) -> Answer | str:
        return run_window(model, description, window)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, ("terraglass.core.maps.dask.tasks:run_window",)


@lru_cache(maxsize=2)
def _prepare(content: bytes, description: str) -> WindowJob:
    model, order = read_model(io.BytesIO(content), "the model"), json.loads(description)
    rasters = AlignedRasters(
        [_inspect(entry) for entry in order["rasters"]],
        {position: Kind(kind) for position, kind in order["chosen"]},
        base=_inspect(order["base"]),
        mask=order["mask"] and _inspect(order["mask"]),
        bounds=order["bounds"],
    )
    stack = Stack(rasters).with_recipe(model.recipe)
    if list(stack.grid.window.shape) != order["size"]:
        raise InputError("The rasters at those paths are not the same as on this machine.")
    products = make_products(model, order["epoch"], order["outputs"], level=order["level"])
    return WindowJob(stack, model.encoding, products)


def _inspect(entry: dict[str, Any]) -> Source:
    return Source.inspect(Raster.from_json(entry))
