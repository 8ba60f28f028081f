"""Clustering a scene without labels, into a model and a map."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging
from ..inputs.encoding import Encoding
from ..inputs.stack import Stack
from ..maps.classification import classify
from ..methods import SOM
from ..methods.base import Method
from ..methods.kmeans import KMeans, useful_cluster_count
from ..rasters.aligned import RasterLike
from ..samples.from_rasters import sample_scene
from ..samples.samples import Samples
from .training import Training, train


def cluster(
    rasters: Stack | RasterLike | Sequence[RasterLike],
    output: PathLike | None = None,
    method: Method | None = None,
    *,
    smooth: int = 0,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> Training:
    """Cluster the cells with `KMeans` (the default) or `SOM`, and write the map to `output`."""
    stack = rasters if isinstance(rasters, Stack) else Stack.open(rasters)
    method = method or KMeans()
    samples = sample_scene(stack, seed=method.seed, progress=progress.part(0, 0.3))
    method = with_cluster_count(method, samples, progress)
    training = train(method, stack, samples, smooth=smooth, progress=progress.part(0.3, 0.5))
    if output is not None:
        classify(training.model, stack, output, progress=progress.part(0.5, 1), staging=staging)
    return training


def with_cluster_count(method: Method, samples: Samples, progress: Progress = SILENT) -> Method:
    """Return the method with its number of clusters chosen, if that was left out."""
    if not isinstance(method, (KMeans, SOM)):
        raise InputError(f"{method.title} needs labels. Cluster with KMeans or SOM.")
    count = method.clusters
    if count is None:
        encoding = Encoding.fit(samples.bands, samples.values, method.input_scaling)
        count = useful_cluster_count(encoding.encode_rows(samples.values), method.seed, progress)
        count = min(count, method.most_classes)
        progress.log(f"The scene is sorted into {count} clusters. CLUSTERS sets another number.")
    changes = {"clusters": count}
    if isinstance(method, SOM) and not (method.rows or method.columns) and count > 25:
        changes["rows"] = math.ceil(2 * math.sqrt(count))  # four units for each cluster
    return method.changed(changes)
