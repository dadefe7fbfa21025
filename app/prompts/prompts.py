"""Saves, shares and finds prompts. One is its owner's alone until it is shared, also from admins."""

import re
import time
from typing import Annotated

from pydantic import AfterValidator, BaseModel
from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from app.accounts import Grants, Person, SharedRecord, set_grant, store_audience
from app.base.database.sessions import Database
from app.base.forms import Name, Prompt
from app.base.signals import Signals
from app.errors import Forbidden, InvalidFields, NotFound
from app.prompts.tables import SavedPrompt
from app.prompts.variables import MOST_VARIABLES, variables_in

# The kind of its grants.
KIND = "prompt"


def _command(text: str) -> str:
    if not re.fullmatch(r"[\w-]{1,50}", command := text.strip().removeprefix("/").lower()):
        raise ValueError("Use up to 50 letters, digits and hyphens, without spaces.")
    return command


def _content(text: str) -> str:
    if not text:
        raise ValueError("Write the prompt.")
    if len(variables_in(text)) > MOST_VARIABLES:
        raise ValueError(f"Use up to {MOST_VARIABLES} variables.")
    return text


class PromptForm(BaseModel, defer_build=True):
    command: Annotated[str, AfterValidator(_command)]
    name: Name
    content: Annotated[Prompt, AfterValidator(_content)]


class Prompts:
    def __init__(self, database: Database, signals: Signals) -> None:
        self._database = database
        signals.user_deleting.connect(_withdraw_all_of)
        signals.user_handing_over.connect(_hand_over)

    def usable(self, person: Person) -> list[SavedPrompt]:
        """By command, and of two with one command the person's own first."""
        shared = SavedPrompt.id.in_(person.snapshot[Grants].readable(person.id, KIND))
        with self._database.read() as session:
            found = session.scalars(select(SavedPrompt).where(or_(SavedPrompt.user_id == person.id, shared)))
            return sorted(found, key=lambda prompt: (prompt.command, prompt.user_id != person.id, prompt.created_at))

    def shared_records(self, person: Person) -> list[SharedRecord]:
        """For an admin's view of who has what. It shows only those with a grant, so private ones stay unnamed."""
        with self._database.read() as session:
            rows = session.execute(select(SavedPrompt.id, SavedPrompt.command))
            return [SharedRecord(prompt_id, f"/{command}") for prompt_id, command in rows]

    def find(self, prompt_id: str) -> SavedPrompt | None:
        """Whoever owns it."""
        with self._database.read() as session:
            return session.get(SavedPrompt, prompt_id)

    def get(self, person: Person, prompt_id: str) -> SavedPrompt:
        with self._database.read() as session:
            return _readable(session, person, prompt_id)

    def save(self, person: Person, prompt_id: str | None, form: PromptForm) -> SavedPrompt:
        """Without an id it is a new one."""
        with self._database.write() as session:
            prompt = _readable(session, person, prompt_id) if prompt_id else SavedPrompt(user_id=person.id)
            if not may_edit(person, prompt):
                raise Forbidden("You may only use this prompt.")
            same = select(SavedPrompt).filter_by(user_id=prompt.user_id, command=form.command)
            if form.command != prompt.command and session.scalar(same):
                raise InvalidFields({"command": f"There is a prompt /{form.command} already."})
            prompt.command, prompt.name, prompt.content = form.command, form.name, form.content
            prompt.updated_at = time.time()
            session.add(prompt)
        return prompt

    def share(self, person: Person, prompt_id: str, principal: str, permission: str) -> None:
        with self._database.write() as session:
            set_grant(session, KIND, _to_manage(session, person, prompt_id).id, principal, permission)

    def delete(self, person: Person, prompt_id: str) -> None:
        with self._database.write() as session:
            session.delete(_to_manage(session, person, prompt_id))
            _withdraw(session, prompt_id)


def may_edit(person: Person, prompt: SavedPrompt) -> bool:
    return prompt.user_id == person.id or person.snapshot[Grants].may_write(person.id, KIND, prompt.id)


def _readable(session: Session, person: Person, prompt_id: str) -> SavedPrompt:
    prompt = session.get(SavedPrompt, prompt_id)
    if prompt and (prompt.user_id == person.id or person.snapshot[Grants].may_read(person.id, KIND, prompt.id)):
        return prompt
    raise NotFound("There is no such prompt.")


def _to_manage(session: Session, person: Person, prompt_id: str) -> SavedPrompt:
    if (prompt := _readable(session, person, prompt_id)).user_id != person.id:
        raise Forbidden("Only its owner may share or delete this prompt.")
    return prompt


def _withdraw(session: Session, prompt_id: str) -> None:
    store_audience(session, KIND, prompt_id, [])
    store_audience(session, KIND, prompt_id, [], "write")


def _withdraw_all_of(user_id: str, session: Session) -> None:
    for prompt_id in session.scalars(select(SavedPrompt.id).filter_by(user_id=user_id)).all():
        _withdraw(session, prompt_id)


def _hand_over(user_id: str, heir_id: str, session: Session) -> None:
    session.execute(update(SavedPrompt).filter_by(user_id=user_id).values(user_id=heir_id))
