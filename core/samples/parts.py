"""Measured parts of a whole, such as sand, silt and clay."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.errors import InputError
from ..base.progress import Progress
from ..base.wording import counted, listed
from ..targets.classes import Fractions
from ..targets.colours import default_colour
from ..targets.legend import Legend, MapClass
from .areas import Areas
from .quantities import values_of

_TOLERANCE = 0.1  # of the whole; laboratories round, and lose a little
_MOST_MISFITS = 0.2  # of the features


def measured_parts(areas: Areas, progress: Progress) -> tuple[np.ndarray, Fractions]:
    """Return the features' parts (features, parts), scaled to sum to their usual total.

    A feature has NaN if a part is blank or negative, or if its total is far from the others'.
    """
    names = areas.parts
    if len(set(names)) < max(len(names), 2):
        raise InputError(
            f"FRACTION_FIELDS needs two or more different fields, not {listed(names)}."
        )
    fields = (replace(areas, labels=areas.columns[it], subject=f"The field “{it}”") for it in names)
    parts = np.column_stack(list(map(values_of, fields)))
    totals = parts.sum(axis=1)
    filled = totals[np.isfinite(totals)]
    middle = np.median(filled) if len(filled) else 0.0
    is_exact = 2 * np.isclose(filled, middle, rtol=1e-4).sum() > len(filled)
    whole = float(f"{middle:.{4 if is_exact else 2}g}")
    fits = (np.abs(totals - whole) < _TOLERANCE * whole) & (parts >= 0).all(axis=1)
    misfits = len(filled) - int(fits.sum())
    if not fits.any() or misfits > _MOST_MISFITS * len(filled):
        sums = (
            "{:.4g} to {:.4g}".format(*np.percentile(filled, [5, 95])) if len(filled) else "nothing"
        )
        raise InputError(
            f"{listed(names)} are not the parts of one whole, because they add up to {sums}. List "
            "every part in FRACTION_FIELDS, or map each field with a regression."
        )
    if misfits:
        progress.warn(
            f"Left out: {counted(misfits, 'feature')} whose parts do not add up to about {whole:g}."
        )
    classes = (MapClass(at + 1, name, default_colour(at)) for at, name in enumerate(names))
    scaled = parts * (whole / np.where(fits, totals, np.nan))[:, None]
    return scaled, Fractions(Legend(tuple(classes), textual=True), whole)
