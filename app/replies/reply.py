"""One reply in progress on the chat page: its turn, and the browsers that follow it."""

import threading
import time
from collections import deque
from collections.abc import Generator
from queue import Empty, SimpleQueue

from app.accounts import Person
from app.chats import Exchange, Message, ReplyFragments, path_of
from app.engine.json_data import Json, to_json_bytes
from app.engine.pipeline.output.answer import Answer
from app.engine.pipeline.run import Run
from app.plugins import StoredPlugins
from app.rendering.updates import Effort
from app.replies.questions import OpenQuestions
from app.replies.rendered_state import Operation, RenderedState

HEARTBEAT_SECONDS = 5
MAX_UNSEEN_NOTICES = 20


class Reply:
    def __init__(self, person: Person, subject: Exchange | Message, tab: str | None, fragments: ReplyFragments) -> None:
        # An action has no exchange: it works on a message that was finished before.
        self.exchange = subject if isinstance(subject, Exchange) else None
        self.message = subject.reply if isinstance(subject, Exchange) else subject
        self.person, self.questions = person, OpenQuestions()
        self.run: Run | None = None
        self.ended_at: float | None = None
        # Whether more than streamed text has changed since it was last rendered.
        self.needs_redraw = True
        # Operations that are no part of the answer, such as toasts. They go out with the next frame.
        self.notices: deque[Operation] = deque(maxlen=MAX_UNSEEN_NOTICES)
        self._tab, self._rendered, self._root = tab, RenderedState(fragments, self.message), fragments.root
        self._followers: dict[SimpleQueue[bytes | None], str | None] = {}
        self._lock = threading.Lock()
        # What a browser is told last.
        self.ending: Operation = ["done"]

    def answer(self) -> Answer | None:
        """As readers may see it now. None once it has ended, when the stored message has it."""
        return run.outbox.visible_answer() if (run := self.run) else None

    def plugin_versions(self) -> Json:
        """Of the plugins that have taken part so far. A draft has no number."""
        keys = {step.plugin.live.key for step in self.run.trace.steps if step.plugin} if self.run else set()
        stored = self.person.snapshot[StoredPlugins]
        return {":".join(key.published): stored[key].version if key in stored else "draft" for key in sorted(keys)}

    def render(self, effort: Effort) -> bool:
        """True if a long block is left, which needs the effort “unhurried”."""
        with self._lock:
            only_text, self.needs_redraw = not self.needs_redraw, False
            if answer := self.answer():
                changes = self._rendered.update(answer, self.questions.dialogs(), only_text=only_text, effort=effort)
                self._tell(changes, self._followers)
            return answer is not None and self._rendered.needs_time

    def dismiss_followers(self) -> None:
        """Their browsers ask again, and so reach the server that follows this one."""
        with self._lock:
            for inbox in self._followers:
                inbox.put(None)

    def notify(self, notice: Operation) -> None:
        with self._lock:
            self.notices.append(notice)
            if self.ended_at is None:
                self._tell([], self._followers)

    def end(self) -> None:
        """Called once it is saved. Browsers then fetch the stored message."""
        with self._lock:
            if self.run and self.run.may_go_on:
                self.notices.append(["later"])
            self.ended_at, self.run = time.monotonic(), None
            self._rendered.end()
            self._tell([], self._followers)

    def follow(self, tab: str | None) -> Generator[bytes]:
        """The state as it is, then its changes: a reload, a second tab and a dropped connection are one case."""
        inbox: SimpleQueue[bytes | None] = SimpleQueue()
        with self._lock:
            self._followers[inbox] = tab
            self._tell(self._rendered.state() if self.ended_at is None else [], {inbox: tab})
        try:
            while True:
                try:
                    if (frame := inbox.get(timeout=HEARTBEAT_SECONDS)) is None:
                        return
                    yield frame
                except Empty:
                    yield b": waiting\n\n"
        finally:
            with self._lock:
                del self._followers[inbox]

    def stop(self) -> None:
        if run := self.run:
            run.stop()

    def embed(self, part_id: int) -> str | None:
        return answer.embed(part_id) if (answer := self.answer()) else None

    def settle(self, question_id: str, form: dict[str, str]) -> bool:
        return self.questions.settle(question_id, form)

    def take_script(self, question_id: str) -> str | None:
        return self.questions.take_script(question_id)

    def _tell(self, operations: list[Operation], followers: dict[SimpleQueue[bytes | None], str | None]) -> None:
        if not followers:
            return
        operations = [*operations, *(self.notices.popleft() for _ in range(len(self.notices)))]
        address = f"{self._root}{path_of(self.message)}/questions"
        scripts = [["script", f"{address}/{name}"] for name in self.questions.unserved_script_ids()]
        ending: list[Operation] = [] if self.ended_at is None else [self.ending]
        for inbox, tab in followers.items():
            if told := operations + (scripts if tab == self._tab else []) + ending:
                inbox.put(frame_of(told))
            if ending:
                inbox.put(None)


def frame_of(operations: list[Operation]) -> bytes:
    return b"data: %b\n\n" % to_json_bytes(operations)
