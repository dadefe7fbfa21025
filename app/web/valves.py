"""One form for an admin's valves, on the plugin's page, and for a person's own, in a popover of the chat."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from app.errors import InvalidFields
from app.http.context import me, services
from app.plugins.errors import PluginError
from app.plugins.live import Key, Kind
from app.services.valve_form import ValveField, fields_of, values_from
from app.web.plugins import PLUGIN

blueprint = Blueprint("valves", __name__)

ADMIN, OWN = f"/admin/plugins{PLUGIN}/valves", f"/valves{PLUGIN}"


@blueprint.get(ADMIN)
def page(kind: Kind, id: str) -> str:
    stored = services.plugins.get(Key(kind, id))
    try:
        return render_template("plugins/valves.html", plugin=stored, fields=_fields(Key(kind, id), False), own=False)
    except PluginError as error:
        return render_template("plugins/valves.html", plugin=stored, failure=str(error))


@blueprint.get(OWN)
def popover(kind: Kind, id: str) -> str:
    return _form(Key(kind, id), True, _fields(Key(kind, id), True))


@blueprint.post(ADMIN, defaults={"own": False})
@blueprint.post(OWN, defaults={"own": True})
def save(kind: Kind, id: str, own: bool) -> ResponseReturnValue:
    key = Key(kind, id)
    fields, saved = _fields(key, own), services.valves.saved(me(), key, own=own)
    # The values of fields that an edit of the source removed are kept, in case those come back.
    kept = {name: value for name, value in saved.items() if name not in {field.name for field in fields}}
    try:
        values = values_from(fields, saved, lambda name: request.form.getlist(f"valve.{name}"))
        services.valves.save(me(), key, values, own=own, kept=kept)
    except InvalidFields as error:
        for field in fields:
            field.problem = error.problems.pop(field.name, "")
        return _form(key, own, fields, refused=" ".join(error.problems.values()) or "Nothing was saved."), 422
    return _form(key, own, _fields(key, own), saved=True), {"HX-Trigger": "valves-saved"}


@blueprint.post(f"{ADMIN}/reset", defaults={"own": False})
@blueprint.post(f"{OWN}/reset", defaults={"own": True})
def reset(kind: Kind, id: str, own: bool) -> str:
    key, name = Key(kind, id), request.args["name"]
    saved = services.valves.saved(me(), key, own=own)
    services.valves.write(me(), key, {other: value for other, value in saved.items() if other != name}, own=own)
    field = next((field for field in _fields(key, own) if field.name == name), None) or abort(404)
    return render_template("valves/_field.html", field=field, url=request.path.removesuffix("/reset"))


def _fields(key: Key, own: bool) -> list[ValveField]:
    view = services.valves.view(me(), key, own=own)
    return fields_of(view) if view else []


def _form(key: Key, own: bool, fields: list[ValveField], **state: object) -> str:
    return render_template("valves/_form.html", plugin=me().snapshot.plugins[key], fields=fields, own=own, **state)
