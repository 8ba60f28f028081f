"""The tables of whole mapping tasks: the automatic method, neighbours, quantities and fractions."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np

import terraglass.core as tg
from accuracy_tables import print_header, print_row, spread
from coarse_scene import NORTH_CAROLINA, CoarseScene
from made_scenes import MADE_SCENES
from task_scores import (
    AMOUNT_SPLITS,
    CLASS_SCORES,
    CLAY,
    SAND,
    interval_coverage,
    kriging_score,
    map_score,
    map_scores,
    pooled_score,
    without_scikit_learn,
)
from tasks import (
    SPLIT_TASKS,
    ebergoetzen_splits,
    nc_points,
    nc_polygons,
    patterson,
    sample_project,
    split_task,
)
from terraglass.core.methods import REGRESSORS
from terraglass.core.methods.committee.automatic import Automatic, AutomaticRegressor

AUTOMATIC_COLUMNS = ("Default forest", "Automatic", "Automatic, without scikit-learn")


def print_tasks(data: Path, folder: Path, seeds: range) -> None:
    """Accuracy and macro F1 on the tasks that are split in space, beside the rivals'."""
    print_header(
        "Task",
        "Default forest",
        "Best simple recipe",
        "Automatic",
        "Confidence gap",
        "Without scikit-learn",
    )
    rows = []
    for name in SPLIT_TASKS:
        task = split_task(name, data, folder)
        recorded = json.loads((data / "tasks" / name / "task.json").read_text())["release_2"]
        simple = [
            (it["accuracy"], it["macro_f1"]) for k, it in recorded.items() if k != "automatic"
        ]

        def mean_scores(family, task=task):
            return 100 * np.mean([map_scores(task, family(seed=seed)) for seed in seeds], axis=0)

        forest, automatic = mean_scores(tg.Forest), mean_scores(Automatic)
        with without_scikit_learn():
            rows.append([*forest[:2], *max(simple), *automatic, *mean_scores(Automatic)[:2]])
        _print_task(f"`{name}`", rows[-1])
    _print_task("**Mean**", np.mean(rows, axis=0))
    errors = 100 - np.array(rows)
    fewer = (1 - np.mean(errors[:, 4] / errors[:, column]) for column in (0, 2))
    print("\nFewer errors: {:.0%} than the forest, {:.0%} than the best simple one".format(*fewer))


def _print_task(name: str, figures) -> None:
    pairs = ["{:.1f} / {:.1f}".format(*figures[at : at + 2]) for at in (0, 2, 4, 7)]
    print_row(name, *pairs[:3], f"{figures[6]:+.1f}", pairs[3])


def print_automatic(data: Path, folder: Path, seeds: range) -> None:
    print_header("Task", *AUTOMATIC_COLUMNS)
    for name, score in CLASS_SCORES.items():
        columns = [
            [score(data, folder, family(seed=seed)) for seed in seeds]
            for family in (tg.Forest, Automatic)
        ]
        with without_scikit_learn():
            columns.append([score(data, folder, Automatic(seed=seed)) for seed in seeds])
        print_row(name, *map(spread, columns))


def print_amounts(data: Path, folder: Path, seeds: range) -> None:
    print_header(
        "Task",
        "Default forest",
        "Ordinary kriging",
        "Linear regression kriging",
        "Automatic",
        "Without scikit-learn",
    )
    rows = []
    for name, make in AMOUNT_SPLITS.items():
        scores = []
        for seed in seeds:
            splits = make(data, seed)
            rivals = [kriging_score(splits, it) for it in (None, tg.ClassicalRegressor())]
            forest = pooled_score(splits, tg.ForestRegressor(seed=seed))
            own = pooled_score(splits, AutomaticRegressor(seed=seed))
            with without_scikit_learn():
                scores.append(
                    [forest, *rivals, own, pooled_score(splits, AutomaticRegressor(seed=seed))]
                )
        rows.append(np.mean(scores, axis=0))
        print_row(name, *map("{:.3f}".format, rows[-1]))
    print_row("**Mean**", *map("{:.3f}".format, np.mean(rows, axis=0)))


