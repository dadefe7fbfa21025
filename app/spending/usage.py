"""Adds up messages, tokens and cost by day. The meter and the recorder write them; the Usage page reads them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.spending.tables import Usage

DAY = 86400
COUNTS = ("messages", "input_tokens", "output_tokens", "cost", "estimated", "unpriced")
_KEY = ("group_id", "day", "user_id", "model_id", "key_id")


class UsageLine(NamedTuple):
    group_ids: list[str]
    day: int
    user_id: str
    model_id: str
    key_id: str
    # In the order of COUNTS.
    counts: tuple[float, ...]


def add_usage(session: Session, lines: list[UsageLine]) -> None:
    by_key: defaultdict[tuple[object, ...], list[tuple[float, ...]]] = defaultdict(list)
    for line in lines:
        for group_id in ("", *line.group_ids):
            by_key[group_id, line.day, line.user_id, line.model_id, line.key_id].append(line.counts)
    _add_counts(session, by_key)


def rename_models(session: Session, new_ids: dict[str, str]) -> None:
    """What a model has used goes with it, and not to the next model that gets its old id."""
    by_key, moved = defaultdict(list), Usage.model_id.in_(new_ids)
    columns = select(*(getattr(Usage, name) for name in (*_KEY, *COUNTS)))
    for group_id, day, user_id, model_id, key_id, *counts in session.execute(columns.where(moved)):
        by_key[group_id, day, user_id, new_ids[model_id], key_id].append(tuple(counts))
    session.connection().execute(delete(Usage).where(moved))
    _add_counts(session, by_key)


def _add_counts(session: Session, by_key: Mapping[Any, list[tuple[float, ...]]]) -> None:
    if not by_key:
        return
    rows = [
        dict(zip((*_KEY, *COUNTS), (*key, *map(sum, zip(*counts, strict=True))), strict=True))
        for key, counts in by_key.items()
    ]
    insert = import_module(f"sqlalchemy.dialects.{session.get_bind().dialect.name}").insert(Usage)
    added = {name: getattr(Usage, name) + insert.excluded[name] for name in COUNTS}
    session.connection().execute(insert.on_conflict_do_update(index_elements=_KEY, set_=added), rows)


def sums(session: Session, by: Sequence[str], first_day: int, last_day: int) -> list[dict[str, Any]]:
    keys = [getattr(Usage, name) for name in by]
    query = select(*keys, *(func.sum(getattr(Usage, name)).label(name) for name in COUNTS)).group_by(*keys)
    query = query.where(Usage.group_id != "" if "group_id" in by else Usage.group_id == "")
    return [dict(row) for row in session.execute(query.where(Usage.day.between(first_day, last_day))).mappings()]
