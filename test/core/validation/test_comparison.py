from dataclasses import replace

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_validate

from clouds import clouds, table_samples
from terraglass.core.base.errors import InputError
from terraglass.core.maps.preview import Preview
from terraglass.core.methods import LVQ, MLP, SVM, Classical, ClassicalRegressor
from terraglass.core.rasters.windows import Cells
from terraglass.core.reports.comparison import comparison_report
from terraglass.core.targets.quantity import Quantity
from terraglass.core.validation.comparison import compare_methods, rank_methods, repeated_splits
from terraglass.core.validation.default_methods import with_settings

VALUES, LABELS, SCENE, _ = clouds(apart=0.6)
SAMPLES = replace(table_samples(VALUES, LABELS), groups=np.arange(len(VALUES)) // 10)
PREVIEW = Preview(None, Cells(SCENE.T[:, None], np.ones((1, len(SCENE)), bool)), True)
FISHER = Classical(method="Fisher linear discriminant")


def test_splits_differ_and_hold_out_a_third_of_each_class_by_whole_areas():
    splits = repeated_splits(SAMPLES)
    assert len({split.tobytes() for split in splits}) == 10
    for split in splits:
        assert not set(SAMPLES.groups[split]) & set(SAMPLES.groups[~split])
        np.testing.assert_allclose(
            np.bincount(LABELS, split) / np.bincount(LABELS), 1 / 3, atol=0.1
        )
    assert np.array_equal(splits, repeated_splits(SAMPLES))
    assert not np.array_equal(splits, repeated_splits(SAMPLES, seed=1))


def test_accuracies_and_map_shares_are_those_of_scikit_learn():
    splits = repeated_splits(SAMPLES)
    (result,) = rank_methods([FISHER], SAMPLES, PREVIEW, splits).results
    oracle = LinearDiscriminantAnalysis()
    pairs = [(np.flatnonzero(~split), np.flatnonzero(split)) for split in splits]
    expected = cross_validate(oracle, VALUES, LABELS, cv=pairs, return_train_score=True)
    # One sample may differ: some versions of scikit-learn scale the covariance otherwise.
    np.testing.assert_allclose(result.validation, expected["test_score"], atol=0.008)
    np.testing.assert_allclose(result.training, expected["train_score"], atol=0.008)
    mapped = oracle.fit(VALUES, LABELS).predict(SCENE)
    np.testing.assert_allclose(result.shares, np.bincount(mapped) / len(SCENE), atol=0.002)


def scikit_learn_scores(oracle, comparison, scoring):
    samples = comparison.samples
    pairs = [(np.flatnonzero(~split), np.flatnonzero(split)) for split in comparison.splits]
    found = cross_validate(oracle, samples.values, samples.labels, cv=pairs, scoring=scoring)
    return found["test_score"]


def test_a_quantitys_errors_are_those_of_scikit_learn():
    amounts = 3 * VALUES[:, 0] - VALUES[:, 1] + np.random.default_rng(0).normal(size=len(VALUES))
    samples = replace(SAMPLES, labels=amounts, target=Quantity("depth"))
    methods = [ClassicalRegressor(method="Nearest neighbours"), ClassicalRegressor(penalty=0)]
    comparison = compare_methods(samples, methods, splits=4)
    assert comparison.best.method is methods[1]
    for measure, scoring in (("r2", "r2"), ("mae", "neg_mean_absolute_error")):
        expected = np.abs(scikit_learn_scores(LinearRegression(), comparison, scoring))
        np.testing.assert_allclose(comparison.best.figures(measure), expected, rtol=1e-4)
    assert "R² held out" in comparison_report(comparison)


def test_the_auc_of_two_classes_is_that_of_scikit_learn():
    samples = SAMPLES.subset(LABELS < 2)
    methods = [Classical(method="Nearest means"), FISHER]
    comparison = compare_methods(samples, methods, splits=4, rank_by="AUC")
    (fisher,) = (result for result in comparison.results if result.method is FISHER)
    expected = scikit_learn_scores(LinearDiscriminantAnalysis(), comparison, "roc_auc")
    np.testing.assert_allclose(fisher.figures("AUC"), expected, atol=0.002)
    assert comparison.best.mean("AUC") >= comparison.results[1].mean("AUC")
    assert f"<b>{comparison.best.mean('AUC'):.3f}</b>AUC" in comparison_report(comparison)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rank_by": "AUC"}, "two classes"),
        ({"smooth": 2}, "rasters"),
        ({"splits": 0}, "SPLITS"),
        ({"methods": [ClassicalRegressor()]}, "cannot learn classes"),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        compare_methods(SAMPLES, **options)


def test_only_a_real_gap_counts_as_clearly_worse():
    methods = [Classical(method="Bayes", shrinkage=amount) for amount in (1, 0, 0.03)]
    comparison = rank_methods(methods, SAMPLES, PREVIEW, repeated_splits(SAMPLES))
    assert comparison.results[-1].method.shrinkage == 1
    assert list(map(comparison.is_clearly_worse, comparison.results)) == [False, False, True]


def test_the_report_copes_with_one_split_an_untestable_class_and_no_rasters():
    samples = table_samples(VALUES, np.append(9, LABELS[1:]))
    comparison = rank_methods([FISHER], samples, None, repeated_splits(samples, 1))
    report = comparison_report(comparison)
    assert "Never held out, so not validated: “9”" in report
    assert "The maps" not in report


def test_changed_settings_reach_the_methods_that_have_them():
    text = "HIDDEN=32,16; scaling=None; lvq.epochs=7; cost=.5; BALANCE=Equal weights"
    mlp, lvq, svm = with_settings([MLP(), LVQ(), SVM()], text)
    assert (mlp.hidden, mlp.scaling, mlp.epochs) == ("32,16", "None", None)
    assert (lvq.epochs, svm.cost, svm.is_balanced) == (7, 0.5, True)


@pytest.mark.parametrize("text", ["TREES=5", "HIDDEN", "svm.EPOCHS=3", "EPOCHS=many", "EPOCHS=-1"])
def test_a_setting_that_cannot_apply_is_refused(text):
    with pytest.raises(InputError):
        with_settings([MLP(), SVM()], text)
