"""The sections that each family of methods adds to the training report."""

from __future__ import annotations

from typing import Callable

import numpy as np

from ..base.errors import InputError
from ..base.progress import Progress
from ..base.rows import thinned
from ..base.wording import counted, percent
from ..figures.network import FigureView, network_png
from ..methods import SVM, Classical, ClassicalRegressor, SVMRegressor
from ..methods.classical.covariance import covariance_notes
from ..methods.forest.method import TreeEnsemble
from ..methods.mlp.method import Perceptron
from ..methods.mlp.network import Network
from ..methods.prototypes.method import PrototypeMethod
from ..models.model import Model
from ..targets.quantity import Quantity
from ..validation.training import Training
from .document import Bullets, Caution, Element, Picture, ReportTable, Section, TableCell
from .prototypes import prototype_sections
from .sample_plots import signatures
from .tables import class_cells

_HOW_TO_READ = (
    "Each node is drawn as the map of its values, and a large layer shows its strongest nodes. "
    "A hidden node that looks like an input, or like its negative, is driven by it. “Node layers” "
    "gives these maps in full, “Animate training” shows how they formed, and “Simplify a model” "
    "copies the network into a few distinct nodes."
)

_EQUATION = (
    "Multiply each input by its coefficient, and add the constant. A category counts as 1 where it "
    "is present, and a direction as its cosine (north) and sine (east). Correlated inputs share "
    "their effect, so a single coefficient can mislead."
)


def method_sections(training: Training, progress: Progress) -> list[Section]:
    """Return the sections of the trained method's family. A method need not have any."""
    for family, sections in _SECTIONS.items():
        if isinstance(training.model.method, family):
            return sections(training, progress)
    return []


def mlp_sections(training: Training, progress: Progress) -> list[Section]:
    model = training.model
    final = model.snapshot()
    network = Network.from_snapshot(
        final, len(model.encoding.feature_names), len(model.target.output_names)
    )
    weights = len(network.flat())
    blocks: list[Element] = [
        f"A {network.describe()} network of {weights:,} weights, after epoch {final.epoch}."
    ]
    if final.info.get("diverged"):
        blocks.append(Caution("Training diverged and was stopped early. Lower the learning rate."))
    try:
        png = network_png(
            model, training.stack, view=FigureView(most=6), progress=progress.part(0, 0.5)
        )
        blocks.append(Picture(png, _HOW_TO_READ))
    except InputError as error:
        # The model is sound even where the rest of the scene is empty or cannot be read.
        blocks.append(Caution(f"The network could not be drawn. {error}"))
    return [Section("The network", blocks)]


def classical_sections(training: Training, progress: Progress) -> list[Section]:
    model = training.model
    arrays = model.snapshot().arrays
    found = [Section("Class signatures", signatures(training.samples))]
    if "shrinkage" in arrays:
        notes = covariance_notes(arrays, model.encoding, model.legend.names)
        blocks: list[Element] = [
            Bullets(notes) if notes else "All were used as the samples give them."
        ]
        if arrays["shrinkage"][1:].any():
            blocks.append(_shrinkage_table(training))
        found.append(Section("Covariances", blocks))
    if "whitenings" in arrays and (reject := model.method.checked_settings()["reject"]):
        found.append(Section("Rejection", [_rejection(training, reject)]))
    return found


def _shrinkage_table(training: Training) -> ReportTable:
    arrays = training.model.snapshot().arrays
    columns = training.samples.class_counts(), arrays["singular"][1:], arrays["shrinkage"][1:]
    rows: list[list[str | TableCell]] = [
        [name, f"{count:,}", "yes" if singular else "no", percent(amount, 0)]
        for name, count, singular, amount in zip(class_cells(training.model.legend), *columns)
    ]
    caption = (
        "A covariance is singular if the class has no more samples than there are inputs, or does "
        "not vary in some direction, as when it lacks a category. At 100 % a class uses the pooled "
        "covariance."
    )
    return ReportTable(["Class", "Samples", "Singular", "Shrinkage"], rows, caption)


