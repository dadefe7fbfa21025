"""Merges the edits that two people, or two tabs, make to one record, by what each input first showed."""

from collections.abc import Mapping

from flask import request
from pydantic import TypeAdapter, ValidationError

from app.engine.json_data import Json
from app.errors import InvalidFields

_TEXTS = TypeAdapter(list[str], config={"defer_build": True})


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


def merged_form(stored: Mapping[str, str | list[str]]) -> Json:
    """The request's form, in which the inputs that were not edited have what is stored now."""
    values: Json = request.form.to_dict()
    conflicts: dict[str, str] = {}
    for name, value in stored.items():
        now, submitted = _texts(value), [text.replace("\r\n", "\n") for text in request.form.getlist(name)]
        try:
            merged = merge_edit(name, shown_in(request.form, name, now), submitted, now)
        except InvalidFields as conflict:
            conflicts |= conflict.problems
            continue
        if isinstance(value, list):
            values[name] = merged
        elif merged:
            values[name] = merged[0]
    if conflicts:
        raise InvalidFields(conflicts)
    return values


def first_shown(name: str, stored: str | list[str], problems: Mapping[str, str]) -> list[str]:
    """What an edit is measured against. A refused form keeps its own, except where it tells of somebody's change."""
    return _texts(stored) if name in problems else shown_in(request.form, name, _texts(stored))


def _texts(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]
