"""Turns a toolkit's methods into tool specs, and converts a model's arguments for them. The loader calls it."""

import inspect
import re
import sys
import typing
import warnings
from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Struct
from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from app.engine.json_data import Json, plain_copy
from app.engine.runtime.schema import tidy
from app.engine.runtime.signature import Signature
from app.errors import PenstockError

_FIELD_LIST = re.compile(r"^\s*:(param|return)", re.M)
_SECTION = re.compile(r"^\s*(Args:|Arguments:|Parameters:|Params:|Parameters\n\s*---+)\s*$", re.M)


class AttributeDict(dict[str, Any]):
    """A pydantic model's values, for tools that read them either way."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Parameter(Struct, frozen=True):
    adapter: TypeAdapter[Any]
    info: FieldInfo

    def convert(self, value: object) -> object:
        try:
            return _as_dicts(self.adapter.validate_python(value))
        except ValidationError:
            return value


class Tool(Struct, frozen=True):
    signature: Signature
    spec: Json
    parameters: dict[str, Parameter]
    warnings: list[str]

    def require(self, sent: Json) -> None:
        if missing := [name for name, p in self.parameters.items() if p.info.is_required() and name not in sent]:
            raise PenstockError(f"The call lacks a required argument: {', '.join(missing)}.")

    def arguments(self, sent: Json) -> Json:
        """Validators are plugin code: call this through a Caller."""
        return {
            name: parameter.convert(sent[name])
            if name in sent
            else parameter.info.get_default(call_default_factory=True)
            for name, parameter in self.parameters.items()
        }


def find_tools(instance: object) -> dict[str, Tool]:
    """The public methods. If there are none, those with one underscore, which older Open WebUI offered too."""
    mangled = tuple(f"_{owner.__name__.lstrip('_')}__" for owner in type(instance).__mro__)
    names = [name for name in dir(instance) if not name.startswith(("__", *mangled))]
    return _tools(instance, [name for name in names if not name.startswith("_")]) or _tools(instance, names)


def _tools(instance: object, names: list[str]) -> dict[str, Tool]:
    # Looked up statically, so that no property runs.
    members = {name: inspect.getattr_static(instance, name, None) for name in names}
    return {
        name: _tool(name, getattr(instance, name))
        for name, member in members.items()
        if not isinstance(member, type) and (callable(member) or isinstance(member, classmethod))
        if inspect.isroutine(inspect.unwrap(getattr(instance, name)))
    }


def _tool(name: str, method: Callable[..., Any]) -> Tool:
    description, notes = _read_docstring(inspect.getdoc(method) or "")
    problems = [] if description else [f"{name}() has no docstring, so the model is not told what it does."]
    parameters, properties = {}, {}
    for key, declared in inspect.signature(method).parameters.items():
        if key.startswith("__") or declared.kind in (declared.VAR_KEYWORD, declared.VAR_POSITIONAL):
            continue
        try:
            parameters[key], schema = _parameter(_hint(method, declared), declared.default)
        except (NameError, AttributeError, SyntaxError, TypeError, PydanticUserError):
            problems.append(f"{name}() has no usable type hint for “{key}”.")
            parameters[key], schema = _parameter(Any, declared.default)[0], {"type": "string"}
        if note := parameters[key].info.description or notes.get(key):
            schema["description"] = note
        else:
            problems.append(f"{name}() does not describe “{key}”: add “:param {key}: …” to its docstring.")
        properties[key] = schema
    required = [key for key, parameter in parameters.items() if parameter.info.is_required()]
    schema = {"type": "object", "properties": properties, "required": required}
    spec = {"name": name, "description": description or name, "parameters": schema}
    return Tool(Signature.of(method), spec, parameters, problems)


def _hint(method: Callable[..., Any], declared: inspect.Parameter) -> Any:
    if declared.annotation is declared.empty:
        raise TypeError
    owner = type(getattr(method, "__self__", None))
    holder = type("Hints", (), {"__annotations__": {"value": declared.annotation}})
    # Annotations are postponed, so a plugin can name `Optional` without importing it and still load.
    names = (
        vars(typing)
        | vars(sys.modules[method.__module__])
        | {k: v for k, v in vars(owner).items() if isinstance(v, type)}
    )
    return typing.get_type_hints(holder, names, names, include_extras=True)["value"]


def _parameter(hint: Any, default: object) -> tuple[Parameter, Json]:
    if default is inspect.Parameter.empty:
        info = FieldInfo.from_annotation(hint)
    else:
        info = FieldInfo.from_annotated_attribute(hint, default)
    constrained: Any = Annotated[info.annotation, *info.metadata, None]
    adapter: TypeAdapter[Any] = TypeAdapter(constrained)
    with warnings.catch_warnings(action="ignore"):
        schema = tidy(adapter.json_schema())
    if isinstance(info.default, str | int | float | list):
        schema["default"] = plain_copy(info.default)
    return Parameter(adapter, info), schema


def _read_docstring(text: str) -> tuple[str, dict[str, str]]:
    import docstring_parser

    if not _FIELD_LIST.search(text):
        try:
            described = docstring_parser.parse(text).params
        except docstring_parser.ParseError:
            described = []
        return _SECTION.split(text)[0].strip(), {p.arg_name: p.description or "" for p in described}
    # One malformed field would make docstring_parser give up on all of them.
    fields = re.findall(r"^\s*:param +(?:[^:\n]* )?(\w+) *:(.*(?:\n[ \t]+[^:\s].*)*)", text, re.M)
    return _FIELD_LIST.split(text)[0].strip(), {name: " ".join(note.split()) for name, note in fields}


def _as_dicts(value: object) -> object:
    if isinstance(value, BaseModel):
        return AttributeDict({name: _as_dicts(item) for name, item in value})
    if isinstance(value, dict):
        return {key: _as_dicts(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_as_dicts, value))  # type: ignore[call-arg,call-overload]
    return value
