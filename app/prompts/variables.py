"""A prompt's variables, in Open WebUI's form: `{{name}}`, or `{{name | select:options=["a", "b"]:required}}`."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct

MOST_VARIABLES = 50

_VARIABLE = re.compile(r"\{\{\s*+(\w[\w -]{0,60}?)\s*+(?:\|([^{}]*+))?\}\}")
_PROPERTY = re.compile(r"""(\w+)(?:\s*=\s*("(?>(?:[^"\\]|\\.)*)"|\[[^\[\]]*+\]|[^:]*))?""")
_KINDS = {"textarea", "select", "checkbox", "number", "date", "time", "datetime-local", "month", "email", "url", "tel"}


class Variable(Struct):
    name: str
    kind: str = "text"
    label: str = ""
    default: str = ""
    placeholder: str = ""
    is_required: bool = False
    options: list[str] = []


def variables_in(text: str) -> list[Variable]:
    """Each once, in order. One that stands several times needs its details only once."""
    details: dict[str, str] = {}
    for name, detail in _VARIABLE.findall(text):
        details[name] = details.get(name) or detail
    return [_variable(name, detail) for name, detail in details.items()]


def fill(text: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a value which looks like a variable stays as it is."""
    return _VARIABLE.sub(lambda found: values.get(found[1], ""), text)


def _variable(name: str, detail: str) -> Variable:
    given = {key: _value(value) for key, value in _PROPERTY.findall(detail)}
    kind = str(given.get("type") or next(iter(given), "textarea" if name == "CLIPBOARD" else "text"))
    options = [str(option) for option in listed] if isinstance(listed := given.get("options"), list) else []
    default = given.get("default", "")
    return Variable(
        name,
        kind if kind in _KINDS and (options or kind != "select") else "text",
        str(given.get("label") or name.replace("_", " ").capitalize()),
        json.dumps(default) if isinstance(default, bool) else str(default),
        str(given.get("placeholder", "")),
        given.get("required", False) is not False,
        options,
    )


def _value(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text.strip()
