"""`penstock knowledge sync`, which makes a knowledge base follow a folder."""

import time
from pathlib import Path

import click

from app.base.wiring import lookup
from app.cli.opening import opened, settings_of_site
from app.knowledge import FolderSync

WATCH_SECONDS = 2


@click.group()
def knowledge() -> None:
    """Work on knowledge bases."""


@knowledge.command()
@click.argument("name")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--owner", metavar="EMAIL", help="Whose base it is, or will be. By default the first admin's.")
@click.option("--watch", is_flag=True, help="Go on following the folder until Ctrl+C.")
def sync(name: str, folder: Path, owner: str | None, watch: bool) -> None:
    """Make the knowledge base NAME hold the files in FOLDER. Files that were added in other ways stay."""
    with opened(settings_of_site()) as app:
        folder_sync = lookup(app, FolderSync)
        person, base = folder_sync.find_or_create(name, owner)
        has_failed, is_first = False, True
        while is_first or watch:
            time.sleep(0 if is_first else WATCH_SECONDS)
            for outcome, text in folder_sync.run(person, base, folder):
                has_failed = has_failed or outcome == "failed"
                click.echo(f"{outcome.capitalize()}: {text}")
            if is_first:
                click.echo(f"“{base.name}” follows {folder}." if watch else f"“{base.name}” is up to date.")
            is_first = False
    raise SystemExit(int(has_failed))
