import re
import weakref
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

import terraglass.core as tg
from clouds import clouds, table_samples
from made_scenes import MADE_SCENES
from synthetic import box, read_raster, write_areas, write_raster
from task_scores import CLASS_SCORES, map_score, without_scikit_learn
from terraglass.core.base.errors import CancelledError, InputError
from terraglass.core.base.parallel import PAUSED_COLLECTION
from terraglass.core.base.wording import percent
from terraglass.core.methods.committee import automatic
from terraglass.core.methods.committee.automatic import Automatic
from terraglass.core.validation.automatic.inputs import widest_reach, with_cell_inputs
from terraglass.core.validation.automatic.procedure import candidate_for
from terraglass.core.validation.automatic.rivals import Contest
from terraglass.core.validation.candidates import Candidate
from terraglass.core.validation.folds import assign_folds
from terraglass.core.validation.training import TrainingRun

QUIET = tg.Progress().quiet()


@pytest.fixture
def small(monkeypatch):
    """The whole procedure, with fewer trees, updates and cells."""
    monkeypatch.setitem(automatic.EFFORTS, "Normal", automatic.Effort(6, 200, 6_000, 6, 16, 600))


def scattered(folder, values, truth, share=0.1, name="bands.tif"):
    """Return samples of a random share of the cells."""
    drawn = np.random.default_rng(0).random(truth.shape) < share
    stack = tg.Stack.open(write_raster(folder / name, values.astype(np.float32)))
    labels = write_raster(folder / "labels.tif", (truth * drawn).astype(np.uint8), nodata=0)
    return tg.sample_labels(stack, labels)


def noisy_patches(folder, sigma, noise):
    """Return samples of two classes in patches of about `sigma` cells, and the true classes."""
    generator = np.random.default_rng(1)
    truth = 1 + (ndimage.gaussian_filter(generator.normal(size=(100, 100)), sigma) > 0)
    return scattered(folder, truth + generator.normal(0, noise, (2, 100, 100)), truth), truth


def test_large_noisy_patches_get_context_and_a_network_with_node_maps(small, tmp_path):
    samples, truth = noisy_patches(tmp_path, 8, 1.2)
    training = tg.train(Automatic(), samples, folds=2)
    tg.save_model(training.model, tmp_path / "model.tgmodel")
    model = tg.load_model(tmp_path / "model.tgmodel")
    tg.classify(model, tg.open_inputs(model, tmp_path / "bands.tif"), tmp_path / "map.tif")
    accuracy = np.mean(read_raster(tmp_path / "map.tif") == truth)

    assert accuracy > 0.9  # a cell's own values allow 0.72
    assert training.accuracy == pytest.approx(accuracy, abs=0.05)
    assert (model.method.key, model.smooth, bool(model.recipe.margin)) == ("mlp", 0, True)
    assert len(model.snapshots) > 3
    assert len(model.predictor().hidden_nodes()) == 16
    topics = [line.partition(":")[0] for line in training.choices]
    assert percent(training.accuracy) in training.choices[-1]
    assert topics == ["Inputs", "Committee", "Smoothing", "Saved", "Gain"]


def test_cells_that_are_unlike_their_neighbours_keep_their_own_class(small, tmp_path):
    samples, truth = noisy_patches(tmp_path, 0, 0.4)
    training = tg.train(Automatic(), samples, folds=0)
    tg.classify(training.model, training.stack, tmp_path / "map.tif")

    assert np.mean(read_raster(tmp_path / "map.tif") == truth) > 0.93  # the best rule gives 0.96


def test_the_cells_of_the_scene_are_freed_without_a_collection(small, tmp_path):
    given = Candidate(Automatic(), noisy_patches(tmp_path, 8, 1.2)[0])
    with PAUSED_COLLECTION:
        procedure = weakref.ref(candidate_for(given, "", QUIET)[1])
        assert procedure() is None


def test_a_plain_method_that_is_clearly_better_is_saved_instead(small, tmp_path):
    values = np.random.default_rng(1).uniform(1, 2, (2, 100, 100))
    samples = scattered(tmp_path, values, 1 + (np.floor(values * 4).sum(axis=0) % 2), 0.4)
    training = tg.train(Automatic(), samples, folds=2, importance=True)

    assert training.model.encoding.bands == training.stack.bands == samples.bands
    assert (training.model.method.key, training.model.smooth) == ("forest", 0)
    assert "a plain forest instead" in training.choices[-2]
    assert training.accuracy > 0.8


