"""Reading and saving valves: an admin's `Valves` and each person's `UserValves`, by the same rules."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from app.errors import Forbidden, InvalidFields, NotFound, PenstockError
from app.plain import Json, plain_copy
from app.plugins import valve_spec, valves
from app.plugins.caller import call_alone
from app.plugins.errors import PluginError
from app.plugins.live import Key
from app.plugins.plugin import Plugin
from app.services.access import may_use_plugin
from app.services.announcements import Announcer
from app.services.plugin_host import QUICK_SECONDS, PluginHost
from app.services.snapshot import Person, Snapshots
from app.store.database import Database
from app.store.tables import StoredPlugin, UserValves
from app.store.vault import Vault


@dataclass
class ValvesView:
    schema: Json
    saved: Json
    initial: Json
    problems: dict[str, str]


class Valves:
    """`own` chooses the person's UserValves. Without it, the person must be an admin."""

    def __init__(
        self, database: Database, vault: Vault, snapshots: Snapshots, host: PluginHost, announcer: Announcer
    ) -> None:
        self._database, self._vault, self._snapshots = database, vault, snapshots
        self._host, self._announcer = host, announcer

    def saved(self, person: Person, key: Key, *, own: bool) -> Json:
        self._stored(person, key, own)
        return self.read(key, person.id if own else None)

    def read(self, key: Key, user_id: str | None) -> Json:
        with self._database.read() as session:
            if user_id:
                sealed = row.sealed if (row := session.get(UserValves, (user_id, *key))) else ""
            else:
                sealed = stored.sealed_valves if (stored := session.get(StoredPlugin, key)) else ""
        return dict(self._vault.open(sealed, {}))

    def view(self, person: Person, key: Key, *, own: bool) -> ValvesView | None:
        with self._model(person, key, own) as (plugin, model, initial):
            if model is None:
                return None
            saved = self.read(key, person.id if own else None)
            problems = _run(plugin, lambda: valves.resolve(model, saved, initial)).problems
            schema = _run(plugin, lambda: valve_spec.schema_of(model))
            for name, field in schema.get("properties", {}).items():
                if isinstance(control := field.get("input"), dict) and isinstance(control.get("options"), str):
                    try:
                        compute = valve_spec.option_source(model, control["options"], dict(person.profile))
                        control["options"] = plain_copy(_run(plugin, compute, control["options"]))
                    except PluginError as error:
                        control["options"], problems[name] = [], str(error)
            return ValvesView(schema, saved, plain_copy(initial), problems)

    def save(self, person: Person, key: Key, submitted: Json, *, own: bool, kept: Json | None = None) -> Json:
        with self._model(person, key, own) as (plugin, model, initial):
            if model is None:
                raise PenstockError(f"{plugin.title} has no {'UserValves' if own else 'Valves'}.")
            try:
                values: Json | InvalidFields = _run(plugin, lambda: _validated(model, submitted, initial))
            except PluginError as error:
                raise InvalidFields({"": str(error)}) from None
        if isinstance(values, InvalidFields):
            raise values
        self.write(person, key, (kept or {}) | values, own=own)
        return values

    def write(self, person: Person, key: Key, values: Json, *, own: bool) -> None:
        self._stored(person, key, own)
        with self._database.write() as session:
            if own:
                session.merge(
                    UserValves(user_id=person.id, kind=key.kind, plugin_id=key.id, sealed=self._vault.seal(values))
                )
            else:
                session.get_one(StoredPlugin, key).sealed_valves = self._vault.seal(values)
        if not own:
            snapshot = self._snapshots.current()
            # Tasks that the plugin has started read the new values from now on.
            self._host.acquire(snapshot, snapshot.plugins[key]).live.release()
        self._announcer.tell(f"{key.kind}.valves_updated", person.profile, key.id, {"scope": "user"} if own else {})

    def _stored(self, person: Person, key: Key, own: bool) -> StoredPlugin:
        if not (own or person.is_admin):
            raise Forbidden("Only admins may do this.")
        stored = self._snapshots.current().plugins.get(key)
        if stored is None or not (person.is_admin or (stored.is_active and may_use_plugin(person, stored))):
            raise NotFound(f"There is no plugin “{key.id}”.")
        return stored

    @contextmanager
    def _model(self, person: Person, key: Key, own: bool) -> Iterator[tuple[Plugin, type[BaseModel] | None, Json]]:
        with self._host.using(self._snapshots.current(), self._stored(person, key, own)) as plugin:
            live = plugin.live
            yield (plugin, live.user_valves_model, {}) if own else (plugin, live.valves_model, live.initial_valves)


def _run(plugin: Plugin, work: Callable[[], Any], name: str = "Valves") -> Any:
    return call_alone(plugin.task(name, work), QUICK_SECONDS)


def _validated(model: type[BaseModel], submitted: Json, initial: Json) -> Json | InvalidFields:
    """Returned, not raised: a wrong value is no failure of the plugin."""
    try:
        return valves.validate(model, submitted, initial)
    except InvalidFields as invalid:
        return invalid
