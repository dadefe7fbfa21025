"""A reply's content: its text, reasoning, tool calls and embeds in order, with its sources,
errors and usage.
"""

from typing import Literal

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from app.engine.json_data import Json, storable
from app.engine.pipeline.chat_types import Message
from app.engine.pipeline.output import events

KEPT_STATUSES = 200
KEPT_SOURCES = 1000
_TOO_MANY_SOURCES = f"Only the first {KEPT_SOURCES:,} sources are kept."

PartKind = Literal["text", "reasoning", "tool", "embed"]


class Part(Struct, eq=False):
    id: int
    kind: PartKind
    pieces: list[str] = []
    data: Json = {}
    draft: bool = False

    @property
    def text(self) -> str:
        return storable("".join(self.pieces))


class Answer(Struct):
    parts: list[Part] = []
    statuses: list[Json] = []
    sources: list[Json] = []
    files: list[Json] = []
    follow_ups: list[str] = []
    errors: list[str] = []
    notes: list[str] = []
    usage: Json = {}
    finish_reason: str = "stop"
    # What the model may want back with this answer, such as signed reasoning.
    private_fields: Message = field(default_factory=Message)
    # If a fallback answered: its `name`, the `failed_name` of the first model, and the `cause`.
    fallback: dict[str, str] = {}
    last_part_id: int = 0

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.of_kind("text"))

    def of_kind(self, kind: PartKind) -> list[Part]:
        return [part for part in self.parts if part.kind == kind]

    def embed(self, part_id: int) -> str | None:
        return next((part.text for part in self.of_kind("embed") if part.id == part_id), None)

    def apply(self, event: events.Event) -> None:
        match event:
            case events.Streamed():
                if event.reasoning:
                    self._append("reasoning", event.reasoning)
                if event.text:
                    self._append("text", event.text)
            case events.Text(replace=True) if (addition := self._addition_in(event)) is not None:
                self.parts[-1].pieces.append(addition)
            case events.Text():
                if event.replace:
                    self._remove("text")
                if event.text:
                    self._append("text", event.text, event.draft)
            case events.DraftsSettled():
                self.parts = [part for part in self.parts if event.keep or not part.draft]
                for part in self.parts:
                    part.draft = False
            case events.ToolCalled():
                call = {"id": event.id, "name": event.name, "arguments": event.arguments, "message": event.message}
                self._add("tool").data = call
            case events.ToolFinished():
                for part in self.of_kind("tool"):
                    if part.data["id"] == event.id and "result" not in part.data:
                        part.data = part.data | {"result": event.content, "failed": event.failed}
                        part.data |= {"reference": event.reference} if event.reference else {}
                        break
            case events.Embeds():
                if event.replace:
                    self._remove("embed")
                for embed in event.embeds:
                    self._add("embed").pieces.append(embed)
            case events.Status():
                self.statuses = [*self.statuses[1 - KEPT_STATUSES :], event.data]
            case events.Source() if len(self.sources) < KEPT_SOURCES:
                self.sources.append(event.data)
            case events.Source() if _TOO_MANY_SOURCES not in self.notes:
                self.notes = [*self.notes, _TOO_MANY_SOURCES]
            case events.Files():
                # Plugins both store a file with the message and emit it.
                files = event.files if event.replace else self.files + event.files
                self.files = list({str(file.get("url") or file): file for file in files}.values())
            case events.FollowUps():
                self.follow_ups = event.texts
            case events.Failure():
                self.errors.append(str(event.error))
            case events.Note():
                self.notes = [*self.notes, event.text]
            case events.Usage():
                self.usage = event.usage
            case events.Finish():
                self.finish_reason, self.private_fields = event.reason, event.private_fields
            case events.FellBack():
                self.fallback = {"name": event.name, "failed_name": event.failed_name, "cause": event.cause}

    def drop_reasoning(self) -> None:
        self._remove("reasoning")
        self.private_fields = {}

    def copy(self) -> "Answer":
        """Later events leave the copy as it is."""
        parts = [Part(part.id, part.kind, part.pieces[:], part.data, part.draft) for part in self.parts]
        return replace(self, parts=parts, sources=self.sources[:], errors=self.errors[:])

    def to_json(self) -> Json:
        values = asdict(self)
        parts = [{"id": part.id, "kind": part.kind, "text": part.text, "data": part.data} for part in self.parts]
        return {name: list(v) if isinstance(v, list) else v for name, v in (values | {"parts": parts}).items() if v}

    @classmethod
    def from_json(cls, stored: Json) -> "Answer":
        parts = [Part(part["id"], part["kind"], [part["text"]], part["data"]) for part in stored.get("parts", ())]
        return replace(cls(**stored), parts=parts)

    @classmethod
    def of_text(cls, text: str) -> "Answer":
        answer = cls()
        answer.apply(events.Text(text))
        return answer

    def _addition_in(self, event: events.Text) -> str | None:
        """Plugins that stream by replacing send all again each time. As an addition, only the new part is rendered."""
        texts = self.of_kind("text")
        if texts and texts == self.parts[-1:] and texts[0].draft == event.draft:
            before = "".join(texts[0].pieces)
            return event.text[len(before) :] if event.text.startswith(before) else None
        return None

    def _append(self, kind: PartKind, text: str, draft: bool = False) -> None:
        last = self.parts[-1] if self.parts else None
        if last is None or last.kind != kind or last.draft != draft:
            last = self._add(kind)
            last.draft = draft
        last.pieces.append(text)

    def _add(self, kind: PartKind) -> Part:
        self.last_part_id += 1
        self.parts.append(Part(self.last_part_id, kind))
        return self.parts[-1]

    def _remove(self, kind: PartKind) -> None:
        self.parts = [part for part in self.parts if part.kind != kind]


def change_of_text(before: str, after: str) -> events.Text:
    """An addition stays one, so that it keeps its place and can reach a client that streams."""
    return events.Text(after[len(before) :]) if after.startswith(before) else events.Text(after, replace=True)
