"""The methods that a committee can hold, and the text that lists them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ...base.limits import Limit
from ...base.settings import Text
from ...base.wording import listed
from ..base import Method
from ..classical.method import FISHER, Classical
from ..classical.regression import ClassicalRegressor
from ..forest.method import EXTRA_TREES, Forest, ForestRegressor
from ..mlp.method import MLP, MLPRegressor
from ..prototypes.lvq import LVQ
from ..svm.method import SVM, SVMRegressor

MEMBERS = Limit("members", 32)
NETWORK, TREES, PROTOTYPES, KERNEL, LINEAR = "network", "trees", "lvq", "svm", "linear"
DEEP_NETWORK = "deep network"
NEED_SCIKIT_LEARN = (TREES, KERNEL)
_PLAIN = " without context"

# Model files hold these names. A name's settings may change, but not how its snapshot is read.
CLASSIFIERS: dict[str, Method] = {
    NETWORK: MLP(noise=0.25),
    DEEP_NETWORK: MLP(hidden="128,64", noise=0.15),
    TREES: Forest(kind=EXTRA_TREES, leaf_size=2, tree_samples=10_000),
    PROTOTYPES: LVQ(),
    KERNEL: SVM(cost=5, gamma_factor=2, most_samples=4_000),
    LINEAR: Classical(method=FISHER),
}
REGRESSORS: dict[str, Method] = {
    NETWORK: MLPRegressor(noise=0.5),
    DEEP_NETWORK: MLPRegressor(hidden="128,64", noise=0.4),
    TREES: ForestRegressor(kind=EXTRA_TREES, tree_samples=10_000),
    KERNEL: SVMRegressor(most_samples=3_000),
    LINEAR: ClassicalRegressor(),
}


class Member(NamedTuple):
    name: str
    weight: float = 1.0
    sees_context: bool = True


class MemberList(Text):
    """Text such as `network = 2, trees without context`, with names from `known`."""

    def __init__(self, known: Iterable[str]) -> None:
        self.known = tuple(known)
        super().__init__(
            "Members",
            ", ".join(self.known),
            f"Any of {', '.join(self.known)}, parted by commas. Each may be followed by “without "
            "context”, and by a weight, as in “network = 2, trees without context = 1”.",
        )

    def checked(self, value: Any) -> str:
        text = super().checked(value)
        self.parse(text)
        return text

    def parse(self, text: str) -> list[Member]:
        """Return the members, with weights that sum to one."""
        pattern = rf"\s*({'|'.join(self.known)})({_PLAIN})?\s*(?:=\s*(\d{{1,9}}(?:\.\d+)?)\s*)?"
        MEMBERS.check(text.count(",") + 1, "The committee")
        matches = [re.fullmatch(pattern, item.lower(), re.ASCII) for item in text.split(",")]
        members = [Member(it[1], float(it[3] or 1), not it[2]) for it in matches if it]
        total = sum(member.weight for member in members)
        if len(members) < len(matches) or not total:
            raise self.refusal(text, f"a list of {listed(self.known)}, with weights not all 0")
        return [member._replace(weight=member.weight / total) for member in members]
