"""Other people's servers, started on loopback for the tests that need them."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import launch
import pytest

from tests.support.people import until

DEBIAN_FOLDERS = ["/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]


def program(*names):
    path = os.pathsep.join([os.environ["PATH"], *DEBIAN_FOLDERS])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"This test needs {names[0]} on PATH.")
    return found


def chromium():
    return program("chromium", "chromium-browser", "google-chrome", "chromium-headless-shell")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def daemon(argv, is_ready, **options):
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            until(is_ready, 60)
            yield
        finally:
            process.send_signal(signal.SIGINT)


@contextlib.contextmanager
def redis(port=None):
    port = port or launch.free_port()
    with daemon(
        [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""], lambda: is_listening(port)
    ):
        yield f"redis://127.0.0.1:{port}"


@contextlib.contextmanager
def postgresql():
    """Yields a function that makes a database, empty or like another, and returns its address."""
    import psycopg

    # It refuses to run as root.
    options, port, numbers = {"user": "postgres"} if os.geteuid() == 0 else {}, launch.free_port(), itertools.count()
    initdb, postgres, address = program("initdb"), program("postgres"), f"postgresql://test@127.0.0.1:{port}"

    def run(statement):
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            return connection.execute(statement)

    def is_ready():
        with contextlib.suppress(psycopg.OperationalError):
            return run("SELECT 1")

    made = []

    def new_database(like=None):
        # Copies are for one test each, and hundreds would take long to remove at the end.
        while like and made:
            run(f"DROP DATABASE {made.pop()} WITH (FORCE)")
        run(f"CREATE DATABASE {(name := f'test{next(numbers)}')} TEMPLATE {(like or 'template1').rpartition('/')[2]}")
        made.extend([name] if like else [])
        return f"{address}/{name}"

    with tempfile.TemporaryDirectory() as folder:
        if options:
            shutil.chown(folder, **options)
        subprocess.run(
            [initdb, "-NU", "test", "-E", "UTF8", "--locale", "C.UTF-8", folder],
            cwd=folder,
            check=True,
            capture_output=True,
            **options,
        )
        argv = [postgres, "-FD", folder, "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with daemon(argv, is_ready, cwd=folder, **options):
            yield new_database
