"""Counts what an import brought over and notes what it did not, for the command and the page to show."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct
from pydantic import ValidationError
from sqlalchemy.exc import DataError, IntegrityError

from app.engine.json_data import storable
from app.errors import InvalidFields, PenstockError

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


class Report(Struct):
    imported: int = 0
    # What was already there.
    skipped: int = 0
    problems: list[str] = []

    def note(self, subject: str, problem: str) -> None:
        # Members choose the names in it, and an admin's terminal shows it.
        self.problems.append(storable(_CONTROLS.sub(" ", f"{subject}: {problem}")))

    @contextmanager
    def attempt(self, subject: str) -> Iterator[None]:
        """One broken record costs only itself."""
        try:
            yield
        except ValidationError as error:
            self.note(f"{subject} was left out", str(InvalidFields.of(error)))
        except (DataError, IntegrityError) as error:
            self.note(f"{subject} was left out", f"the database refused it ({type(error.orig).__name__}).")
        except RecursionError:
            self.note(f"{subject} was left out", "it is nested too deeply.")
        except (PenstockError, ValueError, OSError) as error:
            self.note(f"{subject} was left out", str(error))
