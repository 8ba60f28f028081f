import threading

import pytest

from terraglass.core.base.errors import CancelledError
from terraglass.core.base.parallel import cancellable
from terraglass.core.base.progress import SILENT, Progress


def test_cancelling_does_not_wait_for_the_native_code():
    started, release = threading.Event(), threading.Event()
    with pytest.raises(CancelledError):
        cancellable(lambda: started.set() or release.wait(), Progress(is_cancelled=started.is_set))
    release.set()


def test_an_error_in_the_native_code_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        cancellable(lambda: 1 / 0, SILENT)
