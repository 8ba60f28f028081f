"""Write a network as expressions for a raster calculator."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.defaults import DIALECTS, LARGEST_SMOOTH, QGIS, SMOOTH, SNAPSHOT
from ...core.base.settings import AutoInteger, Choice, Flag, named
from ...core.rasters.settings import FILL, TILES
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.models import matching_parameters, recent_model_input

if TYPE_CHECKING:
    from ..jobs.job import Job

DIALECT = named(
    "DIALECT", Choice("Calculator", QGIS, "The program that will run the expressions.", DIALECTS)
)
NO_SMOOTH = named(
    "SMOOTH",
    AutoInteger(
        SMOOTH.label,
        None,
        "Map algebra cannot smooth. For a model that smooths its map, give 0 to export it without.",
        0,
        LARGEST_SMOOTH,
    ),
)
NO_KRIGING = named(
    "KRIGING",
    Flag(
        "Keep the kriged residuals",
        True,
        "Map algebra cannot krige. For a model that does, turn this off to export it without.",
        advanced=True,
    ),
)


class ExportMapAlgebra(Algorithm):
    key = "export_map_algebra"
    title = "Export as map algebra"
    section = Group.INSPECT
    summary = (
        "Writes a neural network as expressions for the QGIS raster calculator, gdal_calc or GRASS "
        "r.mapcalc. Use it to read what the network computes, to publish it, or to apply it where "
        "Terraglass is not installed.\n\nThere is an expression for each input's scaling, each "
        "hidden node, each output node and the class, and later ones read earlier results."
    )
    keywords = ("raster calculator", "gdal_calc", "grass", "mapcalc", "formula", "neural network")

    def declare(self) -> list[Any]:
        return [
            recent_model_input("A neural network, trained here or imported."),
            shared.parameter_for(DIALECT),
            shared.rasters(
                "RASTERS",
                "Rasters",
                "The rasters that the expressions will read. Left out, they have the names that "
                "they had in training. They are needed if those had a scale, an offset or a fill.",
                optional=True,
            ),
            shared.snapshot(),
            *map(shared.parameter_for, (NO_SMOOTH, NO_KRIGING, FILL, TILES)),
            *matching_parameters(),
            shared.file_output(
                "OUTPUT",
                "Map algebra",
                "The expressions. For the raster calculator and gdal_calc, a name that ends in .py "
                "gives a Python script that runs them all.",
                "Text files (*.txt);;Python scripts (*.py);;Shell scripts (*.sh)",
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.exchange.algebra.export import map_algebra
        from ...core.models.model_file import load_model
        from ..jobs.model import inputs_of

        model, path = load_model(job.text("MODEL")), job.outputs["OUTPUT"]
        stack = inputs_of(model, job) if job.given("RASTERS") else None
        text = map_algebra(
            model.deciding(job.setting(NO_SMOOTH)).with_kriging(job.setting(NO_KRIGING)),
            job.setting(DIALECT),
            job.setting(SNAPSHOT),
            as_python=path.lower().endswith(".py"),
            stack=stack,
            progress=job.progress,
        )
        # As bytes, since a shell cannot read Windows line ends.
        job.staging.write_bytes(path, text.encode())
        return {}