def print_intervals(data: Path, folder: Path, seeds: range) -> None:
    """Intervals need a cross-validation inside each split, so one seed has to do."""
    print_header("Task", "Test samples", "Within their 90 % interval, %")
    rows = []
    for name, make in AMOUNT_SPLITS.items():
        splits = make(data, 0)
        count = sum(len(test) for _, test in splits)
        rows.append((count, 100 * interval_coverage(splits, AutomaticRegressor(), folder)))
        print_row(name, f"{count:,}", f"{rows[-1][1]:.1f}")
    counts, shares = np.transpose(rows)
    print_row("**All**", f"{counts.sum():,.0f}", f"{np.average(shares, weights=counts):.1f}")


def print_made(data: Path, folder: Path, seeds: range) -> None:
    """Each seed makes another scene."""
    print_header("Made scene", *AUTOMATIC_COLUMNS)
    for name, make in MADE_SCENES.items():
        rows = []
        for seed in seeds:
            own = folder / f"{name}_{seed}"
            own.mkdir()
            task = make(own, seed)
            row = [map_score(task, family(seed=seed)) for family in (tg.Forest, Automatic)]
            with without_scikit_learn():
                rows.append([*row, map_score(task, Automatic(seed=seed))])
        print_row(name.replace("_", " ").capitalize(), *map(spread, zip(*rows)))


def print_neighbours(data: Path, folder: Path, seeds: range) -> None:
    tasks = {
        "North Carolina, polygons": nc_polygons(data, folder),
        "North Carolina, points": nc_points(data, folder),
        "Patterson": patterson(data, folder),
        "Berlin": split_task("berlin_hymap", data, folder),
        "Zurich": split_task("zurich_quickbird", data, folder),
        "Fergana": split_task("fergana_crops", data, folder),
        "Sample project": sample_project(data, folder),
    }
    print_header("Method", *tasks)
    for name, family in (("Network", tg.MLP), ("Forest", tg.Forest)):
        for label, options in (
            ("", {}),
            (", `CONTEXT=1,3,7`", {"context": "1,3,7"}),
            (", `SMOOTH=2`", {"smooth": 2}),
        ):
            scores = (
                [map_score(it, family(seed=seed), **options) for seed in seeds]
                for it in tasks.values()
            )
            print_row(name + label, *map(spread, scores))


def print_quantities(data: Path, folder: Path, seeds: range) -> None:
    sand, clay = (
        [ebergoetzen_splits(data, seed, field) for seed in seeds] for field in (SAND, CLAY)
    )
    print_header("Method", "Sand, R²", "Clay, R²", "Sand within its 90 % interval, %")
    for family in REGRESSORS.values():
        methods = [family(seed=seed) for seed in seeds]
        scores = (spread(list(map(pooled_score, own, methods)), 3, 1) for own in (sand, clay))
        # Intervals need a cross-validation inside each split, so one seed has to do.
        print_row(
            methods[0].name, *scores, spread([interval_coverage(sand[0], methods[0], folder)])
        )


def print_fractions(data: Path, folder: Path, seeds: range) -> None:
    scene = CoarseScene(data, folder)
    print_header("Fractions learned from", "RMSE, points")
    for name, stack, labels in (
        ("A finer raster of classes", scene.stack, scene.labels),
        ("Polygons, on the 28.5 m image", NORTH_CAROLINA.stack(data), scene.polygons),
        ("Polygons, on the coarse image", scene.stack, scene.polygons),
    ):
        errors = [scene.error(tg.sample_fractions(stack, labels, seed=it), it) for it in seeds]
        print_row(name, spread(errors, factor=1))
    print_row("Nothing: always the mean", spread([np.sqrt(scene.shares.var(axis=0).mean())]))


TABLES = {
    "tasks": print_tasks,
    "auto": print_automatic,
    "made": print_made,
    "neighbours": print_neighbours,
    "amounts": print_amounts,
    "intervals": print_intervals,
    "quantities": print_quantities,
    "fractions": print_fractions,
}
