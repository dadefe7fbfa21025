"""`create_app` installs the features in order, each of which wires its own parts."""

import threading
from concurrent.futures import wait
from contextlib import suppress

from filelock import BaseFileLock, FileLock, Timeout
from flask import Flask
from sqlalchemy.exc import OperationalError

from app import (
    accounts,
    audit,
    base,
    chats,
    compat,
    files,
    folders,
    gallery,
    knowledge,
    memories,
    models,
    moving,
    plugins,
    prompts,
    ratings,
    replies,
    retention,
    sign_on,
    spending,
    tool_servers,
    turns,
    web_search,
    workbench,
)
from app.accounts import Accounts
from app.base.database.sessions import Database
from app.base.jobs import Jobs
from app.base.signals import Announcement, Signals
from app.base.snapshot import Snapshots
from app.base.web.flask_app import new_flask
from app.base.wiring import lookup
from app.errors import PenstockError
from app.knowledge import EmbeddingIndexer, Indexer
from app.models import Connections
from app.plugins import EventPlugins, Placement, PluginFolder, PluginHost
from app.replies import ActiveReplies
from app.retention import OldChats
from app.settings import Settings, need_extra
from app.tool_servers import ConnectionPool, ToolServers
from app.workbench import TurnRecorder

# A feature may use those before it.
FEATURES = (
    base,
    accounts,
    audit,
    sign_on,
    plugins,
    tool_servers,
    files,
    models,
    spending,
    chats,
    knowledge,
    memories,
    web_search,
    retention,
    folders,
    prompts,
    ratings,
    workbench,
    turns,
    replies,
    gallery,
    moving,
    compat,
)
SHUTDOWN_EVENT_SECONDS = 3
LOCK_WAIT_SECONDS = 3

_ending = threading.Lock()


def create_app(settings: Settings, *, serving: bool = True) -> Flask:
    """A command that only works on the data is not `serving`: it leaves plugins and unfinished replies alone."""
    if settings.redis_url:
        need_extra("redis", "REDIS_URL")
    app = new_flask(settings)
    for feature in FEATURES:
        feature.install(app)
    if serving:
        app.extensions["penstock.serving"] = _lock_data_folder(settings)
        _start(app)
    return app


def end_replies(app: Flask) -> None:
    """The first step of closing, once. Requests can still be served after it."""
    serving, event_plugins = app.extensions.get("penstock.serving"), lookup(app, EventPlugins)

    def tell_plugins(name: str) -> None:
        # The server must close also while the database is away.
        with suppress(OperationalError):
            if serving:
                wait(event_plugins.send(Announcement(name)), SHUTDOWN_EVENT_SECONDS)

    with _ending:
        if (replies := lookup(app, ActiveReplies)).is_closed:
            return
        tell_plugins("system.shutdown.started")
        replies.close()
        tell_plugins("system.shutdown.completed")


def close_app(app: Flask) -> None:
    end_replies(app)
    lookup(app, PluginFolder).close()
    lookup(app, OldChats).close()
    lookup(app, Jobs).close()
    lookup(app, EmbeddingIndexer).close()
    lookup(app, PluginHost).close()
    lookup(app, ConnectionPool).close()
    lookup(app, TurnRecorder).close()
    lookup(app, Snapshots).close()
    lookup(app, Database).close()
    if serving := app.extensions.get("penstock.serving"):
        serving.release()


def _lock_data_folder(settings: Settings) -> BaseFileLock:
    """Without Redis, two servers could not find each other's replies."""
    lock = FileLock(settings.folder() / "serving.lock", thread_local=False)
    try:
        if not settings.redis_url:
            lock.acquire(timeout=LOCK_WAIT_SECONDS)
    except Timeout:
        raise PenstockError("Another Penstock is serving this DATA_DIR. Several need REDIS_URL.") from None
    return lock


def _start(app: Flask) -> None:
    lookup(app, Connections).record_environment()
    lookup(app, ToolServers).record_environment(lookup(app, Settings).tool_server_connections)
    lookup(app, Placement).take_up_crashes()
    lookup(app, Signals).announce("system.startup.started")
    lookup(app, ActiveReplies).open()
    lookup(app, TurnRecorder).prune()
    lookup(app, Accounts).create_admin_from(lookup(app, Settings))
    lookup(app, Jobs).resume(has_other_workers=bool(lookup(app, Settings).redis_url))
    lookup(app, Indexer).resume()
    lookup(app, PluginHost).warm_up(lookup(app, Snapshots).current())
    lookup(app, PluginFolder).open()
    lookup(app, OldChats).open()
    lookup(app, Signals).announce("system.startup.completed")
