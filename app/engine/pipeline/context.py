"""What a turn needs from the rest of Penstock: models, plugins and settings. `app/turns/context.py` provides it."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Any, Protocol

from msgspec import Struct

from app.engine.json_data import Json
from app.engine.pipeline.model.usage import Charge
from app.engine.pipeline.output.outbox import Outbox
from app.engine.pipeline.passages import ContextSource
from app.engine.pipeline.tools.approval import ToolMode
from app.engine.pipeline.tools.source import ToolSource
from app.engine.pipeline.tracing.trace import Trace
from app.engine.providers.client import Provider
from app.engine.runtime.lease import PluginLease
from app.engine.stop import Stop
from app.settings import Settings


class Route(Struct, frozen=True):
    """Where a model's requests go. Without a provider they go to the pipe that `upstream_id` begins with."""

    id: str
    upstream_id: str
    provider: Provider | None
    record: Json
    params: Json
    # The model that is asked if this one fails before its first word.
    fallback_id: str = ""
    # The size of its context window, if that is known.
    context_tokens: int | None = None

    @property
    def name(self) -> str:
        return str(self.record["name"])

    @property
    def guard_ids(self) -> tuple[str, ...]:
        return self.provider.guard_ids if self.provider else ()


class Filter(Struct, frozen=True):
    plugin: PluginLease
    holds_reply: bool


class TurnContext(Protocol):
    """For one person, and as things were when the turn began."""

    settings: Settings
    user: Json
    trace: Trace
    # Whether the person wants memory in this turn. A plugin can leave it out, but not bring it in.
    may_use_memory: bool

    def route(self, model_id: str) -> Route: ...

    def filters(self, route: Route, chosen: Collection[str], *, required_only: bool = False) -> list[Filter]:
        """In running order. Raises if a required one cannot run."""

    def guards(self, route: Route) -> list[Filter]:
        """The filters of the route's connection, in running order. Raises if one cannot run."""

    def pipe(self, route: Route) -> PluginLease: ...

    def tool_sources(self, ids: Collection[str], model_id: str, outbox: Outbox, stop: Stop) -> list[ToolSource]:
        """A tool server that fails is left out, with a note in the outbox."""

    def tool_mode(self, source: ToolSource, name: str) -> ToolMode: ...

    def is_tool_withdrawn(self, source: ToolSource, name: str) -> bool:
        """Whether an admin has taken it from the person since the turn began."""

    def built_in_tools(self, files: list[Any], features: Json) -> list[ToolSource]:
        """Those that come with the turn's files and features. A model that takes no tools answers without them."""

    def context_sources(self, outbox: Outbox, stop: Stop) -> list[ContextSource]: ...

    def page_images(self, file_id: str) -> list[str]:
        """The first scanned pages of one of the person's PDFs, as data URLs."""

    def user_valves(self, plugin: PluginLease) -> Json: ...

    def oauth_token(self, plugin: PluginLease) -> Json | None:
        """The value of `__oauth_token__`."""

    def metered(self, charge: Charge) -> AbstractContextManager[str]:
        """Counts the call in its block. It raises if a budget is spent, and gives a warning if one nearly is."""

    def request(self) -> Any:
        """The value of `__request__`."""

    def close(self) -> None:
        """Releases the plugins, and records the trace."""