def test_the_network_takes_few_of_the_committees_inputs(small, tmp_path):
    samples, _ = noisy_patches(tmp_path, 8, 1.2)
    network, committee = (
        tg.train(Automatic(keep_committee=it), samples, folds=0).model for it in (False, True)
    )

    assert network.encoding.bands[:2] == samples.bands
    assert 2 < len(network.encoding.bands) <= 2 + 6 < len(committee.encoding.bands)
    assert set(network.encoding.bands) < set(committee.encoding.bands)


def test_a_rare_class_is_favoured_at_little_cost(small, tmp_path):
    generator = np.random.default_rng(1)
    truth = 1 + (generator.random((150, 150)) < 0.04)
    values = truth * 1.5 + generator.normal(size=(2, 150, 150))
    samples = scattered(tmp_path, values, truth, 0.2)
    method = Automatic(use_neighbours=False, keep_committee=True)
    tempered, plain = (tg.train(method, samples, folds=0, threshold=it).model for it in (None, 0.5))
    own, other = (1 + it.predict_samples(values.reshape(2, -1).T) for it in (tempered, plain))
    is_rare = truth.ravel() == 2

    assert tempered.method.tempering > plain.method.tempering == 0
    assert np.mean(own[is_rare] == 2) > np.mean(other[is_rare] == 2) + 0.05
    assert np.mean(own == truth.ravel()) > np.mean(other == truth.ravel()) - 0.006


