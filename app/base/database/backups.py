"""Writes and restores backups, for the `backup` and `restore` commands.

A backup is a zip of a data folder, with the database as SQLite whatever it is kept in.
"""

import os
import re
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from flask import Flask
from sqlalchemy import select

from app.base.database.copying import copy_rows
from app.base.database.schema import FILE_NAME, existing_version, known_versions, open_database
from app.base.database.sessions import Database
from app.base.tables import Base
from app.errors import Conflict, PenstockError
from app.settings import Settings

# What Penstock makes again by itself, and what a database's own copy covers.
_LEFT_OUT = re.compile(
    r"(packages|running|installs|image-copies|lost\+found|\.draft-\w+)(/.*)?|serving\.lock|penstock\.db|.*db-(wal|shm|journal)"
)


def back_up(settings: Settings, target: Path) -> None:
    folder = settings.data_dir.resolve()
    if target.exists():
        raise Conflict(f"{target} is there already. Choose another name.")
    is_current = existing_version(settings) == known_versions()[-1]
    with _draft_in(target.parent) as draft:
        # Opening the database of another release would migrate it, and that release could then use neither.
        if is_current:
            with _opened(settings) as live, _opened(_in_folder(settings, draft)) as copy:
                copy_rows(live, copy)
        elif settings.database_url:
            raise PenstockError("Another release of Penstock wrote this database. Make the backup with that release.")
        else:
            _copy_sqlite(folder / FILE_NAME, draft / FILE_NAME)
        # After the database, so that every file which it names is there.
        files = [path for path in folder.rglob("*") if path.is_file() and not _is_left_out(path, folder)]
        packed = draft / "backup.zip"
        packed.touch(0o600)
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.write(draft / FILE_NAME, FILE_NAME)
            for path in files:
                with suppress(FileNotFoundError):
                    archive.write(_still(path, draft), path.relative_to(folder))
        with packed.open("r+b") as file:
            os.fsync(file.fileno())
        packed.replace(target)


def restore(settings: Settings, backup: Path) -> None:
    folder = settings.folder()
    if (folder / FILE_NAME).exists() or any(not _is_left_out(path, folder) for path in folder.iterdir()):
        raise Conflict(f"{folder} is not empty. Stop Penstock and move that folder aside, or set another DATA_DIR.")
    with _draft_in(folder) as draft:
        try:
            with zipfile.ZipFile(backup) as archive:
                archive.getinfo(FILE_NAME)
                archive.extractall(draft)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
            raise PenstockError(f"{backup} is damaged, or no backup of Penstock: {error.args[0]}.") from None
        with _opened(_in_folder(settings, draft)) as saved:
            if settings.database_url:
                _fill(settings, saved)
        if settings.database_url:
            (draft / FILE_NAME).unlink()
        for path in list(draft.iterdir()):
            path.chmod(0o700 if path.is_dir() else 0o600)
            path.replace(folder / path.name)


def _fill(settings: Settings, saved: Database) -> None:
    with _opened(settings) as database:
        with database.read() as session:
            if session.scalar(select(Base.metadata.tables["account"]).limit(1)):
                raise Conflict("The database at DATABASE_URL has accounts already. Restore into an empty one.")
        copy_rows(saved, database)


def _is_left_out(path: Path, folder: Path) -> bool:
    name = path.relative_to(folder).as_posix()
    return not name.startswith("uploads/") and _LEFT_OUT.fullmatch(name) is not None


def _still(path: Path, draft: Path) -> Path:
    """A plugin may be writing to a database of its own."""
    with path.open("rb") as file:
        if path.parent.name == "uploads" or file.read(16) != b"SQLite format 3\0":
            return path
    copy = draft / "still"
    copy.unlink(missing_ok=True)
    _copy_sqlite(path, copy)
    return copy


def _copy_sqlite(path: Path, copy: Path) -> None:
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)


def _in_folder(settings: Settings, folder: Path) -> Settings:
    return settings.model_copy(update={"data_dir": folder, "database_url": ""})


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as name:
        yield Path(name)


@contextmanager
def _opened(settings: Settings) -> Iterator[Database]:
    database = open_database(Flask("app"), settings)
    try:
        yield database
    finally:
        database.close()
