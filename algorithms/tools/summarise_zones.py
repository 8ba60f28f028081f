"""A model's answer for each field or zone."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessing

from ...core.base.map_options import ZoneOptions
from ..base import Algorithm, Group
from ..jobs.vector_output import polygons_output, write_polygons
from ..parameters import common as shared
from ..parameters.models import model_parameters

if TYPE_CHECKING:
    from ...core.base.staging import Staging
    from ...core.samples.vector_file import VectorFile
    from ..jobs.job import Job


class SummariseZones(Algorithm):
    key = "summarise_zones"
    title = "Summarise zones (zonal statistics)"
    section = Group.CLASSIFY
    summary = (
        "Gives each polygon one answer from a model. Use it for the crop of each parcel, or the "
        "carbon of each farm.\n\nA model of classes gives the class, its confidence and the "
        "hectares of each class. A model of a quantity gives the mean and the total, with bounds "
        "that allow for the correlation of the errors. Zones may overlap, and keep their fields."
    )
    keywords = ("zonal statistics", "fields", "parcels", "majority", "total", "stock", "crop")

    def declare(self) -> list[Any]:
        model, rasters, *reading = model_parameters()
        zones = shared.features("ZONES", "Zones", "Polygons, such as fields or farms, in any CRS.")
        zones.setDataTypes([QgsProcessing.SourceType.TypeVectorPolygon])
        check = "A class to check. The field “disagrees” is 1 if it differs."
        return [
            model,
            rasters,
            zones,
            shared.field("DECLARED_FIELD", "Declared class", "ZONES", check, optional=True),
            *shared.parameters_for(ZoneOptions),
            *reading,
            polygons_output(
                "Zones with answers", "The zones, with the answers after their own fields."
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.polygons.drafts import scratch_folder
        from ...core.polygons.zones import summarise_zones
        from ...core.samples.layers import LayerFile
        from ..jobs.model import model_and_stack
        from ..layers.features import copy_features

        model, stack = model_and_stack(job)
        source = job.sources["ZONES"]
        declared = job.text("DECLARED_FIELD")

        def write(file: VectorFile, staging: Staging | None) -> str:
            path = os.path.join(scratch_folder(job.staging), "zones.gpkg")
            renamed = copy_features(source, path, job.context, file.draft_failure)
            for old, new in renamed.items():
                job.progress.log(f"The field “{old}” is written as “{new}”.")
            given = {"declared_field": renamed.get(declared, declared), **job.options(ZoneOptions)}
            zones = LayerFile(path)
            zones.name = source.sourceName()
            return summarise_zones(
                model, stack, zones, file, progress=job.progress, staging=staging, **given
            ).style

        write_polygons(job, write)
        return {}
