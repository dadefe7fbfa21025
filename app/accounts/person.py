"""The person behind a request or a turn, and their profile as plugins get it."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from app.accounts.grants import Grants
from app.accounts.tables import User
from app.base.snapshot import Snapshot
from app.engine.json_data import Json
from app.errors import Forbidden


class Person(Struct, frozen=True, eq=False):
    """Somebody who is signed in, with the snapshot that was current when their request came."""

    id: str
    name: str
    is_admin: bool
    profile: Json
    system_prompt: str
    snapshot: Snapshot
    expires_at: float
    # Set if it is a confined plugin that acts for them.
    is_confined: bool = False
    # The API key that the request came with, and the models that it is limited to, if any.
    key_id: str = ""
    key_model_ids: tuple[str, ...] = ()

    def may_read(self, kind: str, record_id: str) -> bool:
        return self.is_admin or self.snapshot[Grants].may_read(self.id, kind, record_id)

    def key_reaches(self, model_id: str) -> bool:
        return not self.key_model_ids or model_id in self.key_model_ids

    def check_key_reaches(self, model_id: str) -> None:
        if not self.key_reaches(model_id):
            raise Forbidden(f"This key is limited to these models: {', '.join(self.key_model_ids)}.")


class PeopleByToken(dict[str, Person]):
    """The snapshot's part that remembers whom a token stands for. It is filled in as people come."""


def profile_of(user: User) -> Json:
    """The fields of Open WebUI's UserModel."""
    unset = (
        *("username", "profile_banner_image_url", "bio", "gender", "date_of_birth", "timezone", "presence_state"),
        *("status_emoji", "status_message", "status_expires_at", "info", "settings", "oauth", "scim"),
    )
    times = {
        "created_at": int(user.created_at),
        "updated_at": int(user.updated_at),
        "last_active_at": int(user.last_seen_at or user.updated_at),
    }
    role = "pending" if user.is_waiting else user.role
    known = {"id": user.id, "name": user.name, "email": user.email, "role": role, "profile_image_url": ""}
    return known | times | dict.fromkeys(unset)


def distinct_names(users: Sequence[User]) -> dict[str, str]:
    """By id. People who share a name have their address with it."""
    counts = Counter(user.name.casefold() for user in users)
    return {user.id: user.name + f" ({user.email})" * (counts[user.name.casefold()] > 1) for user in users}
