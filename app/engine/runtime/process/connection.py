"""The server's side of one plugin process: sends it calls, and reads and checks all that it sends. `remote` owns it."""

import functools
import itertools
import json
import logging
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Protocol

from msgspec.structs import asdict

from app.engine import threads
from app.engine.json_data import Json
from app.engine.runtime.calls import printed
from app.engine.runtime.calls.pipe_reader import READ_AHEAD, InOrder
from app.engine.runtime.calls.scope import CallScope
from app.engine.runtime.errors import ProcessEnded
from app.engine.runtime.lease import STUCK_CALLS_ALLOWED
from app.engine.runtime.loop import UNLOAD_GRACE_SECONDS
from app.engine.runtime.process.children import START_SECONDS, ChildProcess, Ending
from app.engine.runtime.process.server_functions import ServerCodec, ServerFunctions
from app.engine.runtime.process.setup import setup_for
from app.engine.runtime.process.wire import exceptions
from app.engine.runtime.process.wire.channel import Message, ServerChannel

if TYPE_CHECKING:
    from app.engine.runtime.process.remote import RemotePlugin

# A process that cannot say within this time where a call is counts as frozen.
ANSWER_SECONDS = 1
# How long a call that is over its time limit gets to end, once it is cancelled.
CANCEL_SECONDS = 0.5
# A process sends READ_AHEAD items at a time. What a pipe emits waits among them.
MAX_WAITING_ITEMS = 100 * READ_AHEAD
# What a process sends unasked, such as printed text, is read no faster than this. Each 1,000 bytes count as a message.
UNASKED_MESSAGES_A_SECOND = 5000
OVER_THE_TIME_LIMIT = "was ended because a call passed its time limit"

log = logging.getLogger(__name__)


class Waiter(Protocol):
    inbox: SimpleQueue[Any]

    def finish(self, signal: Any, value: object) -> None: ...


class _Answer:
    def __init__(self) -> None:
        self.inbox: SimpleQueue[Any] = SimpleQueue()

    def finish(self, signal: Any, value: object) -> None:
        self.inbox.put((signal, value))


