"""Renaming, recoding, recolouring and merging the classes of a map or a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterString

from ...core.base.errors import InputError
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.assessment import class_map, class_map_from

if TYPE_CHECKING:
    from ..jobs.job import Job


class NameClasses(Algorithm):
    key = "name_classes"
    title = "Name classes (rename, merge)"
    section = Group.CLASSIFY
    summary = (
        "Renames, recodes, recolours and merges the classes of a map, of a model, or of both. Use "
        "it to turn clusters into classes, or to merge classes that cannot be told apart.\n\nWrite "
        "rules such as “1, 4-6 = Forest”, or give reference areas: each class then takes the "
        "commonest label in it. Classes with the same name are merged."
    )
    keywords = ("reclassify", "recode", "rename", "merge", "label clusters", "legend", "colour")

    def declare(self) -> list[Any]:
        return [
            class_map("MAP", optional=True),
            shared.model_input(
                "MODEL", "Model", "With a map too, the one that made it.", optional=True
            ),
            shared.described(
                QgsProcessingParameterString("RULES", "Rules", None, True, True),
                "One on each line, or with “;” between them. “1, 4-6 = Forest” names and merges, "
                "“2 = 10: Water #3b7dd8” also sets the code and the colour, and “* = Other” takes "
                "the rest. Classes are given by their present code or name.",
            ),
            shared.features(
                "REFERENCE",
                "Reference areas",
                "Each class of the map takes the commonest label in it, unless a rule names it.",
                optional=True,
            ),
            shared.class_field("REFERENCE", optional=True),
            shared.raster_output("OUTPUT", "Named classes", "The new map.", shown=True),
            shared.file_output(
                "OUTPUT_MODEL",
                "Model with named classes",
                "It works wherever the first model does.",
                shared.MODEL_FILTER,
                optional=True,
            ),
            shared.number_output("CLASS_COUNT", "Number of classes"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.accuracy.naming import write_named
        from ...core.models.model_file import load_model

        if not (job.given("MAP") or job.given("MODEL")):
            raise InputError("Give a map (MAP), a model (MODEL), or both.")
        for output, needed in (("OUTPUT", "MAP"), ("OUTPUT_MODEL", "MODEL")):
            if output in job.outputs and not job.given(needed):
                # The dialog asks for both unless told otherwise, so this is no error.
                job.progress.log(f"No {needed} was given, so {output} is not written.")
                job.drop_output(output)
        if not job.outputs:
            raise InputError("Ask for the new map (OUTPUT) or the new model (OUTPUT_MODEL).")
        model = load_model(job.text("MODEL")) if job.given("MODEL") else None
        source = class_map_from(job, "MAP", job.progress.part(0, 0.3)) if job.given("MAP") else None
        reference = None
        if job.given("REFERENCE"):
            crs = source.grid.crs if source else ""
            reference = job.areas("REFERENCE", "CLASS_FIELD", crs, job.progress.part(0.3, 0.4))
        named = write_named(
            source,
            model,
            job.text("RULES"),
            reference,
            job.outputs.get("OUTPUT"),
            job.outputs.get("OUTPUT_MODEL"),
            job.progress.part(0.4, 1),
            job.staging,
        )
        return {"CLASS_COUNT": len(named.legend)}
