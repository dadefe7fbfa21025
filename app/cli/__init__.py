"""The `penstock` command."""

import sys

import click

from app.cli import authoring, import_open_webui, requirements, reset_password, serve
from app.errors import PenstockError


@click.group(
    invoke_without_command=True,
    commands=[
        serve.serve,
        authoring.check,
        authoring.run,
        import_open_webui.import_open_webui,
        requirements.requirements,
        reset_password.reset_password,
    ],
)
@click.version_option(package_name="penstock")
@click.pass_context
def commands(context: click.Context) -> None:
    """A team chat that runs Open WebUI's plugins. Without a command, it serves."""
    if context.invoked_subcommand is None:
        context.invoke(serve.serve)


def main() -> None:
    try:
        commands()
    except PenstockError as error:
        sys.exit(f"Error: {error}")
