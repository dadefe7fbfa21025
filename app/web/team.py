from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.errors import InvalidFields
from app.http.context import me, services
from app.services.accounts import AccountForm
from app.services.forms import checked
from app.web.navigation import go_to

blueprint = Blueprint("team", __name__, url_prefix="/admin/team")


@blueprint.get("")
def index() -> str:
    return render_template("team/index.html", users=services.accounts.all(), problems={})


@blueprint.post("")
def add() -> ResponseReturnValue:
    try:
        user = services.accounts.add(me(), checked(AccountForm, request.form.to_dict()))
    except InvalidFields as error:
        return render_template("team/index.html", users=services.accounts.all(), problems=error.problems), 422
    return go_to(url_for(".index"), f"{user.name} can sign in now.")
