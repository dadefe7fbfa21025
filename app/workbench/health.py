"""Sums up each plugin's calls, errors, times and log lines. The recorder writes them; the Activity tab reads them."""

import math
from collections import Counter, defaultdict
from itertools import accumulate
from typing import Any

from msgspec import Struct, field
from sqlalchemy.orm import Session

from app.engine.json_data import Json, storable
from app.engine.pipeline.tracing.trace import Step, Trace
from app.engine.runtime.calls.printed import MAX_LINE_CHARS
from app.engine.runtime.loaded import Key
from app.plugins import PluginHealth, StoredPlugin

LOG_LINES = 200
# Times are counted in steps of this ratio, so that the median needs no list of all calls.
RATIO = 1.2


class HealthUpdate(Struct):
    seconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: Counter[str] = field(default_factory=Counter)
    log: list[list[Any]] = []

    def count(self, step: Step, trace: Trace) -> None:
        self.seconds[step.kind].append(step.own_seconds(trace.start + trace.seconds))
        if step.problems:
            self.errors[step.kind] += 1


class HookHealth(Struct):
    name: str
    calls: int
    errors: int
    typical: float
    worst: float


def add(session: Session, updates: dict[Key, HealthUpdate]) -> None:
    for key, new in updates.items():
        row = session.get(PluginHealth, key) or PluginHealth(kind=key.kind, plugin_id=key.id, hooks={}, log=[])
        if session.get(StoredPlugin, key):
            hooks = {
                name: _joined(row.hooks.get(name, {}), times, new.errors[name]) for name, times in new.seconds.items()
            }
            lines = [[moment, storable(text[:MAX_LINE_CHARS])] for moment, text in new.log[-LOG_LINES:]]
            row.hooks, row.log = row.hooks | hooks, (row.log + lines)[-LOG_LINES:]
            session.add(row)


def read(session: Session, key: Key) -> tuple[list[HookHealth], list[Any]]:
    row = session.get(PluginHealth, key)
    return ([_summary(name, hook) for name, hook in row.hooks.items()], row.log) if row else ([], [])


def _joined(hook: Json, times: list[float], errors: int) -> Json:
    powers = Counter([round(math.log(max(seconds, 1e-6), RATIO)) for seconds in times])
    counts = Counter(hook.get("counts", {})) + Counter({str(power): count for power, count in powers.items()})
    return {
        "counts": dict(counts),
        "errors": hook.get("errors", 0) + errors,
        "worst": max(hook.get("worst", 0), *times),
    }


def _summary(name: str, hook: Json) -> HookHealth:
    powers = sorted(map(int, hook["counts"]))
    so_far = list(accumulate(hook["counts"][str(power)] for power in powers))
    middle = next(power for power, count in zip(powers, so_far, strict=True) if count >= so_far[-1] / 2)
    return HookHealth(name, so_far[-1], hook["errors"], min(RATIO**middle, hook["worst"]), hook["worst"])
