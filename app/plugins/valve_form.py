"""Converts a valves schema into form fields, and a submitted form into values, for the valves and trial routes."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct
from pydantic import TypeAdapter, ValidationError
from werkzeug.datastructures import MultiDict

from app.base.web.edits import merge_edit, shown_in
from app.engine.json_data import Json
from app.engine.runtime.schema import tidy
from app.errors import InvalidFields
from app.plugins.valves import ValvesView

LONG_TEXT_CHARS = 70

Control = Literal["text", "long", "number", "switch", "select", "multiselect", "list", "json", "secret"]
_MISSING: Any = object()
_BOOLEAN = TypeAdapter(bool, config={"defer_build": True})


class ValveField(Struct):
    name: str
    label: str
    control: Control
    schema: Json
    is_saved: bool
    # What the control shows: one text, or a multiselect's several.
    texts: list[str]
    default_text: str | None
    # By the text that stands for each in the form: its value and its label.
    options: dict[str, tuple[Any, str]] = {}
    problem: str = ""
    # What is stored, as texts. `texts` differs from it in a form that was refused.
    stored_texts: list[str] = []
    # It is optional and has a default, so an empty control means None and not that default.
    can_be_emptied: bool = False
    # For a secret, of which nothing else is shown.
    is_inherited: bool = False
    # The plugin refuses what is saved, which may be of a type that the valve once had.
    is_set_aside: bool = False

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""


def fields_of(view: ValvesView) -> list[ValveField]:
    properties, definitions = view.schema.get("properties", {}), view.schema.get("$defs", {})
    return [_field(name, raw, tidy(raw, definitions), view) for name, raw in properties.items()]


def values_from(fields: list[ValveField], saved: Json, form: MultiDict[str, str]) -> Json:
    """A field that was left as shown stays as it is stored, or unset. So does a secret that was not typed again.

    A value that was set aside is read from its control, as the type that the valve has now.
    """
    values: Json = {}
    problems: dict[str, str] = {}
    for item in fields:
        texts = [text.replace("\r\n", "\n") for text in form.getlist(f"valve.{item.name}")]
        if item.control == "switch":
            texts = texts[-1:]
        elif item.control == "multiselect":
            texts = [text for text in texts if text]
        shown = shown_in(form, item.name, item.texts)
        try:
            texts = merge_edit(item.name, shown, texts, item.texts) if f"valve.{item.name}" in form else item.texts
        except InvalidFields as conflict:
            problems |= conflict.problems
        is_read_anew = item.is_set_aside and item.control != "secret" and f"valve.{item.name}" in form
        if sorted(texts) == sorted(item.texts) and not is_read_anew:
            values |= {item.name: saved[item.name]} if item.name in saved else {}
            continue
        if item.control != "secret":
            item.texts = texts
        try:
            if (value := _value(item, texts)) is not None or item.can_be_emptied:
                values[item.name] = value
        except (ValueError, RecursionError) as error:
            problems[item.name] = f"This is not valid JSON: {error}"
    if problems:
        raise InvalidFields(problems)
    return values


def _field(name: str, raw: Json, schema: Json, view: ValvesView) -> ValveField:
    default, title = view.initial.get(name, schema.get("default", _MISSING)), raw.get("title")
    can_be_emptied = default is not None and {"type": "null"} in raw.get("anyOf", ())
    is_saved = name in view.saved and (view.saved[name] is not None or can_be_emptied)
    value = view.saved[name] if is_saved else None if default is _MISSING else default
    if schema.get("type") == "boolean" and value is not None:
        value = _boolean(value, otherwise=None if default is _MISSING else default)
    options = _options(schema, may_be_unset=default is None or (is_saved and value is None))
    control = _control(name, schema, options, value, default)
    texts = _texts(control, value, options)
    if control == "select" and (can_be_emptied or default is None):
        options = {"": (None, "Not set")} | options
    if control in ("select", "multiselect"):
        # What is saved stays on offer, though the plugin no longer lists it.
        several = value if control == "multiselect" and isinstance(value, list) else [value]
        for chosen in texts if isinstance(value, str) else several:
            options.setdefault(_text(chosen), (chosen, _text(chosen) or "Not set"))
    label = title if title and title != name.title().replace("_", " ").strip() else _words(name)
    shown_default = None if default is _MISSING or control == "secret" else ", ".join(_texts(control, default, options))
    item = ValveField(name, label, control, schema, is_saved, texts, shown_default, options)
    item.stored_texts, item.can_be_emptied, item.is_inherited = texts, can_be_emptied, bool(view.initial.get(name))
    if problem := view.problems.get(name):
        item.problem = f"The saved value is not in use: {problem}" if is_saved else problem
        item.is_set_aside = is_saved
    elif problem := view.option_problems.get(name):
        item.problem = f"Its options could not be listed, and the value shown goes on counting. {problem}"
    return item


def _boolean(value: object, otherwise: object) -> object:
    """As the plugin's model reads it, to which a saved “false” is no true text."""
    try:
        return _BOOLEAN.validate_python(value)
    except ValidationError:
        return otherwise


