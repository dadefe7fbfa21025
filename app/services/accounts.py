"""Accounts, and the tokens that stand for them in cookies and bearer headers."""

import hashlib
import hmac
import re
import secrets
import threading
import time
from typing import Annotated

import argon2
from itsdangerous import BadSignature, URLSafeTimedSerializer
from pydantic import AfterValidator, BaseModel
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.errors import Forbidden, InvalidFields, Unauthorized
from app.services.announcements import Announcer
from app.services.forms import Name
from app.services.snapshot import Person, Snapshots, profile_of
from app.services.throttle import Throttle
from app.store.database import Database
from app.store.tables import Credential, Role, User

SIGN_IN_SECONDS = 30 * 24 * 3600
BRIEF_TOKEN_SECONDS = 3600
PASSWORD_LENGTHS = range(8, 1025)

_CLOSED = "Sign-up is closed. Ask an admin for an account."
# OWASP's minimum for Argon2id. Each hash takes 19 MB, so only a few run at once.
_hasher = argon2.PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
_hashing = threading.Semaphore(4)


def _email(text: str) -> str:
    if not re.fullmatch(r"[^@\s]{1,128}@[^@\s]{1,253}", text.strip()):
        raise ValueError("Enter an email address, such as name@example.com.")
    return text.strip().lower()


def _password(text: str) -> str:
    if len(text) not in PASSWORD_LENGTHS:
        raise ValueError(f"Use {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.")
    return text


class AccountForm(BaseModel):
    name: Name
    email: Annotated[str, AfterValidator(_email)]
    password: Annotated[str, AfterValidator(_password)]
    role: Role = "user"


class Accounts:
    def __init__(self, database: Database, snapshots: Snapshots, announcer: Announcer, secret: str) -> None:
        self._database, self._snapshots, self._announcer = database, snapshots, announcer
        self._brief = URLSafeTimedSerializer(secret, salt="brief token")
        self._throttle = Throttle()
        self.setup_token = secrets.token_urlsafe(24)

    def needs_setup(self) -> bool:
        with self._database.read() as session:
            return _is_empty(session)

    def admit_to_setup(self, is_local: bool, token: str) -> None:
        """Whoever becomes the first admin can run code on this machine."""
        if not self.needs_setup():
            raise Forbidden(_CLOSED)
        if not (is_local or hmac.compare_digest(token.encode(), self.setup_token.encode())):
            raise Forbidden("Penstock has no admin yet. Open the set-up link that it printed when it started.")

    def create_first_admin(self, form: AccountForm) -> User:
        user = _new_user(form.model_copy(update={"role": "admin"}))
        with self._database.write() as session:
            if not _is_empty(session):
                raise Forbidden(_CLOSED)
            session.add(user)
        self._announcer.tell("auth.signup", profile_of(user), user.id, subject_type="user")
        self._announcer.tell("user.created", profile_of(user), user.id, {"role": user.role})
        return user

    def add(self, admin: Person, form: AccountForm) -> User:
        user = _new_user(form)
        with self._database.write() as session:
            if session.scalar(select(User.id).filter_by(email=form.email)):
                raise InvalidFields({"email": "There is already an account with this address."})
            session.add(user)
        self._announcer.tell("user.created", admin.profile, user.id, {"role": user.role})
        return user

    def find(self, **values: str) -> User | None:
        with self._database.read() as session:
            return session.scalar(select(User).filter_by(**values))

    def all(self) -> list[User]:
        with self._database.read() as session:
            return list(session.scalars(select(User).order_by(func.lower(User.name))))

    def check_password(self, email: str, password: str, address: str) -> User:
        email = email.strip().lower()
        with self._throttle.attempt(address, email):
            with self._database.read() as session:
                user = session.scalar(select(User).filter_by(email=email))
            if user is None:
                _hash(password)  # An unknown address takes as long as a wrong password.
            if user is None or not _matches(user.password_hash, password):
                raise Unauthorized("The email address or the password is wrong.")
        if not user.is_active:
            raise Unauthorized("This account is deactivated. Ask an admin.")
        self._announcer.tell("auth.login", profile_of(user), user.id, subject_type="user")
        return user

    def issue_token(self, user: User) -> str:
        token, now = secrets.token_urlsafe(32), time.time()
        with self._database.write() as session:
            session.execute(delete(Credential).where(Credential.expires_at < now))
            session.add(Credential(token_hash=_fingerprint(token), user_id=user.id, expires_at=now + SIGN_IN_SECONDS))
        return token

    def brief_token(self, person: Person) -> str:
        """For plugins that call Penstock's API on a user's behalf. It is signed, not stored."""
        return self._brief.dumps(person.id)

    def sign_out(self, person: Person, token: str) -> None:
        with self._database.write() as session:
            if credential := session.get(Credential, _fingerprint(token)):
                session.delete(credential)
        self._announcer.tell("auth.logout", person.profile, person.id, subject_type="user")

    def identify(self, token: str) -> Person | None:
        snapshot = self._snapshots.current()
        if "." in token:
            try:
                return self._snapshots.person(snapshot, self._brief.loads(token, max_age=BRIEF_TOKEN_SECONDS))
            except BadSignature:
                return None
        person = snapshot.people.get(token)
        if person is None:
            with self._database.read() as session:
                credential = session.get(Credential, _fingerprint(token))
            if credential and (person := self._snapshots.person(snapshot, credential.user_id, credential.expires_at)):
                snapshot.people[token] = person
        return person if person and person.expires_at > time.time() else None


def _is_empty(session: Session) -> bool:
    return session.scalar(select(User.id).limit(1)) is None


def _new_user(form: AccountForm) -> User:
    return User(name=form.name, email=form.email, role=form.role, password_hash=_hash(form.password))


def _hash(password: str) -> str:
    with _hashing:
        return _hasher.hash(password)


def _matches(password_hash: str, password: str) -> bool:
    try:
        with _hashing:
            if password_hash.startswith("$2"):
                import bcrypt

                # A hash from Open WebUI, which was made of the first 72 bytes.
                return bcrypt.checkpw(password.encode()[:72], password_hash.encode())
            return _hasher.verify(password_hash, password)
    except (argon2.exceptions.VerificationError, ValueError):
        return False


def _fingerprint(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
