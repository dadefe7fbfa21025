"""The tools that one turn offers, from all its sources: names them, runs calls side by side, and reports results."""

import asyncio
import contextvars
import functools
import json
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from msgspec import Struct

from app.engine import threads
from app.engine.json_data import Json, plain_copy
from app.engine.pipeline.chat_types import Function, ToolCall
from app.engine.pipeline.output import events
from app.engine.pipeline.run import Run
from app.engine.pipeline.tools.approval import Declined, require_approval
from app.engine.pipeline.tools.names import acceptable_name
from app.engine.pipeline.tools.results import ToolResult
from app.engine.pipeline.tools.source import ToolContext, ToolSource
from app.engine.pipeline.tracing.trace import Step
from app.errors import PenstockError

MAX_PARALLEL_CALLS = 16


class _Tool(Struct):
    source: ToolSource
    spec: Json
    asks_first: bool


class Toolbox:
    """`overrides` replace reserved arguments, for a plugin that asks for tools itself."""

    def __init__(self, sources: list[ToolSource], run: Run, overrides: Json | None = None) -> None:
        bind = functools.partial(run.arguments.bind, overrides=overrides)
        self._context = ToolContext(run.caller, run.outbox, bind, run.context.settings.max_tool_result_chars)
        self._mode_of, self._is_withdrawn = run.context.tool_mode, run.context.is_tool_withdrawn
        # By the name that the model is told.
        self.tools: dict[str, _Tool] = {}
        self._optional: list[ToolSource] = []
        self._add(sources)

    def add_optional(self, sources: list[ToolSource]) -> None:
        """Tools that nobody asked for, and that a model can do without."""
        self._optional += sources
        self._add(sources)

    def remove_optional(self) -> list[str]:
        """Returns their names."""
        names = [name for name, tool in self.tools.items() if tool.source in self._optional]
        self.tools = {name: tool for name, tool in self.tools.items() if name not in names}
        return names

    def _add(self, sources: list[ToolSource]) -> None:
        for source in sources:
            for spec in source.specs():
                name = spec["name"]
                mode = self._mode_of(source, name)
                if mode == "on" or (mode == "ask" and self._context.outbox.has_browser):
                    name = acceptable_name(f"{source.id}_{name}", self.tools) if name in self.tools else name
                    self.tools[name] = _Tool(source, spec, asks_first=mode == "ask")

    def specs(self) -> list[Json]:
        return [plain_copy(tool.spec) | {"name": name} for name, tool in self.tools.items()]

    def for_plugins(self) -> Json:
        """The value of `__tools__`."""
        return {
            spec["name"]: {
                "tool_id": tool.source.id,
                "spec": spec,
                "callable": self._function(tool),
            }
            for spec, tool in zip(self.specs(), self.tools.values(), strict=True)
        }

    def _function(self, tool: _Tool) -> Callable[..., Awaitable[Any]]:
        function = tool.source.as_function(tool.spec["name"], self._context)

        @functools.wraps(function)
        async def after_asking(*positional: object, **named: object) -> Any:
            arguments = dict(zip(tool.spec["parameters"]["properties"], positional, strict=False)) | named
            await self._approve(tool, tool.spec["name"], arguments)
            return await function(*positional, **named)

        return after_asking if tool.asks_first else function

    async def _approve(self, tool: _Tool, shown_name: str, arguments: Json) -> None:
        await require_approval(self._context, shown_name, arguments)
        # The answer may have taken long.
        if await threads.off_loop(lambda: self._is_withdrawn(tool.source, tool.spec["name"])):
            raise Declined("The tool was switched off, closed to this user or deleted during this reply.")

    def run(self, calls: list[ToolCall]) -> list[ToolResult]:
        """Whatever goes wrong with a call is its result, so that the model can mend it."""
        results: list[ToolResult] = []
        for first in range(0, len(calls), MAX_PARALLEL_CALLS):
            running = [self._begin(call) for call in calls[first : first + MAX_PARALLEL_CALLS]]
            for future in running:
                results.append(future.result())
                self._show_attached(results[-1])
        return results

    def _begin(self, call: ToolCall) -> Future[ToolResult]:
        function, trace = call["function"], self._context.outbox.trace
        tool = self.tools.get(function["name"])
        # A name that the model made up may be anything, also a member's words.
        label = function["name"] if tool or not trace.is_private else "an unknown tool"
        step = trace.step("tool", tool.source.plugin if tool else None, label, function["arguments"])
        try:
            wait = self._start(tool, function)
        except PenstockError as error:
            wait = functools.partial(_raise, error)
        return threads.submit(lambda: self._finish(call["id"], wait, step), contextvars.copy_context())

    def _start(self, tool: _Tool | None, function: Function) -> Callable[[], ToolResult]:
        if tool is None:
            raise PenstockError(f"There is no tool named “{function['name']}”. The tools are: {', '.join(self.tools)}.")
        try:
            arguments = json.loads(function["arguments"], strict=False)
        except (ValueError, RecursionError) as error:
            raise PenstockError(f"The arguments are not valid JSON: {error}") from None
        if not isinstance(arguments, dict):
            raise PenstockError("The arguments must be a JSON object.")
        start = functools.partial(tool.source.start, tool.spec["name"], arguments, self._context)

        def after_asking() -> ToolResult:
            asyncio.run(self._approve(tool, function["name"], arguments))
            return start()()

        return after_asking if tool.asks_first else start()

    def _finish(self, call_id: str, wait: Callable[[], ToolResult], step: Step) -> ToolResult:
        """On a thread of its own, so that each result shows as soon as it is there."""
        trace, is_traced = self._context.outbox.trace, False
        try:
            result = wait()
        except (PenstockError, ValueError, RecursionError) as error:
            result, is_traced = ToolResult(f"Error: {error}", failed=True), getattr(error, "is_traced", False)
        finally:
            step.seconds = time.perf_counter() - step.start
        if result.failed and not is_traced:
            trace.problem(step.plugin, f"The call of {step.label} failed: {result.text.removeprefix('Error: ')}")
        step.after = trace.text_of(result.text)
        reference = trace.id if result.failed and trace.error else ""
        self._send(events.ToolFinished(call_id, result.text, result.failed, reference))
        return result

    def _show_attached(self, result: ToolResult) -> None:
        """In the order of the calls, so that sources are numbered as the model saw them."""
        for source in result.sources:
            self._send(events.Source(source))
        if result.embeds:
            self._send(events.Embeds(result.embeds))
        if files := [*({"type": "image", "url": url} for url in result.images), *result.files]:
            self._send(events.Files(files))

    def _send(self, event: events.Event) -> None:
        self._context.outbox.send(event, self._context.caller.stop)


def _raise(error: Exception) -> ToolResult:
    raise error
