"""People, groups, signing in, and the grants that say who may use what."""

from datetime import timedelta

from flask import Flask

from app.accounts import authentication, csrf
from app.accounts.accounts import SIGN_IN_SECONDS, AccountForm, Accounts, active_admins
from app.accounts.api import auths, users
from app.accounts.api import groups as groups_api
from app.accounts.authentication import me
from app.accounts.grants import (
    GROUP,
    Audience,
    Grants,
    audience_in,
    read_audience,
    read_chosen,
    set_grant,
    store_audience,
    to_access_grants,
)
from app.accounts.groups import GroupForm, Groups
from app.accounts.keys import Keys
from app.accounts.pages import groups as group_pages
from app.accounts.pages import settings as settings_pages
from app.accounts.pages import sign_in
from app.accounts.pages import team as team_pages
from app.accounts.pages.settings import settings_page
from app.accounts.person import PeopleByToken, Person, distinct_names, profile_of
from app.accounts.shared_records import SharedRecord, SharedRecords
from app.accounts.tables import Credential, Group, Membership, User
from app.accounts.team import NewPassword, Team
from app.accounts.throttle import Throttle
from app.base.database.sessions import Database
from app.base.signals import Signals
from app.base.snapshot import Snapshots
from app.base.web import limits
from app.base.wiring import lookup, register
from app.settings import Settings

__all__ = [
    "GROUP",
    "AccountForm",
    "Accounts",
    "Audience",
    "Credential",
    "Grants",
    "Group",
    "GroupForm",
    "Groups",
    "Keys",
    "Membership",
    "NewPassword",
    "Person",
    "SharedRecord",
    "SharedRecords",
    "Team",
    "User",
    "active_admins",
    "audience_in",
    "distinct_names",
    "install",
    "me",
    "profile_of",
    "read_audience",
    "read_chosen",
    "set_grant",
    "settings_page",
    "store_audience",
    "to_access_grants",
]


def install(app: Flask) -> None:
    settings, database = lookup(app, Settings), lookup(app, Database)
    snapshots, signals = lookup(app, Snapshots), lookup(app, Signals)
    snapshots.add_part(Grants, Grants)
    snapshots.add_part(PeopleByToken, lambda _: PeopleByToken())
    throttle = Throttle(settings.redis_url)
    register(
        app,
        Accounts(database, snapshots, signals, throttle, str(app.secret_key), settings.enable_password_auth),
        Keys(database, signals),
    )
    register(app, Team(database, signals), Groups(database, snapshots, signals), SharedRecords())
    app.config.update(
        SESSION_COOKIE_NAME="penstock",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=settings.webui_session_cookie_secure,
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(seconds=SIGN_IN_SECONDS),
    )
    authentication.install(app)
    # In this order: no body is read before the sign-in is checked, and no form before its size is.
    limits.install(app, settings)
    csrf.install(app)
    for routes in (auths, users, groups_api, sign_in, settings_pages, team_pages, group_pages):
        app.register_blueprint(routes.blueprint)
