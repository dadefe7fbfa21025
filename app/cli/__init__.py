"""The `penstock` command: lists its subcommands, and prints their errors without a traceback."""

import importlib
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from app.engine.memory import importing, with_large_stack
from app.errors import PenstockError

# Each is the function of that name in a module of this folder.
COMMANDS = {
    "serve": "serve",
    "backup": "backup",
    "check": "authoring",
    "import-open-webui": "import_open_webui",
    "knowledge": "knowledge",
    "requirements": "requirements",
    "reset-password": "reset_password",
    "restore": "backup",
    "run": "authoring",
    "sign-in-link": "reset_password",
}


class _Commands(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in COMMANDS else None


def _command(name: str) -> click.Command:
    with importing():
        module = importlib.import_module(f"app.cli.{COMMANDS[name]}")
    command: click.Command = getattr(module, name.replace("-", "_"))
    return command


@click.group(cls=_Commands, invoke_without_command=True)
@click.version_option(package_name="penstock")
@click.pass_context
def commands(context: click.Context) -> None:
    """A team chat that runs Open WebUI's plugins. Without a command, it serves."""
    if context.invoked_subcommand is None:
        context.invoke(_command("serve"))


def main() -> None:
    # Redirected on Windows, the output's encoding lacks most of the world's letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Or pydantic reads the entry points of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    with plain_errors():
        with_large_stack(commands)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Exits with one line for what an admin can mend."""
    try:
        yield
    except (PenstockError, OSError) as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        from sqlalchemy.exc import OperationalError

        if not isinstance(error, OperationalError):
            raise
        sys.exit(f"Error: The database could not do this: {error.orig}")
