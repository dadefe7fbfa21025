"""Sets the interpreter's switch interval by how many turns run, and by whether some work would hold the others up.

A thread that waits for the interpreter's lock wakes once every interval to ask for it. With hundreds waiting, the
asking takes more time than the work. But beside work that never pauses, a turn loses one interval at each read and
write. `benchmarks/tuning.py` measures the first, and `benchmarks/bystander.py` the second.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERVAL_FOR_EACH = 0.003
LONGEST_INTERVAL = 0.05
INTERVAL_BESIDE_LONG_WORK = 0.0002
# With more, that interval grows quickly, since each of them asks.
FEW_TURNS = 8

_usual_interval = sys.getswitchinterval()
_lock = threading.Lock()
running_turns = _long_works = 0


def change(step: int, long_works: int = 0) -> None:
    global running_turns, _long_works
    with _lock:
        running_turns, _long_works = running_turns + step, _long_works + long_works
        interval = min(max(running_turns * INTERVAL_FOR_EACH, _usual_interval), LONGEST_INTERVAL)
        if _long_works:
            interval = min(interval, INTERVAL_BESIDE_LONG_WORK * max(running_turns / FEW_TURNS, 1) ** 2)
        sys.setswitchinterval(interval)


def yield_if_alone() -> None:
    """Lets a waiting thread run now. Among other turns, it would cost this one its place in the queue."""
    if running_turns == 1:
        time.sleep(0)


@contextmanager
def long_work() -> Iterator[None]:
    """For work that may compute for a second or more without a pause."""
    change(0, +1)
    try:
        yield
    finally:
        change(0, -1)
