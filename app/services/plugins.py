"""What admins do with plugins: save, switch, delete."""

import time
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel
from sqlalchemy import select
from sqlalchemy.orm import undefer

from app.errors import InvalidFields, NotFound, PenstockError, TooLarge
from app.plain import Json
from app.plugins import syntax
from app.plugins.live import Key, Kind
from app.plugins.manifest import read_manifest
from app.plugins.plugin import Plugin
from app.services.announcements import Announcer
from app.services.forms import Name
from app.services.plugin_host import PluginHost
from app.services.snapshot import Person, Snapshots
from app.settings import MEGABYTE, Settings
from app.store.database import Database
from app.store.tables import Audience, StoredPlugin

MAX_ID_CHARS = 64
Switch = Literal["is_active", "is_global", "is_required", "holds_reply", "own_thread"]


def _identifier(text: str) -> str:
    if not text.isidentifier() or len(text) > MAX_ID_CHARS:
        raise ValueError(f"Use up to {MAX_ID_CHARS} letters, digits and underscores, and do not begin with a digit.")
    return text.lower()


class PluginForm(BaseModel):
    id: Annotated[str, AfterValidator(_identifier)]
    name: Name
    content: str
    meta: Json = {}


class Plugins:
    def __init__(
        self, database: Database, snapshots: Snapshots, host: PluginHost, announcer: Announcer, settings: Settings
    ) -> None:
        self._database, self._snapshots, self._host, self._announcer = database, snapshots, host, announcer
        self._settings = settings

    def all(self, kind: Kind | None = None, *, with_source: bool = False) -> list[StoredPlugin]:
        query = select(StoredPlugin).options(*[undefer(StoredPlugin.source)] * with_source)
        with self._database.read() as session:
            rows = session.scalars(query.filter_by(kind=kind) if kind else query)
            return sorted(rows, key=lambda row: row.name.casefold())

    def find(self, key: Key) -> StoredPlugin | None:
        with self._database.read() as session:
            return session.get(StoredPlugin, key, options=[undefer(StoredPlugin.source)])

    def get(self, key: Key) -> StoredPlugin:
        if (stored := self.find(key)) is None:
            raise NotFound(f"There is no {'toolkit' if key.kind == 'tool' else 'function'} “{key.id}”.")
        return stored

    def kind_of(self, source: str) -> Kind:
        self._check_size(source)
        return "tool" if syntax.defines_only_a_toolkit(syntax.parse(source)) else "function"

    def create(self, admin: Person, kind: Kind, form: PluginForm, audience: Audience) -> StoredPlugin:
        key = Key(kind, form.id)
        with self._host.registry.one_at_a_time(key):
            if self.find(key):
                raise InvalidFields({"id": f"The id “{form.id}” is taken."})
            # A toolkit does nothing until it is picked, so it starts switched on.
            fresh = StoredPlugin(kind=kind, id=form.id, user_id=admin.id, sealed_valves="")
            fresh.is_active, fresh.audience = kind == "tool", audience if kind == "tool" else None
            self._save(fresh, form)
        return self._changed(admin, key, "created")

    def update(self, admin: Person, key: Key, form: PluginForm) -> StoredPlugin:
        with self._host.registry.one_at_a_time(key):
            self._save(self.get(key), form)
        return self._changed(admin, key, "updated")

    def switch(self, admin: Person, key: Key, name: Switch, on: bool) -> StoredPlugin:
        stored = self.get(key)
        if name == "is_active" and on != stored.is_active:
            if on:
                self._host.acquire(self._snapshots.current(), stored).live.release()
            self._announcer.prepare(stored, admin.profile, "enable_started" if on else "disable_started")
        with self._database.write() as session:
            row = session.get_one(StoredPlugin, key)
            setattr(row, name, on)
            if name == "is_active":
                row.load_error = None
        operation = ("enabled" if on else "disabled") if name == "is_active" and key.kind == "function" else "updated"
        return self._changed(admin, key, operation)

    def set_audience(self, admin: Person, key: Key, audience: Audience) -> StoredPlugin:
        self.get(key)
        with self._database.write() as session:
            session.get_one(StoredPlugin, key).audience = audience
        return self._changed(admin, key, "access_updated")

    def turn_on_for_everyone(self, admin: Person, key: Key) -> StoredPlugin:
        stored = self.switch(admin, key, "is_active", True)
        if stored.type in ("filter", "action"):
            return self.switch(admin, key, "is_global", True)
        return self.set_audience(admin, key, None) if key.kind == "tool" else stored

    def delete(self, admin: Person, key: Key) -> None:
        with self._host.registry.one_at_a_time(key):
            stored = self.get(key)
            with self._database.write() as session:
                session.delete(session.get_one(StoredPlugin, key))
            self._snapshots.current()
        self._announcer.tell(f"{key.kind}.deleted", admin.profile, key.id, {"type": stored.type, "name": stored.name})

    def _save(self, stored: StoredPlugin, form: PluginForm) -> None:
        self._check_size(form.content)
        key, manifest = Key(stored.kind, stored.id), read_manifest(form.content)
        with self._host.registry.candidate(key, form.content) as live:
            if stored.is_required and live.type != "filter":
                raise PenstockError("A required filter must stay a Filter. Switch “Required” off first.")
            _, traits = self._host.check(Plugin(live, form.name), stored.sealed_valves)
            with self._database.write() as session:
                row = session.get(StoredPlugin, key) or stored
                row.name, row.type, row.source, row.digest, row.traits = (
                    form.name,
                    live.type,
                    form.content,
                    live.digest,
                    traits,
                )
                row.meta = form.meta | {"manifest": manifest.values}
                row.meta["description"] = form.meta.get("description") or manifest.values.get("description")
                # Mending a plugin that Penstock switched off brings it back, so that a guard leaves no gap.
                row.is_active = row.is_active or row.load_error is not None
                row.load_error = row.last_error = None
                row.updated_at = time.time()
                session.add(row)
        self._host.forget_errors(key)

    def _check_size(self, source: str) -> None:
        if len(source) > (limit := self._settings.max_source_mb) * MEGABYTE:
            raise TooLarge(f"A plugin's source may be at most {limit} MB (MAX_SOURCE_MB).")

    def _changed(self, admin: Person, key: Key, operation: str) -> StoredPlugin:
        snapshot, stored = self._snapshots.current(), self.get(key)
        if operation in ("created", "updated") and (stored.is_active or operation == "created"):
            # Tasks that the plugin has started read the saved valves from now on.
            self._host.acquire(snapshot, stored).live.release()
        self._announcer.tell(
            f"{key.kind}.{operation}", admin.profile, key.id, {"type": stored.type, "name": stored.name}
        )
        return stored
