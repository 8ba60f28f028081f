"""What the fuzzers share: damage to any file, and a cap on each case's time and memory."""

import faulthandler
import os
import tracemalloc
from contextlib import contextmanager

MOST_BYTES, MOST_SECONDS = 200e6, 20


def case_count(usual):
    return int(os.environ.get("TERRAGLASS_FUZZ_CASES", usual))


def damage_bytes(content, dice):
    content = bytearray(content)
    for _ in range(dice.randint(1, 4)):
        at = dice.randrange(len(content))
        content[at : at + dice.choice((0, 1, 1, 1, 30))] = dice.randbytes(1)
    return bytes(content[: dice.randrange(len(content))] if dice.random() < 0.1 else content)


@contextmanager
def capped(seed):
    tracemalloc.start()
    faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)  # ends a hang
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES, seed
    finally:
        faulthandler.cancel_dump_traceback_later()
        tracemalloc.stop()
