"""What Penstock may skip under test, where it starts hundreds of times. No setting or flag turns these on."""

import functools
import gc
import sysconfig

from jinja2 import Environment
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.orm import configure_mappers
from sqlalchemy.util import LRUCache

from app import close_app, create_app
from app.accounts import passwords
from app.base.database import sessions
from app.base.database.sessions import Database
from app.engine.runtime.packages import store
from app.settings import Settings
from app.workbench import trials
from tests.support import preloaded

REAL_COSTS, REAL_TRIAL_START = passwords._costs, trials._start


def _share_compiled_statements():
    """SQLAlchemy compiles each statement again for each engine, since its caches tell their dialects apart."""
    statements, open_database = LRUCache(5000), Database.__init__

    def open_with_shared_cache(database, engine):
        engine._compiled_cache = statements
        open_database(database, engine)

    Database.__init__ = open_with_shared_cache
    DefaultDialect.__eq__ = lambda dialect, other: type(dialect) is type(other)
    DefaultDialect.__hash__ = lambda dialect: hash(type(dialect))


def _share_compiled_templates():
    compile_template, known = Environment.compile, {}

    def compile_once(environment, source, name=None, *arguments, **options):
        if name is None or (name, source) not in known:
            known[name, source] = compile_template(environment, source, name, *arguments, **options)
        return known[name, source]

    Environment.compile = compile_once


def _share_own_packages():
    """Each site would read the metadata of all that is installed."""
    read, own = store.packages_in, sysconfig.get_path("purelib")
    read_own = functools.cache(lambda: read(own))
    store.packages_in = lambda folder: read_own() if folder == own else read(folder)


def _skip_syncing():
    """A killed process loses nothing by that. Only a power cut would."""
    configure = sessions._configure_sqlite
    sessions._configure_sqlite = lambda *arguments: (
        arguments[0].execute("PRAGMA synchronous = OFF"),
        configure(*arguments),
    )


def take():
    _skip_syncing()
    _share_compiled_statements()
    _share_compiled_templates()
    _share_own_packages()
    gc.set_threshold(50_000, 20, 100)
    passwords._costs = {"time_cost": 1, "memory_cost": 8, "parallelism": 1}
    trials._start = lambda folder, environment, log: preloaded.Process(["trial", folder], environment, log, log)


def warm_up(folder):
    """Does once what each fork of this process would do."""
    app = create_app(Settings(data_dir=folder, database_url="", redis_url=""), serving=False)
    for name in app.jinja_env.list_templates():
        app.jinja_env.get_template(name)
    configure_mappers()
    store.packages_in(sysconfig.get_path("purelib"))
    close_app(app)
