"""What the SOM, LVQ and dataspaces have in common."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from clouds import clouds, encoded, predictor_with
from terraglass.core.base.errors import CancelledError, InputError, LimitError, ModelFileError
from terraglass.core.base.progress import Progress
from terraglass.core.methods import LVQ, SOM, Dataspaces
from terraglass.core.methods.prototypes import method
from terraglass.core.methods.prototypes.rules import RULES
from terraglass.core.models.fitting import fit, fit_stepwise
from terraglass.core.models.model_file import load_model, save_model
from terraglass.core.models.resuming import Resume
from terraglass.core.targets.classes import Classes
from terraglass.core.targets.legend import numbered_legend
from terraglass.core.validation.training import train

KINDS = [
    LVQ(epochs=6),
    LVQ(epochs=6, rule="LVQ3", initialisation="k-NN"),
    SOM(epochs=6),
    SOM(epochs=6, fine_tuning="None"),
    Dataspaces(epochs=6, map_size=5),
    Dataspaces(epochs=6, map_size=5, form="Winning units"),
]
every_kind = pytest.mark.parametrize("classifier", KINDS, ids=repr)


@cache
def fitted(classifier):
    return classifier.changed({}).fit(*clouds()[:2])


def final(classifier, samples, resume=None):
    return list(fit_stepwise(classifier, samples, resume=resume))[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("classifier", "least"),
    [(LVQ(), 0.895), (SOM(), 0.85), (SOM(fine_tuning="None"), 0.85), (Dataspaces(), 0.895)],
    ids=repr,
)
def test_statlog_is_classified_well_and_the_confidence_is_honest(statlog, classifier, least):
    values, labels, tests, truth = statlog
    right = classifier.fit(values, labels).predict(tests) == truth
    confidence = classifier.predict_proba(tests).max(axis=1)

    assert right.mean() >= least
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.025)
    for third in np.array_split(np.argsort(confidence), 3):
        assert confidence[third].mean() == pytest.approx(right[third].mean(), abs=0.06)


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_improves_on_where_the_prototypes_start(rule):
    values, labels, _, _ = clouds(apart=0.8)
    lvq = LVQ(rule=rule, initialisation="k-NN", prototypes=12, epochs=12).fit(values, labels)
    assert lvq.snapshots_[-1].curve[-1, 1] < lvq.snapshots_[0].curve[0, 1] - 0.03


@pytest.mark.parametrize("rule", ["OLVQ1", "LVQ1"])
def test_kohonens_rules_hold_up_where_no_class_has_a_majority(rule):
    values, labels, tests, truth = clouds(classes=12, apart=0.4)
    lvq, margins = (LVQ(rule=name, prototypes=24).fit(values, labels) for name in (rule, "GLVQ"))
    assert 0.5 > lvq.score(tests, truth) > margins.score(tests, truth) - 0.06


def test_grlvq_learns_to_ignore_noise():
    values, labels, _, _ = clouds(inputs=3, apart=2)
    noisy = np.hstack([values, np.random.default_rng(1).normal(size=(len(values), 5))])
    relevances = LVQ(prototypes=12).fit(noisy, labels).predictor_.relevances
    assert relevances[3:].max() < relevances[:3].mean() / 2


def test_labels_that_are_pure_noise_give_few_prototypes_and_little_confidence():
    random = np.random.default_rng(0)
    values, labels = random.normal(size=(900, 3)), random.integers(10, size=900)
    lvq = LVQ(rule="OLVQ1", learning_rate=0.5).fit(values, labels)

    assert len(lvq.prototypes_) == 20
    assert np.abs(lvq.prototypes_).max() < np.abs(values).max() + 1e-5
    assert lvq.predict_proba(values).max(axis=1).mean() < 0.2


@pytest.mark.parametrize("classifier", KINDS[:4], ids=repr)
def test_a_cell_gets_the_class_of_its_nearest_prototype(classifier):
    model, tests = fitted(classifier), clouds()[2]
    predictor = model.predictor_
    distances = cdist(encoded(model, tests), predictor.prototypes, w=predictor.relevances)
    (winners, distance), _ = predictor.nodes(model.encoding_.encode(tests.T))

    assert np.array_equal(
        model.predict(tests), predictor.prototype_labels[distances.argmin(axis=1)]
    )
    assert np.array_equal(winners, distances.argmin(axis=1) + 1)
    assert distance == pytest.approx(distances.min(axis=1), rel=1e-5)


@every_kind
def test_nodes_agree_with_their_legends_their_maps_and_the_classes(classifier):
    model = fitted(classifier)
    predictor, features = model.predictor_, model.encoding_.encode(clouds()[2].T)
    hidden, outputs = predictor.nodes(features)

    assert len(hidden) == len(predictor.hidden_nodes())
    assert np.array_equal(outputs.argmax(axis=0), predictor.classes(features))
    assert outputs.sum(axis=0) == pytest.approx(1, abs=1e-5)
    for node, values in zip(predictor.hidden_nodes(), hidden):
        assert node.legend is None or np.isin(values, node.legend.codes).all()
    for unit_map in predictor.unit_maps:
        assert np.array_equal(hidden[unit_map.node], unit_map.fit_to(features.T).winners + 1)


@every_kind
def test_the_curve_has_a_training_and_a_held_out_error_for_every_epoch(classifier):
    model = fitted(classifier)
    curve = np.concatenate([snapshot.curve for snapshot in model.snapshots_])

    assert curve[:, 0].tolist() == list(range(7))
    assert curve[-1, 1] == pytest.approx(1 - model.score(*clouds()[:2]))
    assert curve[-1, 2] == pytest.approx(1 - model.score(*clouds()[2:]), abs=0.08)


@pytest.mark.parametrize("epoch", [0, 2, 4])
@every_kind
def test_a_run_resumed_from_a_file_ends_where_the_unbroken_one_does(classifier, epoch, scene):
    unbroken = scene.model(classifier)
    save_model(unbroken, scene.folder / "m.tgmodel")
    resume = Resume(load_model(scene.folder / "m.tgmodel"), epoch)
    resumed = final(classifier, scene.samples(), resume)

    np.testing.assert_equal(dict(resumed.snapshot().arrays), dict(unbroken.snapshot().arrays))
    np.testing.assert_equal(resumed.curve, unbroken.curve)


@every_kind
def test_a_fold_learns_the_same_model_without_the_trial_run(classifier, scene):
    samples = scene.samples()
    arrays = dict(fit(classifier, samples).snapshot().arrays)
    del arrays["sharpness"]
    watched = final(classifier, samples).snapshot().arrays
    np.testing.assert_equal(arrays, {name: watched[name] for name in arrays})


@every_kind
def test_a_resumed_run_learns_a_new_class_while_an_old_one_is_absent(classifier, scene):
    samples = scene.samples()
    first = final(classifier, samples.subset(samples.labels < 2))
    later = samples.subset(samples.labels > 0)
    model = final(classifier.changed({"epochs": 11}), later, Resume(first))

    assert model.legend.names == ["crop", "forest", "water"]
    assert np.mean(model.predict_samples(later.values) == later.labels) > 0.9
    assert 2 not in model.predict_samples(samples.values, epoch=6)


def test_a_map_without_labels_resumes_only_without_them(scene):
    labelled = replace(scene.samples(), target=Classes(numbered_legend([1, 2, 3])))
    som = SOM(epochs=6, clusters=3)
    samples = replace(labelled, labels=None, target=None)
    unbroken = final(som, samples)
    resumed = final(som, samples, Resume(unbroken, 3))

    np.testing.assert_equal(dict(resumed.snapshot().arrays), dict(unbroken.snapshot().arrays))
    with pytest.raises(InputError, match="trained without labels"):
        final(som, labelled, Resume(unbroken, 3))
    with pytest.raises(InputError, match="trained with labels"):
        final(som, samples, Resume(final(som, labelled), 3))


def test_resuming_a_finished_run_asks_for_more_epochs(scene):
    with pytest.raises(InputError, match=r"EPOCHS.*more than 6"):
        final(KINDS[0], scene.samples(), Resume(scene.model(KINDS[0])))


@pytest.mark.parametrize("classifier", [LVQ(prototypes=4), KINDS[3], KINDS[4]], ids=repr)
def test_balancing_finds_more_of_a_rare_class(classifier):
    values, labels, tests, truth = clouds(2, size=400, apart=0.5)
    kept = (labels == 1) | (np.arange(len(labels)) < 40)
    found = [
        classifier.changed({"balance": balance}).fit(values[kept], labels[kept]).predict(tests)
        for balance in ("As sampled", "Equal weights")
    ]
    plain, balanced = (np.mean(classes[truth == 0] == 0) for classes in found)
    assert balanced > plain + 0.1


def test_the_cap_on_samples_keeps_a_rare_class(monkeypatch):
    monkeypatch.setattr(method, "MOST_SAMPLES", 300)
    values = np.random.default_rng(0).normal(size=(6000, 2))
    values[:2] += 20
    labels = np.minimum(np.arange(6000) // 2, 1)
    assert LVQ(epochs=2).fit(values, labels).score(values, labels) == 1


@every_kind
def test_one_sample_a_class_is_enough(classifier):
    values = [[0, 5, 1], [9, 2, 1]]
    assert classifier.changed({}).fit(values, ["a", "b"]).predict(values).tolist() == ["a", "b"]


@every_kind
def test_progress_rises_to_one_and_cancelling_stops_the_run(classifier, scene):
    shown = []
    fit(classifier, scene.samples(), Progress(show=shown.append))
    assert shown == sorted(shown)
    assert shown[-1] == 1
    with pytest.raises(CancelledError):
        fit(classifier, scene.samples(), Progress(is_cancelled=lambda: True))


def test_too_many_snapshots_are_refused_at_once():
    with pytest.raises(LimitError, match="snapshots"):
        LVQ(epochs=50_000, snapshot_every=1).fit(*clouds()[:2])


@pytest.mark.parametrize("classifier", KINDS[::2] + KINDS[-1:], ids=repr)
def test_every_candidate_of_the_search_can_be_trained(classifier, scene):
    quick = classifier.changed({"epochs": 1})
    training = train(quick, scene.stack(), scene.samples(), folds=3, search=True)
    assert training.search.scores.min() > 0.9


@every_kind
def test_damaged_arrays_and_layouts_are_refused(classifier):
    model = fitted(classifier)
    snapshot = model.snapshots_[-1]
    for name, array in snapshot.arrays.items():
        for damaged in (array[:-1], array + 10**6 if array.dtype.kind == "i" else array * np.nan):
            if not name.startswith("trial_"):
                with pytest.raises(ModelFileError):
                    predictor_with(model, **{name: damaged})
    for name in {"rows", "columns", "names"} & set(snapshot.info):
        for damaged in (10**9, "7", None, [1]):
            with pytest.raises(ModelFileError):
                model.predictor(replace(snapshot, info={**snapshot.info, name: damaged}), 5, 4)
