"""Lists what a person or a group can use, and why. Each feature that shares records adds its kind in `install`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from app.accounts.grants import EVERYONE, GROUP, Grants
from app.accounts.person import Person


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
