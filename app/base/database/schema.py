"""Opens the database when the app starts, and migrates it to this release's schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import URL, Engine, NullPool, create_engine, inspect, make_url
from sqlalchemy.exc import DatabaseError

from app.base.database.sessions import Database, lock_for_writing
from app.base.tables import Base
from app.engine.json_data import from_json, to_strict_json
from app.errors import PenstockError
from app.settings import Settings, need_extra

FILE_NAME = "penstock.db"
MIGRATIONS = Path(__file__).with_name("migrations")
SQLITE_SCHEMA = Path(__file__).with_name("sqlite_schema.sql")


def open_database(app: Flask, settings: Settings) -> Database:
    url = app.config["SQLALCHEMY_DATABASE_URI"] = _url(settings)
    app.config["SQLALCHEMY_ENGINE_OPTIONS"] = {
        "pool_size": 8,
        "max_overflow": 24,
        "pool_timeout": 60,
        "pool_use_lifo": True,
        "pool_pre_ping": url.drivername != "sqlite",
        # Errors are logged, and parameters hold people's messages.
        "hide_parameters": True,
        "json_serializer": to_strict_json,
        "json_deserializer": from_json,
    }
    extension = SQLAlchemy(app, metadata=Base.metadata)
    # It would make and close a session of its own after every request. Penstock's belong to no request.
    app.teardown_appcontext_funcs.pop()
    with app.app_context():
        database = Database(extension.engine)
        known = known_versions()
        with _opening(url):
            version = _version(database.engine)
            if version is None and database.dialect == "sqlite":
                version = _create_tables(database.engine)
        if version and version not in known:
            raise PenstockError(f"{_name(url)} was written by a newer Penstock. Upgrade, or restore a backup.")
        if version != known[-1]:
            # Alembic takes a quarter of a second and 16 MB, so it is left out of an ordinary start.
            import flask_migrate

            flask_migrate.Migrate(app, extension, directory=str(MIGRATIONS))
            flask_migrate.upgrade()
    return database


def known_versions() -> list[str]:
    return sorted(script.name.partition("_")[0] for script in MIGRATIONS.glob("versions/[0-9]*.py"))


def existing_version(settings: Settings) -> str:
    """For commands, whose shell may lack the server's settings. It refuses a place without data, and makes none."""
    folder, version = settings.data_dir.resolve(), None
    place, remedy = str(folder), "Set DATA_DIR and DATABASE_URL as the server has them."
    if (folder / ("running" if settings.database_url else FILE_NAME)).exists():
        place = _name(url := _url(settings))
        with _opening(url):
            version = _version(create_engine(url, poolclass=NullPool))
    if version is None:
        raise PenstockError(f"{place} has no Penstock data. {remedy}")
    return version


def _name(url: URL) -> str:
    return str(url.database) if url.drivername == "sqlite" else url.render_as_string()


@contextmanager
def _opening(url: URL) -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise PenstockError(f"{_name(url)} cannot be opened: {error.orig}.") from None


def _url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.folder() / FILE_NAME))
    need_extra("psycopg", "DATABASE_URL")
    try:
        return make_url(settings.database_url).set(drivername="postgresql+psycopg")
    except ValueError:
        raise PenstockError("DATABASE_URL: Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME.") from None


def _version(engine: Engine) -> str | None:
    with engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _create_tables(engine: Engine) -> str | None:
    """What the migrations would make. That spares a new site Alembic's time and memory."""
    with engine.begin() as connection:
        lock_for_writing(connection)
        if not inspect(connection).get_table_names():
            for statement in SQLITE_SCHEMA.read_text("utf-8").split("\n\n"):
                connection.exec_driver_sql(statement)
    return _version(engine)
