"""Print the tables of docs/accuracy.md. TERRAGLASS_DATA names the folder of data sets."""

from __future__ import annotations

import argparse
import logging
import os
import runpy
import sys
import tempfile
import warnings
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
from osgeo import gdal
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

# ruff: noqa: E402
TESTS = Path(__file__).parents[1]
sys.path.append(str(TESTS / "support"))
runpy.run_path(str(TESTS / "conftest.py"))  # loads the checkout as `terraglass`

from accuracy_tables import print_header, print_row, spread
from accuracy_tasks import TABLES
from clouds import table_samples
from real_sets import REAL_SETS
from terraglass.core.inputs.encoding import Encoding
from terraglass.core.methods import LVQ, METHODS, Dataspaces
from terraglass.core.models.fitting import fit_stepwise
from terraglass.core.validation.comparison import rank_methods, repeated_splits
from terraglass.core.validation.default_methods import default_methods

SEEDS = 5
FOLDERS = (
    "statlog_satimage",
    "nc_landsat",
    "ebergoetzen",
    "patterson_usle",
    "slovenia_series",
    "tasks",
)
PEER, PAPER = "scikit-learn", "paper"
GROUPS = "terrain=DEMTOPx,TWITOPx,DEMSRT6,TWISRT6; spectral=NVILANx,TIRAST6; maps=PRMGEO6,LNCCOR6"
KOHONEN = {"rule": "OLVQ1", "initialisation": "k-NN", "allocation": "Proportional"}
WINNERS = {"dataspaces": GROUPS, "form": "Winning units"}
EXPERIMENTS = {
    "OLVQ1, unscaled": LVQ(scaling="None", **KOHONEN),
    "OLVQ1, scaled": LVQ(**KOHONEN),
    "Dataspaces into OLVQ1, unscaled": Dataspaces(scaling="None", **WINNERS),
    "Dataspaces into OLVQ1, scaled": Dataspaces(**WINNERS),
    "GRLVQ, scaled": LVQ(),
    "Probabilistic dataspaces, scaled": Dataspaces(dataspaces=GROUPS),
}


def tasks(data: Path, seeds: int) -> dict[str, list]:
    """Return each data set's training and test samples for each seed."""
    statlog = [np.loadtxt(data / "statlog_satimage" / name) for name in ("sat.trn", "sat.tst")]
    official = [table_samples(rows[:, :-1], rows[:, -1].astype(int)) for rows in statlog]
    carolina = REAL_SETS["north_carolina"]
    independent = carolina.samples(data), carolina.samples(data, "landsat96_points.shp")
    soils = REAL_SETS["ebergoetzen"].samples(data)
    return {
        "Statlog": [official] * seeds,
        "North Carolina": [independent] * seeds,
        "Ebergötzen": [(soils.subset(~m), soils.subset(m)) for m in repeated_splits(soils, seeds)],
    }


def our_probabilities(classifier, train, test, seed):
    """Return the classes' labels, and their probabilities (test samples, classes)."""
    model = deque(fit_stepwise(classifier.changed({"seed": seed}), train), maxlen=1)[0]
    predictor = model.predictor()
    scores = predictor.scores(model.encoding.encode(test.values.T))
    return model.legend.labels, predictor.probabilities(scores).T


def peer_probabilities(network, train, test, seed):
    encoding = Encoding.fit(train.bands, train.values)
    network.set_params(random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        network.fit(encoding.encode_rows(train.values), train.labels)
    labels = train.legend.subset(network.classes_).labels
    return labels, network.predict_proba(encoding.encode_rows(test.values))


def measured(probabilities_of, estimator, runs) -> str:
    accuracies, confidences = [], []
    for seed, (train, test) in enumerate(runs):
        labels, probabilities = probabilities_of(estimator, train, test, seed)
        mapped = test.legend.positions(labels)[probabilities.argmax(axis=1)]
        accuracies.append(np.mean(mapped == test.labels))
        confidences.append(probabilities.max(axis=1).mean())
    return f"{spread(accuracies)} ({100 * np.mean(confidences):.0f})"


def print_methods(data: Path, parts: list[str], seeds: int) -> None:
    entries = [(c.name, our_probabilities, c) for c in default_methods() if c.key in parts]
    if PEER in parts:
        entries.insert(1, ("scikit-learn's MLPClassifier", peer_probabilities, MLPClassifier()))
    sets = tasks(data, seeds)
    print_header("Method", *sets)
    print_row(
        "Training / test samples", *(f"{len(a):,} / {len(b):,}" for (a, b), *_ in sets.values())
    )
    for name, function, estimator in entries:
        print_row(name, *(measured(function, estimator, runs) for runs in sets.values()))


def print_paper(data: Path) -> None:
    blocks = REAL_SETS["ebergoetzen"].samples(data)
    points = replace(blocks, groups=np.arange(len(blocks)))
    protocols = [(samples, repeated_splits(samples)) for samples in (points, blocks)]
    print_header(
        "Experiment", "Training", "Validation, random points", "Validation, spatial blocks"
    )
    for name, classifier in EXPERIMENTS.items():
        by_point, by_block = (
            rank_methods([classifier], samples, None, masks).best.trials
            for samples, masks in protocols
        )
        held_out = (spread([t.matrix.overall for t in trials]) for trials in (by_point, by_block))
        print_row(name, spread([trial.training for trial in by_point]), *held_out)


def main() -> None:
    known = [*TABLES, *METHODS, PEER, PAPER]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(known)}")
    parser.add_argument("--seeds", type=int, default=SEEDS, help="fewer give a quicker look")
    arguments = parser.parse_args()
    parts, seeds = arguments.parts or known, range(max(arguments.seeds, 1))
    if unknown := set(parts) - set(known):
        parser.error(f"no part named {', '.join(unknown)}; choose from {', '.join(known)}")
    data = Path(os.environ.get("TERRAGLASS_DATA", ""))
    if set(parts) != {"made"} and not all((data / name).is_dir() for name in FOLDERS):
        parser.error("TERRAGLASS_DATA must name the folder that docs/accuracy.md describes")
    gdal.UseExceptions()
    logging.disable(logging.WARNING)  # the sets' known losses would bury the tables
    for name, print_table in TABLES.items():
        if name in parts:
            with tempfile.TemporaryDirectory() as folder:
                print_table(data, Path(folder), seeds)
    if set(parts) & {*METHODS, PEER}:
        print_methods(data, parts, len(seeds))
    if PAPER in parts:
        print_paper(data)


if __name__ == "__main__":
    main()
