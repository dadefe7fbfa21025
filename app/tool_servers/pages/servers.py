"""The admin's pages that add, change, share and delete a tool server."""

import shlex
from collections.abc import Mapping

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import Accounts, Audience, Grants, me
from app.base.forms import checked
from app.base.signals import Signals
from app.base.web.edits import merged_form
from app.base.web.navigation import go_to
from app.base.wiring import current
from app.engine.json_data import Json
from app.errors import InvalidFields, PenstockError
from app.tool_servers.config import HIDDEN, ServerConfig
from app.tool_servers.pasted import configs_in
from app.tool_servers.servers import SavedServers, ToolServer, ToolServers

blueprint = Blueprint("tool_servers", __name__, url_prefix="/admin/plugins/servers")
servers, accounts, signals = current(ToolServers), current(Accounts), current(Signals)


@blueprint.get("/new")
def new(problem: str = "") -> str:
    return render_template("tool_servers/new.html", problems={"pasted": problem} if problem else {})


@blueprint.post("/new")
def add() -> ResponseReturnValue:
    form = request.form
    try:
        configs = configs_in(form.get("pasted", ""), form.get("type", "mcp"), form.get("name", "").strip())
        if len(configs) == 1 and not configs[0].command:
            configs = [checked(ServerConfig, configs[0].model_dump() | _sign_in_fields(form, ""))]
        if not all(config.has_known_sign_in for config in configs):
            raise PenstockError("Each person's own sign-in is for MCP servers only.")
        servers.add(me(), configs)
    except PenstockError as error:
        return new(str(error)), 422
    if len(configs) > 1:
        return go_to(url_for("plugins.index"), f"{len(configs)} servers are added, for admins only.")
    return go_to(url_for("server_tools.page", server_id=configs[0].toolkit_id))


@blueprint.get("/<server_id>/connection")
def connection(server_id: str, error: InvalidFields | None = None) -> str:
    stored = _values((server := server_named(server_id)).config)
    return render_template(
        "tool_servers/connection.html", server=server, stored=stored, values=request.form or stored, error=error
    )


@blueprint.post("/<server_id>/connection")
def change(server_id: str) -> ResponseReturnValue:
    stored = server_named(server_id).config
    try:
        # The form has the inputs of a command or of an address, never both.
        values = merged_form({name: text for name, text in _values(stored).items() if name in request.form})
        servers.change(me(), _submitted(stored, values))
    except InvalidFields as error:
        return connection(server_id, error), 422
    return go_to(url_for("server_tools.page", server_id=server_id), "Saved.")


@blueprint.post("/<server_id>/switch/<any(enable, trust_api_clients):name>")
def switch(server_id: str, name: str) -> ResponseReturnValue:
    config = server_named(server_id).config.model_copy(deep=True)
    setattr(config.config, name, "on" in request.form)
    servers.change(me(), config)
    return "", 204, {"HX-Refresh": "true"}


@blueprint.get("/<server_id>/access")
def access(server_id: str) -> str:
    return render_template("tool_servers/access.html", server=server_named(server_id), users=accounts.all())


@blueprint.post("/<server_id>/access")
def share(server_id: str) -> ResponseReturnValue:
    servers.share(me(), server_id, None if request.form.get("audience") == "all" else request.form.getlist("people"))
    return go_to(url_for(".access", server_id=server_id), "Saved.")


@blueprint.post("/<server_id>/delete")
def delete(server_id: str) -> ResponseReturnValue:
    servers.delete(me(), server_id)
    signals.toolkit_unbinding.send(server_id)
    return go_to(url_for("plugins.index"), "The server is deleted.")


@blueprint.app_template_global()
def tool_servers() -> list[ToolServer]:
    return list(me().snapshot[SavedServers].values())


@blueprint.app_template_global()
def audience_of_server(server: ToolServer) -> Audience:
    return me().snapshot[Grants].audience("tool", server.id)


def server_named(server_id: str) -> ToolServer:
    return me().snapshot[SavedServers].named(server_id)


def _values(config: ServerConfig) -> Json:
    return {
        **config.info.model_dump(include={"name", "description", "oauth_client_id"}),
        **config.model_dump(include={"url", "path"}),
        "command": config.command_line,
        "auth_type": "oauth_2.1"
        if config.uses_oauth
        else "bearer"
        if config.auth_type == "bearer" and config.key
        else "none",
        "headers": "\n".join(f"{name}: {HIDDEN}" for name in config.headers),
        "env": "\n".join(f"{name}={HIDDEN}" for name in config.env),
    }


def _submitted(stored: ServerConfig, form: Mapping[str, str]) -> ServerConfig:
    values = stored.model_dump()
    values["info"] |= {key: form.get(key, "").strip()[:1000] for key in ("name", "description", "oauth_client_id")}
    if stored.command:
        try:
            command, *arguments = shlex.split(form.get("command", ""))
        except ValueError:
            raise InvalidFields({"": "Enter a command, and close each of its quotes."}) from None
        return checked(ServerConfig, values | {"command": command, "args": arguments, "env": _pairs(form, "env", "=")})
    secret = form.get("oauth_client_secret", "").strip() or stored.info.oauth_client_secret
    values["info"]["oauth_client_secret"] = secret if values["info"]["oauth_client_id"] else ""
    values |= {
        "url": form.get("url", ""),
        "path": form.get("path", "").strip(),
        "headers": _pairs(form, "headers", ":"),
    }
    return checked(ServerConfig, values | _sign_in_fields(form, stored.key))


def _sign_in_fields(form: Mapping[str, str], stored_key: str) -> Json:
    """An empty key keeps the one that is stored."""
    auth_type = form.get("auth_type", "none")
    key = (form.get("key", "").strip() or stored_key) if auth_type == "bearer" else ""
    if auth_type == "bearer" and not key:
        raise InvalidFields({"": "Enter the key."})
    return {"auth_type": auth_type, "key": key}


def _pairs(form: Mapping[str, str], field: str, separator: str) -> dict[str, str]:
    lines = [line.partition(separator) for line in form.get(field, "").splitlines() if line.strip()]
    if not all(name.strip() and found for name, found, _ in lines):
        raise InvalidFields({field: f"Write a name, “{separator}” and a value on each line."})
    return {name.strip(): value.strip() for name, _, value in lines}
