import threading

import numpy as np
import pytest

from clouds import clouds
from terraglass.core.classifiers import SVM, Forest
from terraglass.core.classifiers.native import cancellable
from terraglass.core.errors import CancelledError
from terraglass.core.progress import SILENT, Progress


def test_cancelling_does_not_wait_for_the_native_code():
    started, release = threading.Event(), threading.Event()
    with pytest.raises(CancelledError):
        cancellable(lambda: started.set() or release.wait(), Progress(is_cancelled=started.is_set))
    release.set()


def test_an_error_in_the_native_code_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        cancellable(lambda: 1 / 0, SILENT)


@pytest.mark.parametrize("classifier", [Forest(trees=20, leaf_size=5), SVM(cost=1)], ids=repr)
def test_balancing_finds_more_of_a_rare_class(classifier):
    values, labels, tests, truth = clouds(2, size=400, apart=0.5)
    kept = (labels == 1) | (np.arange(len(labels)) < 30)
    plain, balanced = (
        classifier.changed({"balance_classes": balance})
        .fit(values[kept], labels[kept])
        .score(tests[truth == 0], truth[truth == 0])
        for balance in (False, True)
    )
    assert balanced > plain + 0.1
