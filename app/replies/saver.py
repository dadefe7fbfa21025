"""Saves the chat page's replies: the text so far once a second, and the start, the end and later changes at once."""

import logging
import threading
from collections import deque

from msgspec.structs import replace
from sqlalchemy import exc

from app.chats import Exchanges, MessageState
from app.engine import threads
from app.engine.pipeline.output import endings, events
from app.engine.pipeline.output.answer import Answer
from app.replies.reply import Reply

SAVE_SECONDS = 1
# For one reply. Past it, what a plugin's leftover task emits is dropped.
MAX_WAITING_EVENTS = 1000
# The database is away, locked or full. Any other error would come again with the same data.
_PASSING = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)

log = logging.getLogger(__name__)


class ReplySaver:
    def __init__(self, exchanges: Exchanges) -> None:
        self._exchanges = exchanges
        self._changed: set[Reply] = set()
        # A reply is here while a thread is saving its events.
        self._waiting: dict[Reply, deque[events.Event]] = {}
        self._idle = threading.Condition()
        self._woken, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._save_partials, name="penstock-saver", daemon=True)
        self._thread.start()

    def save_soon(self, reply: Reply) -> None:
        if reply.exchange and reply not in self._changed:
            self._changed.add(reply)
            self._woken.set()

    def save_now(self, reply: Reply, event: events.Event) -> None:
        """On another thread, after the reply's earlier events."""
        with self._idle:
            if (waiting := self._waiting.get(reply)) is None:
                self._waiting[reply] = deque([event])
                threads.spawn(lambda: self._save_events(reply))
            elif isinstance(event, events.Status) and waiting and isinstance(waiting[-1], events.Status):
                waiting[-1] = event
            elif len(waiting) < MAX_WAITING_EVENTS or isinstance(event, endings.Done | endings.Refused):
                waiting.append(event)

    def close(self) -> None:
        self._closed.set()
        self._woken.set()
        self._thread.join()
        with self._idle:
            self._idle.wait_for(lambda: not self._waiting)

    def _save_partials(self) -> None:
        is_last = False
        while not is_last:
            self._woken.wait()
            is_last = self._closed.wait(SAVE_SECONDS)
            self._woken.clear()
            self._save_partial([self._changed.pop() for _ in range(len(self._changed))])
            if self._closed.is_set():
                self._woken.set()

    def _save_partial(self, replies: list[Reply]) -> None:
        try:
            if answers := {reply.message.id: answer for reply in replies if (answer := reply.answer())}:
                self._exchanges.save_partial(answers)
        except _PASSING as error:
            log.error("Replies in progress could not be saved: %s", _cause(error))
            for reply in replies:
                self.save_soon(reply)
        except Exception as error:  # noqa: BLE001 - one reply's data must not keep the others from being saved
            if len(replies) == 1:
                log.error("A reply in progress could not be saved: %s", _cause(error))
                return
            for reply in replies:
                self._save_partial([reply])

    def _save_events(self, reply: Reply) -> None:
        while True:
            with self._idle:
                if not self._waiting[reply]:
                    del self._waiting[reply]
                    self._idle.notify_all()
                    return
                event = self._waiting[reply].popleft()
            if (cause := self._save_patiently(reply, event)) and isinstance(event, endings.Done | endings.Refused):
                self._save_text_alone(reply, event, cause)
            if isinstance(event, endings.Done | endings.Refused):
                reply.end()
            elif isinstance(event, events.Status):
                # A task that has outlived its reply may emit these without end. The newest of each second is stored.
                self._closed.wait(SAVE_SECONDS)

    def _save_text_alone(self, reply: Reply, ending: endings.Done | endings.Refused, cause: str) -> None:
        """The reply has to end in the database, or its chat would stay locked."""
        for text in (ending.answer.text, ""):
            answer = Answer.of_text(text)
            answer.errors = [f"Not all of this reply could be saved ({cause})."]
            if not self._save_patiently(reply, replace(ending, answer=answer)):
                return

    def _save_patiently(self, reply: Reply, event: events.Event) -> str | None:
        """Tries for as long as the database is away. Returns the cause if the event is refused."""
        has_warned = False
        while True:
            try:
                self._save(reply, event)
                return None
            except _PASSING as error:
                if not has_warned:
                    has_warned = True
                    log.error("A reply could not be saved: %s", _cause(error))
                    reply.notify(
                        ["toast", "error", f"This reply could not be saved ({_cause(error)}). Penstock keeps trying."]
                    )
                if self._closed.wait(SAVE_SECONDS):
                    return None
            except Exception as error:  # noqa: BLE001 - the reader and the log are told
                log.error("A reply could not be saved: %s", _cause(error))
                return _cause(error)

    def _save(self, reply: Reply, event: events.Event) -> None:
        match event:
            case events.Accepted() if reply.exchange:
                self._exchanges.accept(reply.person, reply.exchange)
                reply.notify(["title"])
            case endings.Done():
                state: MessageState = "stopped" if event.stopped else "done"
                reply.message.plugin_versions = reply.plugin_versions()
                self._exchanges.save_finished(
                    reply.person, reply.message, event.answer, state if reply.exchange else None
                )
            case endings.Refused():
                self._save_refusal(reply, event)
            case _:
                self._exchanges.amend(reply.message, event)
                if isinstance(event, events.Title | events.Edited):
                    reply.notify(["edited", event.message_id] if isinstance(event, events.Edited) else ["title"])

    def _save_refusal(self, reply: Reply, refusal: endings.Refused) -> None:
        error = refusal.error
        if reply.exchange is None:
            answer = replace(refusal.answer, errors=[*refusal.answer.errors, str(error)])
            self._exchanges.save_finished(reply.person, reply.message, answer, None)
        elif reply.exchange.question.state == "pending":
            self._exchanges.take_back(reply.exchange, str(error or ""))
        else:
            answer = Answer(errors=[str(error)]) if error else refusal.answer
            self._exchanges.save_finished(reply.person, reply.message, answer, "done" if error else "stopped")


def _cause(error: Exception) -> str:
    """The first line alone, since a driver goes on to quote the data."""
    return str(getattr(error, "orig", None) or error).partition("\n")[0][:200]
