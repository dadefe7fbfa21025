"""Validates saved valves against a plugin's model, for the host and the valves pages.

A model's validators are plugin code, so these functions must run through a Caller.
"""

import functools
import json
import math
import re
from collections.abc import Callable
from enum import Enum
from typing import Any, TypeVar, cast, get_args, get_origin

from msgspec import Struct
from pydantic import BaseModel, SecretStr, ValidationError
from pydantic.fields import FieldInfo

from app.engine.json_data import Json, from_json, to_json
from app.errors import InvalidFields, PenstockError

_SECRET_NAME = re.compile(r"(key|token|secret|password)$", re.I)
F = TypeVar("F", bound=Callable[..., Any])
# By name, what a plugin's process can be asked to do with one of its models.
MODEL_FUNCTIONS: dict[str, Callable[..., Any]] = {}


def runs_beside_model(function: F) -> F:
    """For a function whose first argument is a plugin's model: it runs in the process that has that model."""
    MODEL_FUNCTIONS[function.__name__] = function

    @functools.wraps(function)
    def run(model: Any, *arguments: Any) -> Any:
        if isinstance(model, type):
            return function(model, *arguments)
        return model.run_in_process(function.__name__, arguments)

    return cast(F, run)


class SavedValves(Struct, frozen=True):
    model: type[BaseModel]
    usable: str = "{}"
    initial: Json = {}
    problems: dict[str, str] = {}
    checked: BaseModel | None = None
    # Where the plugin's own process has found them already.
    secrets: list[str] | None = None

    def values(self) -> Json:
        return dict(from_json(self.usable))

    def build(self) -> BaseModel:
        """A new instance that shares nothing with any other."""
        try:
            return self.model(**(self.initial | self.values()))
        except ValidationError as error:
            raise PenstockError(f"its valves need an admin's attention ({InvalidFields.of(error)})") from None

    @property
    def priority(self) -> float:
        value = getattr(self.checked, "priority", 0)
        return value if isinstance(value, int | float) else 0


@runs_beside_model
def resolve(model: type[BaseModel], saved: Json, initial: Json | None = None) -> SavedValves:
    """Set aside each saved value that no longer validates, so that its default counts, and keep the reason."""
    initial, values = initial or {}, _given(model, saved)
    problems: dict[str, str] = {}
    while True:
        usable = to_json(values) if values else "{}"
        try:
            return SavedValves(model, usable, initial, problems, model(**(initial | from_json(usable))))
        except ValidationError as error:
            found = InvalidFields.of(error).problems
        if "" in found:
            found = dict.fromkeys(_against_the_rules(model, values, initial), found[""]) or found
        problems = found | problems
        if values.keys().isdisjoint(found):
            return SavedValves(model, usable, initial, problems)
        values = {name: value for name, value in values.items() if name not in found}


@runs_beside_model
def validate(model: type[BaseModel], submitted: Json, initial: Json) -> Json:
    """What to store of `submitted`: the input, not the model's dump, which masks secrets and reruns validators."""
    keys = {input_key(name, info): name for name, info in model.model_fields.items()}
    try:
        checked = model(**_given(model, initial | json.loads(to_json(submitted))))
    except ValidationError as error:
        raise InvalidFields.of(error) from None
    known = keys | {name: name for name in (*model.model_fields, *(checked.model_extra or ()))}
    read = {key: getattr(checked, known[key]) for key in submitted if key in known}
    if infinite := [key for key, value in read.items() if not _is_finite(value)]:
        raise InvalidFields(dict.fromkeys(infinite, "Input should be a finite number"))
    return {key: _typed(submitted[key], value) for key, value in read.items()}


def _given(model: type[BaseModel], values: Json) -> Json:
    """None empties an optional field that has another default. For any other field it stands for the default."""
    if all(value is not None for value in values.values()):
        return values
    can_be_emptied = {
        input_key(name, info)
        for name, info in model.model_fields.items()
        if info.default is not None and type(None) in get_args(info.annotation)
    }
    return {name: value for name, value in values.items() if value is not None or name in can_be_emptied}


def _against_the_rules(model: type[BaseModel], values: Json, initial: Json) -> list[str]:
    """A rule about several fields names none of them. These are the values that cannot join those that it accepts."""
    required = {input_key(name, info) for name, info in model.model_fields.items() if info.is_required()}
    kept: Json = {}
    left = sorted(values, key=lambda name: name not in required)
    while True:
        for name in left:
            try:
                model(**(initial | json.loads(to_json(kept | {name: values[name]}))))
            except ValidationError as error:
                if "" in InvalidFields.of(error).problems:
                    continue
            kept[name] = values[name]
        if kept.keys().isdisjoint(left):
            return left
        left = [name for name in left if name not in kept]


def _is_finite(value: object) -> bool:
    if isinstance(value, BaseModel | dict):
        return all(map(_is_finite, dict(value).values()))
    if isinstance(value, list | tuple | set):
        return all(map(_is_finite, value))
    return not isinstance(value, float) or math.isfinite(value)


def initial_values(model: type[BaseModel], valves: object) -> Json:
    """What `__init__` passed, for the fields that have no default."""
    return {
        input_key(name, info): getattr(valves, name)
        for name, info in model.model_fields.items()
        if info.is_required() and hasattr(valves, name)
    }


def input_key(name: str, info: FieldInfo) -> str:
    return info.validation_alias if isinstance(info.validation_alias, str) else name


def is_secret(name: str, info: FieldInfo, within: tuple[type, ...] = ()) -> bool:
    """A nested value with a secret anywhere in it is secret as a whole."""
    extra = info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
    control = extra.get("input")
    if isinstance(control, dict) and control.get("type") in ("password", "select", "multiselect"):
        return control["type"] == "password"
    return _holds_secret(info.annotation, _SECRET_NAME.search(name) is not None, within)


def _holds_secret(hint: Any, named: bool, within: tuple[type, ...]) -> bool:
    if origin := get_origin(hint):
        return any(_holds_secret(inner, named and origin is not dict, within) for inner in get_args(hint))
    if not isinstance(hint, type) or hint in within:
        return False
    if issubclass(hint, BaseModel):
        return any(is_secret(name, info, (*within, hint)) for name, info in hint.model_fields.items())
    return issubclass(hint, SecretStr) or (named and issubclass(hint, str) and not issubclass(hint, Enum))


def secrets_in(valves: SavedValves) -> list[str]:
    """The texts that must stay out of messages and logs: each secret as saved and as the plugin reads it."""
    if valves.secrets is not None:
        return valves.secrets
    saved = valves.values()
    found: list[Any] = []
    for name, info in valves.model.model_fields.items():
        if is_secret(name, info):
            value = getattr(valves.checked, name, None)
            found += [
                saved.get(input_key(name, info)),
                value.get_secret_value() if isinstance(value, SecretStr) else value,
            ]
    return [text for text in found if isinstance(text, str)]


def _typed(submitted: object, checked: object) -> object:
    return checked if isinstance(submitted, str) and type(checked) in (bool, int, float) else submitted
