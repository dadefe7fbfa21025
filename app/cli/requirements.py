import sys
from pathlib import Path

import click

from app.cli.opening import opened
from app.errors import PenstockError
from app.plugins.packages.needs import Claims, needs_of
from app.services.installs import Installs
from app.services.plugin_imports import from_file


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
def requirements(files: tuple[Path, ...]) -> None:
    """Install what plugin files need into DATA_DIR, without running them."""
    failures = {}
    with opened() as services:
        plans: Claims = {}
        for path in files:
            click.echo(path)
            try:
                problems = _install(services.installs, path, plans)
            except (PenstockError, OSError) as error:
                problems = [str(error)]
            if problems:
                failures[path] = " ".join(problems)
    click.echo(f"{len(files) - len(failures)} of {len(files)} files have what they need.")
    for path, cause in failures.items():
        click.echo(f"{path}: {cause}", err=True)
    sys.exit(bool(failures))


def _install(installs: Installs, path: Path, plans: Claims) -> list[str]:
    problems = []
    for found in from_file(path.name, path.read_bytes()):
        needs = needs_of(found.content)
        for warning in needs.warnings:
            click.echo(f"  {warning}")
        problems += installs.install(needs, installs.claims(), plans, lambda line: click.echo(f"  {line}"))
        plans[f"“{found.name}” in {path}"] = needs.entries
    return problems
