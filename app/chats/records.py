"""Chats in the shape that Open WebUI exports and its plugins read, and the changes that plugins make to them.

`run` is the turn or action that asks. Its own message is read from it and changed through it, not through the store.
"""

from collections.abc import Iterator

from msgspec.structs import replace
from sqlalchemy import select

from app.base.database.sessions import Database
from app.chats.chats import find_chat, find_message
from app.chats.exchanges import Exchanges
from app.chats.tables import UNFINISHED, Chat, Message
from app.engine.json_data import Json, plain_copy, storable
from app.engine.pipeline.filters.transcript import output_of
from app.engine.pipeline.hooks.emitted import read_event
from app.engine.pipeline.messages import text_of
from app.engine.pipeline.output import events
from app.engine.pipeline.output.answer import Answer, Part
from app.engine.pipeline.run import Run
from app.engine.pipeline.turn import Turn
from app.files import Files
from app.rendering.reasoning import sections, without_reasoning

_OWN_KEYS = {
    *("id", "parentId", "childrenIds", "role", "content", "timestamp", "files", "model", "done", "output"),
    *("sources", "statusHistory", "usage", "embeds", "followUps", "error"),
}


class ChatRecords:
    def __init__(self, database: Database, files: Files, exchanges: Exchanges) -> None:
        self._database, self._files, self._exchanges = database, files, exchanges

    def find(self, **values: str) -> list[Chat]:
        with self._database.read() as session:
            return list(session.scalars(select(Chat).filter_by(**values).order_by(Chat.updated_at.desc())))

    def record(self, chat: Chat, run: Run | None = None, *, reasoning_apart: bool = False) -> Json:
        """With `reasoning_apart`, what a reply's text has between reasoning tags is in its `output` alone."""
        with self._database.read() as session:
            rows = session.scalars(select(Message).filter_by(chat_id=chat.id).order_by(Message.number)).all()
        messages = {row.id: self._record(chat, row, run, reasoning_apart) for row in rows}
        for row in rows:
            if row.parent_id in messages:
                messages[row.parent_id]["childrenIds"].append(row.id)
        line, at = [], chat.leaf_id
        while at in messages:
            line.append(messages[at])
            at = messages[at]["parentId"]
        inner = {
            "id": chat.id,
            "title": chat.title,
            "models": [chat.model_id],
            "params": {"system": chat.system_prompt} if chat.system_prompt else {},
            "history": {"messages": messages, "currentId": chat.leaf_id},
            "messages": line[::-1],
            "files": [file for message in line[::-1] if message["role"] == "user" for file in message["files"]],
            "timestamp": int(chat.created_at * 1000),
        }
        own = {name: getattr(chat, name) for name in ("id", "user_id", "title", "share_id", "archived", "pinned")}
        times = {"created_at": int(chat.created_at), "updated_at": int(chat.updated_at)}
        return own | times | {"chat": inner, "meta": {}, "folder_id": chat.folder_id}

    def message(self, chat_id: str, message_id: str, run: Run | None) -> Json | None:
        with self._database.read() as session:
            chat, row = find_chat(session, chat_id), find_message(session, chat_id, message_id)
        return self._record(chat, row, run) if chat and row else None

    def change_chat(self, chat_id: str, chat: Json, run: Run | None) -> None:
        if isinstance(chat.get("title"), str):
            self._exchanges.amend(Message(chat_id=chat_id), events.Title(storable(chat["title"])))
        for message_id, message in chat.get("history", {}).get("messages", {}).items():
            self.change_message(chat_id, message_id, message, run)

    def change_message(self, chat_id: str, message_id: str, changes: Json, run: Run | None) -> None:
        if (before := self.message(chat_id, message_id, run)) is None:
            return
        changes = {key: value for key, value in plain_copy(changes).items() if value != before.get(key)}
        row, running = Message(chat_id=chat_id, id=message_id), _is_running(chat_id, message_id, run)
        # A turn's text is what its model answers: plugins that store it on the way would double it.
        if "content" in changes and not (running and isinstance(run, Turn)):
            text = storable(text_of(changes))
            self._apply(row, events.Text(text, replace=True) if running else events.Edited(message_id, text), run)
        for event in _events(changes, before) if before["role"] == "assistant" else ():
            self._apply(row, event, run)
        if extra := {key: value for key, value in changes.items() if key not in _OWN_KEYS}:
            with self._database.write() as session:
                if stored := find_message(session, chat_id, message_id):
                    stored.extra = stored.extra | extra

    def _apply(self, message: Message, event: events.Event, run: Run | None) -> None:
        if run and _is_running(message.chat_id, message.id, run):
            run.outbox.send(event)
        else:
            self._exchanges.amend(message, event)

    def _record(self, chat: Chat, row: Message, run: Run | None, reasoning_apart: bool = False) -> Json:
        record: Json = row.extra | {"id": row.id, "parentId": row.parent_id, "childrenIds": [], "role": row.role}
        record |= {"content": row.content, "timestamp": int(row.created_at)}
        if row.role == "user":
            files = self._files.existing(chat.user_id, row.file_ids)
            return record | {"files": [self._files.attachment(file) | self._files.link(file) for file in files]}
        answer = run.outbox.answer if run and _is_running(chat.id, row.id, run) else Answer.from_json(row.answer)
        answer = _with_reasoning_apart(answer) if reasoning_apart else answer
        optional = {"usage": answer.usage, "followUps": answer.follow_ups, "sources": answer.sources}
        optional |= {"statusHistory": answer.statuses, "embeds": [part.text for part in answer.of_kind("embed")]}
        optional |= {"error": {"content": " ".join(answer.errors)} if answer.errors else {}}
        record |= {"content": answer.text, "model": row.model_id, "done": row.state not in UNFINISHED}
        record |= {"output": output_of(answer), "files": answer.files}
        return dict(plain_copy(record | {key: value for key, value in optional.items() if value}))


def _with_reasoning_apart(answer: Answer) -> Answer:
    parts = []
    for part in answer.parts:
        if part.kind == "text":
            parts += [Part(part.id, "reasoning", [found.text]) for found in sections(part.text) if found.is_reasoning]
        parts.append(Part(part.id, "text", [without_reasoning(part.text)]) if part.kind == "text" else part)
    return replace(answer, parts=parts)


def _is_running(chat_id: str, message_id: str, run: Run | None) -> bool:
    return run is not None and (run.metadata["chat_id"], run.metadata["message_id"]) == (chat_id, message_id)


def _events(changes: Json, before: Json) -> Iterator[events.Event]:
    emitted = [("chat:completion", {key: changes.get(key) for key in ("usage", "error")})]
    for key, kind in (("sources", "source"), ("statusHistory", "status")):
        emitted += [(kind, item) for item in changes.get(key) or () if item not in before.get(key, ())]
    for key, name in (("files", "files"), ("embeds", "embeds"), ("followUps", "follow_ups")):
        if key in changes:
            emitted.append((f"chat:message:{name}", {name: changes[key] or [], "replace": True}))
    for kind, data in emitted:
        yield from read_event({"type": kind, "data": data})
