"""Writes a message and its reply to the database, from sending to the finished answer.
`app/replies` calls it.
"""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from typing import Any

from msgspec import Struct
from pydantic import BaseModel, Field
from sqlalchemy import Case, case, literal, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.accounts import Person
from app.base.database.sessions import Database
from app.base.forms import Prompt
from app.base.signals import Signals
from app.base.tables import new_id
from app.chats.chats import (
    IS_RUNNING,
    branch,
    depth_of,
    find_chat,
    find_message,
    last_used_below,
    leave_branch,
    message_in,
    owned_chat,
    refuse_if_answering,
)
from app.chats.tables import UNFINISHED, Chat, Message, MessageState
from app.engine.json_data import Json
from app.engine.pipeline.history import StoredMessage
from app.engine.pipeline.output import endings, events
from app.engine.pipeline.output.answer import Answer, change_of_text
from app.errors import Conflict, NotFound, PenstockError
from app.files import MAX_FILES_A_MESSAGE, Files

TITLE_CHARS = 60
MOST_COMPARED = 3
_UUID = r"^[0-9a-f-]{36}$"


class Options(BaseModel, defer_build=True):
    """What the composer is set to."""

    model: str
    switches: dict[str, bool] = {}
    # Names the browser tab, which is where a plugin's script runs.
    session_id: str | None = Field(None, max_length=64)
    # A page sends all that it shows, so that what another tab has switched since does not count unseen.
    has_all_switches: bool = False

    def switches_of(self, chat: Chat | None) -> Json:
        return (chat.switches if chat and not self.has_all_switches else {}) | self.switches


class Draft(Options):
    text: str = ""
    file_ids: list[str] = Field([], max_length=MAX_FILES_A_MESSAGE)
    # The message of which this is a new version. Its attachments come along, unless `file_ids` is given.
    edit_of: str | None = None
    # The last message that the page showed, or "" for none.
    after: str | None = None
    # Models that answer beside `model`.
    other_models: list[str] = []
    # For a chat that this message begins.
    system_prompt: Prompt = ""
    folder_id: str | None = None
    # Chosen before sending, so that a request which comes twice is stored once.
    message_id: str = Field(default_factory=new_id, pattern=_UUID)

    @property
    def clean_text(self) -> str:
        return self.text.replace("\r\n", "\n").strip("\n").rstrip()

    @property
    def models(self) -> list[str]:
        if len(models := list(dict.fromkeys([self.model, *self.other_models]))) > MOST_COMPARED:
            raise PenstockError(f"Up to {MOST_COMPARED} models can answer side by side.")
        return models


class Exchange(Struct):
    chat: Chat
    question: Message
    reply: Message
    # False for the further replies of a comparison.
    is_first: bool = True
    # Of a temporary chat, its messages up to this question. Those of any other are in the database.
    unstored: list[StoredMessage] | None = None


