"""Samples that are merged, and a sample that adds to an earlier one."""

import numpy as np
import pytest

from reference_points import north_carolina_map, write_table
from synthetic import read_raster, write_raster
from terraglass.core.accuracy.api import assess_accuracy, validation_sample
from terraglass.core.base.errors import InputError
from terraglass.core.maps.postprocessing.lumping import lump
from terraglass.core.rasters.class_map import ClassMap
from terraglass.core.samples.table import Table


class Survey:
    """A map, and a surveyor who knows the truth."""

    def __init__(self, folder, path, truth):
        self.folder, self.path, self.truth = folder, path, truth

    def labelled(self, **options):
        table = validation_sample(self.path, **options)
        columns, rows = np.int_(ClassMap.open(self.path).grid.to_cells(*table.points.T))
        columns = {**table.columns, "reference": np.int_(self.truth[rows, columns])}
        return Table(columns, table.points, table.crs)

    def merged(self, *tables, fields=None):
        names = fields or tables[0].columns
        columns = {name: [v for table in tables for v in table.columns[name]] for name in names}
        table = Table(columns, np.vstack([table.points for table in tables]), tables[0].crs)
        return write_table(self.folder / "merged.gpkg", table)

    def assess(self, *tables, fields=None, **options):
        return assess_accuracy(
            self.path, self.merged(*tables, fields=fields), "reference", **options
        )


@pytest.fixture
def survey(tmp_path):
    generator = np.random.default_rng(0)
    truth = generator.choice([1, 2, 3], (40, 50), p=[0.1, 0.3, 0.6])
    mapped = np.where(generator.random(truth.shape) < 0.3, generator.permutation(truth), truth)
    return Survey(tmp_path, write_raster(tmp_path / "map.tif", np.uint8(mapped)), truth)


@pytest.mark.parametrize("options", [{}, {"fields": ["reference"], "probability_sample": True}])
def test_a_cell_counts_once(survey, options):
    small, large = survey.labelled(count=100), survey.labelled(count=150)
    alone, merged = survey.assess(large, **options), survey.assess(small, large, **options)

    assert merged.counts.total == 150
    assert np.allclose(merged.inference.hectares, alone.inference.hectares)
    assert "100 points in a cell that another point has" in merged.cautions[0]


def test_a_labelled_repeat_outranks_a_blank_one(survey):
    blank, labelled = validation_sample(survey.path, count=100), survey.labelled(count=100)
    assert survey.assess(blank, labelled).counts.total == 100


def test_points_that_share_a_cell_of_a_coarser_map_all_count(survey, tmp_path):
    points = survey.merged(survey.labelled(count=300))
    lump(survey.path, tmp_path / "coarse.tif", 5)
    assert assess_accuracy(tmp_path / "coarse.tif", points, "reference").counts.total == 300


@pytest.mark.parametrize("seed", [0, 1])
def test_a_second_sample_adds_to_the_first(survey, tmp_path, seed):
    first = survey.labelled(count=100)
    earlier = write_table(tmp_path / "first.gpkg", first)
    both = validation_sample(survey.path, count=400, seed=seed, earlier=earlier)

    assert np.array_equal(both.points[:100], first.points)
    assert both.columns["reference"] == [*first.columns["reference"], *[None] * 300]
    assert len(np.unique(both.points, axis=0)) == 400
    assert both.columns["tg_weight"].sum() == pytest.approx(20)
    larger = survey.assess(survey.labelled(count=400, seed=seed, earlier=earlier)).inference
    assert larger.overall.margin < 0.6 * survey.assess(first).inference.overall.margin


def test_an_earlier_sample_must_be_of_this_map_and_leave_room(survey, tmp_path):
    earlier = write_table(tmp_path / "points.gpkg", survey.labelled(count=100))
    with pytest.raises(InputError, match="already has 100 points"):
        validation_sample(survey.path, count=80, earlier=earlier)
    other = write_raster(tmp_path / "other.tif", np.uint8(survey.truth))
    with pytest.raises(InputError, match="not drawn on “other”"):
        validation_sample(other, earlier=earlier)
    with pytest.raises(InputError, match="input"):
        validation_sample(survey.path, earlier, earlier=earlier)
    with pytest.raises(InputError, match="holds 100 labelled points"):
        validation_sample(survey.path, earlier)


def test_north_carolinas_sample_merged_with_itself_keeps_its_interval(real_data, tmp_path):
    path = north_carolina_map(real_data, tmp_path / "map.tif", "id")
    survey = Survey(tmp_path, path, read_raster(real_data / "nc_landsat" / "strata.tif"))
    points = survey.labelled()
    once, twice = survey.assess(points).inference, survey.assess(points, points).inference
    assert np.allclose(once.overall, twice.overall)
