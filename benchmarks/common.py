"""A Penstock with an admin, and a provider that writes Markdown."""

import contextlib
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import launch

from tests.support.people import Person, connector


@contextlib.contextmanager
def penstock(data_dir: Path | None = None) -> Iterator[tuple[launch.Server, Person]]:
    with contextlib.ExitStack() as stack:
        port, data_dir = launch.free_port(), data_dir or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        argv = [sys.executable, "-m", "benchmarks.writer", str(port)]
        server = stack.enter_context(
            launch.host(stack.enter_context(launch.running(argv, port, "/v1/models")), data_dir)
        )
        yield server, Person.first_admin(connector(stack, base_url=server.url))


def show(figures: object) -> None:
    print(json.dumps(figures, indent=2))
