"""Reads an OpenAPI 3.0 or 3.1 document into tools, and builds the HTTP request for a call of one."""

import json
import re
from typing import Any
from urllib.parse import quote, urlencode

from msgspec import Struct

from app.engine.json_data import Json
from app.errors import PenstockError
from app.tool_servers.clients.connection import MAX_LISTED_TOOLS, TOO_MANY_TOOLS, ServerFailed
from app.tool_servers.clients.remote_tool import RemoteTool
from app.tool_servers.clients.schemas import BrokenSchema, described, plain_parameters, resolved

# Reading YAML takes some seconds for each megabyte.
MAX_YAML_BYTES = 2 << 20
_METHODS = ("get", "post", "put", "patch", "delete")
_FORM = "application/x-www-form-urlencoded"


class Operation(Struct):
    method: str
    path: str
    # By argument name, each as the document describes it.
    parameters: dict[str, Json] = {}
    body_type: str = ""
    # The argument that is the whole body. If empty, the body's properties are arguments.
    body_argument: str = ""

    def request(self, arguments: Json) -> tuple[str, dict[str, str], bytes | None]:
        """Its path with the query, its headers and its body."""
        path, query, headers = self.path, [], {}
        for name, parameter in self.parameters.items():
            if (value := arguments.get(name)) is None:
                continue
            if parameter["in"] == "path":
                # Else a model could reach other operations than those that are switched on.
                if _text(value) in ("", ".") or ".." in re.split(r"[/\\]", _text(value)):
                    raise PenstockError(f"“{name}” cannot be part of a path.")
                path = path.replace(f"{{{name}}}", quote(_text(value), safe=""))
            elif parameter["in"] == "header":
                headers[name.title()] = quote(_text(value), safe=" !\"#$&'()*+,/:;<=>?@[]^`{|}")
            else:
                query += _pairs(name, value, parameter)
        rest = {name: value for name, value in arguments.items() if name not in self.parameters}
        body = rest.get(self.body_argument) if self.body_argument else rest
        path += f"?{urlencode(query)}" if query else ""
        if not self.body_type or body is None:
            return path, headers, None
        is_form = self.body_type == _FORM and isinstance(body, dict)
        text = urlencode([pair for key in body for pair in _pairs(key, body[key], {})]) if is_form else json.dumps(body)
        return path, headers | {"Content-Type": self.body_type}, text.encode()


def parse(content: bytes) -> Json:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        document = _parse_yaml(content)
    if not isinstance(document, dict) or not isinstance(document.get("paths"), dict):
        raise ServerFailed("sent something that is no OpenAPI document with “paths”")
    if not str(document.get("openapi")).startswith("3."):
        raise ServerFailed("sent a document that is not OpenAPI 3")
    return document


def tools_in(document: Json) -> list[tuple[RemoteTool, Operation]]:
    items = [(str(path), item) for path, item in document["paths"].items() if isinstance(item, dict)]
    found = [(path, item, method) for path, item in items for method in _METHODS if isinstance(item.get(method), dict)]
    if len(found) > MAX_LISTED_TOOLS:
        raise ServerFailed(TOO_MANY_TOOLS)
    tools: dict[str, tuple[RemoteTool, Operation]] = {}
    for path, item, method in found:
        about, operation = item[method], Operation(method.upper(), path)
        name = described(about.get("operationId"))
        name = name if name and name not in tools else f"{method} {path}"
        description = described(about.get("description")) or described(about.get("summary"))
        try:
            tool = RemoteTool.of(name, description, _schema(operation, item, about, document), document)
        except BrokenSchema as error:
            tool = RemoteTool(name, description, problem=f"Its schema {error}.")
        tools[name] = tool, operation
    return list(tools.values())


def _schema(operation: Operation, item: Json, about: Json, document: Json) -> Json:
    """Of the parameters and the body together. It also notes in the operation where each argument goes."""
    if not operation.path.startswith("/"):
        raise BrokenSchema("has a path that does not begin with a slash")
    for listed in (item.get("parameters"), about.get("parameters")):
        for parameter in (resolved(one, document) for one in (listed if isinstance(listed, list) else ())):
            if parameter.get("in") in ("path", "query", "header"):
                operation.parameters[str(parameter.get("name"))] = parameter
    properties = {
        name: {"allOf": [parameter.get("schema", {})], "description": parameter.get("description")}
        for name, parameter in operation.parameters.items()
    }
    required = [name for name, one in operation.parameters.items() if one.get("required") or one["in"] == "path"]
    body = resolved(about.get("requestBody") or {}, document)
    if content := resolved(body.get("content") or {}, document):
        kinds = sorted((str(kind) for kind in content if "json" in str(kind) or kind == _FORM), key=_FORM.__eq__)
        if not kinds:
            raise BrokenSchema("has a body that is neither JSON nor a form")
        operation.body_type, schema = kinds[0], resolved(content[kinds[0]], document).get("schema", {})
        if (spread := _properties_of(schema, document)) and not spread["properties"].keys() & properties.keys():
            properties |= spread["properties"]
            required += spread["required"]
        else:
            operation.body_argument = "request_body" if "body" in properties else "body"
            properties[operation.body_argument] = schema
            required += [operation.body_argument] * bool(body.get("required"))
    return {"type": "object", "properties": properties, "required": required}


def _properties_of(schema: Any, document: Json) -> Json | None:
    try:
        plain = plain_parameters(schema, document)
    except BrokenSchema:
        return None
    return plain if plain["properties"] else None


def _parse_yaml(content: bytes) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(content) > MAX_YAML_BYTES:
        raise ServerFailed(f"sent a document of more than {MAX_YAML_BYTES >> 20} MB that is no JSON")
    try:
        return YAML(typ="safe", pure=True).load(content)
    except (YAMLError, ValueError, RecursionError):
        raise ServerFailed("sent a document that is neither JSON nor YAML") from None


def _pairs(name: str, value: Any, parameter: Json) -> list[tuple[str, str]]:
    if isinstance(value, dict):
        is_deep = parameter.get("style") == "deepObject"
        return [(f"{name}[{key}]" if is_deep else key, _text(item)) for key, item in value.items()]
    is_repeated = isinstance(value, list) and parameter.get("explode") is not False
    return [(name, _text(item)) for item in (value if is_repeated else [value])]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_text, value))
    return value if isinstance(value, str) else json.dumps(value)
