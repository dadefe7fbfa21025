"""The admin's pages of budgets and of prices, and the warnings that every page shows."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import me
from app.base.database.sessions import Database
from app.base.forms import checked
from app.base.web.navigation import go_to
from app.base.wiring import current
from app.engine.providers.client import Provider
from app.errors import InvalidFields
from app.models import Catalog, Model
from app.spending.budgets import budgets_for, dollars, standing_of
from app.spending.costs import Tokens, listed_cost
from app.spending.meter import Meter
from app.spending.names import names_by_kind
from app.spending.saving import BudgetForm, BudgetsAndPrices, PriceForm
from app.spending.tables import SavedBudgets, SavedPrices

blueprint = Blueprint("budgets", __name__, url_prefix="/admin/usage")
blueprint.add_app_template_filter(dollars)
database = current(Database)
meter = current(Meter)
catalog = current(Catalog)
saved = current(BudgetsAndPrices)


@blueprint.get("/budgets")
def index(problems: dict[str, str] | None = None) -> str:
    meter.flush()
    with database.read() as session:
        standings = [standing_of(session, budget) for own in me().snapshot[SavedBudgets].values() for budget in own]
        names = names_by_kind(session)
    holders = {
        f"{kind}:{holder_id}": f"{title}: {name}"
        for kind, title in (("group", "Group"), ("user", "Person"), ("key", "Key"))
        for holder_id, name in sorted(names[kind].items(), key=lambda item: item[1].casefold())
    }
    return render_template("spending/budgets.html", standings=standings, holders=holders, problems=problems or {})


@blueprint.post("/budgets")
def set_budget() -> ResponseReturnValue:
    try:
        saved.set_budget(checked(BudgetForm, request.form.to_dict()))
    except InvalidFields as error:
        return index(error.problems), 422
    return go_to(url_for(".index"), "The budget is saved.")


@blueprint.post("/budgets/delete")
def delete_budget() -> ResponseReturnValue:
    saved.delete_budget(request.args["holder"], request.args["period"])
    return go_to(url_for(".index"), "The budget is removed.")


@blueprint.get("/prices")
def prices(problems: dict[str, str] | None = None) -> str:
    own, models = me().snapshot[SavedPrices], catalog.survey(me().snapshot)[0]
    listed = {model.id: _listed_prices(model) for model in models if not model.is_preset and model.id not in own}
    names = {model_id: catalog.name_of(me().snapshot, model_id) for model_id in own}
    shown = {"own": own, "names": names, "listed": listed, "models": models}
    return render_template("spending/prices.html", problems=problems or {}, **shown)


@blueprint.post("/prices")
def set_price() -> ResponseReturnValue:
    try:
        saved.set_price(checked(PriceForm, request.form.to_dict()))
    except InvalidFields as error:
        return prices(error.problems), 422
    return go_to(url_for(".prices"), "The price counts from now on.")


@blueprint.post("/prices/delete")
def delete_price() -> ResponseReturnValue:
    saved.delete_price(request.args["model"])
    return go_to(url_for(".prices"), "Your price is removed.")


@blueprint.app_template_global()
def budget_warnings() -> list[str]:
    with database.read() as session:
        return [text for budget in budgets_for(me()) if (text := standing_of(session, budget).warning(me()))]


@blueprint.app_template_global()
def has_budget(holder: str) -> bool:
    return holder in me().snapshot[SavedBudgets]


@blueprint.app_template_filter()
def price(amount: float) -> str:
    """Prices such as $0.125 are not rounded to cents."""
    return dollars(amount) if round(amount, 2) == round(amount, 6) else f"${amount:,.6f}".rstrip("0")


def _listed_prices(model: Model) -> list[float]:
    """For a million tokens, at the rate of a short request. Empty if there are none."""
    provider = model.origin if isinstance(model.origin, Provider) else None
    costs = (listed_cost(provider, model.upstream_id, tokens) for tokens in (Tokens(1000, 0), Tokens(0, 1000)))
    return [round(cost * 1000, 6) for cost in costs if cost is not None]
