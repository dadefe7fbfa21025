"""Chats and the tree of their messages. Each is reached through its owner."""

import time
from collections import defaultdict

from msgspec import Struct
from pydantic import BaseModel
from sqlalchemy import CTE, bindparam, func, literal, or_, select, true, union_all
from sqlalchemy.orm import Session

from app.accounts import Person, store_audience
from app.base.database.sessions import Database
from app.base.forms import Name, Prompt
from app.base.signals import Signals
from app.chats.attachments import files_brought_by
from app.chats.tables import UNFINISHED, Chat, Message
from app.engine.json_data import Json
from app.errors import Conflict, NotFound
from app.files import Files

PAGE_OF_CHATS = 25
MOST_PINNED = 200
PAGE_OF_MESSAGES = 20
WHOLE_BRANCH = 1_000_000
# The kind of a shared chat's grants.
GRANT_KIND = "chat"


IS_RUNNING = or_(Message.state.in_(UNFINISHED), Message.is_acting == true())


def _path_up() -> CTE:
    """From the message `id` towards the chat's start, for at most `most` steps."""
    start, parent = select(Message.number, Message.parent_id, literal(1).label("depth")), Message.__table__.alias().c
    path = start.filter_by(chat_id=bindparam("chat_id"), id=bindparam("id")).cte(recursive=True)
    return path.union_all(
        select(parent.number, parent.parent_id, path.c.depth + 1).where(
            parent.chat_id == bindparam("chat_id"), parent.id == path.c.parent_id, path.c.depth < bindparam("most")
        )
    )


# Every message that is sent needs these, and building one takes longer than running it.
_PATH = _path_up()
_CHAT = select(Chat).filter_by(id=bindparam("id"))
_MESSAGE = select(Message).filter_by(chat_id=bindparam("chat_id"), id=bindparam("id"))
_OWN_MESSAGE = _MESSAGE.join(Chat).where(Chat.user_id == bindparam("user_id"))
_BRANCH = select(Message).join(_PATH, Message.number == _PATH.c.number).order_by(_PATH.c.depth.desc())
_IN_CHAT = select(Message.parent_id, Message.id, Message.number).filter_by(chat_id=bindparam("chat_id"))
_CHILDREN = union_all(
    _IN_CHAT.where(Message.parent_id.in_(bindparam("parents"))), _IN_CHAT.where(Message.parent_id.is_(None))
).order_by("number")


class ChatChanges(BaseModel, defer_build=True):
    title: Name | None = None
    system_prompt: Prompt | None = None
    pinned: bool | None = None
    archived: bool | None = None


class BranchPage(Struct):
    """The end of a branch, and for each of its messages the ids of its versions."""

    messages: list[Message]
    versions: dict[str, list[str]]
    # If the branch ends in one of several replies that stand side by side, all of those.
    compared: list[Message]


class Chats:
    def __init__(self, database: Database, signals: Signals, files: Files) -> None:
        self._database, self._signals, self._files = database, signals, files

    def recent(
        self, person: Person, before: float | None = None, *, pinned: bool = False, archived: bool = False
    ) -> list[Chat]:
        query = select(Chat).filter_by(user_id=person.id, archived=archived, pinned=pinned)
        query = query.where(Chat.leaf_id.is_not(None), *([Chat.updated_at < before] if before else []))
        with self._database.read() as session:
            return list(
                session.scalars(query.order_by(Chat.updated_at.desc()).limit(MOST_PINNED if pinned else PAGE_OF_CHATS))
            )

    def listed(self, person: Person, skip: int, most: int | None, **values: object) -> list[Chat]:
        """Those with these values, newest first."""
        query = select(Chat).filter_by(user_id=person.id, **values).where(Chat.leaf_id.is_not(None))
        with self._database.read() as session:
            return list(session.scalars(query.order_by(Chat.updated_at.desc(), Chat.number).offset(skip).limit(most)))

    def get(self, person: Person, chat_id: str) -> Chat:
        with self._database.read() as session:
            return owned_chat(session, person, chat_id)

    def message(self, person: Person, chat_id: str, message_id: str) -> Message:
        with self._database.read() as session:
            found = session.scalar(_OWN_MESSAGE, {"chat_id": chat_id, "id": message_id, "user_id": person.id})
            return found or message_in(session, owned_chat(session, person, chat_id).id, None)

    def thread(self, chat: Chat, last_id: str | None, most: int | None = None) -> BranchPage:
        with self._database.read() as session:
            messages = branch(session, chat.id, last_id, most or PAGE_OF_MESSAGES)
            parents = [message.parent_id for message in messages]
            children = defaultdict(list)
            for parent_id, message_id, _ in session.execute(_CHILDREN, {"chat_id": chat.id, "parents": parents}):
                children[parent_id].append(message_id)
            compared = compared_in(session, chat) if last_id in chat.compared_ids else []
        versions = {message.id: children[message.parent_id] for message in (*messages, *compared)}
        return BranchPage(messages, versions, compared)

    def depth_of(self, chat: Chat, message_id: str) -> int:
        """How far from the end of the open branch a message is, or 0 if it is on another."""
        with self._database.read() as session:
            return depth_of(session, chat, message_id)

    def choose_version(self, person: Person, chat_id: str, message_id: str) -> None:
        """Follow that message down the branch that was last in use. Of compared replies, its model goes on too."""
        with self._database.write() as session:
            chat = owned_chat(session, person, chat_id)
            refuse_if_answering(session, chat)
            message = message_in(session, chat.id, message_id)
            if message.id in chat.compared_ids:
                chat.model_id = message.model_id
            leave_branch(session, chat)
            chat.leaf_id = last_used_below(session, chat.id, message.id)

    def change(self, person: Person, chat_id: str, changes: ChatChanges) -> None:
        with self._database.write() as session:
            chat = owned_chat(session, person, chat_id)
            pinned = select(func.count()).select_from(Chat).filter_by(user_id=person.id, archived=False, pinned=True)
            if changes.pinned and (session.scalar(pinned) or 0) >= MOST_PINNED:
                raise Conflict(f"{MOST_PINNED} chats are pinned already. Unpin one first.")
            for name, value in changes.model_dump(exclude_none=True).items():
                setattr(chat, name, value)
            # A chat is in one list at a time.
            chat.archived, chat.pinned = chat.archived and not changes.pinned, chat.pinned and not changes.archived
        self._signals.announce("chat.updated", person.profile, chat_id, {"title": chat.title})

    def running(self, **chat_values: str) -> list[Message]:
        """The replies that a turn or an action is working on."""
        query = (
            select(Message)
            .join(Chat)
            .where(IS_RUNNING, *(getattr(Chat, name) == value for name, value in chat_values.items()))
        )
        with self._database.read() as session:
            return list(session.scalars(query))

    def set_options(self, person: Person, chat_id: str, model_id: str, switches: Json) -> None:
        with self._database.write() as session:
            chat = owned_chat(session, person, chat_id)
            chat.model_id, chat.switches = model_id, switches

    def delete(self, person: Person, chat_id: str) -> None:
        self._signals.chat_deleting.send(self.get(person, chat_id).id)
        with self._database.write() as session:
            chat = owned_chat(session, person, chat_id)
            file_ids = files_brought_by(session, chat)
            store_audience(session, GRANT_KIND, chat.id, [])
            session.delete(chat)
            self._files.delete_unused(session, person.id, file_ids)
        self._signals.announce("chat.deleted", person.profile, chat_id)

    def refuse_others(self, person: Person, chat_id: str | None, message_id: str | None) -> None:
        """An id that names nothing stored is only a label. One that names another person's record is refused."""
        with self._database.read() as session:
            named = or_(Chat.id == chat_id, Chat.id.in_(select(Message.chat_id).filter_by(id=message_id)))
            owners = dict(session.execute(select(Chat.id, Chat.user_id).where(named)).all())
        if owners and person.id not in ([owners[chat_id]] if chat_id in owners else owners.values()):
            raise NotFound("There is no such chat.")


