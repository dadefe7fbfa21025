"""Lists what a person or a group can use, and why. Each feature that shares records adds its kind in `install`.

`merged_form` is for a record that two people, or two tabs, edit at once.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from flask import request

from app.accounts.grants import EVERYONE, GROUP, Grants
from app.accounts.person import Person
from app.base.forms import merge_edit, shown_in
from app.engine.json_data import Json
from app.errors import InvalidFields


class SharedRecord(NamedTuple):
    id: str
    name: str
    # Why the person has it without a grant, such as "Their own".
    reason: str = ""


# Gives all records of a kind, whether this person has them or not.
Lister = Callable[[Person], Iterable[SharedRecord]]
# By heading, each record's name and the reasons.
Listing = dict[str, list[tuple[str, list[str]]]]


class SharedRecords:
    def __init__(self) -> None:
        self._kinds: dict[str, tuple[str, Lister]] = {}

    def add_kind(self, kind: str, heading: str, lister: Lister) -> None:
        self._kinds[kind] = heading, lister

    def of_person(self, person: Person) -> Listing:
        grants = person.snapshot[Grants]
        through = {EVERYONE: "Open to everyone", person.id: "Shared with them"}
        through |= {GROUP + group.id: f"In {group.name}" for group in grants.groups_of(person.id)}
        return self._list(person, through, with_own_reasons=True)

    def of_group(self, admin: Person, group_id: str) -> Listing:
        return self._list(admin, {GROUP + group_id: "Its members"}, with_own_reasons=False)

    def _list(self, person: Person, through: dict[str, str], *, with_own_reasons: bool) -> Listing:
        listing: Listing = {}
        for kind, (heading, lister) in self._kinds.items():
            for record in lister(person):
                granted = person.snapshot[Grants].of(kind, record.id)
                reasons = [record.reason] if record.reason and with_own_reasons else []
                reasons += [
                    text + ", may edit" * (granted[name] == "write")
                    for name, text in through.items()
                    if name in granted
                ]
                if reasons:
                    listing.setdefault(heading, []).append((record.name, reasons))
        return listing


def merged_form(stored: Mapping[str, str | list[str]]) -> Json:
    """The request's form, in which the inputs that were not edited have what is stored now."""
    values: Json = request.form.to_dict()
    conflicts: dict[str, str] = {}
    for name, value in stored.items():
        now, submitted = _texts(value), [text.replace("\r\n", "\n") for text in request.form.getlist(name)]
        try:
            merged = merge_edit(name, shown_in(request.form, name, now), submitted, now)
        except InvalidFields as conflict:
            conflicts |= conflict.problems
            continue
        if isinstance(value, list):
            values[name] = merged
        elif merged:
            values[name] = merged[0]
    if conflicts:
        raise InvalidFields(conflicts)
    return values


def first_shown(name: str, stored: str | list[str], problems: Mapping[str, str]) -> list[str]:
    """What an edit is measured against. A refused form keeps its own, except where it tells of somebody's change."""
    return _texts(stored) if name in problems else shown_in(request.form, name, _texts(stored))


def _texts(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]
