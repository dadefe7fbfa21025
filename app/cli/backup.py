"""`penstock backup` and `penstock restore`."""

from contextlib import suppress
from pathlib import Path

import click

from app.base.database import backups
from app.cli.opening import EXISTING_FILE, opened
from app.errors import PenstockError
from app.settings import Settings


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write all data to a zip file. The server may go on running."""
    backups.back_up(settings := Settings.from_environment(), file)
    if settings.webui_secret_key or not (settings.data_dir / "secret_key").exists():
        click.echo(f"{file} is written. It opens only with the server's WEBUI_SECRET_KEY, which is not in it.")
    else:
        click.echo(f"{file} is written. It holds the secret key: keep it safe.")


@click.command()
@click.argument("file", type=EXISTING_FILE)
def restore(file: Path) -> None:
    """Unpack a backup into an empty DATA_DIR and, with DATABASE_URL, an empty database."""
    backups.restore(settings := Settings.from_environment(), file)
    # With another key the data cannot be opened yet, and is restored all the same.
    with suppress(PenstockError), opened(settings):
        pass  # For the audit trail.
    click.echo(f"{file} is restored into {settings.data_dir}. Plugins' packages are installed when Penstock starts.")
