"""Play a model's training as maps."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...core.base.defaults import FRAMES_A_SECOND, MOST_FRAMES
from ...core.base.settings import Flag, Integer, Number, named
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..parameters.models import model_parameters
from ..parameters.nodes import view_from, view_parameters

if TYPE_CHECKING:
    from ..jobs.job import Job

SPEED = named(
    "SPEED",
    Number("Frames a second", FRAMES_A_SECOND, "The viewer can change this as it plays.", 0.1, 25),
)
MAX_FRAMES = named(
    "MAX_FRAMES",
    Integer(
        "Most frames",
        MOST_FRAMES,
        "With more snapshots than this, the GIF and the viewer show an even spread of them.",
        2,
        200,
        advanced=True,
    ),
)
STRETCH_EACH = named(
    "STRETCH_EACH",
    Flag(
        "Stretch each frame by itself",
        False,
        "Shows the faint patterns of early epochs, but a colour no longer keeps its meaning.",
        advanced=True,
    ),
)


class AnimateTraining(Algorithm):
    key = "animate_training"
    title = "Animate training"
    section = Group.INSPECT
    summary = (
        "Plays a model's training as maps, with its learning curve and error matrix. Use it to "
        "see when each class was learned, and to find the epoch at which training went wrong, "
        "from which you can resume.\n\nIt needs a model with snapshots: a neural network, SOM, LVQ "
        "or dataspaces. Colours mean the same in every frame. Choose an extent to watch one place "
        "closely."
    )
    keywords = ("gif", "movie", "epochs", "snapshots", "temporal", "explain", "neural network")

    def declare(self) -> list[Any]:
        return [
            *model_parameters(),
            *view_parameters(),
            *map(shared.parameter_for, (SPEED, MAX_FRAMES, STRETCH_EACH)),
            shared.file_output("OUTPUT", "Animation", "A GIF that loops.", "GIF files (*.gif)"),
            shared.file_output(
                "VIEWER",
                "Animation viewer",
                "One web page with the frames, a slider, and controls for speed and direction.",
                shared.HTML_FILTER,
                optional=True,
            ),
            shared.raster_output(
                "FRAMES",
                "Map at each snapshot",
                "A band for each snapshot, at full resolution, which takes as long as classifying "
                "that many times. The temporal controller of QGIS 3.38 and later plays it. "
                "For fractions it holds the class with the largest share.",
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.figures.animation import Animation
        from ...core.maps.combined import Frames
        from ..jobs.model import model_and_stack

        model, stack = model_and_stack(job)
        view = replace(view_from(job, model), fixed_colours=not job.setting(STRETCH_EACH))
        # Drawing a frame costs about as much as classifying ten million cells.
        share = 1 / (1 + ("FRAMES" in job.outputs) * stack.grid.width * stack.grid.height / 1e7)
        drawing, speed = job.progress.part(0, share), job.setting(SPEED)

        animation = Animation.of(model, stack, view, job.setting(MAX_FRAMES), drawing.part(0, 0.9))
        job.staging.write_bytes(job.outputs["OUTPUT"], animation.gif(speed, drawing))
        if "VIEWER" in job.outputs:
            page = animation.viewer(speed, drawing.part(0.9, 1))
            job.staging.write_text(job.outputs["VIEWER"], page)
        if "FRAMES" in job.outputs:
            Frames(model).write(
                stack, job.outputs["FRAMES"], job.progress.part(share, 1), job.staging
            )
            job.progress.log("In the temporal controller, each step of one hour is a snapshot.")
        return {}
