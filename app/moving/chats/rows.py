"""Converts one Open WebUI chat into chat and message rows, for the folder import and a member's export."""

import time
from collections.abc import Callable

from msgspec import Struct
from sqlalchemy import delete, update

from app.base.database.sessions import Database
from app.chats import Chat, Message, shorten
from app.engine.json_data import Json
from app.errors import PenstockError
from app.moving.chats.answers import answer_of
from app.moving.chats.attachments import Attachments
from app.moving.reading.fields import derived_id, is_safe_id
from app.moving.reading.old_chat import OldChat, OldMessage

BATCH = 25


class ChatRows(Struct):
    chat: Chat
    # Their columns. As `Message` objects, a long chat's would take far more memory.
    messages: list[Json]
    problems: list[str]

    def store(self, database: Database) -> None:
        with database.write() as session:
            session.add(self.chat)
            session.flush()
            session.add_all(Message(**row) for row in self.messages)

    def store_in_batches(self, database: Database) -> None:
        """Lets others write in between. The chat gets its leaf last, so one without is what a crash has left."""
        leaf_id, self.chat.leaf_id = self.chat.leaf_id, None
        for start in range(0, len(self.messages), BATCH):
            began = time.monotonic()
            with database.write() as session:
                if start == 0:
                    session.execute(delete(Chat).filter_by(id=self.chat.id, user_id=self.chat.user_id, leaf_id=None))
                    session.add(self.chat)
                    session.flush()
                session.add_all(Message(**row) for row in self.messages[start : start + BATCH])
                if start + BATCH >= len(self.messages):
                    session.execute(update(Chat).filter_by(id=self.chat.id).values(leaf_id=leaf_id))
            time.sleep((time.monotonic() - began) / 2)


def rows_of(old: OldChat, chat_id: str, attachments: Attachments, *, trusted: bool) -> ChatRows:
    """Only a trusted source keeps its message ids, and its embeds, which are scripts that a share would show."""
    if not (tree := old.chat.tree()):
        raise PenstockError("it has no messages.")
    ids = {name: name if trusted and is_safe_id(name) else derived_id(chat_id, name) for name in tree}
    times = old.times()
    messages: dict[str, Json] = {}
    problems: list[str] = []
    for name, message in tree.items():
        row = messages[name] = _message(message, attachments, problems.append, trusted)
        row["chat_id"], row["id"] = chat_id, ids[name]
        row["parent_id"] = None if message.parent_id is None else ids[message.parent_id]
        row["created_at"] = message.timestamp or times["created_at"]
    leaf = messages.get(old.chat.history.current_id) or messages.get(old.current_message_id) or row
    first = next(iter(messages.values()))
    chat = Chat(
        id=chat_id,
        user_id=attachments.owner_id,
        title=shorten(old.title or old.chat.title, 200) or shorten(first["content"]) or "Attachments",
        model_id=leaf.get("model_id") or next(filter(None, old.chat.models), ""),
        leaf_id=leaf["id"],
        system_prompt=old.chat.params.system or old.chat.system,
        pinned=old.pinned,
        archived=old.archived,
        **times,
    )
    return ChatRows(chat, list(messages.values()), list(dict.fromkeys(problems)))


def _message(old: OldMessage, attachments: Attachments, note: Callable[[str], None], trusted: bool) -> Json:
    if old.role == "user":
        file_ids = attachments.ids_in(old, note)
        return {"role": "user", "state": "done", "content": old.text, "file_ids": file_ids, "extra": old.extra}
    answer = answer_of(old, note, with_embeds=trusted)
    return {
        "role": "system" if old.role == "system" else "assistant",
        "state": "done" if old.done else "interrupted",
        "content": answer.text,
        "answer": answer.to_json(),
        "model_id": old.model,
        "extra": old.extra,
    }
