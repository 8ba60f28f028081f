"""Checking a chain's parameters for all its steps before the first one starts."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameters,
)

from ...core.accuracy.assessment import rehearse_assessment
from ...core.base.errors import InputError
from ...core.base.map_options import AssessmentOptions, SmoothingOptions
from ...core.base.staging import Staging, refuse_overwriting
from ...core.rasters.access import files_behind
from ...core.rasters.aligned import inspect_all
from ...core.rasters.geotiff import check_raster_path
from ...core.rasters.settings import TILES
from ...core.rasters.source import Source
from ..layers.features import vector_file_of
from ..layers.rasters import crs_of
from .job import Job


def check_chain(
    chain: QgsProcessingAlgorithm, parameters: Mapping[str, Any], context: QgsProcessingContext
) -> None:
    """Raise the error that a later step would. The chains share the names of their inputs."""
    names = [definition.name() for definition in chain.destinationParameterDefinitions()]
    # Reading a destination also books it for loading, so the job is not shown the real ones.
    unsaved = dict.fromkeys(names, QgsProcessing.TEMPORARY_OUTPUT)
    job = Job(chain, {**parameters, **unsaved}, context)
    job.progress = job.progress.quiet()
    _check_outputs(chain, parameters, job.input_files)
    job.setting(SmoothingOptions.size)  # refuses an even size
    if job.given("REFERENCE"):
        _check_reference(job)
    if job.given("CORNER"):
        _check_corner(job)


def _check_outputs(
    chain: QgsProcessingAlgorithm, parameters: Mapping[str, Any], inputs: list[str]
) -> None:
    """Check the paths. A step guards its own inputs, but knows nothing of another step's."""
    spare, whole_files, databases = QgsProcessingContext(), list[Path](), list[Path]()
    for definition in chain.destinationParameterDefinitions():
        value = parameters.get(definition.name())
        if value and definition.type() == "sink":
            if file := vector_file_of(value, spare):
                (databases if file.is_database else whole_files).append(file.path)
        elif value:
            path = QgsProcessingParameters.parameterAsFileOutput(definition, parameters, spare)
            is_raster = definition.type() == "rasterDestination"
            whole_files += [check_raster_path(path) if is_raster else Path(path)] if path else []
    written = [*whole_files, *set(databases)]
    refuse_overwriting(written, files_behind(inputs) if any(map(os.path.exists, written)) else ())
    for target in written:
        Staging().check(target)


def _check_reference(job: Job) -> None:
    # Tiles of a mosaic count as one raster here, as they do in the steps.
    rasters = [replace(it, fill="none", tiling=job.setting(TILES)) for it in job.rasters("RASTERS")]
    grid = inspect_all(rasters)[0].grid
    rehearse_assessment(
        grid,
        job.areas("TRAINING", "CLASS_FIELD", grid.crs, job.progress),
        job.areas("REFERENCE", "REFERENCE_FIELD", grid.crs, job.progress),
        job.layer("REFERENCE", "", job.progress),
        job.setting(AssessmentOptions.probability_sample),
    )


def _check_corner(job: Job) -> None:
    grid = Source.inspect(job.rasters("LS")[0]).grid
    box = job.algorithm.parameterAsExtent(job.parameters, "CORNER", job.context, crs_of(grid.crs))
    corner = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
    if grid.window_of(corner) == grid.window:
        raise InputError("The corner covers the whole map, which leaves nothing to compare.")
