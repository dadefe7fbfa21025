"""Counts each call to a model once, and holds it to its person's budgets. Turns and embeddings call it.

The recorder stores a call without a budget within a second. One with a budget reserves what it may cost before it
begins, and is stored as it ends, so that every process sees both.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy import delete, func, select
from sqlalchemy.exc import OperationalError

from app.accounts import Grants, Person
from app.base.database.sessions import Database
from app.base.tables import new_id
from app.engine.pipeline.model.usage import Charge
from app.errors import Busy
from app.spending.budgets import budgets_for, standing_of
from app.spending.costs import cost_of, expected_tokens, tokens_of
from app.spending.tables import Budget, Reservation
from app.spending.usage import DAY, UsageLine, add_usage

MAX_WAITING = 50_000
RESERVATION_SECONDS = 900
RETRY_SECONDS = 5


class Meter:
    # Stores what is waiting. The recorder provides it.
    flush: Callable[[], None]

    def __init__(self, database: Database) -> None:
        self._database = database
        self.waiting: deque[UsageLine] = deque(maxlen=MAX_WAITING)

    @contextmanager
    def metered(self, person: Person, charge: Charge) -> Iterator[str]:
        """Gives a warning if a budget is nearly spent."""
        budgets = budgets_for(person)
        call_id, warning = self._reserve(person, charge, budgets) if budgets else ("", "")
        try:
            yield warning
        finally:
            lines = [] if charge.is_free else [_line(person, charge.model_id, _counts_of(person, charge))]
            if call_id:
                self._settle(lines, call_id)
            else:
                self.waiting += lines

    def count_message(self, person: Person, model_id: str) -> None:
        self.waiting.append(_line(person, model_id, (1, 0, 0, 0, 0, 0)))

    def take_waiting(self) -> list[UsageLine]:
        return [self.waiting.popleft() for _ in range(len(self.waiting))]

    def _reserve(self, person: Person, charge: Charge, budgets: list[Budget]) -> tuple[str, str]:
        """No id for a model that costs nothing, which a spent budget leaves open."""
        if (expected := cost_of(person.snapshot, charge, expected_tokens(charge))) == 0:
            return "", ""
        call_id, now = new_id(), time.time()
        with self._database.write() as session:
            session.execute(delete(Reservation).where(Reservation.expires_at < now))
            standings = [standing_of(session, budget) for budget in budgets]
            if spent := [standing for standing in standings if standing.is_spent]:
                raise max(spent, key=lambda standing: standing.ends).refusal(person)
            for standing in standings:
                reserved = session.scalar(select(func.sum(Reservation.cost)).filter_by(holder=standing.budget.holder))
                if standing.spent + (reserved or 0) >= standing.budget.amount:
                    busy = Busy(f"{standing.name(person)} may be used up by running replies. Try again when they end.")
                    busy.retry_after = RETRY_SECONDS
                    raise busy
            session.add_all(
                Reservation(call_id=call_id, holder=holder, cost=expected or 0, expires_at=now + RESERVATION_SECONDS)
                for holder in {budget.holder for budget in budgets}
            )
        return call_id, max(standings, key=lambda standing: standing.share).warning(person)

    def _settle(self, lines: list[UsageLine], call_id: str) -> None:
        try:
            with self._database.write() as session:
                add_usage(session, lines)
                session.execute(delete(Reservation).filter_by(call_id=call_id))
        except OperationalError:
            # The reply is whole, and the recorder tries again until the database is back.
            self.waiting += lines


def _counts_of(person: Person, charge: Charge) -> tuple[float, ...]:
    cost = cost_of(person.snapshot, charge, tokens := tokens_of(charge))
    return 0, tokens.input, tokens.output, cost or 0, tokens.is_estimate, cost is None


def _line(person: Person, model_id: str, counts: tuple[float, ...]) -> UsageLine:
    group_ids = [group.id for group in person.snapshot[Grants].groups_of(person.id)]
    return UsageLine(group_ids, int(time.time() // DAY), person.id, model_id, person.key_id, counts)
