"""Validates what forms and API clients send, with errors by field.

Forms have `defer_build=True`, so that one which nobody sends costs no start time.
"""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar
from urllib.parse import SplitResult, urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationError

from app.errors import InvalidFields

M = TypeVar("M", bound=BaseModel)
MAX_NAME_CHARS = 200
MAX_PROMPT_CHARS = 100_000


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
