"""All replies in progress in this process: begins one for the chat page, and finds it again to
follow or stop it.
"""

import functools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from app.accounts import Person
from app.base.signals import Signals
from app.chats import (
    UNFINISHED,
    Chats,
    Draft,
    Exchange,
    Exchanges,
    Message,
    Options,
    ReplyFragments,
)
from app.engine.concurrency_limit import ConcurrencyLimit
from app.errors import NotFound
from app.models import Catalog
from app.replies.relay import Relay, RemoteReply
from app.replies.renderer import ReplyRenderer
from app.replies.reply import Reply
from app.replies.saver import ReplySaver
from app.replies.sink import PageSink
from app.replies.temporary import NoSaver, TemporaryDraft, TemporaryReply, unstored_exchange
from app.settings import Settings
from app.turns import ClientRequest, Turns

# An ended reply stays this long, so that a tab which connects late still gets its notices and scripts.
LINGER_SECONDS = 60
MAX_FOLLOWERS = 800


class ActiveReplies:
    def __init__(
        self,
        settings: Settings,
        signals: Signals,
        catalog: Catalog,
        chats: Chats,
        exchanges: Exchanges,
        fragments: ReplyFragments,
        turns: Turns,
    ) -> None:
        self._settings, self._catalog = settings, catalog
        self._chats, self._exchanges, self._fragments, self._turns = chats, exchanges, fragments, turns
        signals.chat_deleting.connect(self._stop_chat)
        signals.user_deactivated.connect(self._stop_user)
        self._renderer, self._saver = ReplyRenderer(), ReplySaver(exchanges)
        self._replies: dict[tuple[str, str], Reply] = {}
        self._relay: Relay | None = None
        self._lock, self.is_closed = threading.Lock(), False
        self.followers = ConcurrencyLimit(MAX_FOLLOWERS, "Too many browsers are following replies. Try again soon.")

    def send(
        self, person: Person, chat_id: str | None, draft: Draft, client: ClientRequest
    ) -> AbstractContextManager[list[Exchange]]:
        """Read what the page is to show in this block. After it, a refusal can take the message back at any moment."""
        store = functools.partial(self._exchanges.send, person, chat_id, draft)
        return self._answering(person, draft, draft.models, client, store)

    def send_temporary(self, person: Person, draft: TemporaryDraft, client: ClientRequest) -> Exchange:
        exchange = unstored_exchange(person, draft, self._exchanges.worker)
        with self._answering(person, draft, [draft.model], client, lambda: [exchange]):
            return exchange

    def retry(self, person: Person, chat_id: str, reply_id: str, options: Options, client: ClientRequest) -> None:
        store = functools.partial(self._exchanges.retry, person, chat_id, reply_id, options)
        with self._answering(person, options, [options.model], client, store):
            pass

    def act(
        self, person: Person, chat_id: str, message_id: str, action_id: str, tab: str | None, client: ClientRequest
    ) -> Message:
        chat, message = self._chats.get(person, chat_id), self._chats.message(person, chat_id, message_id)
        if message.role != "assistant" or message.state in UNFINISHED:
            raise NotFound("There is no such finished reply.")
        with self._turns.reserve(person, client) as context:
            reply = Reply(person, message, tab, self._fragments)
            reply.run = run = self._turns.action_from_chat(context, chat, message, action_id, tab, self._sink(reply))
            self._exchanges.begin_action(message)
            self._add(reply)
        run.start()
        return message

    def find(self, message: Message) -> Reply | RemoteReply | None:
        """For a message that was reached through its owner."""
        if self._relay and message.worker not in (None, self._exchanges.worker):
            return self._relay.reach(message)
        return self._replies.get((message.chat_id, message.id))

    def stop(self, **chat_values: str) -> None:
        for message in self._chats.running(**chat_values):
            if reply := self.find(message):
                reply.stop()

    def open(self) -> None:
        """Begin to serve: take up with the other processes, and mark what ended ones left unfinished."""
        if url := self._settings.redis_url:
            self._relay = Relay(
                url, self._exchanges.worker, lambda key: self._replies.get(key), self._exchanges.recover
            )
        self._exchanges.recover(self._relay.is_alive if self._relay else lambda _: False)

    def close(self) -> None:
        """Running replies may finish first. What they have written by the limit is saved."""
        deadline = time.monotonic() + self._settings.shutdown_timeout
        while time.monotonic() < deadline and any(reply.ended_at is None for reply in self._replies.values()):
            time.sleep(0.05)
        self._renderer.close()
        self._saver.close()
        self.is_closed = True
        for reply in self._replies.values():
            reply.dismiss_followers()
        if self._relay:
            self._relay.close()

    @contextmanager
    def _answering(
        self,
        person: Person,
        options: Options,
        model_ids: list[str],
        client: ClientRequest,
        store: Callable[[], list[Exchange]],
    ) -> Iterator[list[Exchange]]:
        """The turns start when the block ends."""
        models, turns, tab = (
            [self._catalog.find_for(person, model_id) for model_id in model_ids],
            [],
            options.session_id,
        )
        with ExitStack() as reserved:
            contexts = [reserved.enter_context(self._turns.reserve(person, client)) for _ in models]
            exchanges = store()
            for context in contexts[len(exchanges) :]:
                context.close()
            for context, model, exchange in zip(contexts, models, exchanges, strict=False):
                reply = (Reply if exchange.unstored is None else TemporaryReply)(person, exchange, tab, self._fragments)
                reply.run = turn = self._turns.from_chat(context, model, exchange, tab, self._sink(reply))
                turns.append(turn)
                self._add(reply)
        try:
            yield exchanges
        finally:
            for turn in turns:
                turn.start()

    def _sink(self, reply: Reply) -> PageSink:
        return PageSink(reply, self._renderer, NoSaver() if isinstance(reply, TemporaryReply) else self._saver)

    def _stop_chat(self, chat_id: str) -> None:
        self.stop(id=chat_id)

    def _stop_user(self, user_id: str) -> None:
        self.stop(user_id=user_id)

    def _add(self, reply: Reply) -> None:
        key, forgotten = (reply.message.chat_id, reply.message.id), time.monotonic() - LINGER_SECONDS
        with self._lock:
            kept = {
                name: old for name, old in self._replies.items() if old.ended_at is None or old.ended_at > forgotten
            }
            self._replies = kept | {key: reply}
        self._renderer.wake(reply)
