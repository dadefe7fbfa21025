"""The pages that list, edit and share saved prompts, and what `/` in the message box asks for."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import Accounts, Grants, distinct_names, me
from app.base.forms import checked
from app.base.web.edits import merged_form
from app.base.web.navigation import go_to
from app.base.wiring import current
from app.engine.pipeline.variables import variables_for
from app.errors import Conflict, InvalidFields
from app.prompts.prompts import KIND, PromptForm, Prompts, may_edit
from app.prompts.variables import fill, variables_in

blueprint = Blueprint("prompts", __name__, url_prefix="/prompts")
accounts = current(Accounts)
prompts = current(Prompts)


@blueprint.get("")
def index(problems: dict[str, str] | None = None) -> str:
    return render_template("prompts/index.html", prompts=prompts.usable(me()), owners=_names(), problems=problems or {})


@blueprint.get("/picker")
def picker() -> str:
    return render_template("prompts/_picker.html", prompts=prompts.usable(me()), owners=_names())


@blueprint.get("/<prompt_id>")
def page(prompt_id: str, problems: dict[str, str] | None = None) -> str:
    prompt = prompts.get(me(), prompt_id)
    granted = me().snapshot[Grants].of(KIND, prompt.id)
    return render_template(
        "prompts/prompt.html",
        prompt=prompt,
        may_edit=may_edit(me(), prompt),
        owners=_names(),
        people=[
            user for user in accounts.all() if user.id != prompt.user_id and (user.is_active or user.id in granted)
        ],
        granted=granted,
        problems=problems or {},
    )


@blueprint.post("")
@blueprint.post("/<prompt_id>")
def save(prompt_id: str | None = None) -> ResponseReturnValue:
    before = prompts.get(me(), prompt_id) if prompt_id else None
    stored = {name: getattr(before, name) for name in PromptForm.model_fields} if before else {}
    try:
        prompt = prompts.save(me(), prompt_id, checked(PromptForm, merged_form(stored)))
    except InvalidFields as error:
        return page(prompt_id, error.problems) if prompt_id else index(error.problems), 422
    return go_to(url_for(".page", prompt_id=prompt.id), "Saved.")


@blueprint.post("/<prompt_id>/share")
def share(prompt_id: str) -> ResponseReturnValue:
    prompts.share(me(), prompt_id, request.args.get("principal", ""), request.form.get("permission", ""))
    return "", 204


@blueprint.post("/<prompt_id>/delete")
def delete(prompt_id: str) -> ResponseReturnValue:
    prompts.delete(me(), prompt_id)
    return go_to(url_for(".index"), "The prompt is deleted.")


@blueprint.route("/<prompt_id>/use", methods=["GET", "POST"])
def use(prompt_id: str) -> str:
    """Its text, or first the form for its variables."""
    prompt = prompts.get(me(), prompt_id)
    known = {name.strip("{}"): value for name, value in variables_for(me().profile).items()}
    asked = [variable for variable in variables_in(prompt.content) if variable.name not in known]
    if asked and request.method == "GET":
        return render_template("prompts/_form.html", prompt=prompt, variables=asked)
    # The values come by position.
    if "asked" in request.form and request.form.getlist("asked") != [variable.name for variable in asked]:
        raise Conflict("This prompt has just been changed. Pick it again.")
    given = {
        variable.name: request.form.get(f"value-{at}", "false" * (variable.kind == "checkbox"))
        for at, variable in enumerate(asked)
    }
    return render_template("prompts/_text.html", text=fill(prompt.content, given | known))


def _names() -> dict[str, str]:
    return distinct_names(accounts.all())
