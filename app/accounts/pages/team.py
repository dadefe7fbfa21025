"""The admin's Team page: adding and inviting people, roles, deactivation and deletion."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts.accounts import AccountForm, Accounts
from app.accounts.authentication import me
from app.accounts.grants import Grants
from app.accounts.keys import Keys
from app.accounts.shared_records import SharedRecords
from app.accounts.tables import Role
from app.accounts.team import PersonForm, Team
from app.base.forms import checked
from app.base.web.edits import merged_form
from app.base.web.navigation import go_to, home
from app.base.wiring import current
from app.errors import InvalidFields

blueprint = Blueprint("team", __name__, url_prefix="/admin")
accounts = current(Accounts)
team = current(Team)
keys = current(Keys)
shared_records = current(SharedRecords)


@blueprint.get("/team")
def index() -> str:
    return _page({})


@blueprint.post("/team")
def add() -> ResponseReturnValue:
    try:
        user = accounts.add(me(), checked(AccountForm, request.form.to_dict()))
    except InvalidFields as error:
        return _page(error.problems), 422
    return go_to(url_for(".index"), f"{user.name} can sign in now.")


@blueprint.get("/team/<user_id>")
def person_page(user_id: str, problems: dict[str, str] | None = None) -> str:
    user, person = team.get(user_id), accounts.person(user_id)
    return render_template(
        "accounts/team/person.html",
        user=user,
        keys=keys.of(user_id),
        colleagues=[other for other in accounts.all() if other.is_active and other.id != user_id],
        problems=problems or {},
        own_groups=me().snapshot[Grants].groups_of(user_id),
        usable=shared_records.of_person(person) if person else {},
    )


@blueprint.post("/team/<user_id>")
def change(user_id: str) -> ResponseReturnValue:
    user = team.get(user_id)
    try:
        team.change(me(), user_id, checked(PersonForm, merged_form({"name": user.name, "email": user.email})))
    except InvalidFields as error:
        return person_page(user_id, error.problems), 422
    return go_to(url_for(".person_page", user_id=user_id), "Saved.")


@blueprint.post("/team/<user_id>/hand-over")
def hand_over(user_id: str) -> ResponseReturnValue:
    team.hand_over(me(), user_id, request.form.get("heir", ""))
    return go_to(url_for(".index"), "What they had is handed over, and their account is deactivated.")


@blueprint.post("/team/<user_id>/keys/<token_hash>/delete")
def delete_key(user_id: str, token_hash: str) -> ResponseReturnValue:
    keys.delete(user_id, token_hash)
    return go_to(url_for(".person_page", user_id=user_id), "The key is deleted.")


@blueprint.post("/team/invitations")
def invite() -> str:
    if pasted := request.form.get("addresses", "").strip():
        tokens = team.invite(me(), _role(), pasted)
        return render_template("accounts/team/_invitations.html", invitations=team.invitations(), tokens=tokens)
    token = team.make_link(me(), _role())
    return render_template("accounts/team/_invitations.html", invitations=team.invitations(), token=token)


@blueprint.post("/team/invitations/<token_hash>/delete")
def withdraw(token_hash: str) -> str:
    team.withdraw(token_hash)
    return render_template("accounts/team/_invitations.html", invitations=team.invitations())


@blueprint.post("/team/<user_id>/reset")
def reset_link(user_id: str) -> str:
    return render_template("accounts/team/_reset.html", token=team.make_link(me(), "user", user_id))


@blueprint.post("/team/<user_id>/role")
def set_role(user_id: str) -> ResponseReturnValue:
    team.set_role(me(), user_id, _role())
    return go_to(home() if user_id == me().id else url_for(".index"), "The role is changed.")


@blueprint.post("/team/<user_id>/active")
def set_active(user_id: str) -> ResponseReturnValue:
    team.set_active(me(), user_id, is_active := "on" in request.form)
    return go_to(url_for(".index"), "They can sign in now." if is_active else "Their sign-ins and keys have ended.")


@blueprint.post("/team/<user_id>/delete")
def remove(user_id: str) -> ResponseReturnValue:
    team.remove(me(), user_id)
    return go_to(url_for(".index"), "The account is deleted.")


def _role() -> Role:
    return "admin" if request.form.get("role") == "admin" else "user"


def _page(problems: dict[str, str]) -> str:
    users, invitations = accounts.all(), team.invitations()
    return render_template("accounts/team/index.html", users=users, invitations=invitations, problems=problems)
