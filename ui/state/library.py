"""The runs' models as files, and the layers of the project that feed them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Callable

from qgis.PyQt.QtCore import QObject

from ...algorithms.layers.rasters import raster_of
from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.base.progress import SILENT, Progress
from ...core.models.input_check import AnotherDateError
from ...core.models.matching import open_inputs, rasters_by_name
from ...core.models.model_file import load_model, save_model
from ...core.rasters.source import Raster
from .answers import question_of
from .history import kept_copy
from .lifetime import Connections, Soon
from .project_layers import holds_values, likely_inputs, raster_layers
from .records import Input, Masking, Question, Run
from .stacks import mask_of
from .workbench import Workbench
from .worker import Worker

Candidates = Mapping[str, Raster]  # by layer id, the ticked ones first


class Library(QObject):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench = workbench
        self._opening, self._saving = Worker(self), Worker(self)
        self._project, self._layers = Connections(self), Connections(self)
        self._recheck = Soon(self, self.reconnect_runs)
        self._project.add(workbench.project.layersRemoved, self._release)
        self._project.add(workbench.project.layersRemoved, self._recheck.request)
        self._project.add(workbench.project.layersAdded, self._recheck.request)
        self._project.add(workbench.project.cleared, self._opening.cancel)
        workbench.runs.changed.connect(self._watch)

    def open_now(self, path: str) -> None:
        """Open a model, or raise if the file is none. Without its rasters, warn."""
        self._adopt(self._opener(path)(), path)

    def open(self, path: str) -> None:
        work, adopt = self._opener(path), partial(self._adopt, path=path)
        self._opening.submit(lambda progress: work(), adopt, self._workbench.warn)

    def apply_to_ticked(self, check: bool, adapt: bool = False) -> None:
        """Add a run of the current model on other rasters, such as another date's."""
        workbench, candidates = self._workbench, self._candidates()
        earlier = workbench.runs.current
        if earlier is None:
            return
        name, masking = earlier.name.partition(". ")[2], workbench.inputs.options.masking
        run = Run(name, earlier.model, masking=masking, is_adapted=adapt)
        ids, mask = [it for it in self._ticked() if it in candidates], self._mask_of(run)

        def connect(progress: Progress) -> Run | InputError:
            try:
                return _connected(run, ids, candidates, check, mask)
            except InputError as error:
                return error

        def take(result: Run | InputError) -> None:
            if isinstance(result, Run):
                self._adopt((result, None), instead_of=None if earlier.stack else earlier)
            elif not self._asks_to_adapt(result):
                workbench.warn(str(result))

        self._opening.submit(connect, take, workbench.warn)

    def save(self, path: str, then: Callable[[str], object]) -> None:
        if model := self._workbench.runs.model:
            self._saving.submit(
                lambda progress: save_model(model, path), lambda _: then(path), self._workbench.warn
            )

    def with_file(self, then: Callable[[str], object]) -> None:
        """Call `then` with the path of a copy of the current model, for a tool to read."""
        if model := self._workbench.runs.model:
            self._saving.submit(lambda progress: kept_copy(model), then, self._workbench.warn)

    def reconnect_runs(self) -> None:
        """Open the stacks of runs whose layers have changed, or have come into the project."""
        workbench = self._workbench
        candidates = self._candidates() if workbench.runs.all else {}
        for run in workbench.runs.all:
            ids, known = run.layer_ids, bool(run.layer_ids) and {*run.layer_ids} <= {*candidates}
            plain = tuple(
                replace(it, kind=None, fill="", tiling="", mask_values="") for it in run.rasters
            )
            same_mask = run.stack and bool(run.stack.rasters.mask) == bool(self._mask_of(run))
            if known and same_mask and plain == tuple(map(candidates.get, ids)):
                continue
            new = replace(run, stack=None)
            with suppress(InputError):
                found = ids if known else rasters_by_name(run.model, candidates)
                new = _connected(run, found, candidates, not known, self._mask_of(run))
            if new.stack is not run.stack:
                opened = ("stack", "layer_ids", "rasters", "warnings")
                workbench.runs.update(run, **{name: getattr(new, name) for name in opened})

    def _opener(self, path: str) -> Callable[[], tuple[Run, InputError | None]]:
        masking = self._workbench.inputs.options.masking._replace(layer_id="", values="")
        return partial(_opened, path, self._candidates(), self._ticked(), masking)

    def _asks_to_adapt(self, refusal: InputError) -> bool:
        """Ask whether to match the rasters to the training scene, if that answers the refusal."""
        if not isinstance(refusal, AnotherDateError):
            return False
        adapt = partial(self.apply_to_ticked, True, adapt=True)
        choices = {tr(choice): adapt for choice in refusal.answers}
        self._workbench.ask("opened model", Question(refusal.finding, choices))
        return True

    def _reopen(self, run: Run, path: str) -> None:
        if run in self._workbench.runs.all:
            self._workbench.runs.remove(run, undoable=False)
        self.open(path)

    def _ticked(self) -> Sequence[str]:
        workbench = self._workbench
        return workbench.inputs.ids or [it.layer_id for it in likely_inputs(workbench.project)]

    def _mask_of(self, run: Run) -> Raster | None:
        try:
            return mask_of(self._workbench.project, run.masking)
        except InputError:  # its file has moved, which QGIS has told the user
            return None

    def _candidates(self) -> Candidates:
        ticked = self._workbench.inputs.ids
        layers = [layer for layer in raster_layers(self._workbench.project) if holds_values(layer)]
        layers.sort(key=lambda layer: layer.id() not in ticked)
        return {layer.id(): raster_of(layer) for layer in layers}

    def _adopt(
        self, opened: tuple[Run, InputError | None], path: str = "", instead_of: Run | None = None
    ) -> None:
        workbench, (run, refusal) = self._workbench, opened
        if instead_of is not None:
            workbench.runs.remove(instead_of, undoable=False)
        workbench.runs.add(run)
        if type(run.model.method) in workbench.choice.offered.values():
            workbench.choice.take_settings(run.model.method)
        if question := question_of(refusal, workbench, partial(self._reopen, run, path)):
            workbench.ask("opened model", question)
        elif refusal and not self._asks_to_adapt(refusal):
            advice = (
                "Add its rasters, or tick others and choose "
                "“Apply the model to the ticked rasters”."
            )
            workbench.warn(f"{refusal} {tr(advice)}")
        elif run.stack and not workbench.inputs.ticked:
            kinds = {band.layer: band.kind for band in run.stack.bands}
            workbench.inputs.tick(
                Input(layer_id, kinds.get(raster.title))
                for layer_id, raster in zip(run.layer_ids, run.rasters)
            )
        workbench.sampler.settle()

    def _release(self, layer_ids: list[str]) -> None:
        workbench = self._workbench
        for run in workbench.runs.with_removed:
            if run.stack and set(run.layer_ids) & set(layer_ids):
                workbench.runs.update(run, stack=None)

    def _watch(self) -> None:
        workbench = self._workbench
        self._layers.clear()
        ids = {layer_id for run in workbench.runs.all for layer_id in run.layer_ids}
        for layer in filter(None, map(workbench.project.mapLayer, ids)):
            for signal in (layer.crsChanged, layer.repaintRequested):
                self._layers.add(signal, self._recheck.request)


def _opened(
    path: str, candidates: Candidates, ticked: Sequence[str], masking: Masking
) -> tuple[Run, InputError | None]:
    """Return the run, and why it has no rasters if it has none."""
    run = Run(Path(path).stem, load_model(path), masking=masking)
    try:
        try:
            ids = rasters_by_name(run.model, candidates)
        except InputError:
            ids = [layer_id for layer_id in ticked if layer_id in candidates]
            if not ids:
                raise
        return _connected(run, ids, candidates, check=True), None
    except InputError as error:
        return run, error


def _connected(
    run: Run, ids: Sequence[str], candidates: Candidates, check: bool, mask: Raster | None = None
) -> Run:
    """Return a copy of the run with a stack. New rasters add what Classify warns of."""
    rasters = tuple(run.masking.stated(candidates[layer_id]) for layer_id in ids)
    warnings = list(run.warnings)
    progress = SILENT.quiet().recording(warnings)
    stack = open_inputs(
        run.model, rasters, mask=mask, check=check, adapt=run.is_adapted, progress=progress
    )
    known = run.warnings if tuple(ids) == run.layer_ids else tuple(warnings)
    return replace(run, stack=stack, layer_ids=tuple(ids), rasters=rasters, warnings=known)
