"""Decides what goes into the audit trail, so that no route has to.

Each request that an admin sends to an admin's route is recorded, unless it is refused, only reads, or is marked
`changes_nothing`. So are sign-ins, and changes to people, groups, models and plugins, whoever makes them. Of a
request's fields only the names are kept, but for a few whose values are never a secret or somebody's text.
"""

from collections.abc import Callable, Mapping
from typing import Protocol

from flask import Flask, Response, current_app, g, has_request_context, request

from app.accounts import GROUP, Accounts, Grants
from app.accounts.authentication import SAFE_METHODS
from app.audit.trail import AuditTrail
from app.base.signals import Announcement, Signals
from app.base.snapshot import Snapshots
from app.base.web.routes import is_api, is_for_admins
from app.base.wiring import lookup
from app.engine.json_data import Json

_ALWAYS = ("auth.", "user.", "group.", "model.")
_IF_BY_AN_ADMIN = (*_ALWAYS, "function.", "tool.", "knowledge.", "config.")
# Members have these routes too. An admin's use of them can change what others get.
_SHARED_ROUTES = (
    "/knowledge",
    "/api/v1/knowledge/",
    "/prompts",
    "/api/v1/prompts",
    "/settings/keys",
    "/settings/password",
)
_WITH_VALUES = {
    *("id", "name", "model", "role", "on", "heir"),
    *("audience", "people", "principal", "permission", "access_grants", "user_ids"),
    *("default_model", "title_model", "new_models", "guard_ids", "addresses", "email", "key_name", "model_ids", "days"),
    *("holder", "period", "amount", "input_price", "output_price"),
}
_MOST_NAMED = 50


class Named(Protocol):
    @property
    def name(self) -> str: ...


class Recorder:
    def __init__(self, app: Flask, trail: AuditTrail) -> None:
        self._trail, self._accounts, self._snapshots = trail, lookup(app, Accounts), lookup(app, Snapshots)
        self._finders: dict[str, Callable[[str], Named | None]] = {}
        signals = lookup(app, Signals)
        signals.announced.connect(self._hear)
        signals.sign_in_refused.connect(self._hear_refusal)
        app.before_request(self._begin)
        app.after_request(self._end)

    def name_from(self, argument: str, find: Callable[[str], Named | None]) -> None:
        """Where a route has this argument, its entry gives that record's name, beside an id that says nothing."""
        self._finders[argument] = find

    def _begin(self) -> None:
        if request.method in SAFE_METHODS or not ((person := g.get("person")) and person.is_admin):
            return
        view = current_app.view_functions[str(request.endpoint)]
        if (is_for_admins(view) or request.path.startswith(_SHARED_ROUTES)) and not hasattr(view, "changes_nothing"):
            # Now, while what it deletes still has a name.
            arguments = {name: value for name, value in (request.view_args or {}).items() if "token" not in name}
            g.audited = {name.removesuffix("_id"): self._argument(name, value) for name, value in arguments.items()}
            g.announced = []

    def _argument(self, name: str, value: str) -> str:
        if name not in self._finders:
            return self._named(value)
        return f"{found.name} ({value})" if (found := self._finders[name](value)) else value

    def _end(self, response: Response) -> Response:
        if "audited" in g and (response.status_code < 400 or g.announced):
            action = ", ".join(dict.fromkeys(item.name for item in g.announced)) or str(request.endpoint)
            details = g.audited | self._fields()
            subjects = list(dict.fromkeys(item.subject_id for item in g.announced))
            told = {name: value for item in g.announced for name, value in item.data.items()} | {"about": subjects}
            in_the_address = [[value] for value in (request.view_args or {}).values()]
            for name, value in told.items():
                if (text := self._named(value)) not in details.values() and value not in in_the_address:
                    details[name] = text
            self._trail.record(g.person.profile["email"], _origin(), action, details)
        return response

    def _hear(self, item: Announcement) -> None:
        if has_request_context() and "audited" in g:
            g.announced += [item] if item.name.startswith(_IF_BY_AN_ADMIN) and item.subject_id else []
        elif item.name.startswith(_IF_BY_AN_ADMIN if item.actor and item.actor["role"] == "admin" else _ALWAYS):
            details = {name: self._named(value) for name, value in item.data.items()}
            about = "" if item.name.startswith("auth.") else self._named(item.subject_id)
            self._trail.record(
                item.actor["email"] if item.actor else "", _origin(), item.name, {"about": about} | details
            )

    def _hear_refusal(self, email: str, reason: str) -> None:
        self._trail.record(email, _origin(), "auth.refused", {"reason": reason})

    def _fields(self) -> Json:
        sent: Mapping[str, object] = request.values.to_dict(flat=False)
        if isinstance(body := request.get_json(force=True, silent=True) if is_api() else None, dict):
            sent = body
        names = [name for name in sent if name != "csrf_token" and not name.startswith("shown.")][:_MOST_NAMED]
        # A plugin's valve can have any name.
        shown = set() if "/valves" in request.path else _WITH_VALUES
        values = {name: self._named(sent[name]) for name in names if name in shown}
        if request.headers.get("HX-Trigger-Name") == "on":
            # A switch that is off sends no field.
            values["on"] = "yes" if "on" in sent else "no"
        return values | {"fields": ", ".join(name for name in names if name not in shown)}

    def _named(self, value: object) -> str:
        """With people and groups in place of their ids."""
        if isinstance(value, list):
            return ", ".join(map(self._named, value[:_MOST_NAMED])) + " and more" * (len(value) > _MOST_NAMED)
        if isinstance(value, dict):
            return f"{self._named(value.get('principal_id'))} ({value.get('permission')})"
        value = str(value).removeprefix("user:")
        if group := self._snapshots.current()[Grants].groups.get(value.removeprefix(GROUP)):
            return f"group {group.name}"
        return user.email if (user := self._accounts.find(id=value)) else value


def _origin() -> str:
    return f"{'API' if is_api() else 'page'}, {request.remote_addr}" if has_request_context() else "server"