def _rejection(training: Training, reject: float) -> str:
    model, values = training.model, training.samples.values
    mapped = model.predict_samples(thinned(values, 5_000))
    return (
        f"A cell is left without a class if it lies farther out than all but {100 * reject:g} % of "
        f"its class's Gaussian. That rejects {percent(np.mean(mapped == len(model.legend)))} of "
        "the training samples. Validation counts a rejected sample as an error."
    )


def ridge_sections(training: Training, progress: Progress) -> list[Section]:
    model = training.model
    target, arrays = model.target, model.snapshot().arrays
    if "penalty" not in arrays or not isinstance(target, Quantity):
        return []
    coefficients, constant = equation(model, target)
    terms = [("Constant", constant), *zip(model.encoding.feature_names, coefficients)]
    rows: list[list[str | TableCell]] = [[name, f"{value:.6g}"] for name, value in terms]
    subject = f"The natural logarithm of “{target.name}”" if target.log else f"“{target.name}”"
    summary = f"{subject} is the sum of these terms. The penalty is {arrays['penalty'][0]:.3g}."
    summary += " The constant includes the correction to the mean." * target.log
    return [
        Section("The equation", [summary, ReportTable(["Term", "Coefficient"], rows, _EQUATION)])
    ]


def equation(model: Model, target: Quantity) -> tuple[np.ndarray, float]:
    """Return each feature's coefficient and the constant, with all scaling undone."""
    arrays = model.snapshot().arrays
    inputs = [model.encoding.inputs[position] for position in model.encoding.feature_inputs]
    coefficients = target.scale * arrays["weights"][0] * [entry.factor for entry in inputs]
    shift = coefficients @ [entry.offset for entry in inputs]
    return coefficients, float(target.shift + target.scale * arrays["biases"][0] - shift)


def forest_sections(training: Training, progress: Progress) -> list[Section]:
    splits = training.model.snapshot().arrays["sizes"][:, 0]
    size = f"{counted(len(splits), 'tree')} of {splits.min():,} to {splits.max():,} splits"
    reading = (
        "A cell's confidence follows from how the trees' votes are divided."
        if "confidence" in training.model.target.products
        else "A cell's value is the mean of the trees' values."
    )
    return [Section("The trees", [f"The forest has {size}. {reading}"])]


def svm_sections(training: Training, progress: Progress) -> list[Section]:
    arrays, legend = training.model.snapshot().arrays, training.model.legend
    vectors = np.bincount(arrays["labels"], minlength=len(legend))
    rows: list[list[str | TableCell]] = [
        [name, f"{used:,}", f"{count:,}", percent(count / used, 0)]
        for name, used, count in zip(class_cells(legend), arrays["sample_counts"], vectors)
    ]
    summary = (
        f"The boundaries rest on {counted(int(vectors.sum()), 'support vector')}: the samples on "
        "or across a margin. Classifying takes time in proportion. "
        f"Gamma is {arrays['gamma'][0]:.3g}."
    )
    caption = "A high share means that the class overlaps others, or that gamma is too high."
    table = ReportTable(["Class", "Samples used", "Support vectors", "Share"], rows, caption)
    return [Section("Support vectors", [summary, table])]


def svm_regression_sections(training: Training, progress: Progress) -> list[Section]:
    arrays = training.model.snapshot().arrays
    summary = (
        f"The surface rests on {counted(len(arrays['vectors']), 'support vector')} among "
        f"{arrays['sample_counts'][0]:,} samples: those that it misses by the tolerance or more. "
        f"Mapping takes time in proportion. Gamma is {arrays['gamma'][0]:.3g}."
    )
    return [Section("Support vectors", [summary])]


_SECTIONS: dict[type, Callable[[Training, Progress], list[Section]]] = {
    Perceptron: mlp_sections,
    PrototypeMethod: prototype_sections,
    Classical: classical_sections,
    ClassicalRegressor: ridge_sections,
    TreeEnsemble: forest_sections,
    SVM: svm_sections,
    SVMRegressor: svm_regression_sections,
}
