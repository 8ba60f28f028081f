"""What a model file holds, and what is said of one that cannot be used."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from damage import capped
from model_files import (
    file_of,
    mixed_stack,
    packed,
    predictions,
    small_classifiers,
    small_model,
    unpacked,
)
from terraglass.core.base.errors import InputError, ModelFileError
from terraglass.core.inputs.encoding import Encoding
from terraglass.core.inputs.stack import Stack
from terraglass.core.methods import MLP, Forest
from terraglass.core.models.model import KeptSamples
from terraglass.core.models.model_file import VERSION, load_model, read_model
from terraglass.core.rasters.source import Raster
from terraglass.core.targets.renaming import Renaming
from terraglass.core.validation.training import train


@pytest.fixture
def content(scene):
    return file_of(small_model(Forest(trees=3), scene))


def refusal(content):
    with capped("refusal"), pytest.raises(ModelFileError, match="“suspect”") as raised:
        read_model(io.BytesIO(content), "suspect")
    return str(raised.value)


def header(shape):
    stream = io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, fields)
    return stream.getvalue()


@pytest.mark.parametrize("classifier", small_classifiers(), ids=lambda classifier: classifier.name)
def test_every_snapshot_of_a_model_with_every_kind_of_input_survives_saving(classifier, scene):
    model, values = small_model(classifier, scene), mixed_stack(scene).read().table()[::9].T
    loaded = read_model(io.BytesIO(file_of(model)), "model")

    assert file_of(loaded) == file_of(model)
    for epoch in model.epochs:
        for before, after in zip(*(predictions(m, values, epoch=epoch) for m in (model, loaded))):
            assert np.array_equal(before, after)


@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_a_truncated_model_is_called_so(content, share):
    assert "cut short" in refusal(content[: int(len(content) * share)])


@pytest.mark.parametrize("other", [b"", b"\x80\x04pickle", b"II*\0", packed({"a": 1}, {})])
def test_another_kind_of_file_is_not_a_model(other):
    assert "not a Terraglass model" in refusal(other)


def test_a_newer_model_asks_for_an_update(content):
    manifest, arrays = unpacked(content)
    assert "newer version" in refusal(packed({**manifest, "version": VERSION + 1}, arrays))
    assert "“oracle”, is unknown" in refusal(packed({**manifest, "method": "oracle"}, arrays))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("children", 10**6, "out of range"),
        ("children", 0, "cycle"),
        ("features", 99, "out of range"),
        ("thresholds", np.nan, "NaN"),
    ],
)
def test_a_forests_arrays_are_checked_before_they_are_walked(content, name, value, cause):
    manifest, arrays = unpacked(content)
    arrays[f"epoch0/{name}.npy"].flat[0] = value
    assert cause in refusal(packed(manifest, arrays))


def test_giant_arrays_and_pickles_are_refused_without_being_made(content):
    manifest, arrays = unpacked(content)
    for array, cause in (
        (header((10**6, 10**6)), "declares more or less than it holds"),
        (np.array([{}], dtype=object), "plain numbers"),
    ):
        assert cause in refusal(packed(manifest, {**arrays, "curve.npy": array}))
    zeros = {**arrays, "curve.npy": np.zeros((10**6, 3))}
    assert "bytes in a file of" in refusal(packed(manifest, zeros, zipfile.ZIP_DEFLATED))


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path / "gone.tgmodel", tmp_path):
        with pytest.raises(InputError, match=f"{path.name}” cannot be opened"):
            load_model(path)


@pytest.mark.parametrize(
    "name",
    [
        "",
        "/home/secret/bands.tif",
        r"C:\Users\secret\bands.tif",
        r"\\secret\share\bands.tif",
        'NETCDF:"/secret/bands.nc":red',
        "https://example.org/secret/bands.tif?token=secret",
        "PG:dbname=gis host=secret password=secret table=bands",
    ],
)
def test_a_model_holds_no_path_though_its_layer_is_named_after_one(name, scene):
    stack = Stack.open([Raster(scene.raster, name)])
    manifest, _ = unpacked(file_of(train(MLP(epochs=1), stack, scene.samples(), folds=0).model))

    assert "bands" in manifest["offered"][0]["layer"]
    assert "secret" not in str(manifest)
    assert scene.folder.name not in str(manifest)


@pytest.mark.parametrize(("levels", "most_bytes"), [(300, 3e6), (1, 7e6)])
def test_many_samples_are_packed_but_never_past_what_is_read(scene, levels, most_bytes):
    model = small_model(Forest(trees=3), scene)
    shape = (100_000, len(model.encoding.inputs))
    values = np.random.default_rng(0).integers(0, levels, shape).astype(np.float64)
    zeros = np.zeros(len(values), np.int8)
    content = file_of(replace(model, samples=KeptSamples(values, zeros, zeros)))
    assert len(content) < most_bytes
    assert np.array_equal(read_model(io.BytesIO(content), "wide").samples.values, values)


def test_a_model_of_fractions_opens_after_its_classes_are_merged():
    path = Path(__file__).parents[2] / "fixtures/version2/fractions.tgmodel"
    model = load_model(path)
    count, values = len(model.legend), model.samples.values
    positions = (0, 0, *range(1, count - 1))
    merged = model.renamed(Renaming(model.legend.subset([0, *range(2, count)]), positions))
    # Version 2 wrote the same file, but left the samples' labels as they were learned.
    manifest, arrays = unpacked(path.read_bytes())
    del manifest["classes"][1]
    for content in (file_of(merged), packed({**manifest, "merged": positions}, arrays)):
        opened, shares = read_model(io.BytesIO(content), "merged"), model.predict_samples(values)
        assert opened.predict_samples(values)[:, 0] == pytest.approx(shares[:, :2].sum(1), abs=1e-6)
        assert np.array_equal(opened.samples.labels, np.take(positions, model.samples.labels))


def test_named_categories_are_stored_and_checked(scene):
    model = small_model(Forest(trees=3), scene)
    inputs = list(model.encoding.inputs)
    inputs[2] = replace(
        inputs[2], band=replace(inputs[2].band, categories=((1, "löss"), (2, "=1")))
    )
    named = replace(model, encoding=Encoding(tuple(inputs)))
    assert read_model(io.BytesIO(file_of(named)), "named").encoding == named.encoding

    manifest, arrays = unpacked(file_of(named))
    for bad in ([[1, "a"], [1, "b"]], [[1.5, "a"]], [[1, None]]):
        manifest["inputs"][2]["band"]["categories"] = bad
        assert "named categories" in refusal(packed(manifest, arrays))
