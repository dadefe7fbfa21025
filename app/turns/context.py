"""Gives a turn its models, filters and tools from one snapshot of the site, and leases their
plugins until it ends.
"""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Any

from app.accounts import Person
from app.engine.json_data import Json
from app.engine.pipeline.context import Filter, Route
from app.engine.pipeline.model.usage import Charge
from app.engine.pipeline.output.outbox import Outbox
from app.engine.pipeline.passages import ContextSource
from app.engine.pipeline.tools.approval import ToolMode
from app.engine.pipeline.tools.source import ToolSource
from app.engine.pipeline.tracing.trace import Trace
from app.engine.providers.client import Provider
from app.engine.runtime.errors import PluginError
from app.engine.runtime.lease import PluginLease
from app.engine.runtime.loaded import Key
from app.engine.stop import Stop, Stopped
from app.errors import PenstockError
from app.files import Files
from app.knowledge import Knowledge
from app.models import Catalog, Model, SavedModels, access, record_of
from app.plugins import PluginHost, StoredPlugin, StoredPlugins, Valves, key_of
from app.settings import Settings
from app.spending import Meter
from app.tool_servers import ServerClient
from app.turns.features import Features
from app.turns.plugin_request import ClientRequest
from app.turns.tool_sources import is_withdrawn, mode_of, require_tool_access_if_confined, sources_for


