"""What a worker process does before it serves. Only workers import it, so that the supervisor stays small."""

import logging
import multiprocessing.util
import os
import signal
import sys
import threading

from flask import Flask

from app.accounts import Accounts
from app.base.wiring import lookup
from app.engine import threads
from app.engine.runtime.calls.printed import LOG_FORMAT, tap_streams
from app.factory import close_app, create_app, end_replies
from app.settings import Settings


def start_app(settings: Settings) -> Flask:
    # First, so that what plugins log passes the tap too.
    tap_streams()
    logging.basicConfig(level=settings.global_log_level, format=LOG_FORMAT)
    logging.getLogger("alembic").setLevel(logging.WARNING)
    app = create_app(settings)
    # A multiprocessing child runs these finalizers, but not `atexit`.
    multiprocessing.util.Finalize(None, close_app, args=(app,), exitpriority=0)
    _end_replies_on_signal(app)
    return app


def _end_replies_on_signal(app: Flask) -> None:
    """Granian lets open responses end before a worker may close, and one that follows a reply would outlast it."""
    if sys.platform == "win32":
        return
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))
    main_thread = threading.get_ident()

    def wait() -> None:
        while os.read(reader, 1)[0] not in (signal.SIGTERM, signal.SIGINT):
            pass
        # Of two signals in a row, another thread may take both. The main one would sleep on, and never run the handler.
        signal.pthread_kill(main_thread, signal.SIGTERM)
        end_replies(app)

    threads.spawn(wait)


def print_address(app: Flask, host: str, port: int) -> None:
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = f"http://{name}:{port}{lookup(app, Settings).subpath}"
    print(f"Penstock is at {address}", flush=True)
    if (accounts := lookup(app, Accounts)).needs_setup():
        print(f"To create the first admin, open {address}/setup?token={accounts.setup_token}", flush=True)
