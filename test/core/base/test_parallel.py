import gc
import threading

import pytest

from terraglass.core.base.errors import CancelledError
from terraglass.core.base.parallel import PAUSED_COLLECTION, cancellable
from terraglass.core.base.progress import SILENT, Progress


def test_cancelling_does_not_wait_for_the_native_code():
    started, release = threading.Event(), threading.Event()
    with pytest.raises(CancelledError):
        cancellable(lambda: started.set() or release.wait(), Progress(is_cancelled=started.is_set))
    release.set()


def test_an_error_in_the_native_code_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        cancellable(lambda: 1 / 0, SILENT)


def test_garbage_collection_resumes_when_the_last_pause_ends():
    with PAUSED_COLLECTION:
        with PAUSED_COLLECTION:
            pass
        assert not gc.isenabled()
    assert gc.isenabled()
