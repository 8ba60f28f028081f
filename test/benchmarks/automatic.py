"""The automatic method's jobs: its map beside a forest's, and its training beside our forest's."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import demo_data
from jobs import OURS, SMALL, Classification, Entry, Terraglass, time_terraglass
from peers import Pyspatialml
from timing import Timing


class AutomaticTraining:
    """Both trainers at their defaults, which include five folds."""

    title = "Train the automatic method on North Carolina's polygons"
    quality = ""
    speedup = 1 / 4
    megabytes = None

    def entries(self, size: int | None) -> Iterator[Entry]:
        demo_data.download()
        yield OURS, partial(_time_trainer, "train_auto")
        yield "train_forest", partial(_time_trainer, "train_forest")


def _time_trainer(tool: str) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        parameters = {
            "RASTERS": list(map(str, demo_data.BANDS)),
            "TRAINING": str(demo_data.POLYGONS),
            "CLASS_FIELD": demo_data.CLASS_FIELD,
            "MODEL": str(Path(folder, "model.tgmodel")),
        }
        return time_terraglass(tool, json.dumps(parameters))


AUTOMATIC_JOBS = {
    "auto": Classification(
        "The automatic method's map, beside a forest without context",
        SMALL,
        [
            Terraglass("train_auto"),
            Pyspatialml("RandomForestClassifier", {"n_jobs": -1, "random_state": 0}),
        ],
        speedup=25,
    ),
    "train-auto": AutomaticTraining(),
}
