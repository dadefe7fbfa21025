"""Tracks the connections, embedding models and plugins that are failing now, for admins' pages and /metrics."""

import re
import time
from collections.abc import Iterator

from msgspec import Struct
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.base.signals import Announcement
from app.base.snapshot import Snapshot
from app.engine.pipeline.tracing.privacy import concealed
from app.engine.pipeline.tracing.trace import Trace
from app.engine.runtime.loaded import Key
from app.knowledge import Embedders
from app.models import Providers
from app.plugins import StoredPlugins
from app.workbench.tables import Outage

# Fewer can be bad luck.
FAILURES_IN_A_ROW = 3
SHOWN_SECONDS = 86400
MAX_CAUSE_CHARS = 500
# This is how a filter that works refuses a message.
_RAISED_BY_PLUGIN = re.compile(r'File "function_\w+".*\n.*\braise\b.*\n(?!  File)')


class CallOutcome(Struct):
    """A call that worked has no cause."""

    kind: str
    subject_id: str
    cause: str
    at: float
    trace_id: str = ""


def add(session: Session, traces: list[Trace], untraced: list[CallOutcome]) -> list[Announcement]:
    """Returns what is to be announced once it is stored."""
    if not (traces or untraced):
        return []
    stored = {(row.kind, row.subject_id): row for row in session.scalars(select(Outage))}
    rows, changes = dict(stored), []
    for trace in traces:
        if rows or trace.error or any(trace.connections.values()):
            for key, cause in dict(_outcomes(trace)).items():
                changes += _count(rows, CallOutcome(*key, trace.mask(cause), trace.created_at, trace.id))
    for outcome in untraced:
        changes += _count(rows, outcome)
    for key, row in stored.items():
        if rows.get(key) is not row:
            session.delete(row)
    session.flush()
    session.add_all(rows.values())
    return changes


def failing(session: Session, snapshot: Snapshot, embedders: Embedders) -> list[Outage]:
    """Without those that were deleted or switched off, or that nobody has called for a day."""
    query = select(Outage).where(Outage.count >= FAILURES_IN_A_ROW, Outage.last_at > time.time() - SHOWN_SECONDS)
    return [row for row in session.scalars(query.order_by(Outage.began_at)) if _is_in_use(row, snapshot, embedders)]


def forget(session: Session, kind: str, subject_id: str) -> None:
    session.execute(delete(Outage).filter_by(kind=kind, subject_id=subject_id))


def _count(rows: dict[tuple[str, str], Outage], outcome: CallOutcome) -> list[Announcement]:
    key = outcome.kind, outcome.subject_id
    if not outcome.cause:
        ended = rows.pop(key, None)
        return [_announcement("outage.ended", ended)] if ended and ended.count >= FAILURES_IN_A_ROW else []
    row = rows[key] = rows.get(key) or Outage(kind=key[0], subject_id=key[1], count=0, began_at=outcome.at)
    row.count, row.trace_id, row.last_at = row.count + 1, outcome.trace_id, outcome.at
    row.cause = outcome.cause[:MAX_CAUSE_CHARS]
    return [_announcement("outage.started", row)] if row.count == FAILURES_IN_A_ROW else []


def _outcomes(trace: Trace) -> Iterator[tuple[tuple[str, str], str]]:
    """Each with the cause of its failure, or none. For a plugin, a failure comes after its other steps."""
    for connection_id, cause in trace.connections.items():
        yield ("connection", connection_id), concealed(cause, None, frozenset())
    for step in sorted(trace.steps, key=lambda step: bool(step.problems)):
        if step.plugin and not (key := step.plugin.live.key).is_draft:
            cause, frames, *_ = step.problems[0] if step.problems else ("", "")
            yield key, "" if step.kind in ("inlet", "request") and _RAISED_BY_PLUGIN.search(frames) else cause


def _is_in_use(row: Outage, snapshot: Snapshot, embedders: Embedders) -> bool:
    if row.kind == "embeddings":
        return any(embedder.model == row.subject_id for embedder in embedders.in_use(snapshot))
    if row.kind == "connection":
        return row.subject_id in snapshot[Providers].by_id
    plugin = snapshot[StoredPlugins].get(Key("tool" if row.kind == "tool" else "function", row.subject_id))
    return plugin is not None and plugin.is_active


def _announcement(name: str, row: Outage) -> Announcement:
    facts = {"cause": row.cause, "count": row.count, "reference": row.trace_id}
    return Announcement(name, None, row.subject_id, facts, row.kind)
