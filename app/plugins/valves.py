"""Reads, checks and saves valves for pages, the API and turns: the admin's, a model's, and each person's own."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import Person
from app.base.database.sessions import Database
from app.base.signals import Signals
from app.base.snapshot import Snapshot, Snapshots
from app.base.vault import Vault
from app.engine.json_data import Json, plain_copy, to_json
from app.engine.runtime import valve_spec, valves
from app.engine.runtime.calls.caller import call_alone
from app.engine.runtime.errors import PluginError
from app.engine.runtime.lease import PluginLease
from app.engine.runtime.loaded import Key
from app.errors import Conflict, Forbidden, InvalidFields, NotFound, PenstockError
from app.plugins.host import QUICK_SECONDS, PluginHost
from app.plugins.tables import StoredPlugin, StoredPlugins, UserValves

MAX_ATTEMPTS = 20


class ValveScope(NamedTuple):
    """Where values are kept: with a user as their UserValves, with a model over the admin's, or else as the admin's."""

    key: Key
    user_id: str = ""
    model_id: str = ""


class ValvesView(Struct):
    schema: Json
    saved: Json
    # What counts in place of the schema's defaults.
    initial: Json
    # Why a saved value is not in use, or a required one is missing.
    problems: dict[str, str]
    # Why a field's options could not be computed.
    option_problems: dict[str, str] = {}


class Valves:
    def __init__(
        self, database: Database, vault: Vault, snapshots: Snapshots, host: PluginHost, signals: Signals
    ) -> None:
        self._database, self._vault, self._snapshots = database, vault, snapshots
        self._host, self._signals = host, signals
        # Whether a person may use a plugin through a model that it is bound to. The `models` feature sets it.
        self.is_open_through_model: Callable[[Person, StoredPlugin], bool] = lambda person, stored: False
        # The models whose valves count on a model, of which the last counts most. `models` sets this too.
        self.layers_of: Callable[[Snapshot, str], list[str]] = lambda snapshot, model_id: [model_id]

    def saved(self, person: Person, scope: ValveScope) -> Json:
        self._check_access(person, scope)
        return self.read(scope)

    def view(self, person: Person, scope: ValveScope) -> ValvesView | None:
        stored = self._check_access(person, scope)
        if not (
            stored.is_active or stored.load_error or stored.traits["has_user_valves" if scope.user_id else "has_valves"]
        ):
            return None
        if view := self._stored_view(stored, scope):
            return view
        with self._model(person, scope) as (plugin, model, initial):
            if model is None:
                return None
            saved, inherited = self.read(scope), self._merged(self._scopes(scope)[:-1])
            problems = _run(plugin, lambda: valves.resolve(model, inherited | saved, initial)).problems
            defaults = initial | _run(plugin, lambda: valves.resolve(model, inherited, initial)).values()
            view = ValvesView(_run(plugin, lambda: valve_spec.schema_of(model)), saved, plain_copy(defaults), problems)
            for name, schema in view.schema.get("properties", {}).items():
                if method := _option_method(schema):
                    try:
                        compute = valve_spec.option_source(model, method, dict(person.profile))
                        schema["input"]["options"] = plain_copy(_run(plugin, compute, method))
                    except PluginError as error:
                        schema["input"]["options"], view.option_problems[name] = [], str(error)
            return view

    def save(self, person: Person, scope: ValveScope, submitted: Json) -> Json:
        """In place of all values that were saved before. As in Open WebUI null is the default, unless it is saved."""
        return self.change(
            replace(person, snapshot=self._snapshots.current()),
            scope,
            lambda saved: {k: v for k, v in submitted.items() if v is not None or saved.get(k, 0) is None},
        )

    def change(
        self, person: Person, scope: ValveScope, edit: Callable[[Json], Json], known: Collection[str] = ()
    ) -> Json:
        """`edit` makes new values from the saved ones. With `known`, saved values under other names are kept."""

        def checked_edit(saved: Json) -> Json:
            kept = {name: value for name, value in saved.items() if known and name not in known}
            return kept | self._checked(person, scope, edit(saved))

        return self._update(person, scope, checked_edit)

    def reset(self, person: Person, scope: ValveScope, name: str) -> None:
        self._update(person, scope, lambda saved: {other: value for other, value in saved.items() if other != name})

    def save_what_fits(self, person: Person, scope: ValveScope, values: Json) -> dict[str, str]:
        """For an import, where one wrong value should not cost the others. Returns why each of the rest is left out."""
        problems = self._problems(person, scope, {scope: values})
        self.store(scope, {name: value for name, value in values.items() if name not in problems}, person.profile)
        return {name: problem for name, problem in problems.items() if name in values}

    def in_force(self, scope: ValveScope) -> Json:
        """The saved values that count in a scope: its own, over those that it inherits."""
        return self._merged(self._scopes(scope))

    def read(self, scope: ValveScope) -> Json:
        with self._database.read() as session:
            return self._read(session, scope)

    def of_user(self, person: Person, key: Key) -> Json:
        """For a turn: from the snapshot, so that only a person's first turn after a change needs a query."""
        known = person.snapshot[StoredPlugins].user_valves
        if person.id not in known:
            with self._database.read() as session:
                rows = session.scalars(select(UserValves).filter_by(user_id=person.id))
                known[person.id] = {(row.kind, row.plugin_id): row.sealed for row in rows}
        return dict(self._vault.open(known[person.id].get(key.published, ""), {}))

    def store(self, scope: ValveScope, values: Json, actor: Json | None, replacing: Json | None = None) -> bool:
        """Unchecked: a value that does not fit the plugin's model is set aside when it is read.

        Stores nothing and returns False if the saved values are no longer those in `replacing`.
        """
        key, sealed = scope.key, self._vault.seal(values)
        with self._database.write() as session:
            if (stored := session.get(StoredPlugin, key)) is None:
                raise NotFound(f"There is no plugin “{key.id}”.")
            if replacing is not None and to_json(self._read(session, scope)) != to_json(replacing):
                return False
            if scope.user_id:
                session.merge(UserValves(user_id=scope.user_id, kind=key.kind, plugin_id=key.id, sealed=sealed))
            elif scope.model_id:
                stored.model_valves = {k: v for k, v in (stored.model_valves | {scope.model_id: sealed}).items() if v}
            else:
                stored.sealed_valves = sealed
        if actor and not scope.user_id:
            self._host.refresh(self._snapshots.current(), key)
        self._signals.announce(f"{key.kind}.valves_updated", actor, key.id, {"scope": "user"} if scope.user_id else {})
        return True

    def _update(self, person: Person, scope: ValveScope, edit: Callable[[Json], Json]) -> Json:
        """The check runs the plugin's code, so it cannot hold the database. It is repeated if somebody else saved."""
        for _ in range(MAX_ATTEMPTS):
            saved = self.saved(person, scope)
            values = edit(saved)
            self._refuse_new_problems(person, scope, values)
            if self.store(scope, values, person.profile, replacing=saved):
                return values
        raise Conflict("Others keep changing these valves. Nothing was saved: try again.")

    def _refuse_new_problems(self, person: Person, scope: ValveScope, values: Json) -> None:
        """No write may put a value out of use: in its own scope, or on a model that inherits from it."""
        heirs = [ValveScope(scope.key, model_id=name) for name in self._check_access(person, scope).model_valves]
        scopes = dict.fromkeys([scope, *(heir for heir in heirs if scope in self._scopes(heir))])
        # Everybody else runs the published version with the same values.
        readers = (
            [person, replace(person, snapshot=self._snapshots.current())] if _has_draft(person, scope) else [person]
        )
        for reader, other in product(readers, scopes):
            if after := self._problems(reader, other, {scope: values}):
                before = self._problems(reader, other, {})
                if new := {name: problem for name, problem in after.items() if name not in before}:
                    where = "" if other == scope else f"On {other.model_id}, which has values of its own: "
                    version = "" if reader is person else "The published version refuses this. "
                    raise InvalidFields({"": f"{version}{where}{InvalidFields(new)}"})

    def _problems(self, person: Person, scope: ValveScope, unsaved: dict[ValveScope, Json]) -> dict[str, str]:
        """What a turn in that scope would set aside, if the `unsaved` values were saved."""
        values = self._merged(self._scopes(scope), unsaved)
        with self._model(person, scope) as (plugin, model, initial):
            return dict(_run(plugin, lambda: valves.resolve(model, values, initial)).problems) if model else {}

    def _scopes(self, scope: ValveScope) -> list[ValveScope]:
        """Those that it inherits from, then itself."""
        model_ids = ["", *self.layers_of(self._snapshots.current(), scope.model_id)] if scope.model_id else [""]
        return [scope._replace(model_id=model_id) for model_id in model_ids]

    def _merged(self, scopes: list[ValveScope], unsaved: dict[ValveScope, Json] | None = None) -> Json:
        layers = (unsaved[scope] if unsaved and scope in unsaved else self.read(scope) for scope in scopes)
        return {name: value for layer in layers for name, value in layer.items()}

    def _checked(self, person: Person, scope: ValveScope, submitted: Json) -> Json:
        inherited = self._merged(self._scopes(scope)[:-1])
        with self._model(person, scope) as (plugin, model, initial):
            if model is None:
                raise PenstockError(f"{plugin.title} has no {'UserValves' if scope.user_id else 'Valves'}.")
            try:
                initial = initial | _run(plugin, lambda: valves.resolve(model, inherited, initial)).values()
                values: Json | InvalidFields = _run(plugin, lambda: _validated(model, submitted, initial))
            except PluginError as error:
                raise InvalidFields({"": str(error)}) from None
        if isinstance(values, InvalidFields):
            raise values
        return values

    def _read(self, session: Session, scope: ValveScope) -> Json:
        if scope.user_id:
            sealed = row.sealed if (row := session.get(UserValves, (*scope.key, scope.user_id))) else ""
        elif stored := session.get(StoredPlugin, scope.key):
            sealed = stored.model_valves.get(scope.model_id, "") if scope.model_id else stored.sealed_valves
        else:
            sealed = ""
        return dict(self._vault.open(sealed, {}))

    def _stored_view(self, stored: StoredPlugin, scope: ValveScope) -> ValvesView | None:
        """For a plugin that is switched off, whose code should not run. None if the view needs that code."""
        form = plain_copy(stored.traits.get("valves_form"))
        if stored.is_active or scope.user_id or not form or self._host.is_loaded(stored):
            return None
        if any(_option_method(schema) for schema in form["schema"].get("properties", {}).values()):
            return None
        if scope.model_id:
            return ValvesView(
                form["schema"], self.read(scope), form["initial"] | self._merged(self._scopes(scope)[:-1]), {}
            )
        return ValvesView(form["schema"], self.read(scope), form["initial"], dict(stored.traits["valve_problems"]))

    def _check_access(self, person: Person, scope: ValveScope) -> StoredPlugin:
        if not (scope.user_id == person.id or person.is_admin):
            raise Forbidden("Only admins may do this.")
        plugins = self._snapshots.current()[StoredPlugins]
        stored = (plugins.seen_by(person.id) if _has_draft(person, scope) else plugins).get(scope.key)
        is_open = stored and (person.may_read(*scope.key) or self.is_open_through_model(person, stored))
        if stored is None or not (person.is_admin or (stored.is_active and is_open)):
            raise NotFound(f"There is no plugin “{scope.key.id}”.")
        return stored

    @contextmanager
    def _model(self, person: Person, scope: ValveScope) -> Iterator[tuple[PluginLease, type[BaseModel] | None, Json]]:
        with self._host.using(self._snapshots.current(), self._check_access(person, scope)) as plugin:
            live = plugin.live
            if scope.user_id:
                yield plugin, live.user_valves_model, {}
            else:
                yield plugin, live.valves_model, live.initial_valves


def _has_draft(person: Person, scope: ValveScope) -> bool:
    stored = person.snapshot[StoredPlugins].get(scope.key)
    return stored is not None and stored.base_version is not None


def _option_method(schema: Json) -> str | None:
    """The name of the method that computes a field's options, if it has one."""
    match schema:
        case {"input": {"options": str(method)}}:
            return method
    return None


def _run(plugin: PluginLease, work: Callable[[], Any], name: str = "Valves") -> Any:
    return call_alone(plugin.task(name, work), QUICK_SECONDS)


def _validated(model: type[BaseModel], submitted: Json, initial: Json) -> Json | InvalidFields:
    """Returned, not raised: a wrong value is no failure of the plugin."""
    try:
        return valves.validate(model, submitted, initial)
    except InvalidFields as invalid:
        return invalid
