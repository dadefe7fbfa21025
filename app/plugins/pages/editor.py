"""The routes of the plugin editor: saving a source, the install that may come first, and the versions."""

from collections.abc import Mapping
from importlib import resources

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import me
from app.base.forms import checked
from app.base.snapshot import Snapshots
from app.base.web.navigation import go_to
from app.base.web.routes import changes_nothing
from app.base.wiring import current
from app.engine.pipeline.tracing.diffs import diff_of
from app.engine.runtime.loaded import Key, Kind
from app.engine.runtime.source.manifest import read_manifest
from app.errors import PenstockError
from app.plugins.installs import Installs
from app.plugins.pages.plugins import PLUGIN
from app.plugins.pages.saving import StaleEditor, choices, installing, refusal, safeguards
from app.plugins.plugins import Plugins, own_meta
from app.plugins.sources import PluginForm, id_from
from app.plugins.tables import StoredPlugin, StoredPlugins, key_of

blueprint = Blueprint("editor", __name__, url_prefix="/admin/plugins")
plugins = current(Plugins)
installs = current(Installs)
snapshots = current(Snapshots)
STARTERS = ("pipe", "filter", "action", "toolkit", "event")


@blueprint.get("/new")
def new() -> str:
    sources = starters()
    source = sources.get(request.args.get("starter", ""), "")
    return render_template("plugins/new.html", source=source, starters=sources, problems={})


@blueprint.post("/describe")
@changes_nothing
def describe() -> dict[str, str]:
    """The name and id that a pasted source suggests."""
    title = read_manifest(request.form["content"]).values.get("title", "")
    return {"name": title, "id": id_from(title)}


@blueprint.post("/new")
def create() -> ResponseReturnValue:
    try:
        form = _submitted(describe() | {key: text for key, text in request.form.items() if text})
        key = Key(plugins.sources.kind_of(form.content), form.id)
        if progress := installing(key, form):
            return progress
        stored = plugins.create(me(), key.kind, form, audience=[])
    except PenstockError as error:
        return _refused(None, error)
    return go_to(url_for(".code", kind=stored.kind, id=stored.id), "Saved.")


@blueprint.get(PLUGIN)
def code(kind: Kind, id: str) -> str:
    stored = plugins.get(Key(kind, id))
    draft = plugins.drafts.of(me(), Key(kind, id))
    return render_template(
        "plugins/code.html", plugin=stored, draft=draft, source=(draft or stored).source, problems={}
    )


@blueprint.post(PLUGIN)
def update(kind: Kind, id: str) -> ResponseReturnValue:
    stored = plugins.get(key := Key(kind, id))
    try:
        chosen = {"version": choices().get("version") or max(request.form.getlist("version", type=int), default=None)}
        chosen |= safeguards(request.form["content"])
        form = _submitted(request.form.to_dict() | {"id": id, "meta": own_meta(stored)} | chosen)
        _refuse_stale_editor(stored, form)
        if progress := installing(key.draft if "draft" in choices() else key, form):
            return progress
        if "draft" in choices():
            plugins.save_draft(me(), key, form)
        else:
            stored = _publish(key, form)
    except PenstockError as error:
        return _refused(stored, error)
    if "HX-Request" not in request.headers:
        return go_to(request.script_root + request.path, "Saved.")
    return render_template("plugins/_saved.html", plugin=stored, draft=plugins.drafts.of(me(), key), problems={})


@blueprint.get(f"{PLUGIN}/draft")
def draft_changes(kind: Kind, id: str) -> str:
    draft = plugins.drafts.find(Key(kind, id)) or abort(404)
    return render_template("plugins/_changes.html", lines=diff_of(plugins.get(Key(kind, id)).source, draft.source))


@blueprint.post(f"{PLUGIN}/draft/delete")
def drop_draft(kind: Kind, id: str) -> ResponseReturnValue:
    plugins.drafts.drop(Key(kind, id))
    return go_to(url_for(".code", kind=kind, id=id), "The draft is dropped.")


@blueprint.app_template_global()
def draft_of(stored: StoredPlugin) -> StoredPlugin | None:
    return snapshots.current()[StoredPlugins].drafts.get(key_of(stored))


@blueprint.app_template_global()
def draft_author(stored: StoredPlugin) -> str:
    return plugins.drafts.author_of(key_of(stored))


@blueprint.get("/installs/<install_id>")
def install(install_id: str) -> str:
    progress = installs.progress(install_id)
    return render_template("plugins/_install.html", progress=progress)


@blueprint.get(f"{PLUGIN}/versions")
def versions(kind: Kind, id: str) -> str:
    stored = plugins.get(Key(kind, id))
    return render_template("plugins/versions.html", plugin=stored, versions=plugins.sources.versions(Key(kind, id)))


@blueprint.get(f"{PLUGIN}/versions/<int(max=2000000000):number>")
def changes(kind: Kind, id: str, number: int) -> str:
    sources, key = plugins.sources, Key(kind, id)
    before = sources.version(key, number - 1).source if number > 1 else ""
    return render_template("plugins/_changes.html", lines=diff_of(before, sources.version(key, number).source))


@blueprint.post(f"{PLUGIN}/versions/<int(max=2000000000):number>")
def restore(kind: Kind, id: str, number: int) -> ResponseReturnValue:
    plugins.restore(me(), Key(kind, id), number, request.args.get("newest", 0, type=int))
    return go_to(url_for(".versions", kind=kind, id=id), f"Version {number} is restored.")


def _refuse_stale_editor(stored: StoredPlugin, form: PluginForm) -> None:
    """For the changes that a version's number does not show."""
    seen, created = request.form.to_dict() | choices(), str(stored.created_at)
    if seen.get("created", created) != created:
        message = "The plugin was deleted while you were editing, and another has its id now."
        raise StaleEditor(message, created=created, version=str(stored.version))
    draft = None if stored.file_name else plugins.drafts.of(me(), key_of(stored))
    is_replaced = draft and draft.source != form.content and ("draft" in seen or "from_draft" in seen)
    if draft and is_replaced and seen.get("draft_digest", draft.digest) != draft.digest:
        raise StaleEditor("You saved another draft while this editor was open.", draft_digest=draft.digest)


def _publish(key: Key, form: PluginForm) -> StoredPlugin:
    stored = plugins.update(me(), key, form)
    # Only if this editor began from it: one that was opened earlier knows nothing of the draft.
    if "from_draft" in request.form and plugins.drafts.of(me(), key):
        plugins.drafts.drop(key)
    return stored


def _submitted(values: Mapping[str, object]) -> PluginForm:
    # Browsers send every line end of a form as CRLF.
    return checked(PluginForm, {**values, "content": request.form["content"].replace("\r\n", "\n")})


def _refused(stored: StoredPlugin | None, error: PenstockError) -> ResponseReturnValue:
    """With htmx only the messages are swapped, so the editor keeps its text, its cursor and its undo history."""
    whole_page = "plugins/code.html" if stored else "plugins/new.html"
    page: dict[str, object] = {"plugin": stored, "source": request.form["content"], "starters": {}} | refusal(
        error, request.form["content"]
    )
    return render_template("plugins/_problems.html" if "HX-Request" in request.headers else whole_page, **page), 422


def starters() -> dict[str, str]:
    return {
        name: resources.files("app.plugins.starters").joinpath(f"{name}.py").read_text("utf-8") for name in STARTERS
    }
