"""What `app/turns` needs of knowledge: a turn's bases, its sources of passages, and its tools."""

from app.accounts import Person
from app.engine.json_data import Json
from app.engine.pipeline.passages import ContextSource
from app.engine.pipeline.tools.source import ToolSource
from app.knowledge import access
from app.knowledge.context_sources import AttachmentSource, KnowledgeSource
from app.knowledge.documents import Documents
from app.knowledge.search import Search
from app.knowledge.tools import KnowledgeTools
from app.models import Model
from app.settings import Settings


class Knowledge:
    def __init__(self, settings: Settings, search: Search, documents: Documents) -> None:
        self._settings, self._search, self._documents = settings, search, documents

    def items_for(self, person: Person, model: Model, sent: list[Json]) -> list[Json]:
        """For a turn's `files`: the model's own bases, and those that a client named, which have to be open to it."""
        bases = {base.id: base for base in access.bound_to(person.snapshot, model.setting)}
        bases |= {name: access.to_read(person, name) for name in access.ids_in(sent) if name not in bases}
        return [access.item_for(base) for base in bases.values()]

    def items_in_chat(self, person: Person, model: Model, switches: Json) -> list[Json]:
        ids = access.ids_picked(switches)
        picked = [base for base in access.readable(person) if base.id in ids]
        return self.items_for(person, model, [access.item_for(base) for base in picked])

    def note_on_gone(self, switches: Json, items: list[Json]) -> str:
        """A page that was open meanwhile still shows the base as on."""
        note = "A knowledge base of this chat was not searched: it was deleted, or is no longer shared with you."
        return note if access.ids_picked(switches) - set(access.ids_in(items)) else ""

    def context_sources(self, person: Person, *, checks_access: bool) -> list[ContextSource]:
        """An inlet may add any base to a turn's `files`. `checks_access` is for a turn with a confined plugin."""
        return [AttachmentSource(self._settings), KnowledgeSource(person, self._search, checks_access)]

    def tool_sources(self, person: Person, files: list[Json], *, checks_access: bool) -> list[ToolSource]:
        base_ids = access.searchable_in(person, files, checks_access)
        return [KnowledgeTools(person, base_ids, self._search, self._documents)] if base_ids else []
