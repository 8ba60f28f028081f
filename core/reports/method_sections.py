"""Which sections each family of methods adds to the training report."""

from __future__ import annotations

from typing import Callable

from ..base.progress import Progress
from ..methods import SVM, Classical, ClassicalRegressor, SVMRegressor
from ..methods.forest.method import TreeEnsemble
from ..methods.mlp.method import Perceptron
from ..methods.prototypes.method import PrototypeMethod
from ..validation.training import Training
from .classical import classical_sections
from .document import Section
from .forest import forest_sections
from .mlp import mlp_sections
from .prototypes import prototype_sections
from .ridge import ridge_sections
from .svm import svm_regression_sections, svm_sections

_SECTIONS: dict[type, Callable[[Training, Progress], list[Section]]] = {
    Perceptron: mlp_sections,
    PrototypeMethod: prototype_sections,
    Classical: classical_sections,
    ClassicalRegressor: ridge_sections,
    TreeEnsemble: forest_sections,
    SVM: svm_sections,
    SVMRegressor: svm_regression_sections,
}


def method_sections(training: Training, progress: Progress) -> list[Section]:
    """Return the sections of the trained method's family. A method need not have any."""
    for family, sections in _SECTIONS.items():
        if isinstance(training.model.method, family):
            return sections(training, progress)
    return []
