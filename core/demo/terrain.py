"""The land itself: hills in the west, a river plain, and a bay between two headlands."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..rasters.grid import Grid

SHAPE = ROWS, COLUMNS = 640, 900
CELL = 10.0
ALLUVIUM, BASALT, DUNE_SAND, SANDSTONE, SHALE = range(1, 6)


class Land(NamedTuple):
    height: np.ndarray  # metres; below 0 under water
    inland: np.ndarray  # cells from the open coast; below 0 at sea
    valley: np.ndarray  # 1 on the river plain, and 0 in the hills
    gully: np.ndarray  # 1 along the creeks
    geology: np.ndarray
    slope: np.ndarray  # rise over run
    aspect: np.ndarray  # degrees; -1 on water
    sunlight: np.ndarray  # 1 on level ground


def grid_in(crs: str) -> Grid:
    return Grid(COLUMNS, ROWS, (700_000.0, CELL, 0.0, 6_060_000.0, 0.0, -CELL), crs)


def noise(generator: np.random.Generator, size: float, roughness: float = 1.8) -> np.ndarray:
    """Return a field of unit spread whose largest patches are about `size` cells across."""
    down, across = np.fft.fftfreq(ROWS)[:, None], np.fft.rfftfreq(COLUMNS)
    strength = (down**2 + across**2 + 1 / (2 * size) ** 2) ** (-(4 - roughness) / 2)
    phases = generator.standard_normal((*strength.shape, 2)).view(complex)[..., 0]
    field = np.fft.irfft2(strength * phases, SHAPE)
    return ((field - field.mean()) / field.std()).astype(np.float32)


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Return a smooth step from 0 at `low` to 1 at `high`."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def make_terrain(generator: np.random.Generator) -> Land:
    y, x = np.indices(SHAPE, dtype=np.float32)
    headlands = _bump(y, 75, 48) + 0.85 * _bump(y, 565, 42)
    ragged = noise(generator, 60) * (3 + 16 * headlands)
    inland = 700 + 115 * headlands - 50 * _bump(y, 330, 150) + ragged - x

    bends = 46 * np.sin(x / 105 + 0.6) + 15 * np.sin(x / 27) * ramp(x, 100, 400)
    from_river = np.abs(y - 235 - 0.16 * x - bends + 5 * noise(generator, 50, 1.2))
    plain_width = 22 + 135 * ramp(x, 120, 640)
    valley = 1 - ramp(from_river / plain_width + 0.14 * noise(generator, 70, 1.4), 0.55, 1.6)

    # Where a smooth field crosses zero, its absolute value has a crease that reads as a creek.
    creeks = np.abs(noise(generator, 110, 1.1))
    spurs = np.abs(noise(generator, 40, 1.2))
    relief = 0.32 + 0.42 * np.tanh(creeks) + 0.16 * np.tanh(spurs) + 0.03 * noise(generator, 30)
    rise = 270 * ramp(inland, -20, 620) + (40 + 55 * headlands) * ramp(inland, 0, 55)
    height = (1 - valley) * rise * relief + 2.2 * ramp(inland, 0, 18) + 0.012 * inland
    estuary = _bump(inland, 70, 60)
    channel = _bump(from_river, 0, 2 + x / 170 + 24 * estuary)
    height -= (height + 2.5) * channel + 2.4 * estuary * _bump(from_river, 0, 75)
    height = np.where(inland < 0, 0.14 * inland, height)

    geology = np.where(height + 16 * noise(generator, 90, 1.3) > 135, SANDSTONE, SHALE)
    geology[valley > 0.6] = ALLUVIUM
    geology[inland < 34 + 7 * noise(generator, 50, 1.2)] = DUNE_SAND
    geology[
        (headlands + 0.06 * noise(generator, 30) > 0.3) & (inland < 170 * headlands + ragged)
    ] = BASALT
    gully = (1 - ramp(creeks, 0.05, 0.5)) * (1 - valley)
    return Land(height, inland, valley, gully, geology, *_lie_of(np.maximum(height, 0)))


def _bump(values: np.ndarray, centre: float, width: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.square((values - centre) / width))


def _lie_of(surface: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the slope, the aspect, and the light of a sun in the north-west."""
    southward, eastward = np.gradient(surface, CELL)
    slope = np.hypot(southward, eastward)
    aspect = np.where(slope > 0, np.degrees(np.arctan2(-eastward, southward)) % 360, -1)
    return slope, aspect, (1 + 0.9 * (eastward + southward)) / np.sqrt(1 + slope**2)