class SiteTurnContext:
    def __init__(
        self,
        person: Person,
        settings: Settings,
        catalog: Catalog,
        host: PluginHost,
        valves: Valves,
        knowledge: Knowledge,
        files: Files,
        servers: ServerClient,
        features: Features,
        client: ClientRequest,
        request: Callable[[], Any],
        oauth_token: Callable[[str], Json | None],
        person_now: Callable[[str], Person | None],
        meter: Meter,
        on_close: Callable[["SiteTurnContext"], None],
    ) -> None:
        self.person, self.user, self.settings, self.request = person, person.profile, settings, request
        self._snapshot, self._catalog, self._host, self._valves = person.snapshot, catalog, host, valves
        self.client, self._knowledge, self._files, self._on_close = client, knowledge, files, on_close
        self._servers, self._features = servers, features
        self.may_use_memory = False
        self._feature_sources: list[ContextSource] | None = None
        self._oauth_token, self._person_now, self._meter = oauth_token, person_now, meter
        self.trace = Trace(person.id, is_private=not person.is_admin)
        self._filtered: tuple[str, Collection[str]] | None = None
        self._failed: dict[str, str] = {}
        self._leases: dict[Key, PluginLease] | None = {}
        self._lock = threading.Lock()

    def route(self, model_id: str) -> Route:
        """For an inlet, which is an admin's code and may send a turn anywhere."""
        return self.route_to(self._catalog.find(self._snapshot, model_id))

    def route_to(self, model: Model) -> Route:
        provider = model.origin if isinstance(model.origin, Provider) else None
        params = model.setting.params if model.setting else {}
        return Route(
            model.id,
            model.upstream_id,
            provider,
            record_of(self._snapshot, model, self.person.id),
            params,
            model.fallback_id,
            model.context_tokens,
        )

    def filters(self, route: Route, chosen: Collection[str], *, required_only: bool = False) -> list[Filter]:
        found = []
        self._filtered = self._filtered or (route.id, chosen)
        for stored in access.filters_on(self._snapshot, self._snapshot[SavedModels].get(route.id), self.person.id):
            if stored.is_required:
                found.append(Filter(self._required(stored, route.id), stored.holds_reply))
            elif not required_only and (stored.id in chosen or not access.is_toggle(stored)):
                try:
                    found.append(Filter(self.lease(stored, route.id), stored.holds_reply))
                except PluginError as error:
                    self._failed[stored.id] = str(error)
                    self.trace.problem(None, f"{error} It was left out.")
        return sorted(found, key=_running_order)

    def guards(self, route: Route) -> list[Filter]:
        found = []
        for guard_id in route.guard_ids:
            stored = self._snapshot[StoredPlugins].get(Key("function", guard_id))
            if stored is None or stored.type != "filter" or not (stored.is_active or stored.load_error):
                raise PenstockError(
                    f"Filter “{stored.name if stored else guard_id}” is switched off or gone, so nothing was sent."
                    f" It guards the connection of “{route.name}”."
                )
            found.append(Filter(self._required(stored, route.id), stored.holds_reply))
        return sorted(found, key=_running_order)

    def pipe(self, route: Route) -> PluginLease:
        return self.lease(self._snapshot[StoredPlugins][Key("function", route.upstream_id.partition(".")[0])])

    def tool_sources(self, ids: Collection[str], model_id: str, outbox: Outbox, stop: Stop) -> list[ToolSource]:
        if not ids:
            return []
        if self._has_confined_plugin():
            require_tool_access_if_confined(self.person, ids)
        return sources_for(self.person, ids, lambda stored: self.lease(stored, model_id), self._servers, outbox, stop)

    def tool_mode(self, source: ToolSource, name: str) -> ToolMode:
        return mode_of(self.person, source, name)

    def is_tool_withdrawn(self, source: ToolSource, name: str) -> bool:
        now = self._person_now(self.person.id)
        return now is None or is_withdrawn(self.person, now, source, name)

    def built_in_tools(self, files: list[Any], features: Json) -> list[ToolSource]:
        knowledge: list[ToolSource] = []
        if files:
            knowledge = self._knowledge.tool_sources(self.person, files, checks_access=self._has_confined_plugin())
        web, memory = bool(features.get("web_search")), bool(features.get("memory")) and self.may_use_memory
        return [*knowledge, *self._features.tools(self.person, web=web, memory=memory)]

    def context_sources(self, outbox: Outbox, stop: Stop) -> list[ContextSource]:
        if self._feature_sources is None:
            self._feature_sources = self._features.context(self.person, outbox, stop, memory=self.may_use_memory)
        knowledge = self._knowledge.context_sources(self.person, checks_access=self._has_confined_plugin())
        return [*knowledge, *self._feature_sources]

    def page_images(self, file_id: str) -> list[str]:
        return self._files.images.data_urls(self._files.get(self.person, file_id))

    def user_valves(self, plugin: PluginLease) -> Json:
        return self._valves.of_user(self.person, plugin.live.key)

    def metered(self, charge: Charge) -> AbstractContextManager[str]:
        return self._meter.metered(self.person, charge)

    def oauth_token(self, plugin: PluginLease) -> Json | None:
        if token := self._oauth_token(self.person.id):
            plugin.secrets = plugin.secrets + [str(value) for name, value in token.items() if name.endswith("_token")]
        return token

    def _has_confined_plugin(self) -> bool:
        return any(plugin.is_confined for plugin in list((self._leases or {}).values()))

    def lease(self, stored: StoredPlugin, model_id: str = "") -> PluginLease:
        key = key_of(stored)
        if known := (self._leases or {}).get(key):
            return known
        plugin = self._host.acquire(self._snapshot, stored, access.valve_layers(self._snapshot, model_id))
        with self._lock:
            if self._leases is not None:
                self._leases[key], plugin.trace = plugin, self.trace
                return plugin
        plugin.live.release()
        raise Stopped

    def close(self) -> None:
        with self._lock:
            leases, self._leases = self._leases, None
        if leases is not None:
            for plugin in leases.values():
                plugin.live.release()
            self.trace.seconds = time.perf_counter() - self.trace.start
            self._on_close(self)

    def left_out(self) -> dict[str, str]:
        """By name, why each filter that did not run did not."""
        if self._filtered is None:
            return {}
        model_id, chosen = self._filtered
        on_model = access.filters_on(self._snapshot, self._snapshot[SavedModels].get(model_id), self.person.id)
        ran = {step.plugin.live.key.published for step in self.trace.steps if step.plugin}
        return {
            stored.name: self._failed.get(stored.id) or _why_not(stored, stored in on_model, stored.id in chosen)
            for key, stored in self._snapshot[StoredPlugins].items()
            if stored.type == "filter" and key not in ran
        }

    def _required(self, stored: StoredPlugin, model_id: str) -> PluginLease:
        try:
            if stored.load_error:
                raise PluginError(f"It could not be loaded. {stored.load_error}")
            plugin = self.lease(stored, model_id)
            if plugin.valves and plugin.valves.problems:
                raise PluginError(f"These valves are invalid: {', '.join(plugin.valves.problems)}.")
        except PluginError as error:
            raise PenstockError(
                f"The required filter “{stored.name}” cannot run, so nothing was sent. {error}"
            ) from error
        return plugin


def _running_order(item: Filter) -> tuple[float, str]:
    return item.plugin.valves.priority if item.plugin.valves else 0, item.plugin.id


def _why_not(stored: StoredPlugin, is_on_model: bool, is_chosen: bool) -> str:
    if stored.load_error:
        return f"It could not be loaded. {stored.load_error}"
    if not stored.is_active:
        return "It is switched off."
    if not is_on_model:
        return "It is neither on all models nor on this one."
    if access.is_toggle(stored) and not is_chosen:
        return "Its chip was off in this chat."
    return "The turn ended before it." if stored.traits["hooks"] else "It has no inlet, request, stream or outlet."
