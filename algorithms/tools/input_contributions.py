"""Map how much each input speaks for or against a class."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterString

from ...core.base.defaults import ROUNDS_FOR_A_MAP, SNAPSHOT
from ...core.base.settings import Integer, named
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.models import model_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job

ROUNDS = named(
    "ROUNDS",
    Integer(
        "Rounds",
        ROUNDS_FOR_A_MAP,
        "Each round compares a cell with one training sample. More are more exact, and slower.",
        2,
        1024,
        advanced=True,
    ),
)


class InputContributions(Algorithm):
    key = "input_contributions"
    title = "Input contributions (Shapley)"
    section = Group.INSPECT
    summary = (
        "Maps how much each input raises or lowers a class's probability, a fraction or a "
        "quantity, with a band for each input. Use it to learn why a place got its result, by any "
        "method.\n\nRed raises the result and blue lowers it. The layer opens on the input that "
        "matters most. In each cell the bands sum to the result less a baseline. They are "
        "estimated Shapley values, which cost many predictions a cell: on a large scene, choose "
        "an extent."
    )
    keywords = ("shap", "shapley", "attribution", "importance", "why", "explain")

    def declare(self) -> list[Any]:
        return [
            *model_parameters(),
            shared.described(
                QgsProcessingParameterString("CLASS", "Class", optional=True),
                "The class's name or code. A model of a quantity needs none.",
            ),
            shared.snapshot(),
            shared.parameter_for(ROUNDS),
            shared.raster_output(
                "OUTPUT", "Contributions", "A band for each input.", optional=False
            ),
            shared.number_output("BASELINE", "Value that contributions start from"),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.contributions import input_contributions
        from ..jobs.band_styles import offer_styles
        from ..jobs.model import model_and_stack

        model, stack = model_and_stack(job)
        baseline, stretch = input_contributions(
            model,
            stack,
            job.outputs["OUTPUT"],
            job.text("CLASS"),
            snapshot=job.setting(SNAPSHOT),
            rounds=job.setting(ROUNDS),
            progress=job.progress,
            staging=job.staging,
        )
        offer_styles(job, "OUTPUT", [(band.name, stretch) for band in model.encoding.bands])
        return {"BASELINE": baseline}
