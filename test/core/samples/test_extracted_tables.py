"""A table of extracted samples is validated as strictly as its rasters are."""

import numpy as np
import pytest

from synthetic import NORTH, WEST, box, write_areas, write_raster
from terraglass import core as tg
from terraglass.core.base.staging import Staging
from terraglass.core.samples.from_areas import extract_areas
from terraglass.core.samples.options import SamplingOptions
from terraglass.core.samples.vector_file import VectorFile
from terraglass.core.validation.folds import training_mask

NOISE = np.random.default_rng(0).normal(size=(2, 80, 80)).astype(np.float32)


def merged(folder, boxes, transforms, **options):
    """Return the areas' samples in each scene, and the path of one table of them all."""
    areas = write_areas(folder / "areas.gpkg", [(it, n % 2) for n, it in enumerate(boxes)])
    lines, samples = [], []
    for number, transform in enumerate(transforms):
        raster = write_raster(folder / f"{number}.tif", NOISE + number, transform)
        stack = tg.Stack.open(raster, **options)
        extraction = extract_areas(
            stack, tg.read_areas(areas, "class", stack.grid.crs), SamplingOptions()
        )
        with Staging() as staging:
            VectorFile(folder / "one.csv", "CSV", "one").write(extraction.table(), staging)
        lines += (folder / "one.csv").read_bytes().splitlines(True)[number > 0 :]
        samples.append(extraction.samples)
    (folder / "merged.csv").write_bytes(b"".join(lines))
    return samples, folder / "merged.csv"


def grid(shift=0, cell=10):
    return WEST + shift, cell, 0, NORTH - shift, 0, -cell


@pytest.mark.parametrize("other", [grid(), grid(3), grid(-4, 20)])
def test_one_area_on_two_dates_is_one_group_on_any_grid(tmp_path, other):
    boxes = [box(2 + 16 * i, 2 + 16 * j, 6, 6) for i in range(5) for j in range(5)]
    table = tg.read_samples(merged(tmp_path, boxes, [grid(), other])[1])
    areas = np.unique((table.positions - (WEST, NORTH)) // 160, axis=0, return_inverse=True)[1]
    assert len(set(zip(areas.ravel(), table.groups))) == len(set(table.groups)) == 25


def test_parcels_that_touch_are_not_chained_into_one_group(tmp_path):
    boxes = [box(10 * i, 10 * j, 10, 10) for i in range(7) for j in range(7)]
    (own, _), path = merged(tmp_path, boxes, [grid(), grid(6)])
    assert len(set(tg.read_samples(path).groups)) == len(set(own.groups)) > 30


def test_a_table_keeps_the_buffer_of_its_context(tmp_path):
    boxes = [box(2 + 9 * i, 2 + 9 * j, 6, 6) for i in range(5) for j in range(5)]
    (own,), path = merged(tmp_path, boxes, [grid()], context=5)
    table, held_out = tg.read_samples(path), own.groups == 12
    assert len(table.bands) == len(own.bands)
    assert training_mask(table, held_out).tolist() == training_mask(own, held_out).tolist()
    assert training_mask(table, held_out).sum() < np.sum(~held_out)


def test_a_scene_can_be_held_out_although_another_covers_its_place(tmp_path):
    boxes = [box(2 + 9 * i, 2, 6, 6) for i in range(4)]
    path = merged(tmp_path, boxes, [grid(), grid()], context=1)[1]
    table = tg.read_samples(path, group_field="tg_scene")
    assert training_mask(table, table.groups == 0).sum() == len(table) / 2
