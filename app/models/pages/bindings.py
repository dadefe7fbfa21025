"""A plugin's Models tab, and the template functions that tell other pages where a plugin is
used.
"""

from flask import Blueprint, render_template, request

from app.accounts import Accounts, me
from app.base.snapshot import Snapshots
from app.base.wiring import current
from app.engine.runtime.loaded import Key, Kind
from app.models import access, dependents
from app.models.catalog import Catalog
from app.models.listed import Model
from app.models.model_settings import ModelSettings
from app.plugins import PLUGIN, Plugins, StoredPlugin

blueprint = Blueprint("bindings", __name__, url_prefix="/admin/plugins")
plugins = current(Plugins)
catalog = current(Catalog)
accounts = current(Accounts)
model_settings = current(ModelSettings)
snapshots = current(Snapshots)


@blueprint.get(f"{PLUGIN}/models")
def page(kind: Kind, id: str) -> str:
    stored, (models, problems) = plugins.get(Key(kind, id)), catalog.survey(me().snapshot)
    key = access.BINDINGS.get(stored.type, "")
    bound = [model.id for model in models if stored.id in access.listed(model.setting, key)]
    shown = {"models": models, "bound": bound, "problem": problems.get(stored.id), "users": accounts.all()}
    return render_template("models/bindings.html", plugin=stored, **shown)


@blueprint.post(f"{PLUGIN}/models")
def bind(kind: Kind, id: str) -> str:
    stored = plugins.get(Key(kind, id))
    model_settings.bind(me(), stored, request.args["model"], "on" in request.form)
    return render_template("plugins/_header.html", plugin=stored)


@blueprint.app_template_global()
def reach_of(stored: access.Toolkit) -> str:
    return access.reach_of(snapshots.current(), stored)


@blueprint.app_template_global()
def all_models() -> list[Model]:
    return catalog.survey(me().snapshot)[0]


@blueprint.app_template_global()
def model_list_problems() -> dict[str, str]:
    return catalog.survey(me().snapshot)[1]


@blueprint.app_template_global()
def dependents_of(stored: StoredPlugin) -> str:
    return dependents.of_plugin(snapshots.current(), stored)


@blueprint.app_template_global()
def question_before_switching_off(stored: StoredPlugin) -> str | None:
    guarded = stored.is_active and dependents.of_guard(snapshots.current(), stored)
    return f"Switch off “{stored.name}”? {guarded}" if guarded else None


@blueprint.app_template_global()
def usable_model_choices() -> list[tuple[str, str]]:
    return [(model.id, model.name) for model in catalog.usable(me())]
