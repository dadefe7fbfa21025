"""The tools with which a model searches, lists and reads on in the knowledge bases of its turn."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import Struct
from pydantic import BaseModel, Field

from app.accounts import Person
from app.base.forms import checked
from app.engine import threads
from app.engine.json_data import Json
from app.engine.pipeline.passages import cite
from app.engine.pipeline.tools.results import ToolResult
from app.engine.pipeline.tools.source import ToolContext
from app.errors import NotFound
from app.knowledge.documents import Documents
from app.knowledge.search import Found, Search

PASSAGES_A_CALL = 5
DOCUMENTS_A_CALL = 100


class _Search(BaseModel, defer_build=True):
    """Searches the team's documents, if the passages that you were given do not answer the question."""

    query: str = Field(description="Words that the wanted passage is likely to contain.")


class _List(BaseModel, defer_build=True):
    """Lists the names of the team's documents."""

    part_of_name: str = Field("", description="Only the documents whose names contain this.")
    skip: int = Field(0, ge=0, le=10**9, description="How many to leave out at the start.")


class _Read(BaseModel, defer_build=True):
    """Reads one of the team's documents, a few passages at a time."""

    name: str = Field(description="The document's name.")
    passage: int = Field(1, ge=1, le=10**9, description="The number of the first passage to read.")


_TOOLS: dict[str, type[BaseModel]] = {"search_knowledge": _Search, "list_documents": _List, "read_document": _Read}


class KnowledgeTools(Struct):
    person: Person
    base_ids: list[str]
    search: Search
    documents: Documents
    id: str = "knowledge"
    plugin: None = None

    def specs(self) -> list[Json]:
        return _specs()

    def start(self, name: str, arguments: Json, context: ToolContext) -> Callable[[], ToolResult]:
        form = checked(_TOOLS[name], arguments)
        return lambda: ToolResult(self._answer(form, context))

    def as_function(self, name: str, context: ToolContext) -> Callable[..., Awaitable[Any]]:
        async def call(**arguments: object) -> str:
            return (await threads.off_loop(self.start(name, arguments, context))).text

        return call

    def _answer(self, form: BaseModel, context: ToolContext) -> str:
        if isinstance(form, _Search):
            found = self.search.find(self.person, self.base_ids, form.query, PASSAGES_A_CALL)
            return _cited(found, context) or "Nothing was found. Try other words."
        if isinstance(form, _Read):
            return self._read(form, context)
        assert isinstance(form, _List)
        listed = self.documents.listed(self.base_ids, form.part_of_name, form.skip, DOCUMENTS_A_CALL)
        lines = [f"{item.name} ({item.passage_count} passages)" for item in listed if item.state == "indexed"]
        more = [f"For more, set skip to {form.skip + len(listed)}."] if len(listed) == DOCUMENTS_A_CALL else []
        return "\n".join(lines + more) or "There are no such documents."

    def _read(self, form: _Read, context: ToolContext) -> str:
        named = [item for item in self.documents.listed(self.base_ids, form.name, 0, 1000) if item.state == "indexed"]
        if not named:
            raise NotFound(f"There is no document “{form.name}”. list_documents gives their names.")
        document = min(named, key=lambda item: len(item.name))
        passages = self.documents.passages(document, form.passage - 1, PASSAGES_A_CALL)
        following = form.passage + len(passages)
        ending = f"It goes on at passage {following}." if following <= document.passage_count else "This is its end."
        return f"{_cited([Found.of(passage, document) for passage in passages], context)}\n\n{ending}".strip()


def _cited(found: list[Found], context: ToolContext) -> str:
    cited = cite(context.outbox, [item.as_source() for item in found], context.caller.stop)
    numbered = zip(cited, found, strict=True)
    return "\n\n".join(f"{label} (passage {int(item.key) + 1})\n{text}" for (label, text), item in numbered)


@functools.cache
def _specs() -> list[Json]:
    specs = []
    for name, form in _TOOLS.items():
        schema = form.model_json_schema()
        fields = {key: {"type": v["type"], "description": v["description"]} for key, v in schema["properties"].items()}
        parameters = {"type": "object", "properties": fields, "required": schema.get("required", [])}
        specs.append({"name": name, "description": schema["description"], "parameters": parameters})
    return specs