@pytest.mark.parametrize("keep", [False, True])
def test_smoothing_may_not_erase_a_thin_class_of_one_area(small, tmp_path, keep):
    generator = np.random.default_rng(0)
    truth = 1 + (np.arange(120) >= 60) * np.ones((120, 1), int)
    truth[100, 5:55] = 3
    values = np.array([[0, 0, 0, 0], [1, 1, 1, 0], [0, 0, 0, 9]]).T[:, truth - 1]
    values = values + generator.normal(0, 0.7, values.shape) + generator.normal(0, 0.5, truth.shape)
    areas = [(box(x, y, 8, 8), 1 + x // 60) for x in (8, 36, 72, 100) for y in (8, 36, 64)]
    path = write_areas(tmp_path / "areas.gpkg", [*areas, (box(10, 100, 40, 1), 3)])
    stack = tg.Stack.open(write_raster(tmp_path / "bands.tif", values))
    samples = tg.sample_areas(stack, tg.read_areas(path, "class", stack.grid.crs))
    training = tg.train(Automatic(keep_committee=keep), samples, folds=0)
    tg.classify(training.model, training.stack, tmp_path / "map.tif")

    assert np.mean(read_raster(tmp_path / "map.tif")[truth == 3] == 3) > 0.75


def test_a_folds_labels_have_no_part_in_its_model(small, tmp_path):
    samples, _ = noisy_patches(tmp_path, 4, 1)
    folds = assign_folds(samples, 2, 0)
    flipped = replace(samples, labels=np.where(folds == 0, 1 - samples.labels, samples.labels))
    models = [
        candidate_for(Candidate(Automatic(), own), "", QUIET)[0].fit_on(folds == 1)
        for own in (samples, flipped)
    ]

    assert np.array_equal(*(model.snapshot().arrays["weights"] for model in models))


def test_random_labels_are_reported_as_chance(small, tmp_path):
    generator = np.random.default_rng(0)
    values, truth = generator.normal(size=(3, 100, 100)), generator.integers(1, 3, (100, 100))

    assert tg.train(Automatic(), scattered(tmp_path, values, truth), folds=2).accuracy < 0.55


def test_what_the_user_gives_is_kept(scene):
    stack = tg.Stack.open(scene.raster, context="2", indices="ratio = band4 / band3")
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    training = tg.train(Automatic(effort="Quick"), samples, folds=0, smooth=3, band_roles="RGBN")

    assert training.model.recipe == stack.recipe
    assert training.model.smooth == 3
    assert "Smoothing: a radius of 3 cells, as given." in training.choices


def test_without_neighbours_a_cell_is_judged_alone(scene):
    model = scene.model(Automatic(effort="Quick", use_neighbours=False))

    assert (model.recipe.margin, model.smooth) == (0, 0)


@pytest.mark.parametrize("least, added", [(0, "red ratio"), (-0.1, "NDVI")])
def test_bands_get_ratios_or_else_indices(tmp_path, least, added):
    values = np.random.default_rng(0).uniform(least, 1, (2, 40, 40)).astype(np.float32)
    stack = tg.Stack.open(write_raster(tmp_path / "image.tif", values, names=("red", "nir")))

    assert with_cell_inputs(stack, "").bands[2].name.endswith(added)


def test_inputs_reach_less_far_where_the_samples_are_crowded(scene, tmp_path):
    assert widest_reach(noisy_patches(tmp_path, 4, 1)[0], 0) < 12 < widest_reach(scene.samples(), 0)


def test_a_table_of_two_classes_gets_a_tuned_threshold():
    values, labels, others, truth = clouds(classes=2, size=200)
    samples = table_samples(values, labels)
    training = tg.train(Automatic(), samples, folds=3, threshold_rule="Best balanced accuracy")

    assert 0 < training.model.threshold < 1
    assert training.validation.auc > 0.9
    assert re.search(rf"AUC.* {training.validation.auc:.3f}", training.choices[-1])
    assert np.mean(training.model.predict_samples(others) == truth) > 0.85


def test_the_committee_is_kept_where_a_network_is_clearly_worse(monkeypatch):
    monkeypatch.setattr(Contest, "winner", None)
    monkeypatch.setitem(automatic.EFFORTS, "Normal", automatic.Effort(10, 200, 4_000, 6, 2, 100))
    values = np.random.default_rng(0).uniform(0, 4, (1_500, 2))
    training = tg.train(Automatic(), table_samples(values, values.astype(int).sum(1) % 2), folds=2)

    assert training.model.method.key == "committee"
    assert "clearly worse" in training.choices[-2]
    assert training.accuracy > 0.8


def test_samples_that_are_not_cells_of_the_stack_get_no_neighbours(scene):
    samples = scene.samples()
    moved = replace(samples, positions=samples.positions + np.array([0, 30]))
    model = tg.train(Automatic(effort="Quick"), moved, folds=0).model

    assert (model.encoding.bands, model.smooth) == (samples.bands, 0)


def test_progress_only_rises_and_every_stage_can_be_cancelled(small, tmp_path):
    samples, shown = noisy_patches(tmp_path, 4, 1)[0], []
    models = list(
        TrainingRun(Automatic(), samples, folds=2, progress=tg.Progress(show=shown.append))
    )

    assert len(models) > 3
    assert -1e-9 <= np.diff(shown).min() <= np.diff(shown).max() < 0.1
    assert shown[-1] == pytest.approx(1)
    for stop in (0.02, 0.1, 0.25, 0.5):
        shown[:] = [0]
        progress = tg.Progress(show=shown.append, is_cancelled=lambda stop=stop: shown[-1] > stop)
        with pytest.raises(CancelledError):
            tg.train(Automatic(), samples, folds=2, progress=progress)
        assert shown[-1] < stop + 0.1


def test_what_it_cannot_do_is_refused(scene):
    samples = scene.samples()
    with pytest.raises(InputError, match="leave out SEARCH"):
        tg.train(Automatic(), samples, search=True)
    with pytest.raises(InputError, match="needs training areas"):
        tg.train(Automatic(), tg.sample_scene(scene.stack()))
    with pytest.raises(InputError, match="one class"):
        tg.train(Automatic(), samples.subset(samples.labels == 0))


@pytest.mark.slow
@pytest.mark.parametrize("name", MADE_SCENES)
def test_it_is_not_behind_the_forest_on_other_kinds_of_scene(name, tmp_path):
    task = MADE_SCENES[name](tmp_path)

    assert map_score(task, Automatic(effort="Quick")) > map_score(task, tg.Forest(trees=30)) - 0.01


@pytest.mark.slow
def test_north_carolinas_polygons_give_a_good_map_on_any_installation(real_data, tmp_path):
    score = CLASS_SCORES["North Carolina, polygons"]
    assert score(real_data, tmp_path, Automatic()) >= 0.64
    with without_scikit_learn():
        assert score(real_data, tmp_path, Automatic()) >= 0.62


def test_a_comparison_runs_the_whole_procedure_and_not_a_bare_committee(small, tmp_path):
    samples, _ = noisy_patches(tmp_path, 4, 1)
    methods = [Automatic(), Automatic(use_neighbours=False)]
    comparison = tg.compare_methods(samples, methods, splits=2)
    with_context, without = comparison.results

    assert with_context.method is methods[0]
    assert with_context.mean() > without.mean() + 0.05
    assert len(with_context.mapped) == len(without.mapped) == comparison.preview.cells.valid.sum()
