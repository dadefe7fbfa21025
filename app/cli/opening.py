"""Opens the app for a command that works on the data while a server may be running."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import psutil
from flask import Flask

from app import close_app, create_app
from app.audit import AuditTrail
from app.base.database.schema import existing_version
from app.base.wiring import lookup
from app.settings import Settings

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def settings_of_site() -> Settings:
    """For a command that needs accounts, so that wrong settings do not make it create an empty site."""
    existing_version(settings := Settings.from_environment())
    return settings


@contextmanager
def opened(settings: Settings | None = None, *, changes: bool = True) -> Iterator[Flask]:
    """The audit trail gets the command and its arguments. Options are left out, since they can hold a secret."""
    app = create_app(settings or Settings.from_environment(), serving=False)
    try:
        yield app
        if changes:
            context = click.get_current_context()
            names = (str(param.name) for param in context.command.params if isinstance(param, click.Argument))
            details = {name: context.params[name] for name in names}
            command = "penstock" + context.command_path.removeprefix(context.find_root().command_path)
            lookup(app, AuditTrail).record(psutil.Process().username(), "command line", command, details)
    finally:
        close_app(app)
