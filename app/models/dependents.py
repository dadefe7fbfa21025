"""Names what depends on a connection, a model or a plugin, for the question that is asked before it goes."""

from collections.abc import Callable, Collection, Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.base.snapshot import Snapshot
from app.base.tables import Setting
from app.engine.providers.client import Provider
from app.models import access
from app.models.connections import Providers
from app.models.tables import FALLBACK_KEY, ModelOwners, ModelSetting, SavedModels
from app.plugins import StoredPlugin

MOST_NAMES = 8


def of_connection(snapshot: Snapshot, provider: Provider, listed_ids: Iterable[str]) -> str:
    owned = {name for name, owner in snapshot[ModelOwners].items() if owner.connection_id == provider.id}
    embeds = snapshot.site.get("embedder", "").startswith(f'["{provider.id}"')
    return _sentences(of_models(snapshot, owned.union(listed_ids)), "Knowledge search loses its embeddings." * embeds)


def of_models(snapshot: Snapshot, model_ids: Collection[str]) -> str:
    settings = snapshot[SavedModels].values()
    presets = [setting for setting in settings if setting.base_model_id in model_ids]
    lost = {*model_ids, *(preset.id for preset in presets)}
    falling_back = [s.name for s in settings if s.meta.get(FALLBACK_KEY) in lost and s.id not in lost]
    return _sentences(
        _naming("These presets stop working", [preset.name for preset in presets]),
        _naming("These models lose their fallback", falling_back),
        "The team loses its default model." * (snapshot.site.get("default_model") in lost),
        "Chats lose the model that writes their titles." * (snapshot.site.get("title_model") in lost),
    )


def of_plugin(snapshot: Snapshot, stored: StoredPlugin) -> str:
    settings = snapshot[SavedModels]
    if stored.type == "pipe":
        named = {*settings, *snapshot.site.values(), *map(settings.base_of, settings)}
        named |= {str(setting.meta.get(FALLBACK_KEY)) for setting in settings.values()}
        return of_models(snapshot, {name for name in named if name.partition(".")[0] == stored.id})
    users = [s.name for s in settings.values() if stored.id in access.listed(s, access.BINDINGS.get(stored.type, ""))]
    on_all = stored.is_global and stored.is_active
    return _sentences(
        of_guard(snapshot, stored), "All models use it." if on_all else _naming("These models use it", users)
    )


def of_guard(snapshot: Snapshot, stored: StoredPlugin) -> str:
    names = [provider.name for provider in guarded_by(snapshot, stored)]
    return _naming("It guards these connections, which refuse all requests without it", names)


def guarded_by(snapshot: Snapshot, stored: StoredPlugin) -> list[Provider]:
    return [provider for provider in snapshot[Providers] if stored.type == "filter" and stored.id in provider.guard_ids]


def forget_models(session: Session, is_gone: Callable[[str], bool]) -> None:
    """The site's default, its writer of titles, fallbacks and valves stop naming a model that is deleted."""
    for setting in session.scalars(select(Setting).where(Setting.key.in_(("default_model", "title_model")))):
        if is_gone(setting.value):
            setting.value = ""
    for row in session.scalars(select(ModelSetting)):
        if is_gone(row.meta.get(FALLBACK_KEY) or ""):
            row.meta = {key: value for key, value in row.meta.items() if key != FALLBACK_KEY}
    for plugin in session.scalars(select(StoredPlugin)):
        if any(map(is_gone, plugin.model_valves)):
            plugin.model_valves = {name: sealed for name, sealed in plugin.model_valves.items() if not is_gone(name)}


def _naming(lead: str, names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else ""
    return f"{lead}: {', '.join(f'“{name}”' for name in names[:MOST_NAMES])}{more}." if names else ""


def _sentences(*texts: str) -> str:
    return " ".join(filter(None, texts))
