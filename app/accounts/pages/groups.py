"""The admin's Groups pages, and the template functions with which other pages offer people and groups."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts.accounts import Accounts
from app.accounts.authentication import me
from app.accounts.grants import Grants
from app.accounts.groups import GroupForm, Groups
from app.accounts.shared_records import SharedRecords
from app.accounts.tables import Group
from app.base.forms import checked
from app.base.web.edits import merged_form
from app.base.web.navigation import go_to
from app.base.wiring import current
from app.errors import InvalidFields

blueprint = Blueprint("groups", __name__, url_prefix="/admin/groups")
accounts = current(Accounts)
groups = current(Groups)
shared_records = current(SharedRecords)


@blueprint.get("")
def index(problems: dict[str, str] | None = None) -> str:
    return render_template("accounts/groups/index.html", grants=me().snapshot[Grants], problems=problems or {})


@blueprint.post("")
def create() -> ResponseReturnValue:
    try:
        group = groups.create(me().profile, checked(GroupForm, request.form.to_dict()))
    except InvalidFields as error:
        return index(error.problems), 422
    return go_to(url_for(".page", id=group.id))


@blueprint.get("/<id>")
def page(id: str, problems: dict[str, str] | None = None) -> str:
    return render_template(
        "accounts/groups/page.html",
        group=groups.get(id),
        users=accounts.all(),
        member_ids={user.id for user in groups.members(id)},
        usable=shared_records.of_group(me(), id),
        problems=problems or {},
    )


@blueprint.post("/<id>")
def update(id: str) -> ResponseReturnValue:
    group = groups.get(id)
    try:
        values = merged_form({"name": group.name, "description": group.description})
        groups.update(me().profile, id, checked(GroupForm, values))
    except InvalidFields as error:
        return page(id, error.problems), 422
    return go_to(url_for(".page", id=id), "Saved.")


@blueprint.post("/<id>/members/<user_id>")
def set_member(id: str, user_id: str) -> ResponseReturnValue:
    (groups.add_members if "on" in request.form else groups.remove_members)(me().profile, id, [user_id])
    return "", 204


@blueprint.post("/<id>/delete")
def delete(id: str) -> ResponseReturnValue:
    groups.delete(me().profile, id)
    return go_to(url_for(".index"), "The group is deleted.")


@blueprint.app_template_global()
def all_groups() -> list[Group]:
    return list(me().snapshot[Grants].groups.values())


@blueprint.app_template_global()
def chosen_for(kind: str, record_id: str) -> list[str]:
    return me().snapshot[Grants].chosen(kind, record_id)
