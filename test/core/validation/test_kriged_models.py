import zipfile
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal
from scipy import ndimage

import terraglass.core as tg
from soil import Soil
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from terraglass.core.base.defaults import QGIS
from terraglass.core.base.errors import InputError, ModelFileError
from terraglass.core.exchange.algebra.export import map_algebra
from terraglass.core.methods import REGRESSORS
from terraglass.core.models.manifest import describe_model, rebuild_model
from terraglass.core.rasters.ground import nearest_distances
from terraglass.core.reports.training import training_report
from terraglass.core.targets.quantity import Quantity
from terraglass.core.validation.candidates import Candidate
from terraglass.core.validation.held_out import predict_at

LINEAR = tg.ClassicalRegressor()


@pytest.fixture(scope="module")
def soil(tmp_path_factory):
    return Soil(tmp_path_factory.mktemp("soil"))


@pytest.fixture(scope="module")
def training(soil):
    return tg.train(LINEAR, soil.samples(), kriging=True)


def mapped(model, rasters, folder, key="output", **options):
    tg.predict(model, rasters, **{key: folder / f"{key}.tif"}, **options)
    return read_raster(folder / f"{key}.tif")


@pytest.mark.parametrize("family", REGRESSORS.values(), ids=REGRESSORS)
def test_every_regressor_gains_from_the_place(soil, tmp_path, family):
    model = tg.train(family(), soil.samples(), folds=0, kriging=True).model
    tg.save_model(model, tmp_path / "soil.tgmodel")
    kriged, plain = (
        soil.r2(mapped(tmp_path / "soil.tgmodel", soil.raster, tmp_path, kriging=it))
        for it in (True, False)
    )

    assert plain < 0.45 < 0.8 < kriged


def test_held_out_figures_and_intervals_describe_the_map(soil, training, tmp_path):
    values, lower, upper = (
        mapped(training.model, soil.raster, tmp_path, key) for key in ("output", "lower", "upper")
    )
    is_far = np.ones(values.shape, bool)
    is_far[soil.rows, soil.columns] = False
    distances = ndimage.distance_transform_edt(is_far)

    assert training.accuracy == pytest.approx(soil.r2(values), abs=0.04)
    assert 0.86 < np.mean((lower <= soil.truth) & (soil.truth <= upper)) < 0.96
    assert (upper - lower)[distances < 2].mean() < 0.8 * (upper - lower)[distances > 7].mean()


def test_held_out_points_lie_as_far_from_the_rest_as_the_maps_cells(tmp_path_factory):
    medians = []
    for sampled in (120, 100, 60):
        soil = Soil(tmp_path_factory.mktemp("soil"), sampled=sampled)
        held_out = tg.train(LINEAR, soil.samples()).validation.held_out
        cells = np.argwhere(np.isfinite(soil.truth))
        expected = CELL * nearest_distances(cells, np.column_stack([soil.rows, soil.columns]))
        medians.append((np.median(held_out.distances), np.median(expected)))
    (even, even_map), (partial, partial_map), (half, _) = medians

    assert (even, partial) == pytest.approx((even_map, partial_map), rel=0.35)
    assert half > 2 * even


def test_a_fold_is_kriged_without_its_own_labels_and_as_its_map_would_be(soil):
    samples = soil.samples()
    rows = np.arange(len(samples)) % 4 > 0
    spoiled = replace(samples, labels=np.where(rows, samples.labels, 1e3))
    models = [
        Candidate(LINEAR, own, kriging=True).fit_on(chosen)
        for own, chosen in (
            (samples, rows),
            (spoiled, rows),
            (samples.subset(rows), np.ones(rows.sum(), bool)),
        )
    ]
    fold, other, whole = (predict_at(it, samples.subset(~rows)).predicted for it in models)

    assert np.array_equal(fold, other)
    assert fold == pytest.approx(whole)


