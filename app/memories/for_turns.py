"""Gives a turn the person's memories, and the tools that change them. The reply says what was used or changed."""

from typing import Literal

from msgspec import Struct
from pydantic import BaseModel, Field

from app.engine.json_data import Json, storable
from app.engine.pipeline.output import events
from app.engine.pipeline.output.outbox import Outbox
from app.engine.pipeline.passages import note_once, uncited
from app.engine.pipeline.tools.built_in import BuiltInTools
from app.engine.pipeline.tools.source import ToolContext
from app.engine.stop import Stop
from app.memories.memories import MAX_CHARS, Content, Memories, MemoryChange, NewMemory
from app.memories.tables import Memory

# What goes with each message. If there is more, those that are most like the message go.
GIVEN_CHARS = MAX_CHARS
FOUND_A_CALL = 20

Change = Literal["Added to", "Changed in", "Deleted from"]


class MemorySource(Struct):
    memories: Memories
    user_id: str
    outbox: Outbox
    stop: Stop
    name: str = "Memory"

    def takes(self, file: Json) -> bool:
        return file.get("type") == "memory" and self.memories.has_any(self.user_id)

    def passages(self, files: list[Json], queries: list[str], most: int) -> list[Json]:
        given, room = [], GIVEN_CHARS
        for memory, _ in self.memories.ranked(self.user_id, queries[-1]):
            if len(text := memory.content[:GIVEN_CHARS]) <= room:
                given.append(f"- {text}")
                room -= len(text)
        # Only their number, since a chat can be shared.
        note_once(self.outbox, f"Used {len(given)} of your memories.", self.stop)
        return [uncited("memory", "What is remembered about the user. Use it only where it helps.", "\n".join(given))]


def note_change(outbox: Outbox, change: Change, memory: Memory) -> None:
    outbox.send(events.Note(storable(f"{change} your memory: “{memory.content}”")))


class _Add(BaseModel, defer_build=True):
    """Remembers something for later chats: what the user asks you to, or a lasting fact or wish that they told you."""

    content: Content = Field(description="One short sentence that makes sense by itself.")


class _Search(BaseModel, defer_build=True):
    """Finds what is remembered about the user, with the ids that changing or deleting it takes."""

    query: str = Field("", description="Words that the memory is likely to contain.")


class _Delete(BaseModel, defer_build=True):
    """Deletes a memory that the user wants forgotten."""

    memory_id: str = Field(description="From search_memories.")


class _Replace(_Delete):
    """Corrects a memory that is no longer true."""

    content: Content = Field(description="Its new text.")


def memory_tools(memories: Memories, user_id: str) -> BuiltInTools:
    def add(form: _Add, context: ToolContext) -> Json:
        note_change(context.outbox, "Added to", memory := memories.add(user_id, NewMemory(content=form.content)))
        return {"status": "success", "id": memory.id}

    def search(form: _Search, context: ToolContext) -> list[Json]:
        ranked = memories.ranked(user_id, form.query)[:FOUND_A_CALL]
        found = [memory for memory, likeness in ranked if likeness or not ranked[0][1]]
        return [{"id": memory.id, "content": memory.content} for memory in found]

    def replace(form: _Replace, context: ToolContext) -> Json:
        memory = memories.change(user_id, form.memory_id, MemoryChange(content=form.content))
        note_change(context.outbox, "Changed in", memory)
        return {"status": "success", "id": memory.id}

    def delete(form: _Delete, context: ToolContext) -> Json:
        note_change(context.outbox, "Deleted from", memories.delete(user_id, form.memory_id))
        return {"status": "success"}

    return BuiltInTools(
        "memory",
        {
            "add_memory": (_Add, add),
            "search_memories": (_Search, search),
            "replace_memory_content": (_Replace, replace),
            "delete_memory": (_Delete, delete),
        },
    )
