"""What servers and admins send: schemas, names, and pasted text."""

import re

import pytest

from app.errors import PenstockError
from app.tool_servers.clients.remote_tool import RemoteTool, names_for
from app.tool_servers.pasted import configs_in

TEXT = {"type": "string"}


def tool_of(schema):
    return RemoteTool.of("a", None, schema, schema)


@pytest.mark.parametrize(
    ("schema", "properties"),
    [
        ({"type": "object", "$schema": "x", "title": "T"}, {}),
        ({"properties": {"a": {"$ref": "#/definitions/A"}}, "definitions": {"A": TEXT}}, {"a": TEXT}),
        ({"properties": {"a": {"$ref": "#/properties/b"}, "b": {"type": ["string", "null"]}}}, {"a": TEXT, "b": TEXT}),
        ({"properties": {"a": {"anyOf": [TEXT, {"type": "null"}]}, "b": True}}, {"a": TEXT, "b": {}}),
        ({"oneOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}}]}, {"a": TEXT, "b": TEXT}),
        ({"allOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}}]}, {"a": TEXT, "b": TEXT}),
        ({"properties": {"a": {"type": "array"}}, "required": ["gone"]}, {"a": {"type": "array", "items": {}}}),
        ({"properties": {"a": {"const": 1, "format": "uri"}}}, {"a": {"enum": [1], "description": "Format: uri"}}),
    ],
)
def test_a_schema_becomes_plain(schema, properties):
    assert tool_of(schema).parameters == {"type": "object", "properties": properties, "required": []}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "string"}, "describes no object"),
        ({"properties": []}, "“properties” that are no object"),
        ({"properties": {"a": 5}}, "a part that is no object"),
        ({"properties": {"a": {"$ref": "http://127.0.0.1:9/a"}}}, "which it does not hold"),
        ({"$ref": "#"}, "in a circle"),
    ],
)
def test_a_broken_schema_is_named(schema, cause):
    assert cause in tool_of(schema).problem


def test_references_that_multiply_are_cut_short():
    levels = {str(n): {"properties": {name: {"$ref": f"#/$defs/{n + 1}"} for name in "abcdefgh"}} for n in range(30)}
    tool = tool_of({"$ref": "#/$defs/0", "$defs": levels | {"30": TEXT}})
    assert (len(tool.parameters["properties"]), tool.problem) == (8, "")


def test_names_become_acceptable_and_stay_apart():
    own = ["a.b", "a_b", "x" * 70 + "1", "x" * 70 + "2", "天气", "时间", "1st", ""]
    names = names_for(own)
    assert (list(names.values()), names["a_b"]) == (own, "a_b")
    assert [name for name in names if not re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.A)] == []


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (" http://desk.test/mcp\n", "server:mcp:desk_test"),
        ("http://desk.test/api.yaml", "server:desk_test"),
        ('"My Files": {"command": "npx"}', "server:mcp:my_files"),
        ('{"mcp": {"servers": {"a": {"type": "http", "url": "http://desk.test"}}}}', "server:mcp:a"),
        ("npx -y server", "begins with http"),
        ("{", "not valid JSON"),
        ('{"mcpServers": {}}', "No server is named"),
        ('{"a": {"args": []}}', "neither a “command” nor a “url”"),
        ('{"a": {"type": "sse", "url": "http://desk.test/sse"}}', "old SSE transport"),
        ('{"a": {"command": "x", "env": {"K": "${input:key}"}}}', "in place of ${input:key}"),
        ('{"a": {"url": "http://desk.test", "headers": {"K": "a\\nb"}}}', "HTTP does not allow"),
    ],
)
def test_pasted_text(text, wanted):
    try:
        outcome = configs_in(text, "mcp", "")[0].toolkit_id
    except PenstockError as error:
        outcome = str(error)
    assert wanted in outcome


def test_pasted_names_without_ascii_get_ids_of_their_own_also_after_a_byte_order_mark():
    configs = configs_in('\ufeff{"mcpServers": {"文件": {"command": "a"}, "搜索": {"command": "b"}}}', "mcp", "")
    assert len({config.toolkit_id for config in configs}) == 2
