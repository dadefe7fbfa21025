"""The sink of a turn that has no browser: gives its events to an OpenAI client, streamed or
whole.
"""

import time
from collections.abc import Iterator
from queue import Empty, SimpleQueue

from app.engine.json_data import Json, to_json_bytes
from app.engine.pipeline.chat_types import Chunk
from app.engine.pipeline.model.assembly import Assembly
from app.engine.pipeline.model.chunks import delta_of, first_choice, make_chunk, new_envelope
from app.engine.pipeline.output import endings, events
from app.engine.pipeline.output.answer import Answer
from app.errors import PenstockError

HEARTBEAT_SECONDS = 2
# How long a call that does not stream may be silent before its status has to go out. Most failures come sooner.
STATUS_WAIT_SECONDS = 8
MAX_WAITING_EVENTS = 1000
_NOT_SENT = (events.Finish, events.Usage)


def error_body(error: PenstockError) -> Json:
    return {"error": {"message": str(error), "code": error.status, **error.details}}


class Completion:
    """One thread reads it."""

    has_browser = False

    def __init__(self, model_id: str, *, is_paced: bool = False) -> None:
        """With `is_paced`, the model waits for the reader."""
        self._is_paced, self._assembly, self._logprobs = is_paced, Assembly(), list[Json]()
        self._queue: SimpleQueue[events.Event] = SimpleQueue()
        self._envelope = new_envelope(model_id)
        # Known at the end.
        self._answer = Answer()
        self._frames: list[Chunk] = []
        self._sent: list[str] = []
        self._error: PenstockError | None = None
        self._accepted = self._begun = self._rewritten = False
        self.ended, self._is_empty = False, True

    def put(self, event: events.Event) -> None:
        """Waking the reader costs more than most events do, so it sleeps through those that send nothing."""
        if self._is_empty and isinstance(event, events.Accepted):
            self._accepted = True
        elif not (self.ended or type(event) in _NOT_SENT):
            self._is_empty = False
            self._queue.put(event)

    @property
    def is_behind(self) -> bool:
        return self._is_paced and self._queue.qsize() > MAX_WAITING_EVENTS

    def wait_for_start(self) -> None:
        """Raise what goes wrong before the first word, while the HTTP status can still say so."""
        while not (self.ended or (self._frames and self._accepted)):
            if not self._take(HEARTBEAT_SECONDS) and self._accepted:
                return
        if self._error and self.ended and not (self._begun and self._accepted):
            raise self._error

    def wait_for_end(self) -> None:
        """Raise what went wrong, unless there is text to keep."""
        while not self.ended:
            self._gather(None)
        if self._error and not (self._accepted and self._answer.text):
            raise self._error

    def ends_soon(self) -> bool:
        """Waits for the end, but only while an error could still change the status of a call that does not stream."""
        began = time.monotonic()
        while not self.ended:
            self._gather(HEARTBEAT_SECONDS / 4)
            limit = HEARTBEAT_SECONDS if any(self._sent) else STATUS_WAIT_SECONDS
            if self._accepted and time.monotonic() - began > limit:
                break
        return self.ended

    def whole_slowly(self) -> Iterator[bytes]:
        """White space, which JSON allows, and then the completion. Only writing shows that a client has left."""
        while not self.ended:
            yield b"\n"
            due = time.monotonic() + HEARTBEAT_SECONDS
            while not self.ended and (left := due - time.monotonic()) > 0:
                self._gather(left)
        yield to_json_bytes(self._completion())

    def stream(self) -> Iterator[bytes]:
        """All that is ready goes out in one write. Only writing shows that a client left, hence the comments."""
        while not self.ended:
            if not self._frames and not self._take(HEARTBEAT_SECONDS):
                yield b": waiting\n\n"
            elif self._frames and not self.ended:
                yield self._flush()
        last = {**make_chunk(self._envelope, {}, self._answer.finish_reason), **self._extras()}
        ending = to_json_bytes(error_body(self._error) if self._error else last)
        yield self._flush() + b"data: %b\n\ndata: [DONE]\n\n" % ending

    def whole(self) -> Json:
        self.wait_for_end()
        return self._completion()

    def _gather(self, timeout: float | None) -> None:
        """For the whole completion. Its chunks would take many times the room."""
        self._take(timeout)
        for choice in map(first_choice, self._frames):
            self._assembly.add(delta_of(choice))
            self._logprobs += (choice.get("logprobs") or {}).get("content") or []
        self._frames = []

    def _completion(self) -> Json:
        self._gather(0)
        message, logprobs = self._assembly.message(), self._logprobs
        message["content"] = self._answer.text or (None if "tool_calls" in message else "")
        only = {
            "index": 0,
            "message": message,
            "finish_reason": "error" if self._error else self._answer.finish_reason,
            "logprobs": {"content": logprobs} if logprobs and not self._rewritten else None,
        }
        completion = {**self._envelope, "object": "chat.completion", "choices": [only], **self._extras()}
        return completion | (error_body(self._error) if self._error else {})

    def _take(self, timeout: float | None) -> bool:
        try:
            self._handle(self._queue.get(timeout=timeout))
        except Empty:
            return False
        for _ in range(self._queue.qsize()):
            if not self.ended:
                self._handle(self._queue.get())
        return True

    def _handle(self, event: events.Event) -> None:
        match event:
            case events.Streamed():
                self._add(event.chunk | self._envelope, event.text)
            case events.Text(replace=True):
                self._rewritten = True
                if not event.draft:
                    self._catch_up(event.text)
            case events.Text(draft=False):
                self._add_text(event.text)
            case events.Accepted():
                self._accepted = True
            case events.Failure():
                self._error = self._error or event.error
            case events.FellBack():
                self._envelope["model"] = event.model_id
            case endings.Refused():
                self._error, self.ended = event.error or PenstockError("The request was stopped."), True
            case events.DraftsSettled(keep=True):
                self._catch_up(event.text)
            case endings.Done():
                self._catch_up(event.answer.text)
                self._answer, self.ended = event.answer, True

    def _catch_up(self, text: str) -> None:
        """Send what the answer has beyond what was sent. Sent text cannot be taken back, so a rewrite is not sent."""
        sent = "".join(self._sent)
        if text.startswith(sent):
            self._add_text(text[len(sent) :])

    def _add_text(self, text: str) -> None:
        if text:
            self._add(make_chunk(self._envelope, {"content": text}), text)

    def _add(self, frame: Chunk, text: str) -> None:
        if not self._begun:
            self._begun = True
            delta_of(first_choice(frame)).setdefault("role", "assistant")
        self._frames.append(frame)
        self._sent.append(text)

    def _flush(self) -> bytes:
        frames, self._frames = self._frames, []
        return b"".join([b"data: %b\n\n" % to_json_bytes(frame) for frame in frames])

    def _extras(self) -> Json:
        return {key: value for key in ("usage", "sources") if (value := getattr(self._answer, key))}
