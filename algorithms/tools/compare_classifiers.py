"""Compare the methods for classes, and those for a quantity."""

from __future__ import annotations

from ...core.targets.target import CLASSES, QUANTITY
from ..base import Group
from ..comparer import Comparer


class CompareClassifiers(Comparer):
    key = "compare_classifiers"
    title = "Compare classifiers"
    summary = (
        "Trains several methods on the same repeated splits of your areas, and ranks them by "
        "accuracy on the areas held out. Use it to choose a method for your data.\n\n"
        "It gives each method's training and validation accuracy with their spread, its accuracy "
        "by class, its speed and its map, says which differences are clear, and can save the best "
        "model."
    )
    section = Group.TRAIN
    keywords = ("methods", "benchmark", "best", "model selection", "cross-validation", "accuracy")
    kind, figures, by_class = CLASSES, ("ACCURACY", "AUC"), True


class CompareRegressors(Comparer):
    key = "compare_regressors"
    title = "Compare regression methods"
    summary = (
        "Trains several regression methods on the same repeated splits of your samples, and ranks "
        "them by R² on the samples held out. Use it to choose a method for a quantity such as clay "
        "or biomass.\n\nIt gives each method's errors with their spread, its speed and its map, "
        "says which differences are clear, and can save the best model with its intervals."
    )
    section = Group.REGRESS
    keywords = ("regression", "methods", "benchmark", "best", "model selection", "cross-validation")
    kind, figures = QUANTITY, ("R2", "RMSE")
