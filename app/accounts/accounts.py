"""Creates accounts, checks passwords, and issues and identifies tokens. The sign-in routes and each request use it."""

import hmac
import math
import re
import secrets
import time
from contextlib import suppress
from functools import partial
from typing import Annotated

from itsdangerous import BadSignature, URLSafeTimedSerializer
from msgspec.structs import replace
from pydantic import AfterValidator, BaseModel
from sqlalchemy import Select, delete, func, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.accounts.passwords import Password, fingerprint, hash_of, matches
from app.accounts.person import PeopleByToken, Person, profile_of
from app.accounts.tables import Credential, OneTimeLink, Role, User
from app.accounts.throttle import Throttle
from app.base.database.sessions import Database
from app.base.forms import Name, Prompt, checked
from app.base.signals import Signals
from app.base.snapshot import Snapshot, Snapshots
from app.engine import threads
from app.errors import Forbidden, InvalidFields, NotFound, Unauthorized
from app.settings import Settings

SIGN_IN_SECONDS = 30 * 24 * 3600
# In front of the user's id, in a token for a confined plugin.
CONFINED = "confined "
# Between the user's id and the API key that their turn came with.
KEY = " key "
BRIEF_TOKEN_SECONDS = 3600
# How exactly it is known when somebody was last here.
LAST_SEEN_SECONDS = 600

_CLOSED = "Sign-up is closed. Ask an admin for an account."


def _email(text: str) -> str:
    if not re.fullmatch(r"[^@\s]{1,128}@[^@\s]{1,253}", text.strip()):
        raise ValueError("Enter an email address, such as name@example.com.")
    return text.strip().lower()


Email = Annotated[str, AfterValidator(_email)]


class AccountForm(BaseModel, defer_build=True):
    name: Name
    email: Email
    password: Password
    role: Role = "user"


class ProfileForm(BaseModel, defer_build=True):
    name: Name
    system_prompt: Prompt = ""


class PasswordForm(BaseModel, defer_build=True):
    current: str
    password: Password


