import sys
import weakref

import pytest

from app.engine import memory


class Cycle:
    def __init__(self, size):
        self.itself, self.image = self, b"x" * size


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_a_few_large_objects_in_cycles_are_freed():
    collector = memory.MemoryCollector()
    large = weakref.ref(Cycle(3 * memory.GROWTH_BYTES))
    collector.collect_if_grown()
    assert large() is None


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_what_was_still_in_use_at_the_first_collection_is_freed_by_a_second(monkeypatch):
    monkeypatch.setattr(memory, "AGAIN_SECONDS", 0)
    monkeypatch.setattr(memory.switch_interval, "running_turns", 0)
    collector = memory.MemoryCollector()
    large = weakref.ref(in_use := Cycle(3 * memory.GROWTH_BYTES))
    collector.collect_if_grown()
    del in_use
    collector.collect_if_grown()
    assert large() is None
