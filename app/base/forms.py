"""Validates what forms and API clients send, with errors by field, and merges edits that were made at once.

Forms have `defer_build=True`, so that one which nobody sends costs no start time.
"""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar
from urllib.parse import SplitResult, urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, TypeAdapter, ValidationError

from app.errors import InvalidFields

M = TypeVar("M", bound=BaseModel)
MAX_NAME_CHARS = 200
MAX_PROMPT_CHARS = 100_000
_TEXTS = TypeAdapter(list[str], config={"defer_build": True})


def _name(value: object) -> object:
    if isinstance(value, str):
        value = " ".join(value.split())
        if not 0 < len(value) <= MAX_NAME_CHARS:
            raise ValueError(f"Enter a name of up to {MAX_NAME_CHARS} characters.")
    return value


def _prompt(text: str) -> str:
    if len(text) > MAX_PROMPT_CHARS:
        raise ValueError(f"Use up to {MAX_PROMPT_CHARS:,} characters.")
    return text.replace("\r\n", "\n").strip()


Name = Annotated[str, BeforeValidator(_name)]
Prompt = Annotated[str, AfterValidator(_prompt)]


def split_address(address: str) -> SplitResult:
    """For a validator: the ValueError is in words for people."""
    try:
        _ = (parts := urlsplit(address)).port
    except ValueError:
        raise ValueError("The host or the port is mistyped. A port is a number up to 65535, after a colon.") from None
    return parts


def checked(form: type[M], values: Mapping[str, Any]) -> M:
    try:
        return form.model_validate(values)
    except ValidationError as error:
        raise InvalidFields.of(error) from None


def merge_edit(name: str, shown: list[str], submitted: list[str], stored: list[str]) -> list[str]:
    """What to save for one input of a form, when somebody else may have saved since the form was shown."""
    if sorted(submitted) == sorted(shown):
        return stored
    if sorted(stored) not in (sorted(shown), sorted(submitted)):
        now = ", ".join(stored)[:200]
        raise InvalidFields({name: f"Somebody else has just changed this to “{now}”. Save again to replace that."})
    return submitted


def shown_in(form: Mapping[str, str], name: str, otherwise: list[str]) -> list[str]:
    """What an input held when its form was shown, from the hidden input that the `shown` macro puts beside it."""
    try:
        return _TEXTS.validate_json(form[f"shown.{name}"])
    except (KeyError, ValidationError):
        return otherwise
