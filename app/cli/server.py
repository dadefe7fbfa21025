"""Runs Penstock on Granian, as a supervisor process and the workers that hold the app. `penstock serve` calls it."""

import functools
import gc
import math
import multiprocessing
import os
import socket
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from granian.constants import Interfaces
from granian.log import LogLevels

from app.cli import plain_errors
from app.cli.supervisor import Supervisor, WorkerFiles
from app.engine.memory import importing, tune_allocator, with_large_stack
from app.errors import PenstockError
from app.settings import Settings

if TYPE_CHECKING:
    from flask import Flask

# Each open stream holds a thread, and past the last one requests would hang. MAX_REPLIES and the limits on
# followers and on strangers' bodies together stay below this.
THREADS = 2048
CONNECTIONS = 4096
# A burst leaves hundreds of threads behind, each with its stack.
IDLE_THREAD_SECONDS = 5
# For what follows the wait for running replies.
CLOSING_SECONDS = 7
# With Python's 700, each turn's objects would be examined several times while it still runs.
YOUNG_OBJECTS = 10_000


def serve(settings: Settings, host: str, port: int, workers: int) -> None:
    if workers > 1 and not settings.redis_url:
        raise PenstockError(
            "Several workers need REDIS_URL: a reply lives in one of them, and the others must reach it."
        )
    address = _free_address(host, port)
    _raise_file_limit()
    if sys.platform == "linux":
        # From Python 3.14, a worker would otherwise import again all that the supervisor has, and share no memory.
        multiprocessing.set_start_method("fork", force=True)
    server = Supervisor(
        "penstock",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        blocking_threads=THREADS,
        blocking_threads_idle_timeout=IDLE_THREAD_SECONDS,
        backpressure=CONNECTIONS,
        backlog=CONNECTIONS,
        websockets=False,
        workers=workers,
        workers_kill_timeout=math.ceil(settings.shutdown_timeout) + CLOSING_SECONDS,
        log_level=LogLevels.error,
    )
    files = WorkerFiles(settings, port)
    load = functools.partial(_load, settings, files, host, port)
    server.supervise(settings, files, target_loader=functools.partial(with_large_stack, load), wrap_loader=False)


def _load(settings: Settings, files: WorkerFiles, host: str, port: int) -> "Flask":
    """Runs in the worker, since threads do not survive a fork."""
    _schedule_as_batch()
    tune_allocator()
    threading.Thread(target=_end_with_supervisor, name="penstock-supervisor", daemon=True).start()
    with importing():
        from app.cli import worker
    gc.set_threshold(YOUNG_OBJECTS)
    with plain_errors():
        files.begin()
        app = worker.start_app(settings)
        files.note_ready()
    gc.freeze()
    worker.print_address(app, host, port)
    return app


def _schedule_as_batch() -> None:
    """Linux lets a thread that is woken displace the one that woke it, only to wait for the interpreter's lock."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _end_with_supervisor() -> None:
    """Granian's worker would outlive a killed supervisor, and keep the port."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os._exit(1)


def _free_address(host: str, port: int) -> str:
    """Granian shares a port that is in use without complaint, and takes no host names."""
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        socket.create_server((str(address[0]), port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise PenstockError(f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port.") from None
    return str(address[0])


def _raise_file_limit() -> None:
    """Each reply takes two sockets and each plugin three descriptors; the usual soft limit is 256 or 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * CONNECTIONS, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
