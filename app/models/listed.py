"""A model, and the models that each connection and pipe lists. The catalog decides which of them count."""

import functools
from collections.abc import Iterator

from msgspec import Struct

from app.base.snapshot import Snapshot
from app.engine.json_data import Json
from app.engine.providers.client import Provider
from app.engine.providers.model_list import context_tokens
from app.engine.runtime.calls.caller import call_alone
from app.engine.runtime.traits import entries
from app.models.listings import FRESH_SECONDS, Listing, Listings
from app.models.tables import FALLBACK_KEY, WINDOW_KEY, ModelSetting
from app.plugins import PluginHost, StoredPlugin, key_of

Origin = Provider | StoredPlugin


class Model(Struct, frozen=True):
    id: str
    listed_name: str
    upstream_id: str
    origin: Origin
    setting: ModelSetting | None = None
    # The size of its context window, if its list gives one.
    listed_tokens: int | None = None

    @property
    def name(self) -> str:
        return self.setting.name if self.setting else self.listed_name

    @property
    def description(self) -> str:
        return str(self.setting.meta.get("description") or "") if self.setting else ""

    @property
    def is_preset(self) -> bool:
        return bool(self.setting and self.setting.base_model_id)

    @property
    def pipe(self) -> StoredPlugin | None:
        return self.origin if isinstance(self.origin, StoredPlugin) else None

    @property
    def context_tokens(self) -> int | None:
        """The size of its context window: as the admin has set it, else as its provider says."""
        sizes = (self.setting.meta.get(WINDOW_KEY), self.setting.params.get("num_ctx")) if self.setting else ()
        return next((size for size in sizes if isinstance(size, int) and size > 0), self.listed_tokens)

    @property
    def fallback_id(self) -> str:
        """The model that answers when this one cannot, or nothing."""
        return str(self.setting.meta.get(FALLBACK_KEY) or "") if self.setting else ""


class ModelLists:
    def __init__(self, host: PluginHost, limit: float) -> None:
        self._host, self._limit, self._listings = host, limit, Listings()

    def of(self, snapshot: Snapshot, origin: Origin, max_age: float) -> Listing | None:
        """None for a pipe that is one model."""
        if isinstance(origin, Provider):
            return self._listings.get(
                f"provider {origin.id}", origin, functools.partial(origin.models, self._limit), max_age
            )
        if not origin.traits["manifold"]:
            return None
        version = (origin.digest, origin.sealed_valves, origin.created_at)
        return self._listings.get(
            key_of(origin).id, version, functools.partial(self._manifold, snapshot, origin), max_age
        )

    def others_of(self, provider: Provider) -> Listing:
        """The models that cannot chat, such as those for embeddings."""
        fetch = functools.partial(provider.models, self._limit, for_chat=False)
        return self._listings.get(f"others of {provider.id}", provider, fetch, FRESH_SECONDS)

    def _manifold(self, snapshot: Snapshot, stored: StoredPlugin) -> list[Json]:
        with self._host.using(snapshot, stored) as plugin:
            instance, signature = plugin.live.instance, plugin.live.hooks.get("pipes")
            hook = (
                plugin.bind("pipes", signature, lambda _: None)
                if signature
                else plugin.task("pipes", lambda: instance.pipes)
            )
            listed = call_alone(hook, self._limit)

            def named() -> list[Json]:
                prefix = getattr(instance, "name", None) or ""
                return [entry | {"name": f"{prefix}{entry['name']}"} for entry in entries(listed, "pipes")]

            return list(call_alone(plugin.task("pipes", named), self._limit))


def models_in(origin: Origin, listing: Listing | None, only: str | None = None) -> Iterator[Model]:
    if listing is None:
        yield from [Model(origin.id, origin.name, origin.id, origin)] if only in (None, origin.id) else ()
        return
    prefix = origin.public_id("") if isinstance(origin, Provider) else f"{origin.id}."
    if only is not None and not only.startswith(prefix):
        return
    entries = listing.entries
    for name in entries if only is None else [only.removeprefix(prefix)]:
        if entry := entries.get(name):
            model_id = prefix + name
            upstream_id = name if isinstance(origin, Provider) else model_id
            yield Model(model_id, str(entry.get("name") or model_id), upstream_id, origin, None, context_tokens(entry))