class Exchanges:
    def __init__(self, database: Database, files: Files, signals: Signals) -> None:
        self._database, self._files, self._signals = database, files, signals
        # Names this process in the replies that it works on.
        self.worker = new_id()

    def send(self, person: Person, chat_id: str | None, draft: Draft) -> list[Exchange]:
        """One for each model, or none if this message is stored already. A new chat takes the id of its first."""
        if len(self._files.existing(person.id, draft.file_ids)) < len(set(draft.file_ids)):
            raise NotFound("An attached file no longer exists. Attach it again.")
        return self._database.write_together(lambda session: self._store(session, person, chat_id, draft))

    def retry(self, person: Person, chat_id: str, reply_id: str, options: Options) -> list[Exchange]:
        with self._database.write() as session:
            chat = owned_chat(session, person, chat_id)
            question = message_in(session, chat.id, message_in(session, chat.id, reply_id).parent_id)
            if question.role != "user":
                raise NotFound("There is no such reply.")
            refuse_if_answering(session, chat)
            leave_branch(session, chat)
            return self._begin(session, chat, question, options, [options.model])

    def begin_action(self, reply: Message) -> None:
        with self._database.write() as session:
            row = message_in(session, reply.chat_id, reply.id)
            if row.is_acting:
                raise Conflict("An action is already running on this reply.")
            row.is_acting, row.worker = True, self.worker

    def accept(self, person: Person, exchange: Exchange) -> None:
        """The question has passed the filters."""

        def store(session: Session) -> str | None:
            """Returns a new chat's title."""
            if (chat := find_chat(session, exchange.chat.id)) is None:
                return None
            question, reply = branch(session, chat.id, exchange.reply.id, 2)
            question.state, reply.state = "done", "streaming"
            is_new, chat.title = not chat.title, chat.title or _first_title(exchange.question.content)
            return chat.title if is_new else None

        if title := self._database.write_together(store):
            self._signals.announce("chat.created", person.profile, exchange.chat.id, {"title": title})

    def take_back(self, exchange: Exchange, reason: str) -> None:
        """The question stays as long as another model may still answer it."""
        with self._database.write() as session:
            if (question := find_message(session, exchange.chat.id, exchange.question.id)) is None:
                return
            replies = session.scalars(select(Message).filter_by(chat_id=question.chat_id, parent_id=question.id)).all()
            others_go_on = any(reply.state in UNFINISHED and reply.id != exchange.reply.id for reply in replies)
            if question.state == "pending" and not others_go_on:
                _take_back(session, question, reason)
            elif own := find_message(session, question.chat_id, exchange.reply.id):
                store_answer(own, Answer(errors=[reason] if reason else []))
                own.state = "done" if reason else "stopped"

    def save_partial(self, answers: dict[str, Answer]) -> None:
        """In one statement: under load, each further one would wait for the interpreter several times."""

        def each(column: InstrumentedAttribute[Any], value_of: Callable[[Answer], object]) -> Case[Any]:
            values = {reply_id: literal(value_of(answer), column.type) for reply_id, answer in answers.items()}
            return case(values, value=Message.id)

        rows = update(Message).where(Message.id.in_(answers), Message.state.in_(UNFINISHED))
        values = {"answer": each(Message.answer, Answer.to_json), "content": each(Message.content, attrgetter("text"))}
        with self._database.write() as session:
            session.connection().execute(rows.values(values))

    def save_finished(self, person: Person, reply: Message, answer: Answer, state: MessageState | None) -> None:
        """Without a state, this is an action's change to a reply that was finished before."""

        def store(session: Session) -> bool:
            if (row := find_message(session, reply.chat_id, reply.id)) is None:
                return False
            store_answer(row, answer)
            row.is_acting = False
            if state:
                row.state, row.finished_at, row.plugin_versions = state, time.time(), reply.plugin_versions or {}
            return True

        if not self._database.write_together(store):
            return
        name = "chat.updated" if state is None else "chat.failed" if answer.errors else "chat.finished"
        self._signals.announce(
            name, person.profile, reply.chat_id, {"message_id": reply.id, "model_id": reply.model_id}
        )

    def amend(self, reply: Message, event: events.Event) -> None:
        """Store what a plugin changed outside the answer in progress: the title, or a finished message."""
        with self._database.write() as session:
            if isinstance(event, events.Title):
                if (chat := find_chat(session, reply.chat_id)) and (title := shorten(event.text, 200)):
                    chat.title = chat.title if event.is_suggestion and not _has_first_title(session, chat) else title
            elif row := find_message(
                session, reply.chat_id, event.message_id if isinstance(event, events.Edited) else reply.id
            ):
                if isinstance(event, events.Edited) and row.role == "user":
                    row.content = event.text
                    return
                answer = Answer.from_json(row.answer)
                answer.apply(change_of_text(answer.text, event.text) if isinstance(event, events.Edited) else event)
                store_answer(row, event.answer if isinstance(event, endings.Released) else answer)

    def cache_html(self, message: Message, html: Json) -> None:
        """Chats stay readable on a full disk."""

        def store(session: Session) -> None:
            if (row := find_message(session, message.chat_id, message.id)) and row.answer == message.answer:
                row.html = html

        with suppress(OperationalError):
            self._database.write_together(store)

    def recover(self, is_alive: Callable[[str], bool]) -> None:
        """What was in progress in a process that has ended will not go on."""
        replies = select(Message).where(IS_RUNNING, Message.role == "assistant")
        with self._database.read() as session:
            workers = set(session.scalars(replies.with_only_columns(Message.worker)))
        if not (dead := [worker for worker in workers if not is_alive(worker or "")]):
            return
        with self._database.write() as session:
            for reply in session.scalars(replies.where(Message.worker.in_(dead))).all():
                question = find_message(session, reply.chat_id, reply.parent_id)
                if question and question.state == "pending":
                    _take_back(session, question, "Penstock restarted before this message was sent.")
                else:
                    reply.state, reply.is_acting = "interrupted" if reply.state in UNFINISHED else reply.state, False

    def _store(self, session: Session, person: Person, chat_id: str | None, draft: Draft) -> list[Exchange]:
        text = draft.clean_text
        if chat_id is None and find_chat(session, draft.message_id) is None:
            chat = Chat(id=draft.message_id, user_id=person.id, system_prompt=draft.system_prompt)
            chat.switches, chat.compared_ids, chat.folder_id = {}, [], draft.folder_id
        else:
            chat = owned_chat(session, person, chat_id or draft.message_id)
        question = Message(chat_id=chat.id, id=draft.message_id, role="user", state="pending", content=text)
        question.parent_id, question.file_ids = chat.leaf_id, draft.file_ids
        if draft.edit_of:
            if (original := message_in(session, chat.id, draft.edit_of)).role != "user":
                raise NotFound("There is no such message of yours.")
            question.parent_id = original.parent_id
            question.file_ids = draft.file_ids if "file_ids" in draft.model_fields_set else original.file_ids
        if not (text or question.file_ids):
            raise PenstockError("Write a message first.")
        # A page that missed the response sends under the same id again: the same message, or its next.
        while chat in session and (sent := find_message(session, chat.id, question.id)):
            if (sent.content, sent.file_ids) == (text, question.file_ids):
                return []
            question.id = str(uuid.uuid5(uuid.NAMESPACE_OID, question.id))
        refuse_if_answering(session, chat)
        if draft.after and draft.after != chat.leaf_id and not depth_of(session, chat, draft.after):
            raise Conflict("This chat was changed in another tab. It is shown as it is now. Send again to go on.")
        if draft.edit_of:
            leave_branch(session, chat)
        return self._begin(session, chat, question, draft, draft.models)

    def _begin(
        self, session: Session, chat: Chat, question: Message, options: Options, model_ids: list[str]
    ) -> list[Exchange]:
        common = {"chat_id": chat.id, "parent_id": question.id, "role": "assistant", "state": "pending"}
        replies = [Message(id=new_id(), model_id=model_id, worker=self.worker, **common) for model_id in model_ids]
        chat.leaf_id, chat.model_id, chat.switches = replies[0].id, options.model, options.switches_of(chat)
        chat.compared_ids = [reply.id for reply in replies] if len(replies) > 1 else []
        chat.returned, chat.archived, chat.updated_at = {}, False, time.time()
        session.add(chat)
        session.flush()
        session.add_all([question, *replies])
        return [Exchange(chat, question, reply, reply is replies[0]) for reply in replies]


def shorten(text: str, limit: int = TITLE_CHARS) -> str:
    words = " ".join(text[: limit * 4].split())
    return words if len(words) <= limit else f"{words[:limit].rpartition(' ')[0] or words[:limit]}…"


def _first_title(text: str) -> str:
    return shorten(text) or "Attachments"


def _has_first_title(session: Session, chat: Chat) -> bool:
    first = select(Message.content).filter_by(chat_id=chat.id, parent_id=None).order_by(Message.number).limit(1)
    return chat.title == _first_title(session.scalar(first) or "")


def _take_back(session: Session, question: Message, reason: str) -> None:
    chat = session.scalars(select(Chat).filter_by(id=question.chat_id)).one()
    chat.returned = {"text": question.content, "file_ids": question.file_ids, "reason": reason}
    for message in (question, *session.scalars(select(Message).filter_by(chat_id=chat.id, parent_id=question.id))):
        session.delete(message)
    chat.leaf_id, chat.compared_ids = last_used_below(session, chat.id, question.parent_id), []


def store_answer(row: Message, answer: Answer) -> None:
    row.answer, row.content, row.html = answer.to_json(), answer.text, {}
