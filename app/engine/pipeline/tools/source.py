"""The interface of a kind of tool. `app/turns/tool_sources.py` says where a new kind is added."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from msgspec import Struct

from app.engine import threads
from app.engine.json_data import Json
from app.engine.pipeline.output.outbox import Outbox
from app.engine.pipeline.tools.results import ToolResult
from app.engine.runtime.calls.caller import Caller
from app.engine.runtime.lease import Hook, PluginLease


class ToolContext(Struct, frozen=True):
    """The turn that a tool is called in."""

    # Has the turn's Stop and time limit.
    caller: Caller
    outbox: Outbox
    # `Arguments.bind`, which gives a plugin's method the reserved arguments that it names.
    bind: Callable[..., Hook]
    max_result_chars: int


class ToolSource(Protocol):
    """A set of tools, such as a toolkit's or those that search knowledge."""

    @property
    def id(self) -> str: ...

    @property
    def plugin(self) -> PluginLease | None:
        """The plugin that the trace names for its calls, if there is one."""

    def specs(self) -> list[Json]:
        """Each tool's `name`, `description` and `parameters`."""

    def start(self, name: str, arguments: Json, context: ToolContext) -> Callable[[], ToolResult]:
        """Begins a call, and returns what waits for it. A PenstockError from either goes back to the model."""

    def as_function(self, name: str, context: ToolContext) -> Callable[..., Awaitable[Any]]:
        """The tool as pipes get it in `__tools__`."""


def function_for(source: ToolSource, name: str, context: ToolContext) -> Callable[..., Awaitable[Any]]:
    """`as_function` for a source that has no Python function behind its tools."""

    async def call(**arguments: object) -> str:
        return (await threads.off_loop(lambda: source.start(name, arguments, context)())).text

    call.__name__ = call.__qualname__ = name
    return call
