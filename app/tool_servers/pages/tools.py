"""The admin's list of a toolkit's or a server's tools: sets each to on, off or ask, and tries
it.
"""

import time
from typing import cast, get_args

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts import me
from app.base.web.routes import changes_nothing
from app.base.wiring import current
from app.engine.json_data import Json
from app.engine.pipeline.tools.approval import ToolMode
from app.engine.pipeline.tools.results import ToolResult
from app.engine.runtime.loaded import Key
from app.engine.stop import Stop
from app.errors import NotFound, PenstockError
from app.plugins import Plugins, ValveField, ValvesView, fields_of, values_from
from app.settings import Settings
from app.tool_servers.client import NotSignedIn, ServerClient, mode_of
from app.tool_servers.clients.connection import Listener
from app.tool_servers.clients.pool import ConnectionPool
from app.tool_servers.clients.remote_tool import RemoteTool
from app.tool_servers.modes import SavedModes, ToolModes
from app.tool_servers.pages.servers import server_named
from app.tool_servers.servers import ToolServer
from app.tool_servers.source import MAX_TOOLS_IN_A_TURN

blueprint = Blueprint("server_tools", __name__, url_prefix="/admin/plugins")
client, pool, modes = current(ServerClient), current(ConnectionPool), current(ToolModes)
plugins, settings = current(Plugins), current(Settings)


@blueprint.get("/<any(tool):kind>/<id>/tools")
def of_toolkit(kind: str, id: str) -> str:
    plugin, saved = plugins.get(Key("tool", id)), me().snapshot[SavedModes]
    tools = [
        (RemoteTool(spec["name"], spec["description"]), saved.get((id, spec["name"]), "on"))
        for spec in plugin.traits["tools"]
    ]
    return render_template("tool_servers/toolkit.html", plugin=plugin, tools=tools)


@blueprint.post("/modes/<toolkit_id>")
def choose(toolkit_id: str) -> ResponseReturnValue:
    toolkit = server_named(toolkit_id) if toolkit_id.startswith("server:") else plugins.get(Key("tool", toolkit_id))
    if (mode := request.form.get("mode")) not in get_args(ToolMode):
        abort(400)
    # One field for all, since a form may have only so many.
    tools = request.form.getlist("tool") or request.form.get("tools", "").splitlines()
    modes.choose(me(), toolkit.id, tools, cast(ToolMode, mode))
    return "", 204, {"HX-Refresh": "true"} if "tools" in request.form else {}


@blueprint.get("/servers/<server_id>")
def page(server_id: str) -> str:
    return render_template("tool_servers/tools.html", server=server_named(server_id))


@blueprint.post("/servers/<server_id>/tools")
@changes_nothing
def listing(server_id: str) -> str:
    server, tools, problem = server_named(server_id), [], None
    if "anew" in request.args:
        pool.drop(server.id, me().id if server.config.type == "mcp" else None)
    try:
        tools = [(tool, mode_of(me(), server, tool)) for tool in _tools_of(server)]
    except PenstockError as error:
        problem = error
    return render_template(
        "tool_servers/_listing.html",
        server=server,
        tools=tools,
        problem=problem,
        needs_sign_in=isinstance(problem, NotSignedIn),
        most=MAX_TOOLS_IN_A_TURN,
    )


@blueprint.get("/servers/<server_id>/try")
def trial_form(server_id: str) -> str:
    tool = _tool_named(server := server_named(server_id))
    return render_template("tool_servers/_trial.html", server=server, tool=tool, fields=_fields(tool))


@blueprint.post("/servers/<server_id>/try")
def trial(server_id: str) -> str:
    started, notes = time.monotonic(), list[str]()

    async def cancel(question: Json) -> bool:
        notes.append(f"It asked “{question['text']}”, which only a chat can answer.")
        return False

    try:
        tool = _tool_named(server := server_named(server_id))
        fields = _fields(tool)
        left_off = {
            item.name: False for item in fields if item.control == "switch" and item.name in tool.parameters["required"]
        }
        # Read here: the listener is called on other threads, which have no `settings`.
        deadline = started + settings.trial_timeout
        listener = Listener(Stop(), lambda: deadline - time.monotonic(), notes.append, cancel)
        result = client.call(server, me(), tool, left_off | values_from(fields, {}, request.form), listener)
    except PenstockError as error:
        result = ToolResult(str(error), failed=True)
    seconds = time.monotonic() - started
    return render_template("tool_servers/_outcome.html", result=result, notes=notes[-20:], seconds=seconds)


def _tools_of(server: ToolServer) -> list[RemoteTool]:
    if not server.is_active:
        raise PenstockError("It is switched off, so Penstock does not connect to it.")
    return list(client.tools(server, me(), Stop()).values())


def _tool_named(server: ToolServer) -> RemoteTool:
    for tool in _tools_of(server):
        if tool.name == request.args.get("tool") and not tool.problem:
            return tool
    raise NotFound("The server no longer has this tool.")


def _fields(tool: RemoteTool) -> list[ValveField]:
    return fields_of(ValvesView(tool.parameters, {}, {}, {}))
