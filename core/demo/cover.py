"""What grows on the land, how a satellite would see it, and areas to train on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .terrain import BASALT, DUNE_SAND, SANDSTONE, SHAPE, Land, noise, ramp

BAND_NAMES = ("Blue", "Green", "Red", "NIR")
_AREAS_A_CLASS = 8
_APART = 55  # cells between two areas of one class


class Cover(NamedTuple):
    name: str
    colour: str
    reflectance: tuple[int, ...]  # times 10,000
    texture: float


COVERS = (
    Cover("Beach", "#f3dfa2", (1650, 2050, 2300, 2700), 0.03),
    Cover("Dry forest", "#86a94e", (380, 620, 500, 2300), 0.11),
    Cover("Heath", "#b884b0", (540, 780, 760, 2000), 0.08),
    Cover("Pasture", "#eab64b", (580, 1080, 840, 3500), 0.03),
    Cover("Rainforest", "#17603f", (290, 540, 310, 2800), 0.13),
    Cover("Water", "#3a7fc4", (620, 400, 170, 90), 0.015),
    Cover("Wetland", "#52c2b4", (470, 700, 560, 1450), 0.09),
)
BEACH, DRY_FOREST, HEATH, PASTURE, RAINFOREST, WATER, WETLAND = range(len(COVERS))


def make_cover(land: Land, generator: np.random.Generator) -> np.ndarray:
    """Return positions in `COVERS`. Forests follow aspect and rock, so those inputs matter."""
    patchy = noise(generator, 22, 2.2)
    shade = -np.cos(np.radians(land.aspect)) * ramp(land.slope, 0.03, 0.3)
    moisture = 0.95 * land.gully + 0.5 * shade + 0.13 * patchy
    cover = np.full(SHAPE, DRY_FOREST)
    cover[(land.geology == SANDSTONE) & (land.height + 12 * patchy - 50 * moisture > 200)] = HEATH
    cover[(moisture > 0.55) & (land.height > 22)] = RAINFOREST
    cover[(land.geology == BASALT) & (land.inland + 9 * patchy < 62)] = HEATH
    cover[land.valley + 0.07 * patchy > 0.72] = PASTURE
    cover[(land.height + 0.25 * patchy < 2.2) & (land.inland > 20)] = WETLAND
    dunes = land.geology == DUNE_SAND
    cover[dunes] = HEATH
    cover[dunes & (land.inland + 1.5 * patchy < 15)] = BEACH
    cover[land.height <= 0] = WATER
    return cover


def make_image(land: Land, cover: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Return the image as UInt16 (bands, rows, columns)."""
    from scipy.ndimage import gaussian_filter

    image = np.array([entry.reflectance for entry in COVERS], np.float32).T[:, cover]
    image += _tint(380, 330, 900, -900) * _paddocks(generator) * (cover == PASTURE)
    depth, is_water = np.maximum(-land.height, 0), cover == WATER
    image += _tint(420, 760, 190, 30) * (np.exp(-depth / 5) * is_water)
    image -= _tint(330, 170, -40, -120) * (ramp(land.inland, 0, 70) * is_water)
    swell = np.cos(0.9 * land.inland + 1.5 * noise(generator, 25, 1.4))
    image += 1500 * ramp(swell - depth, -0.3, 0.9) * (land.inland < 0)

    grain = gaussian_filter(generator.standard_normal(SHAPE, np.float32), 0.7) * 2.4
    texture = np.array([entry.texture for entry in COVERS], np.float32)[cover]
    image *= 1 + texture * (grain + 0.5 * noise(generator, 35, 2.2))
    image[3] *= 1 + 0.5 * texture * noise(generator, 6, 1.6)  # leaves vary in vigour
    image *= np.clip(land.sunlight, 0.35, 1.6)
    # A sensor mixes neighbouring cells, and adds noise of its own.
    image = gaussian_filter(image, (0, 0.55, 0.55))
    image += 14 * generator.standard_normal(image.shape, np.float32)
    return np.clip(image, 1, 10_000).astype(np.uint16)


def make_areas(
    land: Land, cover: np.ndarray, generator: np.random.Generator
) -> list[tuple[str, np.ndarray]]:
    """Return (class, ring of (column, row)) for rough outlines that lie within their class."""
    from scipy.ndimage import distance_transform_cdt

    turns = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    ring = np.column_stack([np.cos(turns), np.sin(turns)])
    areas = []
    for position, entry in enumerate(COVERS):
        room = distance_transform_cdt(np.pad(cover == position, 1))[1:-1, 1:-1]
        places = np.argwhere(room >= 4)
        # Each rock gets a fair chance, or the lagoon and the coastal heath would go untaught.
        rocks = land.geology[tuple(places.T)]
        chances = 1 / (np.bincount(rocks)[rocks] + 300)
        places = places[generator.choice(len(places), 400, p=chances / chances.sum())]
        for _ in range(_AREAS_A_CLASS):
            row, column = places[0]
            radii = min(room[row, column] + 0.4, 11) - generator.uniform(1, 2.2, len(ring))
            areas.append((entry.name, ring * radii[:, None] + (column + 0.5, row + 0.5)))
            places = places[np.hypot(*(places - places[0]).T) > _APART]
            if not len(places):
                break
    return areas


def _tint(*bands: float) -> np.ndarray:
    return np.array(bands, np.float32)[:, None, None]


def _paddocks(generator: np.random.Generator) -> np.ndarray:
    """Return how dry each field is. The fences run at a slant, in strips of uneven fields."""
    y, x = np.indices(SHAPE)
    strip = ((0.96 * x + 0.28 * y) // 34).astype(int)
    lengths = generator.uniform(16, 38, strip.max() + 1)
    field = ((0.96 * y - 0.28 * x + 300) // lengths[strip]).astype(int)
    return generator.beta(0.8, 1.6, (strip.max() + 1, field.max() + 1))[strip, field] - 0.15
