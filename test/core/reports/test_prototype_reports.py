from dataclasses import replace

import numpy as np
import pytest

from synthetic import write_areas
from terraglass.core.base.progress import SILENT
from terraglass.core.inputs.encoding import Encoding
from terraglass.core.methods import LVQ, SOM, Dataspaces
from terraglass.core.methods.prototypes.decoding import input_values
from terraglass.core.rasters.bands import Band, Kind
from terraglass.core.reports.document import ReportTable, render_report
from terraglass.core.reports.method_sections import method_sections
from terraglass.core.reports.prototypes import median_spacing
from terraglass.core.validation.training import train


def sections_of(classifier, scene, samples=None):
    training = train(classifier, scene.stack(), samples or scene.samples(), folds=2)
    return method_sections(training, SILENT)


def tables_of(section):
    return [block.rows for block in section.blocks if isinstance(block, ReportTable)]


def test_the_median_spacing_is_to_each_prototypes_nearest_other():
    assert median_spacing(np.array([[0], [1], [4], [9], [20]])) == 3


def test_prototypes_are_told_in_the_inputs_own_units():
    bands = [Band("dem"), Band("rock", kind=Kind.CATEGORICAL), Band("aspect", kind=Kind.ANGLE)]
    values = np.array([[1200, 7, 350, 3], [1500, 20, 90, 3]], float)
    encoding = Encoding.fit([*bands, Band("constant")], values)
    assert input_values(encoding, encoding.encode_rows(values)) == pytest.approx(values, rel=1e-5)


def test_lvq_reports_each_class_and_its_typical_prototype(scene):
    (section,) = sections_of(LVQ(prototypes=6, epochs=2), scene)
    by_class, weights, typical = tables_of(section)

    assert [(row[0].text, row[1], row[2]) for row in by_class] == [
        (name, "120", "2") for name in scene.names
    ]
    assert sum(float(share[:-2]) for _, share in weights) == pytest.approx(100, abs=0.2)
    values = [[float(cell.replace(",", "")) for cell in row[1:]] for row in typical[2:]]
    assert np.allclose(values, scene.signatures.T, atol=60)


def test_clusters_are_reported_with_their_shares(scene):
    samples = replace(scene.samples(), labels=None, target=None)
    (section,) = sections_of(SOM(clusters=3, rows=1, columns=9), scene, samples)
    assert [share[:4] for share in tables_of(section)[0][0][1:]] == ["33.3"] * 3


@pytest.mark.parametrize(
    "classifier",
    [SOM(epochs=2), Dataspaces(dataspaces="<b>$x^{$=1-2", form="Winning units", epochs=2)],
    ids=repr,
)
def test_users_names_stay_text(classifier, scene):
    features = [(wkt, f"<b>$\\bad{{$ {name}") for wkt, name in scene.features]
    scene.areas = write_areas(scene.folder / "named.gpkg", features)
    html = render_report("", "", sections_of(classifier, scene))

    assert "<b>$" not in html
    for part in (
        "&lt;b&gt;$",
        "U-matrix",
        "Component planes",
        "opographic error",
        "Median spacing",
    ):
        assert part in html
