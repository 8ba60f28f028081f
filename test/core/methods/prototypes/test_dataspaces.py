import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from clouds import clouds, encoded
from terraglass.core.base.errors import InputError, LimitError
from terraglass.core.methods import Dataspaces
from terraglass.core.methods.prototypes.grouping import correlated_groups, named_groups
from terraglass.core.rasters.bands import Band

BANDS = [*(Band("image", name) for name in ("red", "nir", "swir")), Band("dem"), Band("slope")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("spectral=1-3; terrain=dem,slope", {"spectral": [0, 1, 2], "terrain": [3, 4]}),
        (" a = image ;\n b = 5; ", {"a": [0, 1, 2], "b": [4], "Other inputs": [3]}),
        ("1,NIR; 3-5", {"Dataspace 1": [0, 1], "Dataspace 2": [2, 3, 4]}),
        ("Other inputs=1-4", {"Other inputs": [0, 1, 2, 3], "Other inputs+": [4]}),
    ],
)
def test_dataspaces_are_read_by_number_band_or_layer(text, expected):
    assert named_groups(text, BANDS) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a=1-3; b=nir", "“image nir” is in two dataspaces, “a” and “b”"),
        ("a=1; a=2", "two dataspaces named “a”"),
        ("a=; b=2", "“a” has no inputs"),
        ("a=geology", "no band “geology”"),
    ],
)
def test_a_faulty_grouping_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        named_groups(text, BANDS)


def test_too_many_dataspaces_are_refused():
    with pytest.raises(LimitError, match="33 dataspaces"):
        named_groups(";".join(map(str, range(1, 34))), [Band(f"b{n}") for n in range(33)])


def test_inputs_that_go_together_form_a_dataspace():
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(3, 500))
    features = np.column_stack([a, b, -a, b > 0, b <= 0, c]) + random.normal(0, 0.02, (500, 6))
    features[:, 1] = np.sign(b) + 0.1 * c
    groups = correlated_groups(features, np.array([0, 1, 2, 3, 3, 4]), BANDS)
    assert groups == {"image red and 1 more": [0, 2], "image nir and 1 more": [1, 3], "slope": [4]}


def test_unrelated_inputs_share_a_dataspace_and_so_can_act_together():
    places = np.random.default_rng(0).uniform(-1, 1, (1500, 2))
    squares = places.prod(axis=1) > 0
    model = Dataspaces(epochs=6).fit(places[:1000], squares[:1000])
    assert model.score(places[1000:], squares[1000:]) > 0.9


def test_the_probabilistic_form_is_a_logistic_regression_on_gaussian_memberships():
    linear = pytest.importorskip("sklearn.linear_model")
    values, labels, tests, _ = clouds()
    model = Dataspaces(dataspaces="1-2; 3-5", map_size=6, regularisation=0.5).fit(values, labels)

    def memberships(rows):
        features, widths = encoded(model, rows), model.snapshots_[-1].arrays["widths"]
        squared = [
            cdist(features[:, own.features], own.codebook, "sqeuclidean")
            for own in model.predictor_.unit_maps
        ]
        return np.hstack([softmax(-d / (2 * width), axis=1) for d, width in zip(squared, widths)])

    oracle = linear.LogisticRegression(C=1 / 0.5, max_iter=1000).fit(memberships(values), labels)
    scores = model.predictor_.scores(model.encoding_.encode(tests.T))
    assert (
        np.abs(softmax(scores.T, axis=1) - oracle.predict_proba(memberships(tests))).mean() < 0.01
    )


def test_in_the_published_form_the_winning_units_alone_decide_the_class():
    values, labels, tests, _ = clouds()
    model = Dataspaces(dataspaces="1-2; 3-5", form="Winning units", map_size=3).fit(values, labels)
    hidden, _ = model.predictor_.nodes(model.encoding_.encode(tests.T))

    units = list(zip(hidden[0], hidden[2]))
    assert len(set(zip(units, model.predict(tests)))) == len(set(units)) > 20


def test_noise_in_many_inputs_does_not_blur_the_memberships():
    generator = np.random.default_rng(0)
    labels = generator.integers(30, size=3000)
    values = 0.6 * generator.normal(size=(30, 100))[labels] + generator.normal(size=(3000, 100))
    model = Dataspaces(dataspaces="*").fit(values[:2000], labels[:2000])
    assert model.score(values[2000:], labels[2000:]) > 0.93
