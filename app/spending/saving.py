"""Saves the budgets and prices that admins set."""

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import Credential, Group, User
from app.base.database.sessions import Database
from app.base.signals import Signals
from app.errors import InvalidFields
from app.models.model_settings import ModelId
from app.spending.tables import Budget, Period, Price
from app.spending.usage import rename_models

_HOLDERS: dict[str, type[User | Group | Credential]] = {"user": User, "group": Group, "key": Credential}


class BudgetForm(BaseModel, defer_build=True):
    model_config = ConfigDict(allow_inf_nan=False)

    holder: str
    period: Period
    amount: float = Field(ge=0, le=1e9)


class PriceForm(BaseModel, defer_build=True):
    model_config = ConfigDict(allow_inf_nan=False)

    model: ModelId
    input_price: float = Field(ge=0, le=1e6)
    output_price: float = Field(ge=0, le=1e6)


class BudgetsAndPrices:
    def __init__(self, database: Database, signals: Signals) -> None:
        self._database = database
        signals.models_renaming.connect(_rename_prices)
        signals.models_renaming.connect(rename_models)

    def set_budget(self, form: BudgetForm) -> None:
        kind, _, holder_id = form.holder.partition(":")
        with self._database.write() as session:
            if kind not in _HOLDERS or session.get(_HOLDERS[kind], holder_id) is None:
                raise InvalidFields({"holder": "Choose a person, a group or a key that is still there."})
            session.merge(Budget(**form.model_dump(), **{f"{kind}_id": holder_id}))

    def delete_budget(self, holder: str, period: str) -> None:
        with self._database.write() as session:
            if budget := session.get(Budget, (holder, period)):
                session.delete(budget)

    def set_price(self, form: PriceForm) -> None:
        with self._database.write() as session:
            session.merge(Price(model_id=form.model, input_price=form.input_price, output_price=form.output_price))

    def delete_price(self, model_id: str) -> None:
        with self._database.write() as session:
            if price := session.get(Price, model_id):
                session.delete(price)


def _rename_prices(session: Session, new_ids: dict[str, str]) -> None:
    # All go before any comes back, since one's new id may be another's old one.
    for price in (moved := [price for price in session.scalars(select(Price)) if price.model_id in new_ids]):
        session.delete(price)
    session.flush()
    for price in moved:
        session.merge(
            Price(model_id=new_ids[price.model_id], input_price=price.input_price, output_price=price.output_price)
        )