def _options(schema: Json, may_be_unset: bool) -> dict[str, tuple[Any, str]]:
    control = schema["input"] if isinstance(schema.get("input"), dict) else {}
    listed = control.get("options") or schema.get("enum") or schema.get("items", {}).get("enum")
    if "const" in schema:
        listed = [schema["const"]]
    elif schema.get("type") == "boolean" and may_be_unset:
        listed = [{"value": None, "label": "Not set"}, {"value": True, "label": "On"}, {"value": False, "label": "Off"}]
    pairs = [
        (o.get("value"), o.get("label")) if isinstance(o, dict) else (o, None)
        for o in (listed if isinstance(listed, list) else ())
    ]
    return {_text(value): (value, str(label or _text(value))) for value, label in pairs}


def _control(name: str, schema: Json, options: Json, value: object, default: object) -> Control:
    asked = schema["input"].get("type") if isinstance(schema.get("input"), dict) else None
    kind = schema.get("type")
    if asked == "password":
        return "secret"
    if options:
        return "multiselect" if kind == "array" or asked == "multiselect" else "select"
    if kind == "boolean":
        return "switch"
    if kind in ("integer", "number"):
        return "number"
    if kind == "array" and schema["items"].get("type") in ("string", "integer", "number"):
        items = value if isinstance(value, list) else []
        return (
            "list"
            if all(_text(item) == _text(item).strip() != "" and "\n" not in _text(item) for item in items)
            else "json"
        )
    if kind == "string" or (kind is None and isinstance(value, str | None)):
        texts = [text for text in (value, default) if isinstance(text, str)]
        is_long = any(len(text) > LONG_TEXT_CHARS or "\n" in _text(text) for text in texts)
        return (
            "long" if is_long or asked == "textarea" or re.search("prompt|template|instruction", name, re.I) else "text"
        )
    return "json"


def _texts(control: Control, value: Any, options: Json) -> list[str]:
    if control == "secret":
        return [""]
    if control == "multiselect":
        return list(filter(None, map(_text, value) if isinstance(value, list) else _split(_text(value), options)))
    if control == "list" and isinstance(value, list):
        return ["\n".join(map(_text, value))]
    if control == "json" and value is not None:
        return [json.dumps(value, indent=2, ensure_ascii=False)]
    return [_text(bool(value) if control == "switch" else value)]


def _split(text: str, options: Json) -> Iterator[str]:
    """A `str` multiselect joins its choices with commas, which an option may hold too. The longest option wins."""
    parts, most = text.split(","), max((option.count(",") + 1 for option in options), default=1)
    while parts:
        runs = ((count, ",".join(parts[:count])) for count in range(min(most, len(parts)), 0, -1))
        known = ((count, text) for count, run in runs for text in (run, run.strip()) if text in options)
        count, option = next(known, (1, parts[0]))
        yield option
        del parts[:count]


def _value(item: ValveField, texts: list[str]) -> Any:
    """Text goes to the plugin's model as it is, which converts it or says why not. None is an empty control."""
    chosen = [item.options[text][0] if text in item.options else text for text in texts]
    is_text = item.schema.get("type", "string") == "string"
    match item.control:
        case "multiselect":
            return ",".join(texts) if is_text else chosen
        case "select":
            return chosen[0]
        case "list":
            return [line.strip() for line in texts[0].split("\n") if line.strip()]
        case "secret" if is_text:
            return texts[0].strip()
        case "json" | "secret":
            return json.loads(texts[0]) if texts[0].strip() else None
        case "number":
            return texts[0].strip() or None
    return texts[0] if texts[0] or item.default_text or item.schema.get("default") is not None else None


def _text(value: object) -> str:
    if isinstance(value, str):
        # As a browser changes them.
        return re.sub(r"\r\n?", "\n", value)
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _words(name: str) -> str:
    words = name.replace("_", " ").strip().capitalize() if name.isupper() or name.islower() else name.replace("_", " ")
    return re.sub(r"\b(api|url|id|json|http|llm|ssl)\b", lambda word: word[0].upper(), words, flags=re.I)