class Connection:
    def __init__(self, plugin: "RemotePlugin") -> None:
        """Raises OSError if the system has no room for another process."""
        self.plugin, self.tag = plugin, secrets.token_hex(8)
        self.has_ended, self.ending = threading.Event(), Ending("", None)
        self.is_closing = False
        self._process = ChildProcess(plugin.path.parent, plugin.launch.memory_mb)
        self.pid, self.channel = self._process.pid, ServerChannel(self._process.socket)
        self.functions = ServerFunctions(self)
        self._outside = ServerCodec(self, 0)
        self._temporary = Path(tempfile.mkdtemp(dir=plugin.path.parent)) if plugin.launch.own_folder else None
        self._numbers = itertools.count(1)
        self._turns: dict[CallScope, ServerCodec] = {}
        self._scopes: dict[int, tuple[CallScope, ServerCodec]] = {}
        self._waiting: dict[int, Waiter] = {0: (ready := _Answer())}
        self._stuck: set[int] = set()
        self._lock, self._ready, self._busy_until = threading.Lock(), ready, 0.0
        setup = setup_for(plugin.launch, plugin.path, self._temporary, self.tag)
        with suppress(OSError):
            self._process.socket.sendall(json.dumps(asdict(setup)).encode() + b"\n")
        threading.Thread(target=self._read, name=f"reader-{plugin.key.module_name}", daemon=True).start()

    def load(self, limit: float) -> Any:
        """The plugin's description."""
        self._wait(self._ready, START_SECONDS, "did not start")
        key, answer = self.plugin.key, _Answer()
        self._outside.send("load", self._expect(answer), [*key, str(self.plugin.path), limit])
        return self._wait(answer, limit + ANSWER_SECONDS, f"did not finish loading in {limit:g} s")

    def begin(self, waiter: Waiter, scope: CallScope, request: Callable[[ServerCodec], Json]) -> int:
        """Send a call, whose items and end go to `waiter`, and return its number."""
        codec = self._turns.get(scope) or self._begin_turn(scope)
        number = self._expect(waiter)
        try:
            with codec.lock:
                codec.send("call", number, request(codec))
        except BaseException:
            self._waiting.pop(number, None)
            raise
        return number

    def line_of(self, number: int) -> int | None:
        """Where a call is that has passed its time limit. A process that cannot say so is ended, and tells then."""
        answer = _Answer()
        try:
            self._outside.send("where", self._expect(answer), number)
            line = self._wait(answer, ANSWER_SECONDS, OVER_THE_TIME_LIMIT)
        except Exception:  # noqa: BLE001 - whatever the process has answered
            return self.ending.line
        return line if isinstance(line, int) else None

    def cancel(self, number: int, stuck_at: float) -> None:
        """If the call has not ended by `stuck_at`, the process is ended as soon as no other turn needs it."""

        def watch() -> None:
            deadline = max(stuck_at, time.monotonic() + CANCEL_SECONDS)
            while number in self._waiting and time.monotonic() < deadline:
                time.sleep(0.1)
            if number in self._waiting:
                self._stuck.add(number)
                self._end_if_stuck()

        if number in self._waiting:
            self.channel.send(Message("cancel", number))
            threads.spawn(watch)

    def publish_valves(self, usable: str) -> None:
        self._outside.send("valves", 0, usable)

    def close(self) -> None:
        """Returns when the process has ended. The plugin gets a moment to end its tasks."""
        self.is_closing = True
        self.channel.send(Message("close"))
        if not self.has_ended.wait(UNLOAD_GRACE_SECONDS):
            self.kill("was closed")
            self.has_ended.wait()

    def kill(self, cause: str) -> None:
        self._process.kill(cause)

    def error(self) -> ProcessEnded:
        cause, line = self.ending
        error = ProcessEnded(f"its process {cause}{f' at line {line}' if line else ''}.")
        frames = [(str(self.plugin.path), line, "<unknown>", self.plugin.key.module_name)] if line else []
        return error.with_traceback(exceptions.traceback_from(frames))

    def _expect(self, waiter: Waiter) -> int:
        with self._lock:
            if self.has_ended.is_set():
                raise self.error()
            self._waiting[number := next(self._numbers)] = waiter
            return number

    def _wait(self, answer: _Answer, seconds: float, otherwise: str) -> Any:
        try:
            signal, value = answer.inbox.get(timeout=seconds)
        except Empty:
            self.kill(otherwise)
            self.has_ended.wait()
            raise self.error() from None
        if signal == "error":
            raise value
        return value

    def _begin_turn(self, scope: CallScope) -> ServerCodec:
        with self._lock:
            if codec := self._turns.get(scope):
                return codec
            codec = self._turns[scope] = ServerCodec(self, next(self._numbers))
            self._scopes[codec.turn] = scope, codec
        if not scope.at_end(functools.partial(self._end_turn, scope)):
            # A task that has outlived its turn calls a tool. This turn is for that one call.
            del self._turns[scope]
            codec.is_for_one_call = True
        return codec

    def _end_turn(self, scope: CallScope, codec: ServerCodec | None = None) -> None:
        codec = codec or self._turns.pop(scope)
        with codec.lock, self._lock:
            del self._scopes[codec.turn]
            # At the latest, it goes along with the end of the last of the other turns.
            (self.channel.send_with_next if self._scopes else self.channel.send)(Message("end", codec.turn))
            codec.close()
        if not self.has_ended.is_set() and scope.trace:
            self.plugin.endings_in_a_row = 0
        self._end_if_stuck()

    def _end_if_stuck(self) -> None:
        if self._stuck and (not self._turns or len(self._stuck) > STUCK_CALLS_ALLOWED):
            self.kill(OVER_THE_TIME_LIMIT)

    def _read(self) -> None:
        try:
            for message in self.channel.messages():
                self._handle(message)
        except Exception as error:  # noqa: BLE001 - nothing that a process sends is trusted
            log.warning("plugin=%s sent what is no message (%s)", self.plugin.key.module_name, type(error).__name__)
            self.kill("sent Penstock something that is no message")
        self.ending = self._process.wait()
        self.channel.close()
        self.functions.close()
        if self._temporary:
            shutil.rmtree(self._temporary, ignore_errors=True)
        self.plugin.note_ending(self)
        with self._lock:
            self.has_ended.set()
            waiting, self._waiting = self._waiting, {}
        for waiter in waiting.values():
            waiter.finish("error", self.error())

    def _handle(self, message: Message) -> None:
        kind, number = message.kind, message.number
        scope, codec = self._scopes.get(message.turn) or (None, self._outside)
        with codec.lock:
            if codec.turn != message.turn:
                # Its turn is over, and with it the dicts and lists that it may speak of.
                scope, codec = None, self._outside
                is_request = kind in ("ask", "run")
                message = message._replace(changes="", payload=message.payload if is_request else "null")
            value, is_late = codec.receive(message), codec.turn != message.turn
        if kind == "item":
            inbox = self._waiting[number].inbox
            if inbox.qsize() > MAX_WAITING_ITEMS:
                raise ValueError("more items than were asked for")
            inbox.put(("item", value))
        elif kind in ("done", "error", "result", "ready"):
            self._finish(number, kind, value, is_late)
            if scope and codec.is_for_one_call:
                self._end_turn(scope, codec)
        else:
            self._handle_unasked(kind, number, value, scope, codec)
            self._slow_down(message)

    def _finish(self, number: int, kind: str, value: Any, is_late: bool) -> None:
        if is_late:
            kind, value = "error", ProcessEnded("its turn has ended.")
        elif kind == "error":
            value = self.plugin.exception_from(value)
        elif kind == "done":
            value, state = value
            self.plugin.take_state(state)
        self._stuck.discard(number)
        self._waiting.pop(number).finish("error" if kind == "error" else "result", value)

    def _handle_unasked(self, kind: str, number: int, value: Any, scope: CallScope | None, codec: ServerCodec) -> None:
        match kind, value:
            case "printed", [str(text), bool(is_private)]:
                scope, _ = self._scopes.get(number) or (None, None)
                if scope or not is_private:
                    printed.record(self.plugin, scope, text)
            case "run", [int(function), list(arguments), dict(named)]:
                self.functions.run(function, arguments, named, codec, number)
            case "ask", [str(name), list(arguments), dict(named)]:
                self.functions.ask(name, arguments, named, codec, number, scope)
            case "caught_up", int(call):
                answer = functools.partial(self._outside.send, "result", number, None)
                self._waiting[call].inbox.put(("item", InOrder(answer)))
            case "cancel", None:
                self.functions.cancel(number)
            case "release", list(numbers):
                self.functions.release(numbers)
            case _:
                raise ValueError(kind)

    def _slow_down(self, message: Message) -> None:
        """Only this process waits meanwhile. It may send a second's worth at once."""
        now, size = time.monotonic(), len(message.payload) + len(message.changes)
        self._busy_until = max(self._busy_until, now) + (1 + size / 1000) / UNASKED_MESSAGES_A_SECOND
        if (ahead := self._busy_until - now - 1) > 0.01:
            time.sleep(min(ahead, ANSWER_SECONDS / 2))