def find_chat(session: Session, chat_id: str) -> Chat | None:
    return session.scalar(_CHAT, {"id": chat_id})


def owned_chat(session: Session, person: Person, chat_id: str) -> Chat:
    chat = find_chat(session, chat_id)
    if chat is None or chat.user_id != person.id:
        raise NotFound("There is no such chat.")
    return chat


def find_message(session: Session, chat_id: str, message_id: str | None) -> Message | None:
    return session.scalar(_MESSAGE, {"chat_id": chat_id, "id": message_id}) if message_id else None


def message_in(session: Session, chat_id: str, message_id: str | None) -> Message:
    if (message := find_message(session, chat_id, message_id)) is None:
        raise NotFound("There is no such message.")
    return message


def depth_of(session: Session, chat: Chat, message_id: str) -> int:
    query = _BRANCH.with_only_columns(_PATH.c.depth, maintain_column_froms=True).where(Message.id == message_id)
    return session.scalar(query, {"chat_id": chat.id, "id": chat.leaf_id, "most": WHOLE_BRANCH}) or 0


def compared_in(session: Session, chat: Chat) -> list[Message]:
    return [reply for reply_id in chat.compared_ids if (reply := find_message(session, chat.id, reply_id))]


def children_in(session: Session, chat_id: str) -> defaultdict[str | None, list[str]]:
    """The ids of all the chat's messages, by their parent's."""
    children = defaultdict(list)
    for parent_id, message_id, _ in session.execute(_IN_CHAT.order_by(Message.number), {"chat_id": chat_id}):
        children[parent_id].append(message_id)
    return children


def ids_below(children: defaultdict[str | None, list[str]], message_id: str | None) -> list[str]:
    found = children[message_id][:]
    for below in found:
        found += children[below]
    return found


def leave_branch(session: Session, chat: Chat) -> None:
    if leaf := find_message(session, chat.id, chat.leaf_id):
        leaf.left_at = time.time()
    chat.compared_ids = []


def last_used_below(session: Session, chat_id: str, message_id: str | None) -> str | None:
    """Of the branches that go on from this message, or from the chat's start, the end of the one last in use."""
    children = children_in(session, chat_id)
    ends = {below for below in ids_below(children, message_id) if not children[below]}
    by_use = select(Message.id).filter_by(chat_id=chat_id)
    by_use = by_use.order_by(func.coalesce(Message.left_at, 0).desc(), Message.number.desc())
    return next((end for end in session.scalars(by_use).all() if end in ends), message_id)


def refuse_if_answering(session: Session, chat: Chat) -> None:
    newest = (find_message(session, chat.id, message_id) for message_id in chat.compared_ids or [chat.leaf_id or ""])
    if any(message and message.state in UNFINISHED for message in newest):
        raise Conflict("A reply is still being written in this chat. Wait for it, or stop it.")


def branch(session: Session, chat_id: str, last_id: str | None, most: int = WHOLE_BRANCH) -> list[Message]:
    """A message and its ancestors, oldest first. The cost follows `most`, not the length of the chat."""
    return list(session.scalars(_BRANCH, {"chat_id": chat_id, "id": last_id, "most": most}))
