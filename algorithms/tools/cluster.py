"""Unsupervised classification."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import SMOOTH
from ...core.base.settings import Choice, named
from ...core.methods import SOM
from ...core.methods.kmeans import KMeans
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.rasters import stack_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job

_METHODS = {"K-means": KMeans, "Self-organising map": SOM}
METHOD = named(
    "METHOD",
    Choice(
        "Method",
        "K-means",
        "K-means finds compact clusters. A self-organising map first lays a grid of units through "
        "the data and then merges them, so its clusters can have other shapes.",
        tuple(_METHODS),
    ),
)
_SETTINGS = (KMeans.clusters, KMeans.scaling, KMeans.seed)


class Cluster(Algorithm):
    key = "cluster"
    title = "Cluster (unsupervised)"
    section = Group.CLASSIFY
    summary = (
        "Sorts the cells into clusters of similar values, by k-means or a self-organising map. Use "
        "it when you have no training areas yet, or to see what a scene holds.\n\nThen run Name "
        "classes to name and merge the clusters. The model applies them to other rasters."
    )
    keywords = ("unsupervised", "k-means", "kmeans", "isodata", "som", "clustering", "segments")

    def declare(self) -> list[Any]:
        return [
            *stack_parameters(),
            *map(shared.parameter_for, (METHOD, *_SETTINGS, SMOOTH)),
            shared.raster_output("OUTPUT", "Clusters", "Each cell's cluster.", shown=True),
            shared.file_output(
                "MODEL",
                "Model",
                "For Name classes, Classify and the other tools.",
                shared.MODEL_FILTER,
                optional=True,
            ),
            shared.report_output(
                "Cluster report", "The map, and each cluster's size and mean values."
            ),
            shared.number_output("CLUSTER_COUNT", "Number of clusters"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.models.model_file import save_model
        from ...core.reports.clusters import cluster_report
        from ...core.validation.clustering import cluster
        from ..jobs.stack import stack_from

        settings = {setting.name: job.setting(setting) for setting in _SETTINGS}
        training = cluster(
            stack_from(job),
            job.outputs.get("OUTPUT"),
            _METHODS[job.setting(METHOD)](**settings),
            smooth=job.setting(SMOOTH),
            progress=job.progress.part(0, 0.9),
            staging=job.staging,
        )
        job.method_name = training.model.method.name
        if "MODEL" in job.outputs:
            save_model(training.model, job.outputs["MODEL"], job.staging, job.progress)
        if "REPORT" in job.outputs:
            job.write_report(cluster_report(training, job.progress.part(0.9, 1)))
        return {"CLUSTER_COUNT": len(training.model.legend)}
