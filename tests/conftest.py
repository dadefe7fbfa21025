import contextlib
import gc
import os
import shutil
import types

import httpx
import pytest
from flask import Flask
from sqlalchemy import Engine, event

from app import close_app, create_app
from app.base.database.schema import open_database
from app.base.wiring import lookup
from app.settings import Settings
from tests.support import daemons, shortcuts
from tests.support.people import Person, connector
from tests.support.provider import Provider
from tests.support.sign_on import python_with_mock

# The acceptance suite is a copy and has no markers of ours. These are its cases about what is stored.
ACCEPTANCE_OF_DATABASE = {"test_imports.py", "test_valves.py"}


def pytest_configure():
    shortcuts.take()


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings(request):
    """A developer's own provider, key or proxy must never reach a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.lower() in Settings.model_fields or name.upper().startswith(("OPENAI_", "OLLAMA_")):
                patch.delenv(name)
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        if request.config.getoption("own_process"):
            patch.setenv("PLUGIN_ISOLATION", "all")
        yield


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="Keep the data in a PostgreSQL that the tests start.")
    parser.addoption("--own-process", action="store_true", help="Run the plugin tests with PLUGIN_ISOLATION=all.")
    parser.addoption("--kills", type=int, default=10, help="How often tests/hosting/test_kills.py kills the server.")


@pytest.fixture(scope="session")
def postgresql():
    with daemons.postgresql() as new_database:
        yield new_database


@pytest.fixture(scope="session")
def migrated(request, tmp_path_factory):
    """A database to copy, since migrating one would take much of a test's time."""
    url = request.getfixturevalue("postgresql")() if request.config.getoption("postgresql") else ""
    settings = Settings(data_dir=tmp_path_factory.mktemp("migrated"), database_url=url)
    open_database(Flask("app"), settings).close()
    return settings


@pytest.fixture
def database_url(request, tmp_path, monkeypatch, migrated):
    """Empty for SQLite, whose database is put into the test's data folder."""
    shutil.copytree(migrated.data_dir, tmp_path / "data")
    url = migrated.database_url and request.getfixturevalue("postgresql")(migrated.database_url)
    monkeypatch.setenv("DATABASE_URL", url)
    return url


@pytest.fixture
def written():
    """Gives, as one text, each value that this process has sent to either database, even if it was replaced since."""
    values = []

    def note(_connection, _cursor, _statement, parameters, context, _many):
        values.append(repr(getattr(context, "compiled_parameters", parameters)))

    event.listen(Engine, "before_cursor_execute", note)
    yield lambda: "\n".join(values)
    event.remove(Engine, "before_cursor_execute", note)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if is_acceptance(item) and item.path.name in ACCEPTANCE_OF_DATABASE:
            item.add_marker("database")
    if config.getoption("postgresql"):
        items[:] = [item for item in items if "database_url" in item.fixturenames or is_acceptance(item)]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    # As the server does when it has started, so that the collection after each unloaded plugin is quick.
    gc.collect()
    gc.freeze()


def is_acceptance(item):
    return item.path.parent.name == "acceptance"


@pytest.fixture(scope="session", autouse=True)
def acceptance_database(request, no_outside_settings):
    """The acceptance suite knows nothing of PostgreSQL, so its host is given one here."""
    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("postgresql"):
            patch.setenv("DATABASE_URL", request.getfixturevalue("postgresql")())
        yield


class Site:
    """Penstock in this process."""

    def __init__(self, stack, settings):
        self.settings = settings
        self.start()
        transport = httpx.WSGITransport(lambda *request: self.app(*request))
        self.connect = connector(stack, transport=transport, base_url="http://localhost")

    def start(self):
        os.environ.pop("WEBUI_SECRET_KEY", None)
        self.app = create_app(self.settings)

    def __getitem__(self, wanted):
        return lookup(self.app, wanted)

    @property
    def environment(self):
        """For a command that works on the same data."""
        return {"DATA_DIR": self.settings.data_dir, "DATABASE_URL": self.settings.database_url}

    def restart(self):
        close_app(self.app)
        self.start()


@pytest.fixture
def site(request, tmp_path, provider, database_url):
    marker = request.node.get_closest_marker("settings")
    values = {
        "database_url": database_url,
        "data_dir": tmp_path / "data",
        "openai_api_base_urls": [provider.url],
        "webui_secret_key": "",
    }
    with contextlib.ExitStack() as stack:
        site = Site(stack, Settings(**values | (marker.kwargs if marker else {})))
        yield site
        close_app(site.app)
    os.environ.pop("WEBUI_SECRET_KEY", None)


@pytest.fixture
def admin(site):
    return Person.first_admin(site.connect)


@pytest.fixture
def member(admin):
    return admin.add("Member")


@pytest.fixture(params=[True, False], ids=["stream", "whole"])
def stream(request):
    return request.param


class Gate:
    """Holds plugin code, on any thread or in any process, until the test lets it go."""

    def __init__(self, path):
        self.path, self.reached = path, path.with_suffix(".reached")
        touch = f"open({str(self.reached)!r}, 'w').close()"
        self.wait = (
            f"{touch}; [time.sleep(0.01) for _ in iter(lambda: __import__('os').path.exists({str(path)!r}), True)]"
        )

    def open(self):
        self.path.touch()


@pytest.fixture
def gate(tmp_path):
    gate = Gate(tmp_path / "gate")
    yield gate
    gate.open()


@pytest.fixture(scope="module", autouse=True)
def acceptance_of_team(request):
    """That module starts oidc-provider-mock with `sys.executable`, which lacks it, and leaves its clients open."""
    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as clients:
        if request.path.match("acceptance/test_team.py"):
            make_host = request.module.Host.__init__

            def make_and_close_later(host, *arguments, **named):
                make_host(host, *arguments, **named)
                clients.callback(host.http.close)

            patch.setattr(request.module.Host, "__init__", make_and_close_later)
            patch.setattr(request.module, "sys", types.SimpleNamespace(executable=python_with_mock()))
        yield


@pytest.fixture(scope="module", autouse=True)
def acceptance_of_rendering(request):
    """That module knows Chromium by one of its names only, and fails without it."""
    with pytest.MonkeyPatch.context() as patch:
        if request.path.match("acceptance/test_rendering.py"):
            path = daemons.chromium()
            patch.setattr(request.module.page, "shutil", types.SimpleNamespace(which=lambda _: path))
        yield
