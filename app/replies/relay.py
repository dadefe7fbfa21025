"""Replies across processes. A reply stays where it began, and the others reach it there through Redis."""

import json
import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any

from app.chats import Message
from app.engine import threads
from app.errors import Unavailable
from app.replies.reply import HEARTBEAT_SECONDS, Reply, frame_of

PULSE_SECONDS = 2
# A process that has been silent for this long counts as ended.
ALIVE_SECONDS = 10

log = logging.getLogger(__name__)


class Relay:
    def __init__(
        self,
        url: str,
        worker: str,
        find: Callable[[tuple[str, str]], Reply | None],
        recover: Callable[[Callable[[str], bool]], None],
    ) -> None:
        import redis

        try:
            self._redis: Any = redis.Redis.from_url(url, max_connections=2048, socket_timeout=ALIVE_SECONDS)
        except ValueError:
            raise Unavailable("REDIS_URL: Write it as redis://:PASSWORD@HOST:PORT.") from None
        self._failure, self._worker, self._find, self._recover = redis.RedisError, worker, find, recover
        self._closed = threading.Event()
        self._inbox = self._redis.pubsub(ignore_subscribe_messages=True)
        try:
            self._inbox.subscribe(_channel(worker))
            self._pulse()
        except redis.RedisError as error:
            raise Unavailable(f"REDIS_URL cannot be used: {error}") from None
        self._threads = [
            threading.Thread(target=self._repeat, args=work, name="penstock-relay", daemon=True)
            for work in ((self._listen, 0), (self._watch, PULSE_SECONDS))
        ]
        for thread in self._threads:
            thread.start()

    def is_alive(self, worker: str) -> bool:
        return worker == self._worker or bool(self._redis.exists(_channel(worker)))

    def reach(self, message: Message) -> "RemoteReply | None":
        try:
            return RemoteReply(self, message) if self.is_alive(message.worker or "") else None
        except self._failure as error:
            raise Unavailable(f"Redis cannot be reached: {error}") from None

    def ask(self, message: Message, method: str, *arguments: object) -> Iterator[bytes]:
        """The pieces of the other process's answer. They end early if it or Redis falls silent."""
        channel = _channel(uuid.uuid4().hex)
        with suppress(self._failure), closing(self._redis.pubsub()) as answers:
            answers.subscribe(channel)
            answers.get_message(timeout=ALIVE_SECONDS)
            call = json.dumps([channel, message.chat_id, message.id, method, arguments])
            if self._redis.publish(_channel(message.worker or ""), call):
                while (piece := answers.get_message(timeout=2 * HEARTBEAT_SECONDS)) and piece["data"]:
                    yield piece["data"]

    def close(self) -> None:
        self._closed.set()
        for thread in self._threads:
            thread.join()
        self._inbox.close()
        self._attempt(lambda: self._redis.delete(_channel(self._worker)))
        self._redis.close()

    def _repeat(self, work: Callable[[], None], rest: float) -> None:
        while not self._closed.wait(rest if self._attempt(work) else PULSE_SECONDS):
            pass

    def _attempt(self, work: Callable[[], object]) -> bool:
        try:
            work()
        except Exception as error:  # noqa: BLE001 - Redis or the database is away, and may come back
            log.error("The other processes cannot be reached: %s", error)
            return False
        return True

    def _pulse(self) -> None:
        self._was_known = self._redis.set(_channel(self._worker), 1, ex=ALIVE_SECONDS, get=True) is not None

    def _watch(self) -> None:
        known_before = self._was_known
        self._pulse()
        # After Redis has lost its keys, the others need a pulse or two to be seen again.
        if known_before and self._was_known:
            self._recover(self.is_alive)

    def _listen(self) -> None:
        if call := self._inbox.get_message(timeout=0.2):
            threads.spawn(lambda: self._serve(*json.loads(call["data"])))

    def _serve(self, channel: str, chat_id: str, message_id: str, method: str, arguments: list[Any]) -> None:
        reply = self._find((chat_id, message_id))
        if reply and method == "follow":
            with closing(reply.follow(*arguments)) as frames:
                for frame in frames:
                    if not self._redis.publish(channel, frame):
                        return
        elif method == "follow":
            self._redis.publish(channel, frame_of([["done"]]))
        elif reply:
            self._redis.publish(channel, json.dumps(getattr(reply, method)(*arguments)))
        self._redis.publish(channel, b"")


class RemoteReply:
    """What views do with a Reply, done in the process that has it."""

    def __init__(self, relay: Relay, message: Message) -> None:
        self._relay, self._message = relay, message

    def follow(self, tab: str | None) -> Iterator[bytes]:
        return self._relay.ask(self._message, "follow", tab)

    def stop(self) -> None:
        self._call("stop")

    def embed(self, part_id: int) -> Any:
        return self._call("embed", part_id)

    def settle(self, question_id: str, form: dict[str, str]) -> Any:
        return self._call("settle", question_id, form)

    def take_script(self, question_id: str) -> Any:
        return self._call("take_script", question_id)

    def _call(self, method: str, *arguments: object) -> Any:
        return json.loads(b"".join(self._relay.ask(self._message, method, *arguments)) or b"null")


def _channel(name: str) -> str:
    return f"penstock:{name}"