class Accounts:
    def __init__(
        self,
        database: Database,
        snapshots: Snapshots,
        signals: Signals,
        throttle: Throttle,
        secret: str,
        takes_passwords: bool,
    ) -> None:
        self._database, self._snapshots, self._signals = database, snapshots, signals
        self._brief = URLSafeTimedSerializer(secret, salt="brief token")
        self._throttle, self.takes_passwords = throttle, takes_passwords
        self._last_seen: dict[str, float] = {}
        # The same in every process. It is worth nothing once there is an admin.
        self.setup_token = hmac.new(secret.encode(), b"setup", "sha256").hexdigest()[:32]

    def needs_setup(self) -> bool:
        with self._database.read() as session:
            return _is_empty(session)

    def check_may_set_up(self, is_local: bool, token: str) -> None:
        """Whoever becomes the first admin can run code on this machine."""
        if not self.needs_setup():
            raise Forbidden(_CLOSED)
        if not (is_local or hmac.compare_digest(token.encode(), self.setup_token.encode())):
            raise Forbidden("Penstock has no admin yet. Open the set-up link that it printed when it started.")

    def create_first_admin(self, form: AccountForm) -> User:
        user = new_user(form.model_copy(update={"role": "admin"}))
        with self._database.write() as session:
            if not _is_empty(session):
                raise Forbidden(_CLOSED)
            session.add(user)
        self._signals.announce("auth.signup", profile_of(user), user.id, subject_type="user")
        self._signals.announce("user.created", profile_of(user), user.id, {"role": user.role})
        return user

    def create_admin_from(self, settings: Settings) -> None:
        """WEBUI_ADMIN_EMAIL and WEBUI_ADMIN_PASSWORD make the first admin, if there is none yet."""
        if not ((settings.webui_admin_email or settings.webui_admin_password) and self.needs_setup()):
            return
        admin = {"name": "Admin", "email": settings.webui_admin_email, "password": settings.webui_admin_password}
        try:
            self.create_first_admin(checked(AccountForm, admin))
        except InvalidFields as error:
            problems = {f"WEBUI_ADMIN_{name.upper()}": text for name, text in error.problems.items()}
            raise InvalidFields(problems) from None
        except Forbidden:
            pass  # Another process was quicker.

    def add(self, admin: Person, form: AccountForm) -> User:
        user = new_user(form)
        with self._database.write() as session:
            add_user(session, user)
        self._signals.announce("user.created", admin.profile, user.id, {"role": user.role})
        return user

    def find(self, **values: str) -> User | None:
        with self._database.read() as session:
            return session.scalar(select(User).filter_by(**values))

    def all(self) -> list[User]:
        with self._database.read() as session:
            return list(session.scalars(select(User).order_by(func.lower(User.name))))

    def check_password(self, email: str, password: str, address: str) -> User:
        if not self.takes_passwords:
            raise Forbidden("Passwords are switched off here. Sign in with your company account.")
        email = email.strip().lower()
        with self._throttle.attempt(address, email):
            with self._database.read() as session:
                user = session.scalar(select(User).filter_by(email=email))
            if user is None or not user.password_hash:
                hash_of(password)  # An unknown address takes as long as a wrong password.
            if user is None or not matches(user.password_hash, password):
                self._signals.sign_in_refused.send(user.email if user else "", reason="Wrong address or password")
                raise Unauthorized("The email address or the password is wrong.")
        if not user.is_active:
            self._signals.sign_in_refused.send(user.email, reason=why_inactive(user))
            raise Unauthorized(why_inactive(user))
        self._signals.announce("auth.login", profile_of(user), user.id, subject_type="user")
        return user

    def change_profile(self, person: Person, form: ProfileForm) -> None:
        with self._database.write() as session:
            user = session.get_one(User, person.id)
            user.name, user.system_prompt, user.updated_at = form.name, form.system_prompt, time.time()

    def change_password(self, person: Person, form: PasswordForm, address: str) -> User:
        with self._throttle.attempt(address, person.profile["email"]):
            if not ((user := self.find(id=person.id)) and matches(user.password_hash, form.current)):
                raise InvalidFields({"current": "This is not your password."})
        password_hash = hash_of(form.password)
        with self._database.write() as session:
            set_password(session, session.get_one(User, person.id), password_hash)
        return user

    def issue_token(self, user: User, *, is_sign_in: bool = True) -> str:
        token, now = secrets.token_urlsafe(32), time.time()
        with self._database.write() as session:
            session.execute(delete(Credential).where(Credential.name.is_(None), Credential.expires_at < now))
            session.add(Credential(token_hash=fingerprint(token), user_id=user.id, expires_at=now + SIGN_IN_SECONDS))
            if is_sign_in:
                _note_seen(session, user.id)
        return token

    def brief_token(self, person: Person, *, for_confined_plugin: bool = False) -> str:
        """For plugins that call Penstock's API on a user's behalf. It is signed, not stored."""
        return self._brief.dumps(CONFINED * for_confined_plugin + person.id + KEY * bool(person.key_id) + person.key_id)

    def sign_out(self, person: Person, token: str) -> None:
        with self._database.write() as session:
            if credential := session.get(Credential, fingerprint(token)):
                session.delete(credential)
        self._signals.announce("auth.logout", person.profile, person.id, subject_type="user")

    def person(self, user_id: str) -> Person | None:
        """None if there is no such account, or it is deactivated."""
        return self._person(self._snapshots.current(), user_id)

    def first_admin(self) -> Person:
        """The longest-serving one, for work that nobody in particular has asked for."""
        with self._database.read() as session:
            user_id = session.scalar(active_admins().limit(1))
        if user_id is None or (person := self.person(user_id)) is None:
            raise NotFound("There is no admin yet. Start Penstock and create one first.")
        return person

    def identify(self, token: str) -> Person | None:
        snapshot = self._snapshots.current()
        if "." in token:
            try:
                signed = self._brief.loads(token, max_age=BRIEF_TOKEN_SECONDS)
            except BadSignature:
                return None
            user_id, _, key_id = signed.removeprefix(CONFINED).partition(KEY)
            found = self._person(snapshot, user_id)
            found = found and replace(found, key_id=key_id)
            return replace(found, is_admin=False, is_confined=True) if found and signed.startswith(CONFINED) else found
        person = snapshot[PeopleByToken].get(token)
        if person is None:
            with self._database.read() as session:
                credential = session.get(Credential, fingerprint(token))
            if credential and (person := self._person(snapshot, credential.user_id, credential.expires_at)):
                if credential.name is not None:
                    person = replace(person, key_id=credential.token_hash, key_model_ids=tuple(credential.model_ids))
                snapshot[PeopleByToken][token] = person
        if person is None or person.expires_at <= (now := time.time()):
            return None
        if now - max(person.profile["last_active_at"], self._last_seen.get(person.id, 0)) > LAST_SEEN_SECONDS:
            self._last_seen[person.id] = now
            threads.spawn(partial(self._store_seen, person.id))
        return person

    def _store_seen(self, user_id: str) -> None:
        with suppress(OperationalError), self._database.write() as session:
            _note_seen(session, user_id)

    def _person(self, snapshot: Snapshot, user_id: str, expires_at: float | None = None) -> Person | None:
        with self._database.read() as session:
            if (user := session.get(User, user_id)) is None or not user.is_active:
                return None
        is_admin = user.role == "admin"
        snapshot = snapshot.seen_by(user.id) if is_admin else snapshot
        return Person(
            user.id, user.name, is_admin, profile_of(user), user.system_prompt, snapshot, expires_at or math.inf
        )


def _note_seen(session: Session, user_id: str) -> None:
    """Past the ORM's rows, so that no process takes a new snapshot for it."""
    session.connection().execute(update(User).filter_by(id=user_id).values(last_seen_at=time.time()))


def why_inactive(user: User) -> str:
    if user.is_waiting:
        return "Your account is waiting for an admin's approval. Sign in again once you have it."
    return "This account is deactivated. Ask an admin."


def _is_empty(session: Session) -> bool:
    return session.scalar(select(User.id).limit(1)) is None


def active_admins() -> Select[str]:
    """Their ids, the longest-serving first."""
    return select(User.id).filter_by(role="admin", is_active=True).order_by(User.created_at)


def new_user(form: AccountForm) -> User:
    return User(name=form.name, email=form.email, role=form.role, password_hash=hash_of(form.password))


def add_user(session: Session, user: User) -> None:
    refuse_taken(session, user.email)
    session.add(user)


def refuse_taken(session: Session, email: str) -> None:
    if session.scalar(select(User.id).filter_by(email=email)):
        raise InvalidFields({"email": "There is already an account with this address."})


def set_password(session: Session, user: User, password_hash: str) -> None:
    """It ends every sign-in. API keys stay."""
    user.password_hash, user.updated_at = password_hash, time.time()
    session.execute(delete(Credential).filter_by(user_id=user.id, name=None))
    session.execute(delete(OneTimeLink).filter_by(user_id=user.id))
