"""Change between two dates of one place."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.map_options import ChangeOptions
from ...core.rasters.settings import FILL, MASK_VALUES, TILES
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.models import CHECK_INPUTS, GAIN, OFFSET, PAIRING, matching_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job

_DATES = ("BEFORE", "AFTER")


class MapChange(Algorithm):
    key = "map_change"
    title = "Map change (change detection)"
    section = Group.CLASSIFY
    summary = (
        "Finds what changed between two dates of one place. Use it for clearing, building, floods "
        "and fires. It needs no settings, and the dates may differ in light, season and units."
        "\n\nWith a model of the earlier date, it also maps both dates and what each cell changed "
        "from and to. It learns the later date from the cells that did not change. The two maps "
        "differ only where the images do."
    )
    keywords = (
        "change detection",
        "land cover change",
        "imad",
        "multivariate alteration",
        "from-to",
        "deforestation",
        "another date",
    )

    def declare(self) -> list[Any]:
        masked = "Its cells to leave out, such as clouds. A product brings its own."
        mapped = "With a model: the classes of the {} date."
        return [
            shared.rasters("BEFORE", "Earlier date", "Images, a satellite product, or a series."),
            shared.rasters("AFTER", "Later date", "The same bands. The grid may differ."),
            shared.model_input(
                "MODEL",
                "Model of the earlier date",
                "A model of classes or clusters. Both dates must then hold all of its inputs.",
                optional=True,
            ),
            shared.parameter_for(ChangeOptions.min_cells),
            shared.raster("BEFORE_MASK", "Mask of the earlier date", masked, optional=True),
            shared.raster("AFTER_MASK", "Mask of the later date", masked, optional=True),
            *map(shared.parameter_for, (MASK_VALUES, FILL, TILES)),
            *matching_parameters(),
            shared.raster_output(
                "CHANGED", "Changed cells", "1 where a cell changed, and 0 where not.", shown=True
            ),
            shared.raster_output(
                "CHANGES",
                "From-to map",
                "With a model: a class for each pair. From class 3 to class 5 is 305.",
            ),
            shared.raster_output("BEFORE_MAP", "Earlier map", mapped.format("earlier")),
            shared.raster_output("AFTER_MAP", "Later map", mapped.format("later")),
            shared.raster_output(
                "STRENGTH",
                "Strength of change",
                "How much the images differ. Above 1, that is more than the dates explain.",
            ),
            shared.report_output("Change report"),
            shared.number_output("CHANGED_HA", "Hectares that changed, if there is a CRS"),
            shared.number_output("CHANGED_CELLS", "Cells that changed"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.change.mapping import map_change
        from ...core.reports.change import change_report
        from ..jobs.stack import as_stated, mask_from

        before, after = (as_stated(job, job.rasters(it), f"{it}_MASK") for it in _DATES)
        paths: dict[str, Any] = {
            it.lower(): job.outputs[it] for it in job.outputs if it != "REPORT"
        }
        settings = {it.name.lower(): job.setting(it) for it in (PAIRING, GAIN, OFFSET)}
        stated = {name: value for name, value in settings.items() if value}
        change = map_change(
            before,
            after,
            model=job.text("MODEL") or None,
            before_mask=mask_from(job, "BEFORE_MASK"),
            after_mask=mask_from(job, "AFTER_MASK"),
            matching={**stated, "check": job.setting(CHECK_INPUTS)},
            progress=job.progress,
            staging=job.staging,
            **job.options(ChangeOptions),
            **paths,
        )
        if "REPORT" in job.outputs:
            job.write_report(change_report(change))
        return {"CHANGED_HA": change.changed_hectares, "CHANGED_CELLS": change.changed_cells}
