"""Penstock. `create_app` is the one place where its parts are wired together."""

import os
from concurrent.futures import wait
from datetime import timedelta

from flask import Flask

from app import api, compat, web
from app.errors import InvalidFields
from app.http import failures, gate, limits, responses
from app.plugins.registry import Registry
from app.replies.board import Board
from app.replies.slots import Slots
from app.services.accounts import SIGN_IN_SECONDS, AccountForm, Accounts
from app.services.announcements import Announcer
from app.services.catalog import Catalog
from app.services.chat_records import ChatRecords
from app.services.chats import Chats
from app.services.connections import Connections
from app.services.container import Services
from app.services.exchanges import Exchanges
from app.services.files import Files
from app.services.forms import checked
from app.services.installs import Installs
from app.services.model_settings import ModelSettings
from app.services.plugin_host import PluginHost
from app.services.plugin_request import PluginApp
from app.services.plugin_sources import PluginSources
from app.services.plugins import Plugins
from app.services.snapshot import Snapshots
from app.services.turns import Turns
from app.services.valves import Valves
from app.settings import Settings
from app.store.schema import open_database
from app.store.vault import Vault

SHUTDOWN_EVENT_SECONDS = 3


def create_app(settings: Settings, *, serving: bool = True) -> Flask:
    """A command that only works on the data is not `serving`: it leaves plugins and unfinished replies alone."""
    app = web.new_flask()
    app.secret_key = secret = settings.secret_key()
    # Plugins encrypt their own valves with it.
    os.environ["WEBUI_SECRET_KEY"] = secret
    app.config.update(
        SESSION_COOKIE_NAME="penstock",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.webui_session_cookie_secure,
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(seconds=SIGN_IN_SECONDS),
    )
    services = app.extensions["penstock.services"] = _build_services(app, settings, secret)
    app.extensions["penstock.board"] = Board(services, Slots(app.jinja_env, services.exchanges))
    compat.install(services)
    web.register(app)
    api.register(app)
    gate.install(app)
    limits.install(app, settings)
    app.before_request(gate.check_csrf)
    app.after_request(responses.add_headers)
    failures.install(app)
    if serving:
        app.extensions["penstock.serving"] = True
        _start(services)
    return app


def close_app(app: Flask) -> None:
    services: Services = app.extensions["penstock.services"]
    serving = app.extensions.get("penstock.serving")
    wait(services.announcer.tell("system.shutdown.started") if serving else [], SHUTDOWN_EVENT_SECONDS)
    app.extensions["penstock.board"].close()
    wait(services.announcer.tell("system.shutdown.completed") if serving else [], SHUTDOWN_EVENT_SECONDS)
    services.host.registry.close()
    services.installs.shelf.close()
    services.database.engine.dispose()


def _build_services(app: Flask, settings: Settings, secret: str) -> Services:
    database, vault = open_database(app, settings), Vault(secret)
    vault.claim(database)
    registry = Registry(settings.folder("running"), settings.plugin_load_timeout)
    snapshots = Snapshots(database, vault, settings, registry.retire)
    installs = Installs(settings, snapshots.current)
    host = PluginHost(database, vault, registry, installs)
    catalog = Catalog(host, settings.model_list_timeout)
    plugin_app = PluginApp(snapshots, catalog, settings)
    announcer = Announcer(snapshots, host, settings.plugin_timeout, plugin_app)
    accounts = Accounts(database, snapshots, announcer, secret)
    files, chats = Files(database, settings, announcer), Chats(database, announcer)
    exchanges = Exchanges(database, files, announcer)
    return Services(
        settings=settings,
        database=database,
        snapshots=snapshots,
        host=host,
        announcer=announcer,
        accounts=accounts,
        plugins=Plugins(database, snapshots, host, announcer, PluginSources(database, host, installs, settings)),
        valves=Valves(database, vault, snapshots, host, announcer),
        catalog=catalog,
        models=ModelSettings(database, snapshots, catalog, announcer),
        connections=Connections(database, vault, snapshots, settings.model_list_timeout),
        files=files,
        chats=chats,
        exchanges=exchanges,
        installs=installs,
        plugin_app=plugin_app,
        vault=vault,
        chat_records=ChatRecords(database, files, exchanges),
        turns=Turns(settings, catalog, host, vault, accounts, chats, files, plugin_app),
    )


def _start(services: Services) -> None:
    settings = services.settings
    services.announcer.tell("system.startup.started")
    services.exchanges.recover()
    if (settings.webui_admin_email or settings.webui_admin_password) and services.accounts.needs_setup():
        admin = {"name": "Admin", "email": settings.webui_admin_email, "password": settings.webui_admin_password}
        try:
            services.accounts.create_first_admin(checked(AccountForm, admin))
        except InvalidFields as error:
            raise InvalidFields(
                {f"WEBUI_ADMIN_{name.upper()}": text for name, text in error.problems.items()}
            ) from None
    services.host.warm_up(services.snapshots.current())
    services.announcer.tell("system.startup.completed")
