"""Tool servers as a turn's sources of tools."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from app.accounts import Person
from app.engine.json_data import Json, storable
from app.engine.pipeline.output import events
from app.engine.pipeline.output.outbox import Outbox
from app.engine.pipeline.tools.approval import ToolMode
from app.engine.pipeline.tools.results import ToolResult
from app.engine.pipeline.tools.source import ToolContext, function_for
from app.engine.stop import Stop, Stopped
from app.errors import PenstockError
from app.tool_servers.client import NotSignedIn, ServerClient, mode_of
from app.tool_servers.clients.connection import Listener, Tools
from app.tool_servers.servers import ToolServer

# OpenAI refuses a request with more than 128. The rest is for built-in tools.
MAX_TOOLS_IN_A_TURN = 118
MAX_STATUS_CHARS = 300


class ServerSource(Struct, eq=False):
    client: ServerClient
    server: ToolServer
    person: Person
    tools: Tools
    modes: dict[str, ToolMode]
    plugin: None = None

    @property
    def id(self) -> str:
        return self.server.id

    def specs(self) -> list[Json]:
        return [
            {"name": name, "description": tool.description, "parameters": tool.parameters}
            for name, tool in self.tools.items()
        ]

    def start(self, name: str, arguments: Json, context: ToolContext) -> Callable[[], ToolResult]:
        return lambda: self._call(name, arguments, context)

    def as_function(self, name: str, context: ToolContext) -> Callable[..., Awaitable[Any]]:
        return function_for(self, name, context)

    def _call(self, name: str, arguments: Json, context: ToolContext) -> ToolResult:
        outbox, caller, started, status = context.outbox, context.caller, time.monotonic(), {}

        def show(**changes: object) -> None:
            status.update(changes)
            with suppress(Stopped):
                outbox.send(events.Status(dict(status)), caller.stop)

        def progress(text: str) -> None:
            caller.scope.touch()
            show(description=storable(f"{self.server.name}: {text[:MAX_STATUS_CHARS]}"), done=False)

        listener = Listener(
            caller.stop,
            lambda: caller.scope.seconds_left(started, caller.limit),
            progress,
            lambda data: outbox.ask(events.Question("form", data, asker=self.server.name)),
        )
        try:
            return self.client.call(self.server, self.person, self.tools[name], arguments, listener)
        finally:
            if status:
                show(done=True)


def server_sources(
    client: ServerClient, person: Person, servers: list[ToolServer], taken: int, outbox: Outbox, stop: Stop
) -> list[ServerSource]:
    """`taken` is how many tools the turn has already. A server that fails costs only its own tools."""

    def report(problem: str, is_failure: bool = True) -> None:
        if is_failure:
            outbox.trace.problem(None, problem)
        outbox.send(events.Note(f"{problem} The model answered without those tools."), stop)

    for server in servers[1:]:
        client.connect(server, person)
    sources, can_ask = [], outbox.has_browser
    for server in servers:
        with outbox.trace.step("tools", None, server.name):
            try:
                listed = client.tools(server, person, stop)
            except PenstockError as error:
                report(str(error), not isinstance(error, NotSignedIn))
                continue
            modes = {name: mode_of(person, server, tool, can_ask=can_ask) for name, tool in listed.items()}
            wanted = {name: listed[name] for name, mode in modes.items() if mode == "on" or (mode == "ask" and can_ask)}
            tools = {name: tool for name, tool in wanted.items() if not tool.problem}
            if taken + len(tools) > MAX_TOOLS_IN_A_TURN:
                report(
                    f"Tool server “{server.name}” has {len(tools)} tools, and a turn takes {MAX_TOOLS_IN_A_TURN} in"
                    " all. An admin can switch some off."
                )
                continue
            if broken := len(wanted) - len(tools):
                report(f"Tool server “{server.name}” describes {broken} of its tools in a way that cannot be used.")
            taken += len(tools)
            sources.append(ServerSource(client, server, person, tools, modes))
    return sources
