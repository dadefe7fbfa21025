"""The events that a turn sends to its sink while it runs. Those that end it are in
`endings.py`.
"""

import uuid
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, Literal, Protocol

from msgspec import Struct, field

from app.engine.json_data import Json
from app.engine.pipeline.chat_types import Chunk, Message
from app.errors import PenstockError


class Event(Struct):
    pass


class Sink(Protocol):
    """`put` is called from any thread, one call at a time, and must not block."""

    has_browser: bool

    def put(self, event: Event) -> None: ...


class Accepted(Event):
    """The message has passed the filters and may join the history."""


class Failure(Event):
    error: PenstockError


class Streamed(Event):
    """An OpenAI chunk that has passed the stream hooks."""

    chunk: Chunk
    text: str = ""
    reasoning: str = ""


class Text(Event):
    """Text from outside the stream. A draft is a pipe's, and gives way to what that pipe returns."""

    text: str
    replace: bool = False
    draft: bool = False


class DraftsSettled(Event):
    """The pipe has ended or has given text. The outbox fills in the answer's text after this."""

    keep: bool
    text: str = ""


class Finish(Event):
    """The model has given its last response."""

    reason: str
    private_fields: Message = field(default_factory=Message)


class FellBack(Event):
    """The model failed before its first word, and its fallback is asked."""

    model_id: str
    name: str
    failed_name: str
    cause: str


class Usage(Event):
    usage: Json


class ToolCalled(Event):
    """`message` is the assistant message that made a round's calls, as the provider wants it back."""

    id: str
    name: str
    arguments: str
    message: Message | None = None


class ToolFinished(Event):
    id: str
    content: str
    failed: bool = False
    # For a failure, the trace that has it.
    reference: str = ""


class Note(Event):
    """Something that the reader should know, and that is no failure. It stays under the reply."""

    text: str


class Status(Event):
    data: Json


class Source(Event):
    data: Json


class Files(Event):
    files: list[Json]
    replace: bool = False


class Embeds(Event):
    embeds: list[str]
    replace: bool = False


class FollowUps(Event):
    texts: list[str]


class Title(Event):
    text: str
    # A suggestion only replaces the title that was made of the first words.
    is_suggestion: bool = False


class Notification(Event):
    level: str
    text: str


class Edited(Event):
    """A plugin changed another message of the chat."""

    message_id: str
    text: str


class Question(Event):
    """A dialog or a script for the browser. It is open until `answer` is done.

    A "form" is for tools, and shows all that it holds as plain text. Its answer is what was entered, by field name.
    """

    kind: Literal["confirmation", "input", "form", "execute"]
    data: Json
    asker: str = ""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    answer: Future[Any] = field(default_factory=Future)

    def settle(self, value: object) -> None:
        with suppress(InvalidStateError):
            self.answer.set_result(value)

    def dismiss(self) -> None:
        self.settle({"error": "No browser ran the script."} if self.kind == "execute" else False)
