"""The admin's Models pages. A model's id may hold slashes, so it travels as the query's `id`."""

import re

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import Accounts, Grants, me
from app.base.forms import checked
from app.base.web.navigation import go_to
from app.base.wiring import current
from app.engine.json_data import Json
from app.engine.providers.client import Provider
from app.errors import InvalidFields
from app.models import dependents
from app.models.access import audience_for
from app.models.catalog import Catalog
from app.models.listed import Model
from app.models.model_form import Inputs, inputs_of, merge_inputs, with_inputs
from app.models.model_settings import ModelForm, ModelSettings, SiteSetting
from app.models.tables import FALLBACK_KEY, FORMER_NAME, ModelOwners, SavedModels
from app.plugins import StoredPlugins
from app.tool_servers import SavedServers

blueprint = Blueprint("models", __name__, url_prefix="/admin/models")
catalog = current(Catalog)
model_settings = current(ModelSettings)
accounts = current(Accounts)

_NEW_PRESET: Json = {"base_model_id": "", "meta": {}, "params": {}, "audience": None}


@blueprint.get("")
def index() -> str:
    snapshot = me().snapshot
    models, problems = catalog.survey(snapshot, refresh="refresh" in request.args)
    present = {model.id for model in models}
    without_base = [
        (
            setting,
            snapshot[ModelOwners].shown_id(setting.base_model_id),
            catalog.why_missing(me(), setting.base_model_id),
        )
        for setting in snapshot[SavedModels].values()
        if setting.base_model_id and setting.id not in present
    ]
    return render_template(
        "models/index.html",
        models=models,
        problems=problems.values(),
        without_base=without_base,
        site=snapshot.site,
        audiences={model.id: audience_for(snapshot, model.setting) for model in models},
    )


@blueprint.get("/edit")
def edit() -> str:
    return _form(None, {})


@blueprint.post("/edit")
def save() -> ResponseReturnValue:
    model_id, typed = request.args.get("id"), Inputs()

    def apply_form(values: Json) -> Json:
        merged, conflicts = merge_inputs(inputs_of(values), request.form)
        typed.update(merged)
        if conflicts:
            raise InvalidFields(conflicts)
        return with_inputs(values, merged)

    try:
        if model_id:
            saved = model_settings.change(me(), model_id, apply_form)
        else:
            values = apply_form(_NEW_PRESET) | {"id": request.form.get("id") or _slug(request.form.get("name", ""))}
            saved = model_settings.save(me(), checked(ModelForm, values), new=True)
    except InvalidFields as error:
        return _form(typed, error.problems), 422
    return go_to(url_for(".index"), f"“{saved.name}” is saved.")


@blueprint.post("/access")
def set_access() -> ResponseReturnValue:
    model_id = request.args["id"]
    audience = me().snapshot[Grants].chosen("model", model_id) if "on" in request.form else None
    model_settings.change(me(), model_id, lambda now: now | {"audience": audience})
    return "", 204


@blueprint.post("/site/<any(default_model, title_model, new_models):key>")
def set_for_site(key: SiteSetting) -> ResponseReturnValue:
    model_settings.set_for_site(key, request.form[key])
    # It opens or closes each model that has no settings, so the list's switches are drawn anew.
    return "", 204, {"HX-Refresh": "true"} if key == "new_models" else {}


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    model_settings.delete(me(), request.args["id"])
    return go_to(url_for(".index"), "The preset is deleted.")


def _form(typed: Inputs | None, problems: dict[str, str]) -> str:
    snapshot, model_id = me().snapshot, request.args.get("id")
    stored, models = (
        inputs_of(model_settings.form_of(model_id) if model_id else _NEW_PRESET),
        catalog.survey(snapshot)[0],
    )
    inputs = typed or stored

    def options(offered: dict[str, str], chosen: str) -> list[tuple[str, str]]:
        """What is chosen stays a choice while it is missing, so that saving does not replace it."""
        missing = f"{snapshot[ModelOwners].shown_id(chosen)} (not available)"
        return [*offered.items(), *[(chosen, missing)] * bool(chosen and chosen not in offered)]

    others = {model.id: f"{model.name} ({model.origin.name})" for model in models if model.id != model_id}
    return render_template(
        "models/edit.html",
        model_id=model_id,
        stored=stored,
        inputs=inputs,
        problems=problems,
        bases=options({model.id: model.id for model in models if not model.is_preset}, inputs["base_model_id"][0]),
        fallbacks=options({"": "None"} | others, inputs[FALLBACK_KEY][0]),
        is_ollama=any(_is_ollama(model) for model in models if model.id in (model_id, inputs["base_model_id"][0])),
        dependents=dependents.of_models(snapshot, [model_id] if model_id else []),
        plugins=[*snapshot[StoredPlugins].values(), *snapshot[SavedServers].values()],
        users=accounts.all(),
    )


def _is_ollama(model: Model) -> bool:
    return isinstance(model.origin, Provider) and model.origin.dialect_for(model.upstream_id).format == "ollama"


def _slug(name: str) -> str:
    """Never a deleted preset's id, which would bring that one's chats, keys, price and valves to the new one."""
    slug = first = re.sub(r"\W+", "-", name.lower()).strip("-") or "preset"
    snapshot, number = me().snapshot, 1
    while FORMER_NAME + slug in snapshot.site and slug not in snapshot[SavedModels]:
        number += 1
        slug = f"{first}-{number}"
    return slug