def test_it_fades_to_nothing_away_from_the_samples(tmp_path):
    soil, lines = Soil(tmp_path, 150, width=500, sampled=60), []
    model = tg.train(LINEAR, soil.samples(), folds=0, kriging=True).model
    added = mapped(model, soil.raster, tmp_path, "kriged", progress=tg.Progress(lines.append))
    away = write_raster(tmp_path / "away.tif", soil.shown, (WEST + 1e5, CELL, 0, NORTH, 0, -CELL))

    assert added[:, :60].std() > 5
    assert not added[:, 300:].any()
    assert np.abs(np.diff(added[:, 70:])).max() < 1.5
    assert not mapped(model, away, tmp_path, "kriged", progress=tg.Progress(lines.append)).any()
    said = [line for line in lines if line.startswith("Krig")]
    assert "are added" in said[0] and "adds nothing" in said[1]


@pytest.mark.parametrize("smooth", [0, 1])
def test_the_map_does_not_depend_on_the_window(soil, tmp_path, smooth):
    training = tg.train(LINEAR, soil.samples(), folds=0, kriging=True, smooth=smooth)
    whole = mapped(training.model, soil.raster, tmp_path)
    bounds = WEST + 13 * CELL, NORTH - 71 * CELL, WEST + 90 * CELL, NORTH - 22 * CELL
    part = mapped(training.model, training.stack.within(bounds), tmp_path)
    at_samples = predict_at(training.model, training.samples).predicted
    columns, rows = training.samples.cells()

    assert np.array_equal(part, whole[22:71, 13:90])
    assert at_samples == pytest.approx(whole[rows, columns], abs=1e-3)


def test_degrees_and_feet_give_the_same_range_in_metres(training, tmp_path_factory):
    grids = {
        4326: (10, CELL / 55_800, 0, 60, 0, -CELL / 111_412),
        2263: (1e6, CELL / 0.3048, 0, 2e5, 0, -CELL / 0.3048),
    }
    for epsg, transform in grids.items():
        soil = Soil(tmp_path_factory.mktemp("soil"), transform=transform, epsg=epsg)
        model = tg.train(LINEAR, soil.samples(), folds=0, kriging=True).model

        expected = tuple(training.model.surface.variogram)
        assert tuple(model.surface.variogram) == pytest.approx(expected, rel=0.02)
        assert soil.r2(mapped(model, soil.raster, soil.folder)) > 0.85


def test_rasters_in_another_crs_get_the_surface_in_its_place(soil, training, tmp_path):
    mapped(training.model, soil.raster, tmp_path, "kriged")
    moved, expected = (str(tmp_path / name) for name in ("moved.tif", "expected.tif"))
    for source, path in ((soil.raster, moved), (tmp_path / "kriged.tif", expected)):
        gdal.Warp(path, str(source), dstSRS="EPSG:3035", resampleAlg="bilinear", dstNodata=np.nan)
    differences = mapped(training.model, moved, tmp_path, "kriged") - read_raster(expected)

    assert np.sqrt(np.nanmean(differences**2)) < 0.3 < 5 < np.nanstd(read_raster(expected))


def test_on_a_log_scale_the_map_has_the_right_mean(soil, tmp_path):
    model = tg.train(LINEAR, soil.samples(log=True), kriging=True).model
    values = mapped(model, soil.raster, tmp_path)

    assert soil.r2(values) > 0.85
    assert values.mean() == pytest.approx(soil.truth.mean(), rel=0.01)


@pytest.mark.parametrize(
    "hidden, kriging, is_kriged", [(10, None, 1), (10, False, 0), (0, None, 0)]
)
def test_the_automatic_method_kriges_where_that_gains(tmp_path, hidden, kriging, is_kriged):
    method, samples = tg.AutomaticRegressor(effort="Quick"), Soil(tmp_path, hidden=hidden).samples()
    training = tg.train(method, samples, folds=0, kriging=kriging)

    assert bool(training.model.surface) == is_kriged
    assert any("are kriged" in line for line in training.choices) == is_kriged


