"""The admin's list of plugins, and the routes behind a plugin's switches and its Delete button."""

from typing import cast, get_args

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import Audience, me
from app.base.signals import Signals
from app.base.web.navigation import go_to
from app.base.wiring import current
from app.engine.runtime.loaded import Key, Kind
from app.plugins.folder import PluginFolder
from app.plugins.plugins import Plugins, Switch
from app.plugins.records import icon_of
from app.plugins.tables import StoredPlugin, StoredPlugins, key_of

blueprint = Blueprint("plugins", __name__, url_prefix="/admin/plugins")
plugins = current(Plugins)
plugin_folder = current(PluginFolder)
signals = current(Signals)

PLUGIN = "/<any(function, tool):kind>/<id>"


@blueprint.get("")
def index() -> str:
    return render_template("plugins/index.html", plugins=plugins.all(), file_problems=plugin_folder.problems)


@blueprint.post(f"{PLUGIN}/audience")
def set_audience(kind: Kind, id: str) -> str:
    audience = request.form.getlist("people") if request.form.get("audience") == "some" else None
    return render_template("plugins/_header.html", plugin=plugins.set_audience(me(), Key(kind, id), audience))


@blueprint.post(f"{PLUGIN}/groups")
def set_groups(kind: Kind, id: str) -> str:
    stored = plugins.set_groups(me(), Key(kind, id), request.form.getlist("people"))
    return render_template("plugins/_header.html", plugin=stored)


@blueprint.post(f"{PLUGIN}/switch/<name>")
def switch(kind: Kind, id: str, name: str) -> str:
    if name not in get_args(Switch):
        abort(404)
    stored = plugins.switch(me(), Key(kind, id), cast(Switch, name), "on" in request.form)
    return render_template(
        "plugins/_row.html" if "row" in request.args else "plugins/_header.html", plugin=stored, listing_problems={}
    )


@blueprint.post(f"{PLUGIN}/everyone")
def turn_on_for_everyone(kind: Kind, id: str) -> str:
    return render_template("plugins/_header.html", plugin=plugins.turn_on_for_everyone(me(), Key(kind, id)))


@blueprint.post(f"{PLUGIN}/delete")
def delete(kind: Kind, id: str) -> ResponseReturnValue:
    plugins.delete(me(), Key(kind, id))
    if kind == "tool":
        # Not in the API, whose clients may update a toolkit by deleting and creating it.
        signals.toolkit_unbinding.send(id)
    return go_to(url_for(".index"), "The plugin is deleted.")


blueprint.add_app_template_global(icon_of)


@blueprint.app_template_global()
def audience_of(stored: StoredPlugin) -> Audience:
    return plugins.audience(key_of(stored))


@blueprint.app_template_global()
def broken_plugins() -> list[StoredPlugin]:
    """For the banner that admins see on every page."""
    return [stored for stored in me().snapshot[StoredPlugins].values() if stored.load_error] if me().is_admin else []
