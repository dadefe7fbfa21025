"""Stores tool servers. The admin's pages, the API, the environment and the import all save through it."""

import logging
import time
from functools import cached_property
from typing import Any, ClassVar

from msgspec import Struct
from pydantic import TypeAdapter, ValidationError
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts import Audience, Person, audience_in, store_audience
from app.base.database.sessions import Database
from app.base.forms import checked
from app.base.signals import Signals
from app.base.snapshot import Snapshots
from app.base.vault import Vault
from app.engine.json_data import Json
from app.errors import Conflict, InvalidFields, NotFound, PenstockError
from app.tool_servers.config import ServerConfig
from app.tool_servers.modes import forget_modes
from app.tool_servers.tables import OAuthValue, StoredServer

_ENTRIES = TypeAdapter(list[Any], config={"defer_build": True})

log = logging.getLogger(__name__)


class ToolServer(Struct, frozen=True, dict=True, eq=False):
    """It has the attributes of a stored toolkit that the composer and a model's page read."""

    id: str
    config: ServerConfig
    from_environment: bool
    created_at: float
    updated_at: float

    kind: ClassVar[str] = "tool"
    type: ClassVar[str] = "toolkit"
    traits: ClassVar[Json] = {"has_user_valves": False}

    @property
    def name(self) -> str:
        return self.config.info.name or self.config.info.id

    @property
    def meta(self) -> Json:
        return {"description": self.config.info.description}

    @property
    def is_active(self) -> bool:
        return self.config.config.enable

    @cached_property
    def destination(self) -> str:
        """All that a kept connection rests on."""
        return self.config.model_dump_json(exclude={"config": True, "info": {"name", "description"}})


class SavedServers(dict[str, ToolServer]):
    """The snapshot's part that holds all tool servers, by their ids as toolkits."""

    def __init__(self, session: Session, vault: Vault) -> None:
        for row in session.scalars(select(StoredServer).order_by(StoredServer.created_at, StoredServer.id)):
            config = ServerConfig.model_validate(vault.open(row.sealed, {}))
            self[row.id] = ToolServer(row.id, config, row.from_environment, row.created_at, row.updated_at)

    def named(self, server_id: str) -> ToolServer:
        if server_id not in self:
            raise NotFound("There is no such tool server.")
        return self[server_id]

    def active(self) -> list[ToolServer]:
        return [server for server in self.values() if server.is_active]


