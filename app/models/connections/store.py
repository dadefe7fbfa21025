"""Saves and deletes connections, for the Connections page, the import from Open WebUI and trials."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import inspect, select, update
from sqlalchemy.orm import Session

from app.base.database.sessions import Database
from app.base.signals import Signals
from app.base.snapshot import Snapshots
from app.base.tables import new_id
from app.base.vault import Vault
from app.base.web.edits import merge_edit
from app.engine.providers.client import Provider
from app.errors import InvalidFields, NotFound
from app.models.catalog import Catalog
from app.models.connections.form import ConnectionForm
from app.models.connections.providers import Providers, is_from_environment, row_of, stored_address
from app.models.renaming import reassign_ids
from app.models.tables import Connection, ModelOwner


class Connections:
    def __init__(
        self,
        database: Database,
        vault: Vault,
        snapshots: Snapshots,
        catalog: Catalog,
        signals: Signals,
        from_environment: list[Provider],
    ) -> None:
        self._database, self._vault, self._snapshots = database, vault, snapshots
        self._catalog, self._signals, self._from_environment = catalog, signals, from_environment

    def get(self, connection_id: str) -> Provider:
        if (provider := self._snapshots.current()[Providers].by_id.get(connection_id)) is None:
            raise NotFound("There is no such connection.")
        return provider

    def draft(self, connection_id: str | None, form: ConnectionForm) -> Provider:
        return form.applied_to(self.get(connection_id) if connection_id else Provider(new_id(), "", ""))

    def add(self, provider: Provider) -> None:
        with self._changing() as session:
            self._store(session, provider)

    def save(self, connection_id: str | None, form: ConnectionForm, guards_shown: list[str] | None = None) -> None:
        """With `guards_shown`, guards that somebody else has set since the form was shown are not lost."""
        provider = self.draft(connection_id, form)
        if not connection_id:
            self.add(provider)
            return
        if provider.prefix != self.get(connection_id).prefix:
            self._catalog.record_owners_before_change(self.get(connection_id))
        with self._changing(edited_id=connection_id) as session:
            stored = _editable_row(session, connection_id).guard_ids
            row = session.merge(row_of(provider, self._vault))
            if guards_shown is not None:
                row.guard_ids = merge_edit("guard_ids", guards_shown, row.guard_ids, stored)
        provider.forget_lessons()

    def set_guards(self, connection_id: str, guard_ids: list[str], shown: list[str]) -> None:
        """All that can be changed here of a connection from the environment."""
        with self._database.write() as session:
            row = session.get_one(Connection, self.get(connection_id).id)
            row.guard_ids = merge_edit("guard_ids", shown, guard_ids, row.guard_ids)

    def delete(self, connection_id: str) -> None:
        """Its row stays, without secrets, so that chats and presets can say where their model went."""
        self._catalog.record_owners_before_change(self.get(connection_id))
        with self._changing() as session:
            row = _editable_row(session, connection_id)
            row.is_removed, row.sealed_key, row.sealed_headers = True, "", ""

    def record_environment(self) -> None:
        """At the start: a change to the environment's connections counts like a change on the page."""
        with self._changing() as session:
            providers = Providers(session, self._vault, self._from_environment)
            for row in session.scalars(
                select(Connection).where(Connection.id.in_(providers.removed), ~Connection.is_removed)
            ):
                row.is_removed = True
            for provider in filter(is_from_environment, providers):
                self._store(session, provider)

    @contextmanager
    def _changing(self, edited_id: str = "") -> Iterator[Session]:
        with self._database.write() as session:
            yield session
            reassign_ids(session, Providers(session, self._vault, self._from_environment), self._signals, edited_id)

    def _store(self, session: Session, provider: Provider) -> None:
        """A new connection to the address of a deleted one gets that one's models back."""
        stored, row = session.get(Connection, provider.id), row_of(provider, self._vault)
        if stored is None:
            same = select(Connection.id).filter_by(base_url=stored_address(provider), is_removed=True)
            if former_id := session.scalar(same.order_by(Connection.created_at.desc())):
                session.execute(update(ModelOwner).filter_by(connection_id=former_id).values(connection_id=provider.id))
        # A start that finds nothing changed writes nothing, so it works on a full disk.
        if stored is None or any(
            getattr(stored, name) != value
            for name, value in inspect(row).dict.items()
            if name in Connection.__table__.columns
        ):
            session.merge(row)


def _editable_row(session: Session, connection_id: str) -> Connection:
    if (row := session.get(Connection, connection_id)) is None or row.is_removed:
        raise NotFound("There is no such connection.")
    if is_from_environment(row):
        raise InvalidFields({"": "This connection comes from the environment. Change it there."})
    return row
