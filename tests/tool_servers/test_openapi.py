"""OpenAPI documents and the requests made from them, and the list of servers in the API and the environment."""

import json

import pytest

from app.errors import PenstockError
from app.tool_servers.clients.openapi_document import parse, tools_in
from tests.support.provider import Provider, Whole
from tests.support.tool_servers import offered, result_of

ROUTE = "/api/v1/configs/tool_servers"
DOCUMENT = """
openapi: 3.0.3
servers: [{url: /v2}]
paths:
  /pets/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    put:
      operationId: pets.update
      summary: Changes a pet.
      parameters:
        - {name: "tags[]", in: query, schema: {type: array, items: {type: string, enum: [on, no]}}}
        - {name: X-Reason, in: header, schema: {type: string, nullable: true}}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
  /pets:
    post:
      requestBody: {required: true, content: {application/json: {schema: {type: array}}}}
    patch:
      operationId: upload
      requestBody: {content: {multipart/form-data: {}}}
components:
  parameters:
    Id: {name: id, in: path, schema: {type: string}}
  schemas:
    Pet: {required: [age], properties: {age: {type: integer}, mother: {$ref: "#/components/schemas/Pet"}}}
"""


def test_a_document_becomes_tools_and_a_call_a_request():
    (update, operation), (add, adding), (upload, _) = tools_in(parse(DOCUMENT.encode()))
    assert update.parameters == {
        "type": "object",
        "properties": {
            "id": {"type": "string"},
            "tags_": {"type": "array", "items": {"type": "string", "enum": ["on", "no"]}},
            "X-Reason": {"type": "string"},
            "age": {"type": "integer"},
            "mother": {"type": "object"},
        },
        "required": ["id", "age"],
    }
    sent = {"id": "a/b?c", "tags_": ["on", "x&y"], "X-Reason": "a\r\nB: c", "age": "3", "mother": None}
    assert operation.request(update.arguments(sent)) == (
        "/pets/a%2Fb%3Fc?tags%5B%5D=on&tags%5B%5D=x%26y",
        {"X-Reason": "a%0D%0AB: c", "Content-Type": "application/json"},
        b'{"age": 3}',
    )
    for escape in ("..", "", "a/../b"):
        with pytest.raises(PenstockError, match="cannot be part of a path"):
            operation.request({"id": escape})
    assert (add.name, adding.request({"body": [1]})[2]) == ("post /pets", b"[1]")
    assert upload.problem == "Its schema has a body that is neither JSON nor a form."


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<html>", "no OpenAPI document"),
        (b"a: [", "neither JSON nor YAML"),
        (b'{"swagger": "2.0", "paths": {}}', "not OpenAPI 3"),
    ],
)
def test_something_else_is_refused(content, cause):
    with pytest.raises(PenstockError, match=cause):
        parse(content)


def test_a_pasted_document_is_called_with_the_persons_headers(admin, provider):
    with Provider() as pets:
        pets.listing = Whole(DOCUMENT, content_type="application/yaml")
        form = {"pasted": f"{pets.url}/pets.yaml", "name": "Pets", "auth_type": "bearer", "key": "sesame"}
        admin.post("/admin/plugins/servers/new", form).raise_for_status()
        form |= {"url": form["pasted"], "key": "", "headers": "X-Who: {{USER_EMAIL}}"}
        admin.post("/admin/plugins/servers/server:pets/connection", form).raise_for_status()
        pets.will(*(Whole("", 307, headers=(("Location", to),)) for to in (provider.url, "/v2/pets")))
        pets.will(Whole("key sesame is fine"), Whole("full", 507), Whole("x" * 17_000_000))
        results = [result_of(admin, provider, "post_pets", {"body": [1]}, "server:pets") for _ in range(4)]
        pets.will(Whole("one more pet"))
        tried = admin.post("/admin/plugins/servers/server:pets/try?tool=post /pets", {"valve.body": "[2]"})
        assert ("one more pet" in tried.text, pets.requests[-1]) == (True, [2])
    assert results == [
        "Error: Tool server “Pets” redirects to another server: http://127.0.0.1.",
        "key •••• is fine",
        "Error: The server answered 507 Insufficient Storage: full",
        "Error: Tool server “Pets” sent more than 16 MB in one answer.",
    ]
    path, headers = pets.heads[-1]
    assert (path, headers["Authorization"], headers["X-Who"]) == ("/v2/pets", "Bearer sesame", admin.email)
    assert "“Pets” cannot be reached" in result_of(admin, provider, "post_pets", {"body": []}, "server:pets")


def entry(id, **config):
    inline = {"spec_type": "json", "spec": DOCUMENT, "url": "http://desk.test", "path": "", "key": "sesame"}
    return inline | {"headers": None, "info": {"id": id}, "config": {"enable": True, **config}}


EVERYONE = [{"principal_type": "user", "principal_id": "*", "permission": "read"}]


@pytest.mark.settings(tool_server_connections=json.dumps([entry("fixed", access_grants=EVERYONE), {"url": "nonsense"}]))
def test_the_list_in_the_api_and_the_environment(site, admin, member, provider):
    def listed(person):
        return [kit["id"] for kit in person.api.get("/api/v1/tools/").json()]

    entries = [entry("", function_name_filter_list="update"), entry("off", enable=False)]
    shown = admin.call(ROUTE, {"TOOL_SERVER_CONNECTIONS": entries})
    assert (listed(admin), listed(member)) == (["server:fixed", "server:0"], ["server:fixed"])
    assert (admin.call(ROUTE, shown), "sesame" in json.dumps(shown)) == (shown, False)
    admin.ask(tool_ids=["server:0", "server:off"])
    assert (offered(provider), member.ask(tool_ids=["server:off"]).status) == (["pets_update"], 404)

    for bad in ([entry("a"), entry("a")], [entry("a") | {"url": "file:///etc"}], [entry("a") | {"key": "••••"}]):
        assert admin.api.post(ROUTE, json={"TOOL_SERVER_CONNECTIONS": bad}).status_code == 400
    assert admin.api.get(ROUTE).json() == shown
    assert admin.post("/admin/plugins/servers/server:fixed/delete").status_code == 409
    for site.settings.tool_server_connections, left in [("[{", ["server:fixed", "server:0"]), ("", ["server:0"])]:
        site.restart()
        assert listed(admin) == left
