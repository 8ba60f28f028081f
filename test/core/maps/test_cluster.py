"""Classifying on a real scheduler and two worker processes, all on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal

import terraglass.core as tg
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import CancelledError, ClusterError
from terraglass.core.base.progress import Progress
from terraglass.core.maps.classification import classify, predict
from terraglass.core.maps.dask import client
from terraglass.core.methods import MLP
from terraglass.core.models.matching import open_inputs
from terraglass.core.models.model_file import save_model

distributed = pytest.importorskip("distributed")
ROOT = Path(__file__).parents[3]


class Processes:
    """They find the core under its proper name, and cannot import QGIS."""

    def __init__(self, folder):
        (folder / "terraglass").symlink_to(ROOT)
        (folder / "qgis.py").write_text("raise ImportError('workers have no QGIS')")
        self.folder, self.running = folder, []
        self.start("dask_scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
        self.address = self._address()

    def start(self, program, *arguments):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "scheduler.json"]
        command = [sys.executable, "-m", f"distributed.cli.{program}", *shared, *arguments]
        environment = {**os.environ, "PYTHONPATH": str(self.folder)}
        self.running.append(
            subprocess.Popen(command, cwd=self.folder, env=environment, stderr=subprocess.DEVNULL)
        )

    def add_workers(self, count):
        for _ in range(count):
            self.start(
                "dask_worker", "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"
            )
        with distributed.Client(self.address, set_as_default=False) as watcher:
            watcher.wait_for_workers(2, timeout=120)

    def _address(self):
        for _ in range(1200):
            try:
                return json.loads((self.folder / "scheduler.json").read_text())["address"]
            except (OSError, ValueError):
                time.sleep(0.1)
        raise TimeoutError("the scheduler did not start")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    processes = Processes(tmp_path_factory.mktemp("cluster"))
    try:
        processes.add_workers(2)
        yield processes
    finally:
        for process in processes.running:
            process.kill()
            process.wait()


@pytest.fixture
def model(scene):
    return scene.model(MLP(epochs=5))


@pytest.fixture
def stack(scene, model, tmp_path):
    """Twenty-four windows, with a mask that needs warping."""
    clouds = np.eye(20, 30, dtype=np.uint8)
    mask = write_raster(tmp_path / "clouds.tif", clouds, (500_000, 30, 0, 4_000_000, 0, -30))
    stack = open_inputs(model, [scene.raster], mask=mask)
    stack.window_size = lambda *needs: (16, 16)
    return stack


def maps(model, stack, folder, **options):
    folder.mkdir()
    paths = {name: folder / f"{name}.tif" for name in ("output", "probabilities", "applicability")}
    classify(model, stack, **paths, snapshot=1, **options)
    return np.vstack([read_raster(path).reshape(-1, 60, 90) for path in paths.values()])


@pytest.mark.slow
@pytest.mark.parametrize("tool", [classify, predict])
def test_tiles_with_a_recipe_smoothing_and_an_extent_map_as_here(cluster, scene, tmp_path, tool):
    heights = write_raster(tmp_path / "heights.tif", np.indices((60, 90)).prod(axis=0) / 50)
    recipe = {"indices": "r = B4 / B3", "context": "1,3", "terrain": heights, "terrain_radii": 2}
    training = tg.Stack.open(scene.raster, **recipe)
    if tool is classify:
        samples = tg.sample_areas(training, tg.read_areas(scene.areas, "class", training.grid.crs))
        method, products = MLP(epochs=5), ("output", "probabilities")
    else:
        samples = tg.sample_quantity(
            training, write_raster(tmp_path / "y.tif", scene.truth * 2.5), 600
        )
        method, products = tg.ClassicalRegressor(), ("output", "lower", "upper")
    model = tg.train(method, samples, folds=2, smooth=2).model
    tiles = [str(tmp_path / f"{side}.tif") for side in ("west", "east")]
    for tile, column in zip(tiles, (0, 45)):
        gdal.Translate(tile, scene.raster, srcWin=[column, 0, 45, 60])
    stack = open_inputs(model, [*tiles, heights], bounds=(500_100, 3_999_500, 500_800, 3_999_900))
    stack.window_size = lambda *needs: (32, 16)

    for name, scheduler in (("here", ""), ("there", cluster.address)):
        paths = {product: tmp_path / name / f"{product}.tif" for product in products}
        tool(model, stack, **paths, scheduler=scheduler)
    for product in products:
        here, there = (read_raster(tmp_path / it / f"{product}.tif") for it in ("here", "there"))
        assert here.shape[-2:] == (40, 70)
        # Workers may have another build of BLAS, which rounds otherwise. Classes stay exact.
        np.testing.assert_allclose(there, here, rtol=1e-5, atol=1e-6)


def test_the_map_is_the_local_one_also_when_a_worker_is_killed(cluster, model, stack, tmp_path):
    def kill_half_way(fraction):
        if fraction == 0.5:
            cluster.running[-1].kill()

    local = maps(model, stack, tmp_path / "local")
    remote = maps(model, stack, tmp_path / "remote", scheduler=cluster.address)
    np.testing.assert_array_equal(remote, local)

    progress = Progress(show=kill_half_way)
    bereft = maps(model, stack, tmp_path / "bereft", scheduler=cluster.address, progress=progress)
    np.testing.assert_array_equal(bereft, local)
    assert cluster.running[-1].wait(5) != 0


def test_work_in_flight_is_bounded_and_a_cancel_leaves_no_file(
    cluster, model, stack, tmp_path, monkeypatch
):
    submitted, shown, submit = [], [], distributed.Client.submit

    def counting(self, *arguments, **options):
        submitted.append(arguments)
        return submit(self, *arguments, **options)

    monkeypatch.setattr(distributed.Client, "submit", counting)
    progress = Progress(show=shown.append, is_cancelled=lambda: len(shown) >= 3)
    with pytest.raises(CancelledError):
        classify(
            model, stack, tmp_path / "out" / "map.tif", scheduler=cluster.address, progress=progress
        )
    assert len(submitted) <= 1 + 3 + 2 * 2
    assert not list((tmp_path / "out").iterdir())


def test_processing_takes_a_scheduler(cluster, run, scene, model, tmp_path):
    save_model(model, tmp_path / "m.tgmodel")
    result = run(
        "classify",
        MODEL=tmp_path / "m.tgmodel",
        RASTERS=[scene.raster],
        SCHEDULER=cluster.address,
        OUTPUT="TEMPORARY_OUTPUT",
    )
    assert np.array_equal(read_raster(result["OUTPUT"]), scene.truth)
    assert "Sending windows to" in run.log


def test_an_input_that_workers_cannot_read_is_named(cluster, scene, model, tmp_path):
    private = write_raster("/vsimem/only_here.tif", scene.values)
    with pytest.raises(ClusterError, match=r"“only_here” cannot be opened.*same paths"):
        classify(
            model, open_inputs(model, [private]), tmp_path / "m.tif", scheduler=cluster.address
        )
    gdal.Unlink(private)


def test_an_unreachable_scheduler_is_named(model, stack, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ClusterError, match=f"{address}” cannot be reached"):
            classify(model, stack, tmp_path / "map.tif", scheduler=address)
