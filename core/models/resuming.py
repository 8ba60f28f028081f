"""Going on with the training of a model, from one of its snapshots."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..base.errors import InputError
from ..methods.base import Method
from ..methods.snapshot import Snapshot
from ..samples.samples import Samples
from .model import Model
from .pairing import pair_bands


@dataclass(frozen=True)
class Resume:
    """Where to go on from: a model's snapshot at an epoch, or its final state."""

    model: Model
    epoch: float | None = None

    def settled(self, method: Method) -> Method:
        """Return the method with the model's own values for the settings that cannot change."""
        earlier = self.model.method
        if self.model.merged:
            raise InputError(
                "The model's classes were merged. Go on from the model as it was trained."
            )
        if type(earlier) is not type(method) or not earlier.resumable:
            raise InputError(f"A model of “{earlier.name}” cannot go on as “{method.name}”.")
        names = [setting.name for setting in earlier.settings() if setting.structural]
        return method.changed({name: getattr(earlier, name) for name in names})

    def relabelled(self, samples: Samples) -> Samples:
        """Return the samples under the model's own target, with any new classes added to it."""
        if samples.target is None:
            return samples
        return samples.under(samples.target.continuing(self.model.target, samples.supervised()[0]))

    def conformed(self, samples: Samples) -> Samples:
        """Return the samples with the model's target and its order of inputs."""
        # Rasters are paired as they are opened.
        return self.relabelled(samples if samples.stack else self._with_paired_fields(samples))

    def history(self, method: Method, outputs: int) -> tuple[Snapshot, ...]:
        """Return the snapshots up to the starting one, with room for at least so many outputs."""
        model, start = self.model, self.model.snapshot(self.epoch)
        kept = tuple(snapshot for snapshot in model.snapshots if snapshot.epoch <= start.epoch)
        if outputs <= len(model.target.output_names):
            return kept
        features = len(model.encoding.feature_names)
        return tuple(replace(method.widened(it, features, outputs), curve=it.curve) for it in kept)

    def _with_paired_fields(self, table: Samples) -> Samples:
        model = self.model
        if model.recipe.derivations:
            raise InputError(
                "This model derives inputs from its rasters, so it cannot go on with a table. Give "
                "rasters (RASTERS) and training areas (TRAINING), or train a new model on the "
                "table."
            )
        as_of_a_table = replace(model, offered=(), chosen=(), grid_band=None)
        columns = pair_bands(as_of_a_table, table.bands).positions
        bands = tuple(
            replace(table.bands[column], kind=own.kind)
            for column, own in zip(columns, model.encoding.bands)
        )
        return replace(table, bands=bands, values=table.values[:, columns])
