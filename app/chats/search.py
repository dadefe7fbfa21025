"""Finding a person's chats by their titles, text and attachments."""

import re

from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import Person
from app.base.database.sessions import Database
from app.chats.search_index import attached_texts, matching
from app.chats.tables import Chat, Message
from app.engine.documents.terms import INDEXED_CHARS, fold, terms_of

MOST_CHATS = 10
MOST_QUERY_CHARS = 500
EXCERPT_CHARS = 160
# Matching messages are read in steps, since one long chat may have most of them.
STEP = 40
_MARKUP = re.compile(r"[*`|#>$]+|[-:]{2,}|\[[ x]\]")


class Hit(Struct):
    chat_id: str
    title: str
    updated_at: float
    archived: bool
    message_id: str | None = None
    # The text before the match, the match, and the text after it.
    excerpt: tuple[str, str, str] = ("", "", "")


def search(database: Database, person: Person, query: str, most: int = MOST_CHATS) -> list[Hit]:
    """Titles come before text, and whole words before those that only begin like the query's last."""
    terms, hits = terms_of(query[:MOST_QUERY_CHARS], asking=True), dict[str, Hit]()
    with database.read() as session:
        for begun in (False, True) if terms else ():
            if len(hits) < most:
                _find(session, person, terms, begun, hits, most)
    return list(hits.values())[:most]


def _find(session: Session, person: Person, terms: list[str], begun: bool, hits: dict[str, Hit], most: int) -> None:
    dialect, facts = session.get_bind().dialect.name, select(Chat.id, Chat.title, Chat.updated_at, Chat.archived)
    for row in session.execute(matching(facts, Chat, person.id, terms, dialect, begun=begun).limit(most)):
        hits.setdefault(row[0], Hit(*row))
    texts = facts.add_columns(Message.id, Message.number).select_from(Message).join(Chat, Chat.id == Message.chat_id)
    texts, found = matching(texts, Message, person.id, terms, dialect, begun=begun), {}
    while len(hits) < most and (rows := session.execute(texts.where(Message.chat_id.not_in(hits)).limit(STEP)).all()):
        for row in rows:
            if row[0] not in hits and len(hits) < most:
                hits[row[0]] = found[row.number] = Hit(*row[:5])
        if len(rows) < STEP:
            break
    messages = select(Message.number, Message.role, Message.content, Message.file_ids).where(Message.number.in_(found))
    for number, role, content, file_ids in session.execute(messages).all():
        hit = found[number]
        hit.excerpt = _excerpt(Message(role=role, content=content[:INDEXED_CHARS]).plain_text, terms)
        for name, text in [] if hit.excerpt[1] else attached_texts(session, person.id, file_ids):
            before, match, after = _excerpt(f"{name}: {text[:INDEXED_CHARS]}", terms)
            if match:
                hit.excerpt = f"{name}: {before}" if before.startswith("…") else before, match, after
                break


def _excerpt(text: str, terms: list[str]) -> tuple[str, str, str]:
    text = " ".join(_MARKUP.sub(" ", text).split())
    # One folded character for each of the text's, so that positions agree.
    folded = text.lower() if text.isascii() else "".join(fold(character)[:1] or " " for character in text)
    at, term = min(((folded.find(term), term) for term in terms if term in folded), default=(0, ""))
    start, end = max(at - EXCERPT_CHARS // 3, 0), at + len(term)
    stop = start + EXCERPT_CHARS
    return "…" * (start > 0) + text[start:at], text[at:end], text[end:stop] + "…" * (stop < len(text))
