import numpy as np
import pytest

from clouds import clouds
from terraglass.core.methods import SVM, Forest


@pytest.mark.parametrize("classifier", [Forest(trees=20, leaf_size=5), SVM(cost=1)], ids=repr)
def test_balancing_finds_more_of_a_rare_class(classifier):
    values, labels, tests, truth = clouds(2, size=400, apart=0.5)
    kept = (labels == 1) | (np.arange(len(labels)) < 30)
    plain, favoured, balanced = (
        classifier.changed({"balance": balance})
        .fit(values[kept], labels[kept])
        .score(tests[truth == 0], truth[truth == 0])
        for balance in ("As sampled", "Favour rare classes", "Equal weights")
    )
    assert balanced > plain + 0.1
    assert plain < favoured < balanced
