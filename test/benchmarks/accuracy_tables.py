"""Markdown tables of figures over several seeds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np


def spread(figures: Sequence[float], digits: int = 1, factor: float = 100) -> str:
    """Return the mean ± the standard deviation, in per cent unless `factor` is 1."""
    values = factor * np.array(figures)
    deviation = f" ± {values.std(ddof=1):.{digits}f}" if len(values) > 1 else ""
    return f"{values.mean():.{digits}f}{deviation}"


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row("---", *["---:"] * (len(titles) - 1))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
