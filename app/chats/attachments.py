"""Finds the files that chats use, so that deleting a chat deletes only those that nothing else needs."""

import re

from sqlalchemy import ColumnElement, Text, cast, or_, select
from sqlalchemy.orm import Session

from app.chats.tables import Chat, Message
from app.files import File

# How a reply names a file, in its text or among its files.
_NAMED_FILE = re.compile(r"(?:/files/|_FILE_ID_|\"id\": \")([\w-]+)")
_CITED_FILE = re.compile(r"/knowledge/[\w-]+/files/([\w-]+)")


def files_brought_by(session: Session, chat: Chat) -> set[str]:
    """Its attachments and what its plugins made, but no older file that a reply merely links to."""
    attached, named = _files_in(session, Chat.id == chat.id)
    made = select(File.id).where(File.id.in_(named), File.created_at >= chat.created_at)
    return attached | set(session.scalars(made))


def files_in_use(session: Session, owner_id: str) -> dict[str, str]:
    return dict.fromkeys(set.union(*_files_in(session, Chat.user_id == owner_id)), owner_id)


def files_named_in(answer_json: str) -> list[str]:
    cited = files_cited_in(answer_json)
    return [name for name in _NAMED_FILE.findall(answer_json) if name not in cited]


def files_cited_in(answer_json: str) -> set[str]:
    """Those of knowledge bases. They open through their base alone, so a chat neither keeps nor shares them."""
    return set(_CITED_FILE.findall(answer_json))


def _files_in(session: Session, chats: ColumnElement[bool]) -> tuple[set[str], set[str]]:
    """The attachments of these chats, and the files that their replies name."""
    answer, messages = cast(Message.answer, Text), select(Message).join(Chat).where(chats)
    attached = session.scalars(messages.with_only_columns(Message.file_ids).where(cast(Message.file_ids, Text) != "[]"))
    names_files = or_(answer.contains('"files"'), answer.contains("/files/"), answer.contains("_FILE_ID_"))
    answers = session.scalars(messages.with_only_columns(answer).where(names_files))
    returned = session.scalars(select(Chat.returned).where(chats, cast(Chat.returned, Text) != "{}"))
    lists = [*attached, *(draft.get("file_ids", ()) for draft in returned)]
    return {name for names in lists for name in names}, {name for text in answers for name in files_named_in(text)}
