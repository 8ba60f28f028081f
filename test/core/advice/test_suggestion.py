import numpy as np
import pytest
from scipy.spatial.distance import pdist

from synthetic import write_raster
from terraglass.core.advice.suggestion import UNLIKE, suggest_locations
from terraglass.core.base.errors import InputError
from terraglass.core.base.progress import Progress
from terraglass.core.inputs.stack import Stack
from terraglass.core.methods import METHODS


@pytest.fixture
def model(scene):
    return scene.model(METHODS["classical"]())


def cells_of(places, stack):
    columns, rows = stack.grid.to_cells(*np.array([place[:2] for place in places]).T)
    return np.column_stack([rows, columns]).astype(int)


def test_each_unknown_cover_is_suggested_before_a_lone_odd_cell(scene, model):
    covers = np.zeros((60, 90), dtype=int)
    covers[5:25, 35:60], covers[45:55, 5:15], covers[40, 80] = 1, 2, 3
    for cover, level in enumerate([6000, 2500, 9000], start=1):
        scene.values[:, covers == cover] = level
    stack = Stack.open([write_raster(scene.folder / "new.tif", scene.values)])
    places = suggest_locations(model, stack, 5)
    assert [covers[tuple(cell)] for cell in cells_of(places, stack)[:2]] == [1, 2]
    assert [place.reason for place in places[:2]] == [UNLIKE, UNLIKE]


def test_places_are_spread_and_repeat_with_the_seed_on_any_number_of_threads(scene, model):
    places = suggest_locations(model, scene.stack(), 12, progress=Progress(threads=1))
    assert pdist(cells_of(places, scene.stack())).min() >= 0.4 * np.sqrt(60 * 90 / 12)
    assert places == suggest_locations(model, scene.stack(), 12, progress=Progress(threads=3))


def test_a_large_scene_is_read_only_in_part_but_all_over(scene, model, monkeypatch):
    stack = Stack.open([write_raster(scene.folder / "big.tif", np.tile(scene.values, (30, 20)))])
    read, windows = stack.read, []
    monkeypatch.setattr(stack, "read", lambda window: windows.append(window) or read(window))
    cells = cells_of(suggest_locations(model, stack, 30), stack)
    assert sum(window.width * window.height for window in windows) <= 400_000
    assert len(np.unique(cells // 900, axis=0)) == 4


def test_only_valid_cells_are_suggested(scene, model):
    values = np.zeros_like(scene.values)
    with pytest.raises(InputError, match="No cell"):
        suggest_locations(model, Stack.open([write_raster(scene.raster, values, nodata=0)]))
    values[:, 7, 3:6] = scene.values[:, 7, 3:6]
    stack = Stack.open([write_raster(scene.folder / "few.tif", values, nodata=0)])
    assert sorted(cells_of(suggest_locations(model, stack), stack).tolist()) == [
        [7, 3],
        [7, 4],
        [7, 5],
    ]
