"""A toolkit plugin as a source of tools: each public method of its `Tools` class is one."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import Struct

from app.engine import threads
from app.engine.json_data import Json, plain_copy
from app.engine.pipeline.hooks.emitter import Emitter
from app.engine.pipeline.tools.results import ToolResult, read_result
from app.engine.pipeline.tools.source import ToolContext
from app.engine.runtime.calls.caller import Caller
from app.engine.runtime.lease import Hook, PluginLease


class ToolkitSource(Struct):
    plugin: PluginLease

    @property
    def id(self) -> str:
        return self.plugin.id

    def specs(self) -> list[Json]:
        return [plain_copy(tool.spec) for tool in self.plugin.live.tools.values()]

    def start(self, name: str, arguments: Json, context: ToolContext) -> Callable[[], ToolResult]:
        hook, emitter = self._hook(name, arguments, context, context.caller)
        hook.refuse_if_stuck()
        call = context.caller.start(hook)

        def wait() -> ToolResult:
            result = read_result(context.caller.wait(call), context.max_result_chars)
            if getattr(self.plugin.live.instance, "citation", False) and not emitter.has_cited:
                label = f"{self.id}/{name}"
                result.sources = [
                    {"source": {"name": label}, "document": [result.text], "metadata": [{"source": label}]}
                ]
            return result

        return wait

    def as_function(self, name: str, context: ToolContext) -> Callable[..., Awaitable[Any]]:
        tool = self.plugin.live.tools[name]
        method = tool.signature.function
        declared = inspect.signature(method)

        @functools.wraps(method, assigned=("__module__", "__name__", "__qualname__", "__doc__"), updated=())
        async def call(*positional: object, **named: object) -> Any:
            sent = dict(zip(tool.parameters, positional, strict=False)) | named
            caller = Caller(context.caller.scope, context.caller.limit)
            with context.outbox.trace.step("tool", self.plugin, name, sent):
                return await threads.off_loop(lambda: caller.call(self._hook(name, sent, context, caller)[0]))

        hints = {key: parameter.info.annotation for key, parameter in tool.parameters.items()}
        parameters = [declared.parameters[key].replace(annotation=hint) for key, hint in hints.items()]
        del call.__wrapped__
        call.__annotations__ = hints
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return call

    def _hook(self, name: str, sent: Json, context: ToolContext, caller: Caller) -> tuple[Hook, Emitter]:
        tool = self.plugin.live.tools[name]
        tool.require(sent)
        emitter = Emitter(self.plugin, context.outbox, context.caller.stop)
        bound = context.bind(self.plugin, name, tool.signature, emitter=emitter, caller=caller)
        return Hook(self.plugin, name, lambda: bound.function(**tool.arguments(sent)), bound.on_loop), emitter
