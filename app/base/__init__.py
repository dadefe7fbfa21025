"""What all features use: the database, encryption, forms, HTTP guards, the snapshot, signals and background jobs."""

from flask import Flask

from app.base.database.schema import open_database
from app.base.jobs import Jobs
from app.base.signals import Signals
from app.base.snapshot import Snapshots
from app.base.vault import Vault
from app.base.wiring import lookup, register
from app.errors import PenstockError
from app.settings import Settings


def install(app: Flask) -> None:
    settings = lookup(app, Settings)
    database, vault = open_database(app, settings), Vault(str(app.secret_key))
    try:
        vault.check_key(database)
    except PenstockError:
        database.close()
        raise
    running = settings.folder("running")
    register(app, database, vault, Snapshots(database, running), Signals(), Jobs(database, running))
