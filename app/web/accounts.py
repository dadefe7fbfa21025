import re

from flask import Blueprint, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user

from app.errors import Busy, InvalidFields, Unauthorized
from app.http.context import is_local, me, services
from app.http.gate import SignedIn, public
from app.services.accounts import AccountForm
from app.services.forms import checked
from app.store.tables import User
from app.web.navigation import go_to

blueprint = Blueprint("accounts", __name__)


@blueprint.route("/setup", methods=["GET", "POST"])
@public
def set_up() -> ResponseReturnValue:
    if request.method == "GET" and not services.accounts.needs_setup():
        return go_to("/")
    services.accounts.admit_to_setup(is_local(), request.args.get("token", ""))
    if request.method == "GET":
        return render_template("accounts/setup.html", problems={})
    try:
        return _enter(services.accounts.create_first_admin(checked(AccountForm, request.form.to_dict())))
    except InvalidFields as error:
        return render_template("accounts/setup.html", problems=error.problems), 422


@blueprint.route("/login", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    if services.accounts.needs_setup():
        return go_to(url_for(".set_up"))
    if request.method == "GET":
        return render_template("accounts/sign_in.html")
    email, password = request.form.get("email", ""), request.form.get("password", "")
    try:
        return _enter(services.accounts.check_password(email, password, request.remote_addr or ""))
    except (Unauthorized, Busy) as error:
        return render_template("accounts/sign_in.html", problem=str(error)), error.status


@blueprint.post("/logout")
def sign_out() -> ResponseReturnValue:
    services.accounts.sign_out(me(), current_user.id)
    session.clear()
    return go_to(url_for(".sign_in"))


def _enter(user: User) -> ResponseReturnValue:
    session.clear()
    session.permanent = True
    login_user(SignedIn(services.accounts.issue_token(user)))
    wanted = request.args.get("next", "")
    return go_to(wanted if re.fullmatch(r"/\w[!-~]*", wanted) else "/")
