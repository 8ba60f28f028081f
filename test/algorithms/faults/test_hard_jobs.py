"""Jobs that go past a limit, diverge, or meet inputs that say nothing."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsRasterRange

from quick_runs import APPLY_MODELS, TAKE_AREAS, TAKE_MAPS, TRAINERS, files_in
from synthetic import read_raster, write_raster

MANY = (np.arange(60 * 90).reshape(60, 90) % 900 + 1).astype(np.uint16)


@pytest.mark.parametrize("key", [*TAKE_AREAS, *TAKE_MAPS])
def test_too_many_classes_are_refused_by_the_limit(quick, key, tmp_path, out):
    many = write_raster(tmp_path / "many.tif", MANY)
    given = (
        {"TRAINING": None, "LABELS": many} if key in TAKE_AREAS else {quick.raster(key)[0]: many}
    )
    with pytest.raises(QgsProcessingException, match="900 classes; the limit is 500"):
        quick(key, out, **given)
    assert not files_in(out)


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        ({"HIDDEN": "20000"}, "nodes; the limit is 10,000"),
        ({"EPOCHS": 50_000, "SNAPSHOT_EVERY": 1}, "snapshots; the limit is 2,000"),
    ],
)
def test_a_network_past_a_limit_is_refused(quick, out, changes, limit):
    with pytest.raises(QgsProcessingException, match=limit):
        quick("train_mlp", out, **changes)


def test_a_run_that_diverges_keeps_a_usable_model_and_names_the_setting(quick, out):
    wild = {"OPTIMIZER": "Backpropagation", "ACTIVATION": "ReLU", "LEARNING_RATE": 1e5}
    quick("train_mlp", out, **wild, EPOCHS=30, FOLDS=0, HELD_OUT=None)
    assert "Lower the learning rate (LEARNING_RATE)" in quick.run.log
    result = quick("classify", out / "again", MODEL=out / "model.tgmodel")
    assert np.isfinite(read_raster(result["PROBABILITIES"])).all()


@pytest.mark.parametrize("key", TRAINERS)
def test_fills_flat_ground_new_categories_and_idle_bands_are_harmless(quick, key, tmp_path, out):
    truth, values = quick.scene.truth, quick.scene.values.astype(np.float32)
    values = np.concatenate([values, values[:1], np.ones_like(values[:1])])
    values[range(5), 5, range(4, 9)] = np.nan, np.inf, -np.inf, -9.22e18, -3.4e38
    geology, aspect = truth.astype(np.uint8), (truth * 100.0)
    geology[-1], aspect[0], aspect[1] = 9, -1, -9999
    result = quick(
        key,
        out,
        RASTERS=[write_raster(tmp_path / "bands.tif", values)],
        CATEGORICAL=[write_raster(tmp_path / "geology.tif", geology)],
        ANGLES=[write_raster(tmp_path / "aspect.tif", aspect, nodata=-9999)],
        DATASPACES="",
        EPOCHS=20,
    )

    found = read_raster(result["OUTPUT"])
    assert np.argwhere(found == 0).tolist() == [[5, column] for column in range(4, 9)]
    assert np.mean(found == truth) > 0.97
    for note in ("5 labelled cells on nodata", "unseen in training in 90", "flat in 180 cells"):
        assert note in quick.run.log


def test_nodata_set_on_a_label_raster_or_a_mask_is_honoured(quick, tmp_path, out):
    def with_nodata(name, values):
        layer = QgsRasterLayer(write_raster(tmp_path / f"{name}.tif", values.astype(np.uint8)))
        layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(9, 9)])
        return layer

    truth, rows = quick.scene.truth, np.arange(60)[:, None] + np.zeros(90)
    labels = with_nodata("labels", np.where(rows < 30, truth - 1, 9))
    mask = with_nodata("mask", np.where(rows < 5, 1, 9))
    result = quick("train_classical", out, TRAINING=None, LABELS=labels, MASK=mask)
    assert np.array_equal(read_raster(result["OUTPUT"]), np.where(rows < 5, 255, truth - 1))


@pytest.mark.parametrize("key", APPLY_MODELS)
def test_every_tool_names_a_damaged_model(quick, key, tmp_path, out):
    short = tmp_path / "short.tgmodel"
    short.write_bytes((quick.scene.folder / "model.tgmodel").read_bytes()[:900])
    with pytest.raises(QgsProcessingException, match=r"“short\.tgmodel”.* is cut short"):
        quick(key, out, MODEL=short)
