"""Reads who somebody is from a provider's claims, and refuses those whom the settings keep out."""

from typing import Any

from msgspec import Struct

from app.accounts.tables import Role
from app.accounts.team import PersonForm
from app.base.forms import MAX_NAME_CHARS, checked
from app.engine.json_data import Json
from app.errors import Forbidden, InvalidFields
from app.settings import Settings


class Visitor(Struct, frozen=True):
    name: str
    email: str
    # None if the provider does not say.
    is_verified: bool | None
    # Each is None where the provider does not decide it.
    role: Role | None = None
    groups: list[str] | None = None


def visitor_in(claims: Json, settings: Settings, provider: str) -> Visitor:
    form = name_and_email(claim(claims, settings.oauth_username_claim), required(claims, settings.oauth_email_claim))
    domain, allowed = form.email.rpartition("@")[2], {name.lower() for name in settings.oauth_allowed_domains}
    if allowed.isdisjoint({"*", domain}):
        raise Forbidden(f"Addresses at {domain} cannot sign in here. Use your company account.")
    # Microsoft sends the second. Neither says anything about an address in another claim.
    verified = claims.get("email_verified", claims.get("xms_edov"))
    is_about_it = str(claims.get("email")).lower() == form.email
    is_verified = str(verified).lower() in ("true", "1") if verified is not None and is_about_it else None
    # Google has no groups in its tokens, and Microsoft leaves out those of somebody who has too many.
    has_groups = provider != "google" and "groups" not in (claims.get("_claim_names") or ())
    groups = _texts(claim(claims, settings.oauth_groups_claim), settings.oauth_groups_separator)
    return Visitor(
        form.name,
        form.email,
        is_verified,
        _role(claims, settings) if settings.enable_oauth_role_management else None,
        groups if settings.enable_oauth_group_management and has_groups else None,
    )


def name_and_email(name: object, email: str) -> PersonForm:
    try:
        return checked(PersonForm, {"name": (str(name or "").strip() or email)[:MAX_NAME_CHARS], "email": email})
    except InvalidFields:
        raise Forbidden(f"Your account gives “{email[:80]}” as its address, which is none. Tell an admin.") from None


def required(claims: Json, name: str) -> str:
    if not (value := claim(claims, name)):
        raise _missing(name)
    return str(value)


def claim(claims: Json, name: str) -> Any:
    """A name with dots may lead into the claims, as in `realm_access.roles`."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    return claim(inner, rest) if isinstance(inner := claims.get(first), dict) else None


def _role(claims: Json, settings: Settings) -> Role:
    roles = set(_texts(claim(claims, settings.oauth_roles_claim), ","))
    if not roles.isdisjoint(settings.oauth_admin_roles):
        return "admin"
    if not {"*", *roles}.isdisjoint(settings.oauth_allowed_roles):
        return "user"
    if not roles:
        raise _missing(settings.oauth_roles_claim)
    raise Forbidden("Your company account has no role that may use this site. Ask an admin for one.")


def _texts(value: object, separator: str) -> list[str]:
    items = value if isinstance(value, list) else [] if value is None else str(value).split(separator)
    return [text for item in items if (text := " ".join(str(item).split()))]


def _missing(name: str) -> Forbidden:
    return Forbidden(f"Your sign-in came without the claim “{name}”. Ask an admin to have the provider send it.")
