"""The routes of the valves form: an admin's on the plugin's page, and a person's own in the chat."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from app.accounts import me
from app.base.wiring import current
from app.engine.json_data import Json
from app.engine.runtime.errors import PluginError
from app.engine.runtime.loaded import Key, Kind
from app.errors import InvalidFields
from app.plugins.pages.plugins import PLUGIN
from app.plugins.plugins import Plugins
from app.plugins.tables import StoredPlugins
from app.plugins.valve_form import ValveField, fields_of, values_from
from app.plugins.valves import Valves, ValveScope, ValvesView

blueprint = Blueprint("valves", __name__)
plugins = current(Plugins)
valves = current(Valves)

ADMIN, OWN = f"/admin/plugins{PLUGIN}/valves", f"/valves{PLUGIN}"


@blueprint.get(ADMIN)
def page(kind: Kind, id: str) -> str:
    stored, scope = plugins.get(Key(kind, id)), _scope(kind, id, own=False)
    try:
        return render_template("plugins/valves/page.html", plugin=stored, fields=_fields(scope), scope=scope)
    except PluginError as error:
        return render_template("plugins/valves/page.html", plugin=stored, failure=str(error))


@blueprint.get(OWN)
def popover(kind: Kind, id: str) -> str:
    scope = _scope(kind, id, own=True)
    return _form(scope, _fields(scope))


@blueprint.post(ADMIN, defaults={"own": False})
@blueprint.post(OWN, defaults={"own": True})
def save(kind: Kind, id: str, own: bool) -> ResponseReturnValue:
    scope = _scope(kind, id, own)
    view = valves.view(me(), scope) or ValvesView({}, {}, {}, {})
    fields = fields_of(view)

    def edit(saved: Json) -> Json:
        fields[:] = fields_of(replace(view, saved=saved))
        return values_from(fields, saved, request.form)

    try:
        # The values of fields that an edit of the source removed are kept, in case those come back.
        valves.change(me(), scope, edit, known=[field.name for field in fields])
    except InvalidFields as error:
        for field in fields:
            field.problem = error.problems.pop(field.name, "")
        return _form(scope, fields, refused=" ".join(error.problems.values()) or "Nothing was saved."), 422
    return _form(scope, _fields(scope), saved=True), {"HX-Trigger": "valves-saved"}


@blueprint.post(f"{ADMIN}/reset", defaults={"own": False})
@blueprint.post(f"{OWN}/reset", defaults={"own": True})
def reset(kind: Kind, id: str, own: bool) -> ResponseReturnValue:
    scope, name, refusal = _scope(kind, id, own), request.args["name"], ""
    try:
        valves.reset(me(), scope, name)
    except InvalidFields as error:
        refusal = f"Not reset. {error}"
    field = next((field for field in _fields(scope) if field.name == name), None) or abort(404)
    field.problem = refusal or field.problem
    return render_template("plugins/valves/_field.html", field=field, scope=scope), 422 if refusal else 200


def _scope(kind: Kind, id: str, own: bool) -> ValveScope:
    return (
        ValveScope(Key(kind, id), me().id) if own else ValveScope(Key(kind, id), model_id=request.args.get("model", ""))
    )


def _fields(scope: ValveScope) -> list[ValveField]:
    view = valves.view(me(), scope)
    return fields_of(view) if view else []


def _form(scope: ValveScope, fields: list[ValveField], **state: object) -> str:
    plugin = me().snapshot[StoredPlugins][scope.key]
    return render_template("plugins/valves/_form.html", plugin=plugin, fields=fields, scope=scope, **state)
