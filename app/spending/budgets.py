"""Says which budgets hold for a person, and how much of each is spent."""

from datetime import UTC, datetime, timedelta

from msgspec import Struct
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.accounts import Credential, Grants, Person
from app.errors import Busy
from app.spending.tables import Budget, Period, SavedBudgets, Usage
from app.spending.usage import DAY

WARNING_SHARE = 0.8


class Standing(Struct, frozen=True):
    budget: Budget
    spent: float
    ends: datetime

    @property
    def is_spent(self) -> bool:
        # Sums of floats fall a hair short.
        return self.spent >= self.budget.amount - 1e-9

    @property
    def share(self) -> float:
        return self.spent / self.budget.amount if self.budget.amount else 1

    def name(self, person: Person) -> str:
        group = person.snapshot[Grants].groups.get(self.budget.group_id or "")
        whose = f"The group {group.name}'s" if group else "This key's" if self.budget.key_id else "Your"
        return f"{whose} budget of {dollars(self.budget.amount)} a {self.budget.period}"

    def warning(self, person: Person) -> str:
        """Empty while there is nothing to say."""
        if self.share < WARNING_SHARE - 1e-9:
            return ""
        state = "is spent" if self.is_spent else f"is {min(round(self.share * 100), 99)}% spent"
        return f"{self.name(person)} {state}. It begins anew on {self.ends.day} {self.ends:%B} at 00:00 UTC."

    def refusal(self, person: Person) -> Busy:
        error = Busy(f"{self.warning(person)} An admin can raise it.")
        error.retry_after = (self.ends - datetime.now(UTC)).total_seconds()
        error.details = {"code": "insufficient_quota", "type": "insufficient_quota"}
        return error


def budgets_for(person: Person) -> list[Budget]:
    if not (saved := person.snapshot[SavedBudgets]):
        return []
    holders = [f"user:{person.id}", f"key:{person.key_id}", *person.snapshot[Grants].principals_of(person.id)]
    return [budget for holder in holders for budget in saved.get(holder, ())]


def standing_of(session: Session, budget: Budget) -> Standing:
    begins, ends = span_of(budget.period, datetime.now(UTC))
    query = select(func.sum(Usage.cost)).filter_by(group_id=budget.group_id or "")
    if budget.user_id:
        query = query.filter_by(user_id=budget.user_id)
    elif budget.key_id:
        owner = select(Credential.user_id).filter_by(token_hash=budget.key_id).scalar_subquery()
        query = query.filter_by(user_id=owner, key_id=budget.key_id)
    return Standing(budget, session.scalar(query.where(Usage.day >= int(begins.timestamp()) // DAY)) or 0, ends)


def span_of(period: Period, moment: datetime) -> tuple[datetime, datetime]:
    day = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    if period == "day":
        return day, day + timedelta(1)
    return day.replace(day=1), (day.replace(day=1) + timedelta(32)).replace(day=1)


def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.1 and round(amount, 2) != amount else f"${amount:,.2f}"
