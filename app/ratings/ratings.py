"""Stores a person's rating of a reply, and counts all ratings by model and by plugin version for the admins."""

import time
from collections import Counter, defaultdict
from typing import Any

from msgspec import Struct, field
from pydantic import BaseModel, Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts import Person, User
from app.base.database.sessions import Database
from app.chats import UNFINISHED, Chat, Message, find_message, message_in, owned_chat
from app.errors import NotFound
from app.ratings.tables import Rating

MAX_COMMENT_CHARS = 2000
PAGE_OF_RATINGS = 30
_SIGNED = "Before this chat was handed over, it was rated by "


class RatingForm(BaseModel, defer_build=True):
    is_good: bool
    comment: str = Field("", max_length=MAX_COMMENT_CHARS)


class Overview(Struct):
    """Each counter has the number of good ratings under True, and of bad ones under False."""

    by_model: defaultdict[str, Counter[bool]] = field(default_factory=lambda: defaultdict(Counter))
    # By "kind:id" and version.
    by_plugin: defaultdict[tuple[str, str], Counter[bool]] = field(default_factory=lambda: defaultdict(Counter))
    # Each as the rating, its model's id, its plugins' versions and the person's name.
    shown: list[Any] = []
    has_more: bool = False


class Ratings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, messages: list[Message]) -> dict[int, Rating]:
        """By message number, for messages that were reached through their owner."""
        if not (numbers := [message.number for message in messages if message.state not in UNFINISHED]):
            return {}
        of_chat = select(Rating).join(Message).filter_by(chat_id=messages[0].chat_id)
        with self._database.read() as session:
            return {row.message_number: row for row in session.scalars(of_chat.where(Message.number >= min(numbers)))}

    def rate(self, person: Person, chat_id: str, reply_id: str, form: RatingForm | None) -> None:
        """None withdraws the rating."""
        with self._database.write() as session:
            reply = message_in(session, owned_chat(session, person, chat_id).id, reply_id)
            if reply.role != "assistant" or reply.state in UNFINISHED:
                raise NotFound("There is no such finished reply.")
            session.execute(delete(Rating).filter_by(message_number=reply.number))
            if form:
                question = find_message(session, chat_id, reply.parent_id)
                said = [reply.plain_text, *reply.answer.get("notes", ()), *reply.answer.get("errors", ())]
                texts = {"question": question.content if question else "", "answer": "\n\n".join(filter(None, said))}
                session.add(Rating(message_number=reply.number, created_at=time.time(), **form.model_dump(), **texts))

    def overview(self, model_id: str | None, plugin: tuple[str, str] | None, skip: int) -> Overview:
        """The counts are of all ratings. Those shown are of this model or plugin version, if one is named."""
        overview, wanted = Overview(), []
        facts = select(Message.number, Rating.is_good, Message.model_id, Message.plugin_versions).join(Rating)
        with self._database.read() as session:
            for number, is_good, its_model, versions in session.execute(facts.order_by(Rating.created_at.desc())):
                plugins = [(key, str(version)) for key, version in versions.items()]
                overview.by_model[its_model][is_good] += 1
                for item in plugins:
                    overview.by_plugin[item][is_good] += 1
                if model_id in (None, its_model) and plugin in (None, *plugins):
                    wanted.append(number)
            whole = select(Rating, Message.model_id, Message.plugin_versions, User.name).select_from(Rating)
            whole = whole.join(Message).join(Chat).join(User).where(Message.number.in_(wanted[skip:][:PAGE_OF_RATINGS]))
            overview.shown = list(session.execute(whole.order_by(Rating.created_at.desc())))
        overview.has_more = len(wanted) > skip + PAGE_OF_RATINGS
        return overview


def sign_ratings(session: Session, user_id: str) -> None:
    """Before a person's chats are handed over. A rating is listed under its chat's owner, who did not write it."""
    name = session.get_one(User, user_id).name
    for rating in session.scalars(select(Rating).join(Message).join(Chat).where(Chat.user_id == user_id)).all():
        if not rating.comment.startswith(_SIGNED):
            rating.comment = f"{_SIGNED}{name}.\n\n{rating.comment}".strip()
