"""Map how much each input speaks for or against a class."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputNumber, QgsProcessingParameterString

from ...core.base.defaults import ROUNDS_FOR_A_MAP
from ...core.base.errors import InputError
from ...core.base.settings import Integer, named
from ...core.base.wording import listed
from .. import parameters as shared
from ..base import Algorithm, Group
from ..model_parameters import model_parameters
from ..resources import tr

if TYPE_CHECKING:
    from ..job import Job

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
    title = "Input contributions"
    section = Group.INSPECT
    summary = (
        "Maps how much each input raises or lowers the probability of one class, with a band for "
        "each input. Use it to learn why a place was given a class, or denied it, by any method."
        "\n\nRed speaks for the class and blue against. In each cell the bands sum to the class's "
        "probability less a baseline. They are estimated Shapley values, which cost many "
        "classifications a cell: on a large scene, choose an extent."
    )
    keywords = ("shap", "shapley", "attribution", "importance", "why", "explain")

    def declare(self) -> list[Any]:
        return [
            *model_parameters(),
            shared.described(
                QgsProcessingParameterString("CLASS", "Class"), "The class's name or code."
            ),
            shared.snapshot(),
            shared.parameter_for(ROUNDS),
            shared.raster_output(
                "OUTPUT", "Contributions", "A band for each input.", optional=False
            ),
            QgsProcessingOutputNumber("BASELINE", tr("Probability that contributions start from")),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.maps.contributions import Contributions
        from ...core.maps.mapping import write_products
        from ...core.maps.nodes import find_classes, scene_sample
        from ..band_styles import offer_styles
        from ..model_inputs import model_and_stack

        model, stack = model_and_stack(job)
        predictor = model.predictor(shared.snapshot_of(job))
        positions = find_classes(job.text("CLASS"), model.legend) or []
        if len(positions) != 1:
            raise InputError(f"CLASS must name one class of {listed(model.legend.names)}.")
        rounds, inputs = job.setting(ROUNDS), len(model.encoding.inputs)
        scene = scene_sample(stack, model.encoding, job.progress.part(0, 0.02))
        product = Contributions(model, predictor, positions[0], rounds, scene, job.progress)
        job.progress.log(
            f"Contributions to “{model.legend.names[positions[0]]}” start from a probability of "
            f"{product.baseline:.3f}. Each cell is classified {rounds * (inputs - 1) + 1:,} times."
        )
        stretch = product.stretch(scene)
        product.layout = replace(product.layout, style=stretch.style())
        offer_styles(job, "OUTPUT", [(name, stretch) for name in product.layout.band_names])
        products = {job.outputs["OUTPUT"]: product}
        write_products(stack, model.encoding, products, job.progress.part(0.02, 1), job.staging)
        return {"BASELINE": product.baseline}
