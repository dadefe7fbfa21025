"""The Settings page: a person's profile, password and API keys."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts.accounts import Accounts, PasswordForm, ProfileForm
from app.accounts.authentication import me
from app.accounts.keys import KeyForm, Keys
from app.accounts.pages.sign_in import begin_session
from app.base.forms import checked
from app.base.web.edits import merged_form
from app.base.web.navigation import go_to
from app.base.wiring import current
from app.errors import InvalidFields

blueprint = Blueprint("settings", __name__, url_prefix="/settings")
accounts = current(Accounts)
keys = current(Keys)


@blueprint.errorhandler(InvalidFields)
def refused(error: InvalidFields) -> ResponseReturnValue:
    return settings_page(problems=error.problems), 422


@blueprint.get("")
def page() -> str:
    return settings_page()


@blueprint.post("")
def change_profile() -> ResponseReturnValue:
    values = merged_form({"name": me().name, "system_prompt": me().system_prompt})
    accounts.change_profile(me(), checked(ProfileForm, values))
    return go_to(url_for(".page"), "Saved.")


@blueprint.post("/password")
def change_password() -> ResponseReturnValue:
    form = checked(PasswordForm, request.form.to_dict())
    begin_session(accounts.change_password(me(), form, request.remote_addr or ""))
    return go_to(url_for(".page"), "Your password is changed, and your other sign-ins have ended.")


@blueprint.post("/keys")
def make_key() -> str:
    values = {"key_name": request.form.get("key_name", "").strip() or "Key", "days": request.form.get("days") or 0}
    key = keys.make(me(), checked(KeyForm, values | {"model_ids": request.form.getlist("model_ids")}))
    return render_template("accounts/settings/_keys.html", keys=keys.of(me().id), new_key=key)


@blueprint.post("/keys/<key_id>/delete")
def delete_key(key_id: str) -> str:
    keys.delete(me().id, key_id)
    return render_template("accounts/settings/_keys.html", keys=keys.of(me().id))


def settings_page(**state: object) -> str:
    has_password = accounts.takes_passwords and (user := accounts.find(id=me().id)) and bool(user.password_hash)
    shown = {"keys": keys.of(me().id), "problems": {}, "has_password": has_password} | state
    return render_template("accounts/settings/page.html", **shown)
