"""The `penstock` command."""

import sys

import click

from app.errors import PenstockError
from app.server import serve as run_server
from app.settings import Settings


@click.group(invoke_without_command=True)
@click.version_option(package_name="penstock")
@click.pass_context
def commands(context: click.Context) -> None:
    """A team chat that runs Open WebUI's plugins. Without a command, it serves."""
    if context.invoked_subcommand is None:
        context.invoke(serve)


@commands.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8080, show_default=True, type=click.IntRange(1, 65535))
def serve(host: str, port: int) -> None:
    """Start the server."""
    run_server(Settings.from_environment(), host, port)


def main() -> None:
    try:
        commands()
    except PenstockError as error:
        sys.exit(f"Error: {error}")
