"""The list of knowledge bases, and a base's settings: its name, who has it, and its models."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import Accounts, Grants, me
from app.base.forms import checked
from app.base.web.navigation import go_to
from app.base.wiring import current
from app.engine.json_data import Json
from app.errors import Forbidden, InvalidFields
from app.knowledge import access
from app.knowledge.bases import BaseForm, Bases
from app.knowledge.documents import Documents
from app.knowledge.tables import KnowledgeBase
from app.models import Catalog, SavedModels

blueprint = Blueprint("knowledge", __name__, url_prefix="/knowledge")
accounts = current(Accounts)
bases = current(Bases)
catalog = current(Catalog)
documents = current(Documents)


@blueprint.get("")
def index(problems: dict[str, str] | None = None) -> str:
    listed = access.readable(me())
    counts = documents.counts([base.id for base in listed])
    return render_template("knowledge/index.html", bases=listed, counts=counts, problems=problems or {})


@blueprint.post("")
def create() -> ResponseReturnValue:
    try:
        base = bases.create(me(), checked(BaseForm, request.form))
    except InvalidFields as error:
        return index(error.problems), 422
    return go_to(url_for("documents.page", base_id=base.id))


@blueprint.get("/<base_id>/settings")
def settings(base_id: str, problems: dict[str, str] | None = None) -> str:
    base, grants = access.to_write(me(), base_id), me().snapshot[Grants]
    return render_template(
        "knowledge/settings.html",
        base=base,
        may_write=True,
        may_manage=base.user_id == me().id or me().is_admin,
        people=[user for user in accounts.all() if user.id != base.user_id and user.is_active],
        grants=grants.of(access.KIND, base_id),
        bound=access.models_with(me().snapshot, base_id),
        models=catalog.usable(me()) if me().is_admin else [],
        problems=problems or {},
    )


@blueprint.post("/<base_id>/settings")
def rename(base_id: str) -> ResponseReturnValue:
    access.to_write(me(), base_id)
    try:
        bases.update(me(), base_id, checked(BaseForm, request.form))
    except InvalidFields as error:
        return settings(base_id, error.problems), 422
    return go_to(url_for(".settings", base_id=base_id), "Saved.")


@blueprint.post("/<base_id>/share")
def share(base_id: str) -> ResponseReturnValue:
    access.to_manage(me(), base_id)
    bases.share_with(base_id, request.args["principal"], request.form.get("permission", ""))
    return "", 204


@blueprint.post("/<base_id>/bind")
def bind(base_id: str) -> ResponseReturnValue:
    base = access.to_write(me(), base_id)
    if not me().is_admin:
        raise Forbidden("Only admins may do this.")
    bases.bind(me(), base, request.args.get("model", ""), "on" in request.form)
    return "", 204


@blueprint.post("/<base_id>/delete")
def delete(base_id: str) -> ResponseReturnValue:
    bases.delete(me(), base_id)
    return go_to(url_for(".index"), "The knowledge base is deleted.")


@blueprint.app_template_global()
def knowledge_choices(model_id: str, switches: Json) -> Json:
    """For the message box: the model's own bases, those that can be picked, and picked ones that are gone."""
    person, picked = me(), access.ids_picked(switches)
    bound = access.bound_to(person.snapshot, person.snapshot[SavedModels].get(model_id))
    offered: list[tuple[KnowledgeBase, bool]] = [
        (base, base.id in picked) for base in access.readable(person) if base not in bound
    ]
    gone = picked - {base.id for base in (*bound, *(base for base, _ in offered))}
    return {"bound": bound, "offered": offered, "gone": sorted(gone)}
