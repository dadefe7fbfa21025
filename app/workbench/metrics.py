"""Counts turns and their first words, and writes those and the site's state for Prometheus.

The totals are in the database, so that every process gives those of the whole site.
"""

import collections
from collections.abc import Iterator
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.base.tables import Job
from app.engine.pipeline.tracing.trace import Trace
from app.plugins import PluginHealth
from app.workbench.tables import Counter, Outage

FIRST_WORD_BUCKETS = ("0.1", "0.25", "0.5", "1.0", "2.5", "5.0", "10.0", "30.0", "60.0", "+Inf")


def add(session: Session, traces: list[Trace]) -> None:
    totals = collections.defaultdict[str, float](float)
    for trace in traces:
        totals["turns"] += 1
        totals["errors"] += bool(trace.error)
        if trace.first_word_at:
            totals["first word"] += (seconds := trace.first_word_at - trace.start)
            for bucket in FIRST_WORD_BUCKETS:
                totals[f"first word {bucket}"] += seconds <= float(bucket)
    stored = {row.name: row for row in session.scalars(select(Counter))}
    for name, value in totals.items():
        session.add(row := stored.get(name) or Counter(name=name, value=0))
        row.value += value


class Metrics:
    """A collector, as prometheus_client knows them."""

    def __init__(self, session: Session, failing: list[Outage]) -> None:
        self._session, self._failing = session, failing

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

        session = self._session
        totals = collections.defaultdict(float, {row.name: row.value for row in session.scalars(select(Counter))})
        yield CounterMetricFamily("penstock_turns", "Turns and actions that have ended.", totals["turns"])
        yield CounterMetricFamily("penstock_turn_errors", "Those in which something failed.", totals["errors"])
        buckets = [(bucket, totals[f"first word {bucket}"]) for bucket in FIRST_WORD_BUCKETS]
        yield HistogramMetricFamily(
            "penstock_first_word_seconds", "From a turn's start to its first word.", buckets, totals["first word"]
        )
        labels = ["kind", "plugin", "hook"]
        calls = CounterMetricFamily("penstock_plugin_calls", "Calls of plugins.", labels=labels)
        errors = CounterMetricFamily("penstock_plugin_errors", "Those that failed.", labels=labels)
        for row in session.scalars(select(PluginHealth)):
            for hook, figures in row.hooks.items():
                calls.add_metric([row.kind, row.plugin_id, hook], sum(figures["counts"].values()))
                errors.add_metric([row.kind, row.plugin_id, hook], figures["errors"])
        failing = GaugeMetricFamily("penstock_failing", "Failures in a row, of what fails now.", labels=["kind", "id"])
        for outage in self._failing:
            failing.add_metric([outage.kind, outage.subject_id], outage.count)
        jobs = GaugeMetricFamily("penstock_jobs", "Background jobs of the last week.", labels=["kind", "state"])
        for kind, state, count in session.execute(
            select(Job.kind, Job.state, func.count()).group_by(Job.kind, Job.state)
        ):
            jobs.add_metric([kind, state], count)
        yield from (calls, errors, failing, jobs)
