"""Stores usage, health, outages, logs and traces. Turns hand them over, and one thread writes them once a second."""

import logging
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.base.database.sessions import Database
from app.base.signals import Announcement, Signals
from app.engine.json_data import Json
from app.engine.memory import MemoryCollector
from app.engine.pipeline.tracing.report import report_of
from app.engine.pipeline.tracing.trace import Trace
from app.engine.runtime.loaded import Key
from app.spending import Meter, UsageLine, add_usage
from app.workbench import health, metrics, outages, traces

FLUSH_SECONDS = 1
MAX_WAITING = 10_000
# A batch is given up after this many refusals. While the database is merely away, it is kept.
MAX_FAILURES = 30

log = logging.getLogger(__name__)
plugin_log = logging.getLogger("plugins")

LeftOut = Callable[[], dict[str, str]]


class _Batch(Struct):
    """What one transaction writes."""

    usage: list[UsageLine]
    updates: dict[Key, health.HealthUpdate]
    reports: list[tuple[Trace, Json]]
    traces: list[Trace]
    untraced: list[outages.CallOutcome]
    failures: int = 0


class TurnRecorder:
    def __init__(self, database: Database, meter: Meter, signals: Signals, *, keeps_metrics: bool) -> None:
        self._signals, self._keeps_metrics = signals, keeps_metrics
        self._database, self._meter = database, meter
        meter.flush = self._flush_if_possible
        signals.announced.connect(self._forget_deleted)
        signals.service_called.connect(self._add_untraced)
        self._turns: deque[tuple[Trace, LeftOut]] = deque(maxlen=MAX_WAITING)
        self._lines: deque[tuple[Key, float, str]] = deque(maxlen=MAX_WAITING)
        self._untraced: deque[outages.CallOutcome] = deque(maxlen=MAX_WAITING)
        # What could not be written yet. Newer turns wait behind it.
        self._batch: _Batch | None = None
        self._flushing, self._closed = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="penstock-recorder", daemon=True)
        self._thread.start()

    def add(self, trace: Trace, left_out: LeftOut) -> None:
        self._turns.append((trace, left_out))

    def add_log_line(self, key: Key, line: str) -> None:
        self._lines.append((key, time.time(), line))

    def read(self) -> Session:
        """A session that sees all that this process has recorded, as far as it can be stored."""
        self._flush_if_possible()
        return self._database.read()

    def flush(self) -> None:
        with self._flushing:
            self._write_batch()
            turns = [self._turns.popleft() for _ in range(len(self._turns))]
            lines = [self._lines.popleft() for _ in range(len(self._lines))]
            if turns or lines or self._untraced or self._meter.waiting:
                self._batch = self._batch_of(turns, lines)
                self._write_batch()

    def prune(self) -> None:
        with self._database.write() as session:
            traces.prune(session)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _add_untraced(self, kind: str, subject_id: str, cause: str) -> None:
        self._untraced.append(outages.CallOutcome(kind, subject_id, cause, time.time()))

    def _forget_deleted(self, change: Announcement) -> None:
        """A new plugin may get the same id."""
        if change.name in ("function.deleted", "tool.deleted"):
            self._flush_if_possible()
            with self._database.write() as session:
                outages.forget(session, change.name.partition(".")[0], str(change.subject_id))

    def _flush_if_possible(self) -> None:
        """On a full disk, admins' pages and /metrics must still open. The thread logs the cause."""
        with suppress(OperationalError):
            self.flush()

    def _run(self) -> None:
        closed, memory = False, MemoryCollector()
        while not closed:
            closed = self._closed.wait(FLUSH_SECONDS)
            try:
                self.flush()
                memory.collect_if_grown()
            except OperationalError as error:
                log.error("Usage and traces could not be stored yet: %s", error.orig)
            except Exception:
                log.exception("Usage and traces could not be stored")

    def _batch_of(self, turns: list[tuple[Trace, LeftOut]], lines: list[tuple[Key, float, str]]) -> _Batch:
        updates: defaultdict[Key, health.HealthUpdate] = defaultdict(health.HealthUpdate)
        for key, moment, line in lines:
            plugin_log.info("plugin=%s %s", key.module_name, line)
            updates[key].log.append([moment, line])
        reports: list[tuple[Trace, Json]] = []
        for trace, left_out in turns:
            for step in trace.steps:
                if step.plugin and step.kind != "event":
                    of_plugin = updates[step.plugin.live.key]
                    of_plugin.count(step, trace)
                    if step.printed or step.problems:
                        texts = [*"".join(step.printed).splitlines(), *(problem[0] for problem in step.problems)]
                        of_plugin.log += [
                            [trace.created_at, text] for text in map(trace.mask, texts[-health.LOG_LINES :])
                        ]
            # No page leads to any other.
            if trace.error or trace.keeps_content:
                reports.append((trace, report_of(trace, left_out())))
        untraced = [self._untraced.popleft() for _ in range(len(self._untraced))]
        return _Batch(self._meter.take_waiting(), updates, reports, [trace for trace, _ in turns], untraced)

    def _write_batch(self) -> None:
        if (batch := self._batch) is None:
            return
        try:
            with self._database.write() as session:
                add_usage(session, batch.usage)
                health.add(session, batch.updates)
                traces.add(session, batch.reports)
                changes = outages.add(session, batch.traces, batch.untraced)
                if self._keeps_metrics:
                    metrics.add(session, batch.traces)
        except Exception as error:
            batch.failures += not isinstance(error, OperationalError)
            self._batch = batch if batch.failures < MAX_FAILURES else None
            raise
        self._batch = None
        for change in changes:
            self._signals.announced.send(change)
