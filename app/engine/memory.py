"""Sets up the allocator, and gives memory back after large turns. The recorder checks for those each second.

A finished turn stays in reference cycles, with its images. Python collects by the number of objects, not their size, so
it would let hundreds of those pile up.
"""

import ctypes
import gc
import math
import mmap
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from app.engine import switch_interval

T = TypeVar("T")
GROWTH_BYTES = 32 << 20
# What a running turn takes, with its threads. Looking for garbage in that would only hold a crowd up.
TURN_BYTES = 256 << 10
# What made it grow may still be at work, and need not be a turn: an import, a rendering, a burst of requests.
AGAIN_SECONDS = 10
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_allocator() -> None:
    """Left alone, glibc keeps the 19 MB of a password's hash for good, and a heap for each of many threads."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for parameter, value in {_M_MMAP_THRESHOLD: 1 << 20, _M_TRIM_THRESHOLD: 2 << 20, _M_ARENA_MAX: 2}.items():
            mallopt(parameter, value)


@contextmanager
def importing() -> Iterator[None]:
    """Imports make no garbage, and looking for it would take a tenth of the start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def with_large_stack(work: Callable[[], T]) -> T:
    """Python keeps frames in chunks of 16 KB, and maps and unmaps one whenever a call crosses their edge.

    A start would do that 4,000 times. This frame claims to be large, so it gets a chunk with room for all that follow.
    """
    return work()


with_large_stack.__code__ = with_large_stack.__code__.replace(co_stacksize=1 << 15)


class MemoryCollector:
    def __init__(self) -> None:
        self._when_idle = self._last = _resident_bytes()
        self._again_at = math.inf

    def collect_if_grown(self) -> None:
        is_idle = switch_interval.running_turns == 0
        allowed = GROWTH_BYTES + switch_interval.running_turns * TURN_BYTES
        has_grown = _resident_bytes() > (self._when_idle if is_idle else self._last) + allowed
        if has_grown or (is_idle and time.monotonic() >= self._again_at):
            gc.collect()
            # Only glibc has it.
            getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
            self._last = _resident_bytes()
            self._when_idle = self._last if is_idle else self._when_idle
            self._again_at = time.monotonic() + AGAIN_SECONDS if has_grown else math.inf


def _resident_bytes() -> int:
    """Zero, except on Linux."""
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    return 0