class ToolServers:
    def __init__(self, database: Database, vault: Vault, snapshots: Snapshots, signals: Signals) -> None:
        self._database, self._vault, self._snapshots, self._signals = database, vault, snapshots, signals

    def add(self, admin: Person, configs: list[ServerConfig]) -> None:
        """For admins only, until one of them shares it."""
        with self._database.write() as session:
            for config in configs:
                if session.get(StoredServer, config.toolkit_id):
                    raise Conflict(f"There is a server with the id “{config.info.id}” already. Use another name.")
                self._store(session, config)
        self._announce(admin, [config.toolkit_id for config in configs])

    def change(self, admin: Person, config: ServerConfig) -> None:
        with self._database.write() as session:
            _editable(session, config.toolkit_id)
            self._store(session, config)
        self._announce(admin, [config.toolkit_id])

    def share(self, admin: Person, server_id: str, audience: Audience) -> None:
        with self._database.write() as session:
            store_audience(session, "tool", _row(session, server_id).id, audience)
        self._signals.announce("tool.access_updated", admin.profile, server_id)

    def delete(self, admin: Person, server_id: str) -> None:
        with self._database.write() as session:
            _delete(session, _editable(session, server_id))
        self._announce(admin, [server_id])

    def replace_all(self, admin: Person, entries: list[Json]) -> None:
        """As Open WebUI's API does. Those of the environment stay as they are."""
        configs = [config_from(entry, position) for position, entry in enumerate(entries)]
        if len({config.toolkit_id for config in configs}) < len(configs):
            raise InvalidFields({"TOOL_SERVER_CONNECTIONS": "Two servers have the same id."})
        with self._database.write() as session:
            rows = {row.id: row for row in session.scalars(select(StoredServer))}
            for entry, config in zip(entries, configs, strict=True):
                row = rows.pop(config.toolkit_id, None)
                if row is None and config.config.trust_api_clients is None:
                    # A program that is written for Open WebUI's API cannot switch tools on, and counts on getting them.
                    config.config.trust_api_clients = True
                if not (row and row.from_environment):
                    self._store(session, config)
                    _store_grants(session, config.toolkit_id, entry)
            for row in rows.values():
                if not row.from_environment:
                    _delete(session, row)
        self._announce(admin, [config.toolkit_id for config in configs])

    def record_environment(self, setting: str) -> None:
        """At each start. A mistake is logged, and deletes no server: its grants and sign-ins would go with it."""
        gone = {server.id for server in self._snapshots.current()[SavedServers].values() if server.from_environment}
        if not (setting or gone):
            return
        try:
            entries = _ENTRIES.validate_json(setting or "[]")
        except ValidationError:
            log.error("TOOL_SERVER_CONNECTIONS is no JSON list, so the servers stay as they were.")
            return
        with self._database.write() as session:
            for position, entry in enumerate(entries):
                try:
                    config = config_from(entry, position)
                    _store_grants(session, config.toolkit_id, entry)
                    self._store(session, config).from_environment = True
                    gone.discard(config.toolkit_id)
                except PenstockError as error:
                    log.error("An entry of TOOL_SERVER_CONNECTIONS is left out. %s", error)
                    gone.clear()
            for row in session.scalars(select(StoredServer).where(StoredServer.id.in_(gone))).all():
                _delete(session, row)

    def _store(self, session: Session, config: ServerConfig) -> StoredServer:
        if row := session.get(StoredServer, config.toolkit_id):
            before = ServerConfig.model_validate(self._vault.open(row.sealed, {}))
            config.take_secrets_from(before)
            if config.url != before.url:
                session.execute(delete(OAuthValue).filter_by(server_id=row.id))
            if config.config.trust_api_clients is None:
                config.config.trust_api_clients = before.config.trust_api_clients
        if config.has_hidden_values:
            raise InvalidFields({"": f"“{config.info.id}” has a hidden value, and none is stored. Enter it again."})
        row = row or StoredServer(id=config.toolkit_id, created_at=time.time())
        row.sealed, row.updated_at = self._vault.seal(config.model_dump()), time.time()
        session.add(row)
        return row

    def _announce(self, admin: Person, server_ids: list[str]) -> None:
        # Taking the snapshot closes the connections that are out of date.
        self._snapshots.current()
        self._signals.announce(
            "config.tool_servers.updated", admin.profile, "tool_server.connections", {"ids": server_ids}
        )


def config_from(entry: object, position: int) -> ServerConfig:
    """An entry of Open WebUI's list. Without an id of its own, it has its position."""
    try:
        config = checked(ServerConfig, entry if isinstance(entry, dict) else {})
    except InvalidFields as error:
        raise InvalidFields({f"Server {position + 1}": str(error)}) from None
    config.info.id = config.info.id or str(position)
    return config


def _store_grants(session: Session, server_id: str, entry: Json) -> None:
    if (options := entry.get("config") or {}).get("access_grants") is not None:
        store_audience(session, "tool", server_id, audience_in(options, []))


def _row(session: Session, server_id: str) -> StoredServer:
    if (row := session.get(StoredServer, server_id)) is None:
        raise NotFound("There is no such tool server.")
    return row


def _editable(session: Session, server_id: str) -> StoredServer:
    if (row := _row(session, server_id)).from_environment:
        raise Conflict("This server comes from TOOL_SERVER_CONNECTIONS. Change it there.")
    return row


def _delete(session: Session, row: StoredServer) -> None:
    session.delete(row)
    store_audience(session, "tool", row.id, [])
    forget_modes(session, row.id)
