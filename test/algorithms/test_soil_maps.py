"""Kriging, valid ranges and measured parts, through Processing."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException

import terraglass.core as tg
from soil import Soil
from synthetic import CELL, NORTH, WEST, read_raster


@pytest.fixture
def soil(tmp_path):
    return Soil(tmp_path)


def test_predict_adds_the_kriged_residuals_unless_told_not_to(run, soil, tmp_path):
    trained = run("regress_classical", **soil.training(KRIGING=True, VALID_RANGE="0, 110"))
    given = {"MODEL": trained["MODEL"], "RASTERS": [soil.raster]}
    paths = {name: tmp_path / f"{name}.tif" for name in ("OUTPUT", "KRIGED", "UPPER")}
    run("predict", **given, **paths)
    run("predict", **given, KRIGING=False, OUTPUT=tmp_path / "plain.tif")
    kriged, added, upper = map(read_raster, paths.values())

    assert trained["R2"] > 0.85 < soil.r2(kriged)
    assert kriged - added == pytest.approx(read_raster(tmp_path / "plain.tif"), abs=1e-3)
    assert upper.max() <= 110


def texture(soil, change=lambda parts: parts):
    """Return a CSV file of points with sand, silt and clay in per cent, and their true maps."""
    shares = np.exp([soil.shown, 0 * soil.shown, -soil.shown])
    truth = 100 * shares / shares.sum(axis=0)
    parts = change(truth[:, soil.rows, soil.columns].T.round())
    places = WEST + (soil.columns + 0.5) * CELL, NORTH - (soil.rows + 0.5) * CELL
    table = np.column_stack([*places, soil.shown[soil.rows, soil.columns], parts])
    path = soil.folder / "texture.csv"
    np.savetxt(path, table, "%.10g", ",", header="X,Y,relief,sand,silt,clay", comments="")
    return str(path), truth


def as_points(path):
    return f"delimitedtext://file://{path}?xField=X&yField=Y&crs=EPSG:32633"


@pytest.mark.parametrize("source", ["TRAINING", "SAMPLES"])
def test_measured_parts_are_mapped_to_their_whole(run, soil, tmp_path, source):
    path, truth = texture(soil)
    results = run(
        "train_fractions",
        **{source: as_points(path) if source == "TRAINING" else path},
        RASTERS=[soil.raster],
        FRACTION_FIELDS="sand, SILT, clay",
        MODEL=tmp_path / "texture.tgmodel",
        OUTPUT=tmp_path / "texture.tif",
        REPORT=tmp_path / "texture.html",
    )
    mapped, model = read_raster(results["OUTPUT"]), tg.load_model(results["MODEL"])

    assert model.legend.names == ["sand", "silt", "clay"]
    assert [band.name for band in model.encoding.bands] == ["relief"]
    assert mapped.sum(axis=0) == pytest.approx(100, abs=1e-3)
    assert np.sqrt(np.mean((mapped - truth) ** 2)) == pytest.approx(results["RMSE"], abs=1)
    assert results["RMSE"] < 3


def test_a_few_rows_that_do_not_add_up_are_left_out(soil):
    def spoiled(parts):
        parts[:5, 0], parts[5:8, 1] = parts[:5, 0] + 40, -9999
        return parts

    warnings = []
    path = texture(soil, spoiled)[0]
    progress = tg.Progress(warn=warnings.append)
    samples = tg.read_samples(path, fraction_fields="sand, silt, clay", progress=progress)

    assert len(samples) == 292
    assert samples.labels.sum(axis=1) == pytest.approx(100)
    assert any("5 features whose parts do not add up to about 100" in it for it in warnings)


@pytest.mark.parametrize(
    "parameters, message",
    [
        ({"FRACTION_FIELDS": "sand, silt"}, "not the parts of one whole"),
        ({"FRACTION_FIELDS": "sand"}, "two or more different fields"),
        ({"FRACTION_FIELDS": "sand, loam"}, "loam"),
        ({"FRACTION_FIELDS": "sand, silt, clay", "CLASS_FIELD": "sand"}, "not both"),
    ],
)
def test_fields_that_are_no_whole_are_refused(run, soil, parameters, message):
    points = as_points(texture(soil)[0])
    with pytest.raises(QgsProcessingException, match=message):
        run(
            "train_fractions",
            RASTERS=[soil.raster],
            TRAINING=points,
            MODEL=soil.model,
            **parameters,
        )
