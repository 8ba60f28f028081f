"""A full disk, a cancel, a kill or a lost input: earlier files survive, and nothing is left."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from qgis.core import QgsProcessingException

from full_disk import disk_full_at
from processing_runs import Recorder
from quick_runs import READ_RASTERS, WRITERS, files_in
from synthetic import write_raster
from terraglass.core.base.errors import CancelledError
from terraglass.core.base.progress import Progress
from terraglass.core.rasters.reader import Reader

pytest.importorskip("resource")


def earlier_results(quick, key, out):
    for path in quick.outputs(key, out).values():
        for file in (path, f"{path}.aux.xml", f"{path}.ovr"):
            Path(file).write_text("earlier")
    return files_in(out)


@pytest.mark.parametrize("key", WRITERS)
def test_a_full_disk_is_named_whichever_file_it_strikes(quick, key, tmp_path, out, capfd):
    quick(key, tmp_path / "whole")
    sizes = sorted(map(len, files_in(tmp_path / "whole").values()))
    before = earlier_results(quick, key, out)
    for size in {100, sizes[len(sizes) // 2] * 3 // 4, sizes[-1] * 99 // 100 - 9}:
        raises = pytest.raises(QgsProcessingException, match=r"out.*” cannot be written")
        with raises as raised, disk_full_at(size):
            quick(key, out)
        assert "Traceback" not in str(raised.value)
        assert files_in(out) == before


@pytest.mark.parametrize("key", WRITERS)
def test_a_folder_that_cannot_be_written_is_refused_before_any_work(quick, key, out):
    (out / "file").touch()  # permissions would not stop root
    for name, path in quick.outputs(key, out / "file", reports=True).items():
        with pytest.raises(QgsProcessingException, match="cannot be written"):
            quick(key, out, **{name: path})
        assert (quick.run.log, [path.name for path in out.iterdir()]) == ("", ["file"])


@pytest.mark.parametrize("key", WRITERS)
def test_a_cancel_at_any_point_leaves_earlier_files(quick, key, tmp_path, out, monkeypatch):
    checks, cancel_at = 0, float("inf")

    def check(progress):
        nonlocal checks
        checks += 1
        if checks >= cancel_at:
            raise CancelledError("Cancelled.")

    monkeypatch.setattr(Progress, "check", check)
    quick(key, tmp_path / "whole")
    before, total = earlier_results(quick, key, out), checks
    for cancel_at in {1, total // 4, total // 2, total * 7 // 8, total}:  # noqa: B007
        checks = 0
        with pytest.raises(QgsProcessingException, match=r"^Cancelled"):
            quick(key, out)
        assert files_in(out) == before
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("terraglass_")]


def test_the_cancel_button_reaches_the_run(quick, out):
    feedback = Recorder()
    feedback.progressChanged.connect(lambda done: done > 30 and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        quick("train_mlp", out, feedback=feedback)
    assert not files_in(out)


@pytest.mark.parametrize("key", READ_RASTERS)
def test_an_input_that_is_lost_before_its_last_read_is_named(
    quick, key, tmp_path, out, monkeypatch
):
    name, source = quick.raster(key)
    path, read, reads, lost_at = tmp_path / "lost.tif", Reader.read, 0, 0
    path.write_bytes(Path(source).read_bytes())

    def failing_read(reader, *arguments):
        nonlocal reads
        reads += reader.source.name == "lost"
        if reads == lost_at:
            os.truncate(path, 100)
            reader.close()  # or GDAL's cache would answer
        read(reader, *arguments)

    monkeypatch.setattr(Reader, "read", failing_read)
    given = {name: [path] if name == "RASTERS" else path}
    quick(key, tmp_path / "whole", **given)
    before, lost_at, reads = earlier_results(quick, key, out), reads, 0
    with pytest.raises(QgsProcessingException, match="“lost” cannot be"):
        quick(key, out, **given)
    assert files_in(out) == before


def test_a_killed_run_leaves_hidden_parts_which_the_next_run_clears(quick, out):
    path = write_raster(out / "output.tif", quick.scene.values)
    before = files_in(out)
    script = f"""
import os, runpy
runpy.run_path({str(Path(__file__).parents[2] / "conftest.py")!r})
from terraglass.core.rasters.class_map import ClassMap
from terraglass.core.rasters.geotiff import GeoTiffWriter
from terraglass.core.maps.postprocessing.smoothing import smooth_map
GeoTiffWriter.__exit__ = lambda *arguments: os.kill(os.getpid(), {int(signal.SIGKILL)})
smooth_map(ClassMap.open({quick.raster("lump")[1]!r}), {path!r}, 3)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL

    left = [Path(file).name for file in files_in(out).keys() - before]
    assert left
    assert all(name.startswith(".") and ".part" in name for name in left)
    assert Path(path).read_bytes() == before[path]
    quick("smooth_map", out)
    assert not list(out.glob(".*"))


def test_a_file_that_another_program_holds_is_refused_before_any_work(quick, out, monkeypatch):
    """As on Windows, where an open file cannot be renamed or replaced."""
    before, replace = earlier_results(quick, "classify", out), os.replace

    def locked(source, target):
        if Path(target).name == "confidence.tif":
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", locked)
    with pytest.raises(QgsProcessingException, match=r"confidence\.tif.*open in"):
        quick("classify", out)
    assert (quick.run.log, files_in(out)) == ("", before)
