from dataclasses import replace

import numpy as np
import pytest

import terraglass.core as tg
from clouds import clouds, table_samples
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import CancelledError, InputError
from terraglass.core.rasters.bands import Band, Kind
from terraglass.core.targets.quantity import Quantity
from terraglass.core.validation.distilling import Distillation, distil, scene_cells, table_cells

QUICK = {"hidden": "12", "updates": 300}


def mapped(model, rasters, path):
    (tg.classify if model.target.tool == "classify" else tg.predict)(
        model, tg.open_inputs(model, rasters), path
    )
    return read_raster(path)


@pytest.mark.parametrize("scaling", ["Standard", "None"])
def test_a_saved_network_gives_the_map_of_its_teacher(scene, tmp_path, scaling):
    teacher = scene.model(tg.Classical(scaling=scaling))
    student, agreement = distil(teacher, scene.stack(), **QUICK)
    tg.save_model(student, tmp_path / "student.tgmodel")
    student = tg.load_model(tmp_path / "student.tgmodel")

    assert np.array_equal(mapped(student, scene.raster, tmp_path / "map.tif"), scene.truth)
    assert agreement == 1
    assert student.legend == teacher.legend
    assert len(student.snapshots) > 3
    assert len(student.predictor().hidden_nodes()) == 12


def test_the_agreement_is_that_of_the_two_maps(tmp_path):
    values, labels, others, _ = clouds(inputs=3, size=2_000)
    raster = write_raster(tmp_path / "scene.tif", others[:9_600].T.reshape(3, 32, 300))
    stack = tg.Stack.open(raster)
    samples = replace(table_samples(values, labels), bands=stack.bands, stack=stack)
    teacher = tg.train(tg.Classical(), samples, folds=0).model
    student, agreement = distil(teacher, stack, hidden="0", updates=300)

    maps = [mapped(model, raster, tmp_path / "map.tif") for model in (teacher, student)]
    assert agreement == pytest.approx(np.mean(maps[0] == maps[1]), abs=0.03)
    assert 0.7 < agreement < 0.97


def test_a_quantity_is_copied_from_a_table_alone():
    values = np.random.default_rng(0).normal(size=(300, 3))
    amounts = np.exp(values @ [0.3, -0.2, 0.0] + 5)
    samples = replace(
        table_samples(values, np.zeros(300, int)), labels=amounts, target=Quantity("zinc", log=True)
    )
    teacher = tg.train(tg.ClassicalRegressor(), samples, folds=0).model
    student, agreement = distil(teacher, **QUICK)

    assert agreement > 0.99
    assert student.predict_samples(values) == pytest.approx(amounts, rel=0.1)


def test_fractions_are_copied(scene):
    stack = scene.stack()
    samples = tg.mix_samples(scene.samples(), 1_000)
    teacher = tg.train(tg.MLP(epochs=10), samples, folds=0).model
    student, agreement = distil(teacher, stack, **QUICK)

    assert agreement > 0.99
    assert student.target == teacher.target


def test_smoothing_is_kept_or_learned(scene):
    teacher = scene.model(tg.Classical()).deciding(smooth=2)
    cells = scene_cells(scene.stack(), smooth=2)
    kept, learned = (Distillation(teacher, cells, absorb_smoothing=it) for it in (False, True))

    assert kept.fit(kept.network(**QUICK)).smooth == 2
    assert learned.fit(learned.network(**QUICK)).smooth == 0
    # Cells on the borders between the stripes are less sure once they are smoothed.
    assert learned.data.targets.max(axis=1).min() < kept.data.targets.max(axis=1).min()


@pytest.mark.parametrize("smooth", [0, 2])
def test_scene_cells_are_distinct_valid_cells_from_all_over(tmp_path, smooth):
    numbers = np.arange(1, 300 * 500 + 1, dtype=np.uint32).reshape(300, 500)
    numbers[:, :250] = 0
    stack = tg.Stack.open(write_raster(tmp_path / "numbers.tif", numbers, nodata=0))
    drawn = scene_cells(stack, 20_000, smooth=smooth).table()[:, 0]

    assert 16_000 < len(drawn) == len(np.unique(drawn)) <= 20_000
    assert np.isin(drawn, numbers[:, 250:]).all()
    assert drawn.mean() == pytest.approx(numbers[:, 250:].mean(), rel=0.15)
    assert np.array_equal(drawn, scene_cells(stack, 20_000, smooth=smooth).table()[:, 0])


def test_cells_from_a_table_hold_only_its_categories():
    rows = np.column_stack([np.linspace(0, 1, 50), np.arange(50) % 3 * 10])
    cells = table_cells([Band("a"), Band("b", kind=Kind.CATEGORICAL)], rows, 1_000).table()

    assert set(cells[:, 1]) == {0, 10, 20}
    assert len(np.unique(cells[:, 0])) > 500
    assert 0 <= cells[:, 0].min() < cells[:, 0].max() <= 1


def test_distilling_can_be_cancelled_and_needs_cells(scene):
    teacher, shown = scene.model(tg.Classical()), [0.0]
    progress = tg.Progress(show=shown.append, is_cancelled=lambda: shown[-1] > 0.4)
    with pytest.raises(CancelledError):
        distil(teacher, scene.stack(), progress)
    with pytest.raises(InputError, match="needs rasters"):
        distil(replace(teacher, samples=None))


def test_a_poor_copy_has_wider_intervals_than_its_teacher():
    values = np.random.default_rng(0).uniform(-2, 2, (400, 1))
    table = table_samples(values, np.zeros(400, int))
    samples = replace(table, labels=np.abs(values[:, 0]), target=Quantity())
    teacher = tg.train(tg.ClassicalRegressor(method="Nearest neighbours"), samples).model
    student = distil(teacher, hidden="0", updates=300).model

    own, copied = (np.diff(model.samples.held_out).std() for model in (teacher, student))
    assert own < 0.1
    assert copied == pytest.approx(1, abs=0.15)


def test_a_class_of_a_few_cells_in_a_thousand_is_kept(tmp_path):
    generator = np.random.default_rng(0)
    truth = np.where(generator.random((200, 200)) < 0.003, 3, generator.integers(1, 3, (200, 200)))
    values = np.array([[0, 3, 1.5], [0, 0, 2]])[:, truth - 1] + generator.normal(
        0, 0.5, (2, 200, 200)
    )
    stack = tg.Stack.open(write_raster(tmp_path / "bands.tif", values))
    labels = write_raster(tmp_path / "labels.tif", truth.astype(np.uint8), nodata=0)
    teacher = tg.train(tg.Classical(), tg.sample_labels(stack, labels), folds=0).model
    student = distil(teacher, stack, **QUICK).model
    taught, copied = (
        mapped(it, tmp_path / "bands.tif", tmp_path / "map.tif") for it in (teacher, student)
    )

    assert np.mean(copied[taught == 3] == 3) > 0.8


def test_a_copy_that_loses_a_class_is_noticed(scene):
    distillation = Distillation(scene.model(tg.Classical()), scene_cells(scene.stack()))
    good = distillation.fit(distillation.network(**QUICK))
    weights = good.snapshot().arrays["weights"].copy()
    weights[-1] = -1e3  # the last class's bias
    blind = replace(good, snapshots=(replace(good.snapshot(), arrays={"weights": weights}),))

    assert not distillation.loses_a_class(good)
    assert distillation.loses_a_class(blind)
    assert distillation.expected_loss(good) == 0
    assert (
        0.1
        < distillation.expected_loss(blind)
        == pytest.approx(1 - distillation.agreement(blind), abs=0.02)
    )
