"""Decides who may search and who may change a knowledge base. Admins have no more rights than others."""

from collections.abc import Iterator
from typing import Any

from app.accounts import Grants, Person, SharedRecord
from app.base.snapshot import Snapshot
from app.engine.json_data import Json
from app.errors import Forbidden, NotFound
from app.knowledge.tables import KnowledgeBase, SavedBases
from app.models import ModelSetting, SavedModels, may_use_model
from app.models.shared_records import through_models

# The kind of its grants, and the first part of its switch in a chat.
KIND = "knowledge"


def may_read(person: Person, base: KnowledgeBase) -> bool:
    return base.user_id == person.id or person.snapshot[Grants].may_read(person.id, KIND, base.id)


def may_write(person: Person, base: KnowledgeBase) -> bool:
    return base.user_id == person.id or person.snapshot[Grants].may_write(person.id, KIND, base.id)


def readable(person: Person) -> list[KnowledgeBase]:
    return [base for base in person.snapshot[SavedBases].values() if may_read(person, base)]


def to_read(person: Person, base_id: str) -> KnowledgeBase:
    if (base := person.snapshot[SavedBases].get(base_id)) is None or not may_read(person, base):
        raise NotFound("There is no such knowledge base.")
    return base


def to_write(person: Person, base_id: str) -> KnowledgeBase:
    if not may_write(person, base := to_read(person, base_id)):
        raise Forbidden(f"You may only read “{base.name}”.")
    return base


def to_manage(person: Person, base_id: str) -> KnowledgeBase:
    """For sharing and deleting. An admin who may edit it can stand in for an owner who has left."""
    base = to_write(person, base_id)
    if base.user_id != person.id and not person.is_admin:
        raise Forbidden(f"Only its owner may share or delete “{base.name}”.")
    return base


def to_open_files_of(person: Person, base_id: str) -> KnowledgeBase:
    """Whoever may use a model that has the base may open the files that it cites."""
    base = person.snapshot[SavedBases].get(base_id)
    if base and any(may_use_model(person, setting) for setting in models_with(person.snapshot, base_id)):
        return base
    return to_read(person, base_id)


def searchable_in(person: Person, files: Any, checks_access: bool) -> list[str]:
    """Of the bases that a turn's `files` names, those that exist. Raises for one that fails the check."""
    base_ids = [base_id for base_id in ids_in(files) if base_id in person.snapshot[SavedBases]]
    return [to_open_files_of(person, base_id).id for base_id in base_ids] if checks_access else base_ids


def bound_to(snapshot: Snapshot, setting: ModelSetting | None) -> list[KnowledgeBase]:
    bases = snapshot[SavedBases]
    return [bases[base_id] for base_id in ids_in(setting and setting.meta.get(KIND)) if base_id in bases]


def models_with(snapshot: Snapshot, base_id: str) -> list[ModelSetting]:
    return [setting for setting in snapshot[SavedModels].values() if base_id in ids_in(setting.meta.get(KIND))]


def ids_in(items: Any) -> list[str]:
    """The knowledge bases that a turn's `files`, or a model's `meta.knowledge`, names."""
    named = (item for item in items if isinstance(item, dict)) if isinstance(items, list) else ()
    return list(dict.fromkeys(str(item.get("id")) for item in named if item.get("type") == "collection"))


def ids_picked(switches: Json) -> set[str]:
    """The knowledge bases that are switched on in a chat."""
    return {key.removeprefix(f"{KIND}:") for key, is_on in switches.items() if is_on and key.startswith(f"{KIND}:")}


def item_for(base: KnowledgeBase) -> dict[str, str]:
    return {"type": "collection", "id": base.id, "name": base.name}


def shared_bases(person: Person) -> Iterator[SharedRecord]:
    for base in person.snapshot[SavedBases].values():
        own = "Their own" * (base.user_id == person.id)
        yield SharedRecord(base.id, base.name, own or through_models(person, models_with(person.snapshot, base.id)))
