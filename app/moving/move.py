"""The state of one folder import, which each step is handed: the old folder, the report and the services."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from msgspec import Struct
from sqlalchemy.orm import Session

from app.base.database.sessions import Database
from app.base.snapshot import Snapshots
from app.base.tables import Base
from app.base.vault import Vault
from app.engine.json_data import Json
from app.files import Files
from app.moving.reading.old_folder import OldFolder
from app.moving.report import Report
from app.plugins import Plugins, Valves
from app.settings import Settings

R = TypeVar("R", bound=Base)


class Move(Struct):
    settings: Settings
    database: Database
    vault: Vault
    snapshots: Snapshots
    plugins: Plugins
    valves: Valves
    files: Files
    folder: OldFolder
    dry_run: bool
    # Called after each row that a step has dealt with.
    advance: Callable[[], None]
    # For a site that ran with BYPASS_MODEL_ACCESS_CONTROL.
    everyone_sees_all_models: bool = False
    reports: dict[str, Report] = {}
    # For each old user who has an account here, its id. It differs where the address had an account already.
    accounts: dict[str, str] = {}

    def report(self, title: str) -> Report:
        return self.reports.setdefault(title, Report())

    def each(self, table: str) -> Iterator[Json]:
        for row in self.folder.rows(table):
            yield row
            self.advance()

    def find(self, table: type[R], key: Any) -> R | None:
        with self.database.read() as session:
            return session.get(table, key)

    def add(self, report: Report, row: Base, also: Callable[[Session], None] = lambda session: None) -> None:
        """`also` runs in the same transaction."""
        if not self.dry_run:
            with self.database.write() as session:
                session.merge(row)
                also(session)
        report.imported += 1
