"""Clustering a scene without labels, into a model and a map."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging
from ..inputs.encoding import Encoding
from ..inputs.stack import Stack
from ..maps.classification import classify
from ..methods import SOM
from ..methods.base import Method
from ..methods.kmeans import KMeans, useful_cluster_count
from ..models.resuming import Resume
from ..rasters.aligned import RasterLike
from ..samples.from_rasters import sample_scene
from ..samples.samples import Samples
from .training import Training, train


def cluster(
    rasters: Stack | RasterLike | Sequence[RasterLike],
    output: PathLike | None = None,
    method: Method | None = None,
    *,
    smooth: int | None = None,
    resume: Resume | None = None,
    progress: Progress = SILENT,
    staging: Staging | None = None,
    **options: Any,
) -> Training:
    """Cluster the cells with `KMeans` (the default) or `SOM`, and write the map to `output`.

    `smooth`, `resume` and the other options are those of `train`.
    """
    stack = rasters if isinstance(rasters, Stack) else Stack.open(rasters)
    method = method or KMeans()
    learning = progress if output is None else progress.part(0, 0.5)
    samples = sample_scene(stack, seed=method.seed, progress=learning.part(0, 0.6))
    if resume is None:  # a resumed model keeps its clusters
        method = with_cluster_count(method, samples, progress)
    fitting = learning.part(0.6, 1)
    training = train(method, samples, smooth=smooth, resume=resume, progress=fitting, **options)
    if output is not None:
        classify(training.model, stack, output, progress=progress.part(0.5, 1), staging=staging)
    return training


def with_cluster_count(method: Method, samples: Samples, progress: Progress = SILENT) -> Method:
    """Return the method with its number of clusters chosen, if that was left out.

    A SOM with a given grid is left as it is, so that without `clusters` it maps its units.
    """
    if not isinstance(method, (KMeans, SOM)):
        raise InputError(f"{method.title} needs labels. Cluster with KMeans or SOM.")
    if isinstance(method, SOM) and (method.rows or method.columns):
        return method
    count = method.clusters
    if count is None:
        encoding = Encoding.fit(samples.bands, samples.values, method.input_scaling)
        count = useful_cluster_count(encoding.encode_rows(samples.values), method.seed, progress)
        progress.log(f"The scene is sorted into {count} clusters. CLUSTERS sets another number.")
    changes = {"clusters": count}
    if isinstance(method, SOM) and count > 25:
        changes["rows"] = math.ceil(2 * math.sqrt(count))  # four units for each cluster
    return method.changed(changes)
