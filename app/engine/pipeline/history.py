"""A stored chat as a turn's messages. Inlets see its text; the model also gets its attachments and tool calls."""

from collections import defaultdict
from typing import Any

from msgspec import Struct, field

from app.engine.json_data import Json, plain_copy
from app.engine.pipeline.chat_types import Message
from app.engine.pipeline.filters.transcript import entry
from app.engine.pipeline.messages import last_of, with_blocks, with_context, with_images
from app.engine.pipeline.output.answer import Answer
from app.engine.pipeline.tools.messages import calls_as_context, calls_as_messages
from app.rendering.reasoning import without_reasoning


class StoredMessage(Struct):
    id: str
    role: str
    text: str
    created_at: float
    image_urls: list[str] = []
    # Its other files, as items of `__files__`.
    files: list[Json] = []
    answer: Answer = field(default_factory=Answer)

    @property
    def calls(self) -> list[Json]:
        """The tool calls that were run or begun, as against those that were only shown."""
        return [part.data for part in self.answer.of_kind("tool") if part.data["message"] or "result" in part.data]


class History(Struct):
    """One branch of a chat, oldest message first. It is empty for an API call, whose client sends the messages."""

    messages: list[StoredMessage] = []
    system_prompt: str = ""
    # For the reader, if something stored is not here.
    note: str = ""
    # The stored messages that `for_inlets` gave out.
    _given: list[StoredMessage] = []

    @property
    def files(self) -> list[Json]:
        return list({file["id"]: file for message in self.messages for file in message.files}.values())

    def transcript(self) -> list[Json]:
        """For outlets and actions."""
        return [entry(message.id, message.role, message.text, message.created_at) for message in self.messages]

    def for_inlets(self) -> list[Message]:
        """If the chat has attachments or tool calls, each message says which stored one it is."""
        messages: list[Message] = [{"role": "system", "content": self.system_prompt}] if self.system_prompt else []
        needs_ids = any(stored.files or stored.calls for stored in self.messages)
        for stored in self.messages:
            text = without_reasoning(stored.text) if stored.role == "assistant" else stored.text
            # Providers refuse an empty answer, which is what an early error leaves.
            if text or stored.role == "user" or stored.calls:
                messages.append({"role": stored.role, "content": with_images(text, stored.image_urls)})
                self._given.append(stored)
                if needs_ids:
                    messages[-1]["stored_id"] = stored.id
        return messages

    def for_model(
        self, messages: list[Message], files: list[Any], scans: dict[str, list[str]], is_native: bool
    ) -> list[Message]:
        """`messages` and `files` are as the inlets left them. A file whose message is gone joins the newest.

        `scans` has the images of scanned pages, by file id.
        """
        if not (self._given or files or scans):
            return without_stored_ids(messages)
        origins = self._origins(messages)
        owners = {file["id"]: stored.id for stored in reversed(origins) if stored for file in stored.files}
        texts: defaultdict[str | None, list[tuple[str, str]]] = defaultdict(list)
        for file in files:
            if named_text := attachment_text(file):
                texts[owners.get(str(file.get("id")))].append(named_text)
        images: defaultdict[str | None, list[str]] = defaultdict(list)
        for file_id, urls in reversed(scans.items()):
            images[owners.get(file_id)] += urls
        whole: list[Message] = []
        for message, stored in zip(without_stored_ids(messages), origins, strict=True):
            if stored is None:
                whole.append(message)
            elif stored.role == "user":
                whole.append(_with_scans(with_blocks(message, "attachment", texts[stored.id]), images[stored.id]))
            else:
                if is_native:
                    whole += calls_as_messages(plain_copy(stored.calls))
                elif stored.calls:
                    whole = calls_as_context(whole, stored.calls)
                whole += [stored.answer.private_fields | message] if message.get("content") else []
        whole = with_context(whole, "attachment", texts[None])
        newest = last_of("user", whole)
        return [_with_scans(message, images[None]) if message is newest else message for message in whole]

    def _origins(self, messages: list[Message]) -> list[StoredMessage | None]:
        """By id. Without ids, as after an inlet that built them anew, by position from the end while roles agree."""
        unused = {stored.id: stored for stored in self._given}
        if not unused or any("stored_id" in message for message in messages):
            return [unused.pop(str(message.get("stored_id")), None) for message in messages]
        origins: list[StoredMessage | None] = [None] * len(messages)
        spoken = [at for at, message in enumerate(messages) if message.get("role") != "system"]
        for at, stored in zip(reversed(spoken), reversed(self._given), strict=False):
            if messages[at].get("role") != stored.role:
                break
            origins[at] = stored
        return origins


def _with_scans(message: Message, urls: list[str]) -> Message:
    return {**message, "content": with_images(message.get("content"), urls)} if urls else message


def without_stored_ids(messages: list[Message]) -> list[Message]:
    copies = [message.copy() if "stored_id" in message else message for message in messages]
    for message in copies:
        message.pop("stored_id", None)
    return copies


def attachment_text(attachment: Any) -> tuple[str, str] | None:
    """The name and text of an item of `files`, if it has text."""
    match attachment:
        case {"file": {"data": {"content": str(text)}}} | {"content": str(text)} if text:
            return str(attachment.get("name") or "file"), text
    return None