def test_without_its_surface_a_model_has_the_right_total_and_intervals(tmp_path):
    soil = Soil(tmp_path, 600, hidden=25)
    samples, truth = soil.samples(), np.exp(soil.truth / 30)
    skewed = replace(samples, labels=np.exp(samples.labels / 30), target=Quantity(log=True))
    model, plain = (tg.train(LINEAR, skewed, kriging=it).model for it in (True, False))
    for kriging, expected in ((True, truth), (False, mapped(plain, soil.raster, tmp_path))):
        values, lower, upper = (
            mapped(model, soil.raster, tmp_path, key, kriging=kriging)
            for key in ("output", "lower", "upper")
        )

        assert values.mean() == pytest.approx(expected.mean(), rel=0.03)
        assert 0.84 < np.mean((lower <= truth) & (truth <= upper)) < 0.96


@pytest.mark.parametrize("strays", [1, 100])
def test_samples_far_away_cost_no_detail(soil, tmp_path, strays):
    samples = replace(soil.samples(), stack=None)
    table = samples.subset(np.r_[:300, :strays])
    table.positions[300:] += 500_000
    model = tg.train(LINEAR, table, folds=0, kriging=True).model

    assert soil.r2(mapped(model, soil.raster, tmp_path)) > 0.85


def test_the_folds_of_few_samples_are_kriged_too(tmp_path):
    held_out = tg.train(LINEAR, Soil(tmp_path, 32).samples(), kriging=True).validation.held_out

    assert (held_out.predicted != held_out.unkriged).mean() > 0.5


def test_a_cell_is_explained_with_what_kriging_adds(soil, training, tmp_path):
    (reasons,) = tg.explain_cell(training.model, training.stack, WEST + 455, NORTH - 305)

    assert reasons.value + reasons.kriged == pytest.approx(
        mapped(training.model, soil.raster, tmp_path)[30, 45]
    )


def test_a_continued_model_is_kriged_again(soil):
    first = tg.train(tg.MLPRegressor(epochs=5), soil.samples(), folds=0, kriging=True).model
    second = tg.train(tg.MLPRegressor(epochs=9), soil.samples(), folds=0, resume=tg.Resume(first))

    assert second.model.surface not in (None, first.surface)


def test_the_file_holds_a_coarse_grid_and_no_points(training, tmp_path):
    surface = training.model.surface
    tg.save_model(training.model, tmp_path / "soil.tgmodel")
    names = zipfile.ZipFile(tmp_path / "soil.tgmodel").namelist()

    assert min(surface.grid.cell_size) >= 2 * CELL
    assert {it for it in names if "surface" in it} == {
        f"surface/{it}.npy" for it in ("columns", "rows", "planes", "lags")
    }


@pytest.mark.parametrize(
    "change",
    [
        {"crs": "/etc/hostname"},
        {"transform": [0, 0, 0, 0, 0, 0]},
        {"transform": [0, 1]},
        {"scale": float("nan")},
    ],
)
def test_a_damaged_surface_is_refused(training, change):
    manifest, arrays = describe_model(training.model)
    with pytest.raises(ModelFileError, match="surface"):
        rebuild_model({**manifest, "version": 3, "surface": manifest["surface"] | change}, arrays)


def test_the_report_sets_the_rasters_beside_the_place(training):
    report = training_report(training)

    for text in ("The rasters alone", "ordinary kriging", "The variogram", "What kriging adds"):
        assert text in report
    assert "the test was like the map" in report


def test_what_cannot_be_kriged_is_refused(soil, scene, tmp_path):
    samples = soil.samples()
    with pytest.raises(InputError, match="at least 30 samples, and there are 20"):
        tg.train(LINEAR, samples.subset(np.arange(20)), kriging=True)
    with pytest.raises(InputError, match="samples with a place"):
        tg.train(LINEAR, replace(samples, positions=None), kriging=True)
    with pytest.raises(InputError, match="one quantity"):
        tg.train(tg.MLP(), scene.samples(), kriging=True)
    network = tg.train(tg.MLPRegressor(epochs=2), samples, folds=0, kriging=True).model
    with pytest.raises(InputError, match="turn KRIGING off"):
        map_algebra(network, QGIS)
    assert not mapped(network, soil.raster, tmp_path, "kriged", kriging=False).any()
