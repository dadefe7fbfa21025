"""Decides who may use which model and toolkit, and which plugins run on a model. Pages and
turns call it.
"""

from collections.abc import Sequence

from app.accounts import Audience, Grants, Person
from app.base.snapshot import Snapshot, kept_with_snapshot
from app.models.connections import Providers
from app.models.tables import ModelSetting, SavedModels
from app.plugins import FILTER_GRANTS, StoredPlugin, StoredPlugins
from app.tool_servers import SavedServers, ToolServer

Toolkit = StoredPlugin | ToolServer

BINDINGS = {"filter": "filterIds", "action": "actionIds", "toolkit": "toolIds"}


def may_use_model(person: Person, setting: ModelSetting | None) -> bool:
    """A preset's own audience decides, whatever its base model's is."""
    if setting is None:
        return person.is_admin or audience_for(person.snapshot, None) is None
    return setting.is_active and person.may_read("model", setting.id)


def audience_for(snapshot: Snapshot, setting: ModelSetting | None) -> Audience:
    if setting is None:
        return [] if snapshot.site.get("new_models") == "admins" else None
    return snapshot[Grants].audience("model", setting.id)


def active_toolkits(snapshot: Snapshot) -> list[Toolkit]:
    return [*snapshot[StoredPlugins].active("toolkit"), *snapshot[SavedServers].active()]


def toolkits_for(person: Person, setting: ModelSetting | None) -> list[Toolkit]:
    """A model's own toolkits come with it, for as long as that model is the one in use."""
    bound = listed(setting, "toolIds")
    return [kit for kit in active_toolkits(person.snapshot) if kit.id in bound or person.may_read("tool", kit.id)]


def is_open_through_model(person: Person, stored: Toolkit) -> bool:
    models = person.snapshot[SavedModels].values()
    return any(stored.id in listed(setting, "toolIds") and may_use_model(person, setting) for setting in models)


def may_use_toolkit(person: Person, toolkit: Toolkit) -> bool:
    """By a grant, or through any model that the person may use."""
    return person.may_read("tool", toolkit.id) or is_open_through_model(person, toolkit)


def valve_layers(snapshot: Snapshot, model_id: str) -> list[str]:
    """The models whose valves count on this one: its base, if it is a preset, then itself."""
    setting = snapshot[SavedModels].get(model_id)
    return [setting.base_model_id, model_id] if setting and setting.base_model_id else [model_id]


@kept_with_snapshot
def filters_on(snapshot: Snapshot, setting: ModelSetting | None, user_id: str = "", /) -> Sequence[StoredPlugin]:
    """With a user, also those of their groups.

    A required filter also covers presets of its model, and stays in the list when it has failed to load.
    """
    bound = listed(setting, "filterIds")
    inherited = listed(snapshot[SavedModels].get(setting.base_model_id or ""), "filterIds") if setting else []
    return [
        stored
        for stored in snapshot[StoredPlugins].values()
        if stored.type == "filter" and (stored.is_active or (stored.is_required and stored.load_error))
        if stored.is_global
        or stored.id in bound
        or (stored.is_required and stored.id in inherited)
        or snapshot[Grants].may_read(user_id, FILTER_GRANTS, stored.id)
    ]


@kept_with_snapshot
def actions_on(snapshot: Snapshot, setting: ModelSetting | None, /) -> Sequence[StoredPlugin]:
    bound = listed(setting, "actionIds")
    actions = [stored for stored in snapshot[StoredPlugins].active("action") if stored.is_global or stored.id in bound]
    return sorted(actions, key=lambda stored: stored.traits["priority"])


def is_toggle(stored: StoredPlugin) -> bool:
    return bool(stored.traits["toggle"]) and not stored.is_required


def listed(setting: ModelSetting | None, key: str) -> list[str]:
    return (setting.meta.get(key) or []) if setting else []


def reach_of(snapshot: Snapshot, stored: Toolkit) -> str:
    count = sum(
        stored.id in listed(setting, BINDINGS.get(stored.type, "")) for setting in snapshot[SavedModels].values()
    )
    if isinstance(stored, ToolServer) or stored.type == "toolkit":
        audience = snapshot[Grants].audience("tool", stored.id)
        if not stored.is_active or audience is None:
            return "Everyone" if stored.is_active else "Not used anywhere"
        if count:
            return f"{'Chosen people' if audience else 'Admins'} and users of {count} model{'s' * (count > 1)}"
        return "Chosen people" if audience else "Admins only"
    guarded = sum(stored.type == "filter" and stored.id in provider.guard_ids for provider in snapshot[Providers])
    if guarded:
        models = "all models" if stored.is_global else f"{count} model{'s' * (count > 1)}" if count else ""
        return f"Guards {guarded} connection{'s' * (guarded > 1)}" + f", on {models}" * bool(
            models and stored.is_active
        )
    groups = len(snapshot[Grants].chosen(FILTER_GRANTS, stored.id)) if stored.type == "filter" else 0
    if groups and stored.is_active and not stored.is_global:
        return f"{groups} group{'s' * (groups > 1)}" + f" and {count} model{'s' * (count > 1)}" * bool(count)
    if not stored.is_active or not (count or stored.is_global or stored.type not in ("filter", "action")):
        return "Not used anywhere"
    if stored.type in ("pipe", "event"):
        return "In the model picker" if stored.type == "pipe" else "Hears all events"
    return "All models" if stored.is_global else f"{count} model{'s' * (count > 1)}"
