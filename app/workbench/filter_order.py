"""Lists a model's filters in running order and changes their priorities, for the Filter order page."""

from msgspec import Struct

from app.accounts import Person
from app.base.snapshot import Snapshot, Snapshots
from app.engine.runtime.errors import PluginError
from app.engine.runtime.loaded import Key
from app.models import SavedModels, access
from app.plugins import PluginHost, StoredPlugin, Valves, ValveScope, key_of


class OrderedFilter(Struct):
    plugin: StoredPlugin
    priority: float = 0
    has_priority: bool = False
    problem: str = ""
    # Whether the model has a priority of its own for it.
    is_own: bool = False


class FilterOrder:
    def __init__(self, snapshots: Snapshots, host: PluginHost, valves: Valves) -> None:
        self._snapshots, self._host, self._valves = snapshots, host, valves

    def of_model(self, model_id: str) -> list[OrderedFilter]:
        snapshot = self._snapshots.current()
        filters = access.filters_on(snapshot, snapshot[SavedModels].get(model_id))
        found = [self._with_priority(snapshot, stored, model_id) for stored in filters]
        return sorted(found, key=lambda item: (item.priority, key_of(item.plugin)))

    def set_priority(self, admin: Person, key: Key, model_id: str, priority: str) -> None:
        """On that model and its presets, or without one on all. An empty priority gives back the inherited one."""
        scope = ValveScope(key, model_id=model_id)
        if priority.strip():
            self._valves.change(admin, scope, lambda saved: saved | {"priority": priority.strip()}, known=["priority"])
        else:
            self._valves.reset(admin, scope, "priority")

    def _with_priority(self, snapshot: Snapshot, stored: StoredPlugin, model_id: str) -> OrderedFilter:
        try:
            plugin = self._host.acquire(snapshot, stored, access.valve_layers(snapshot, model_id))
        except PluginError as error:
            return OrderedFilter(stored, problem=str(error))
        plugin.live.release()
        if plugin.valves is None:
            return OrderedFilter(stored)
        is_own = bool(model_id) and "priority" in self._valves.read(ValveScope(key_of(stored), model_id=model_id))
        return OrderedFilter(stored, plugin.valves.priority, "priority" in plugin.valves.model.model_fields, "", is_own)
