import re
from collections.abc import Mapping
from typing import cast, get_args

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.errors import InvalidFields, PenstockError
from app.http.context import me, services
from app.plugins.live import Key, Kind
from app.plugins.manifest import read_manifest
from app.services import access, gallery
from app.services.forms import checked
from app.services.plugins import MAX_ID_CHARS, PluginForm, Switch
from app.store.tables import StoredPlugin
from app.web.navigation import go_to

blueprint = Blueprint("plugins", __name__, url_prefix="/admin/plugins")

PLUGIN = "/<any(function, tool):kind>/<id>"


@blueprint.get("")
def index() -> str:
    _, problems = services.catalog.survey(me().snapshot)
    return render_template("plugins/index.html", plugins=services.plugins.all(), listing_problems=problems)


@blueprint.get("/new")
def new() -> str:
    starters = gallery.starters()
    return render_template(
        "plugins/new.html", source=starters.get(request.args.get("starter", ""), ""), starters=starters, problems={}
    )


@blueprint.post("/describe")
def describe() -> dict[str, str]:
    """The name and id that a pasted source suggests."""
    title = read_manifest(request.form["content"]).values.get("title", "")
    slug = re.sub(r"\W+", "_", title.lower()).strip("_")[: MAX_ID_CHARS - 1]
    return {"name": title, "id": slug if slug.isidentifier() or not slug else f"_{slug}"}


@blueprint.post("/new")
def create() -> ResponseReturnValue:
    try:
        form = _submitted(describe() | {key: text for key, text in request.form.items() if text})
        stored = services.plugins.create(me(), services.plugins.kind_of(form.content), form, audience=[])
    except PenstockError as error:
        return _refused(None, error)
    return go_to(_page_of(stored), "Saved.")


@blueprint.post("/examples")
def add_examples() -> ResponseReturnValue:
    gallery.add_examples(services.plugins, me())
    return go_to("/")


@blueprint.get(PLUGIN)
def code(kind: Kind, id: str) -> str:
    stored = services.plugins.get(Key(kind, id))
    return render_template("plugins/code.html", plugin=stored, source=stored.source, problems={})


@blueprint.post(PLUGIN)
def update(kind: Kind, id: str) -> ResponseReturnValue:
    stored = services.plugins.get(Key(kind, id))
    try:
        # A description that came from the frontmatter follows it.
        meta = stored.meta | (
            {"description": None} if stored.meta["description"] == stored.meta["manifest"].get("description") else {}
        )
        stored = services.plugins.update(
            me(), Key(kind, id), _submitted(request.form.to_dict() | {"id": id, "meta": meta})
        )
    except PenstockError as error:
        return _refused(stored, error)
    if "HX-Request" not in request.headers:
        return go_to(_page_of(stored), "Saved.")
    return render_template("plugins/_saved.html", plugin=stored, problems={})


@blueprint.get(f"{PLUGIN}/models")
def models(kind: Kind, id: str) -> str:
    stored, (all_models, problems) = services.plugins.get(Key(kind, id)), services.catalog.survey(me().snapshot)
    key = access.BINDINGS.get(stored.type, "")
    bound = [model.id for model in all_models if stored.id in access.listed(model.setting, key)]
    page = {"models": all_models, "bound": bound, "problem": problems.get(stored.id), "users": services.accounts.all()}
    return render_template("plugins/models.html", plugin=stored, **page)


@blueprint.post(f"{PLUGIN}/models")
def bind(kind: Kind, id: str) -> str:
    stored = services.plugins.get(Key(kind, id))
    services.models.bind(me(), stored, request.args["model"], "on" in request.form)
    return render_template("plugins/_header.html", plugin=stored)


@blueprint.post(f"{PLUGIN}/audience")
def set_audience(kind: Kind, id: str) -> str:
    audience = request.form.getlist("people") if request.form.get("audience") == "some" else None
    return render_template("plugins/_header.html", plugin=services.plugins.set_audience(me(), Key(kind, id), audience))


@blueprint.get(f"{PLUGIN}/activity")
def activity(kind: Kind, id: str) -> str:
    return render_template("plugins/activity.html", plugin=services.plugins.get(Key(kind, id)))


@blueprint.post(f"{PLUGIN}/switch/<name>")
def switch(kind: Kind, id: str, name: str) -> str:
    if name not in get_args(Switch):
        abort(404)
    stored = services.plugins.switch(me(), Key(kind, id), cast(Switch, name), "on" in request.form)
    return render_template(
        "plugins/_row.html" if "row" in request.args else "plugins/_header.html", plugin=stored, listing_problems={}
    )


@blueprint.post(f"{PLUGIN}/everyone")
def turn_on_for_everyone(kind: Kind, id: str) -> str:
    return render_template("plugins/_header.html", plugin=services.plugins.turn_on_for_everyone(me(), Key(kind, id)))


@blueprint.post(f"{PLUGIN}/delete")
def delete(kind: Kind, id: str) -> ResponseReturnValue:
    services.plugins.delete(me(), Key(kind, id))
    return go_to(url_for(".index"), "The plugin is deleted.")


@blueprint.app_template_global()
def reach_of(stored: StoredPlugin) -> str:
    return access.reach_of(services.snapshots.current(), stored)


@blueprint.app_template_global()
def warnings_of(stored: StoredPlugin) -> list[str]:
    return [*read_manifest(stored.source).warnings, *stored.traits["warnings"]]


def _submitted(values: Mapping[str, object]) -> PluginForm:
    # Browsers send every line end of a form as CRLF.
    return checked(PluginForm, {**values, "content": request.form["content"].replace("\r\n", "\n")})


def _refused(stored: StoredPlugin | None, error: PenstockError) -> ResponseReturnValue:
    """With htmx only the messages are swapped, so the editor keeps its text, its cursor and its undo history."""
    problems = error.problems if isinstance(error, InvalidFields) else {"content": str(error)}
    whole_page = "plugins/code.html" if stored else "plugins/new.html"
    page = {
        "plugin": stored,
        "problems": problems,
        "line": getattr(error, "line", None),
        "source": request.form["content"],
    }
    return render_template(
        "plugins/_problems.html" if "HX-Request" in request.headers else whole_page, **page, starters={}
    ), 422


def _page_of(stored: StoredPlugin) -> str:
    return url_for(".code", kind=stored.kind, id=stored.id)
