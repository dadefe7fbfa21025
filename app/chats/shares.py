"""Read-only links to a chat, for all teammates who are signed in or for those who are named."""

import secrets

from sqlalchemy import select

from app.accounts import Audience, Grants, Person, User, store_audience
from app.base.database.sessions import Database
from app.base.signals import Signals
from app.chats.attachments import files_cited_in
from app.chats.chats import GRANT_KIND, branch, owned_chat, refuse_if_answering
from app.chats.tables import Chat, Message
from app.engine.json_data import to_json
from app.errors import NotFound, PenstockError
from app.files import File


class Shares:
    def __init__(self, database: Database, signals: Signals) -> None:
        self._database, self._signals = database, signals

    def share(self, person: Person, chat_id: str, audience: Audience, *, moves_on: bool) -> Chat:
        """The link shows the chat as far as it goes now. Sharing again keeps the link, and may move that point."""
        with self._database.write() as session:
            chat = owned_chat(session, person, chat_id)
            if audience == []:
                raise PenstockError("Tick the people or groups who may read it.")
            if moves_on or not chat.share_id:
                refuse_if_answering(session, chat)
                chat.share_id, chat.shared_leaf_id = chat.share_id or secrets.token_urlsafe(16), chat.leaf_id
            chat.is_share_limited = audience is not None
            store_audience(session, GRANT_KIND, chat.id, audience or [])
        self._signals.announce("chat.shared", person.profile, chat_id)
        return chat

    def withdraw(self, person: Person, chat_id: str) -> Chat:
        with self._database.write() as session:
            chat = owned_chat(session, person, chat_id)
            chat.share_id = chat.shared_leaf_id = None
            store_audience(session, GRANT_KIND, chat.id, [])
        self._signals.announce("chat.unshared", person.profile, chat_id)
        return chat

    def received(self, person: Person) -> list[tuple[Chat, str]]:
        """The chats that were shared with this person or a group of theirs, each with its owner's name."""
        if not (chat_ids := person.snapshot[Grants].readable(person.id, GRANT_KIND)):
            return []
        query = select(Chat, User.name).join(User).where(Chat.id.in_(chat_ids), Chat.user_id != person.id)
        with self._database.read() as session:
            rows = session.execute(query.where(Chat.share_id.is_not(None)).order_by(Chat.number.desc()))
            return [(chat, name) for chat, name in rows]

    def open(self, person: Person, share_id: str) -> tuple[Chat, User, list[Message]]:
        with self._database.read() as session:
            if (chat := session.scalar(select(Chat).filter_by(share_id=share_id))) is None:
                raise NotFound("This link has been withdrawn, or never was one.")
            is_named = chat.user_id == person.id or person.snapshot[Grants].may_read(person.id, GRANT_KIND, chat.id)
            if chat.is_share_limited and not is_named:
                raise NotFound("This chat is not shared with you.")
            return chat, session.get_one(User, chat.user_id), branch(session, chat.id, chat.shared_leaf_id)

    def file(self, person: Person, share_id: str, file_id: str) -> File:
        """One of the owner's that the shared messages name."""
        chat, _, messages = self.open(person, share_id)
        with self._database.read() as session:
            file = session.get(File, file_id)
        answers = (to_json(message.answer) for message in messages)
        named = any(file_id in message.file_ids for message in messages) or any(
            file_id in answer and file_id not in files_cited_in(answer) for answer in answers
        )
        if file is None or file.user_id != chat.user_id or not named:
            raise NotFound("There is no such file.")
        return file
