"""`PluginLease` is a loaded plugin with the valves that it had when a turn began.

The pipeline calls plugins through it.
"""

import functools
import logging
import time
import traceback
from collections.abc import Callable
from typing import Any, Protocol

from msgspec import Struct

from app.engine.masking import masked
from app.engine.runtime.errors import MAX_MESSAGE_CHARS, PluginError, ProcessEnded, describe, line_in
from app.engine.runtime.loaded import LoadedPlugin
from app.engine.runtime.signature import Signature
from app.engine.runtime.valves import SavedValves

STUCK_CALLS_ALLOWED = 2

log = logging.getLogger(__name__)


class TraceRecorder(Protocol):
    """A turn's trace, as far as plugins' calls need it."""

    is_private: bool

    def printed(self, plugin: "PluginLease", text: str) -> None: ...

    def problem(self, plugin: "PluginLease", message: str, cause: BaseException | None = None) -> str: ...


class PluginLease(Struct, eq=False):
    live: LoadedPlugin
    name: str
    own_thread: bool = False
    valves: SavedValves | None = None
    secrets: list[str] = []
    report: Callable[[str], None] | None = None
    trace: TraceRecorder | None = None

    @property
    def id(self) -> str:
        return self.live.key.published_id

    @property
    def loop_bound(self) -> bool:
        return self.own_thread or self.live.rule.loop_reason is not None

    @property
    def is_confined(self) -> bool:
        return self.live.launch is not None and self.live.launch.own_folder is not None

    @property
    def title(self) -> str:
        return f"{(self.live.type or 'plugin').capitalize()} “{self.name}”"

    def bind(self, name: str, signature: Signature, argument: Callable[[str], object]) -> "Hook":
        """Fill in the reserved arguments that a handler names."""
        function = signature.function
        if signature.reserved:
            function = functools.partial(function, **{key: argument(key) for key in signature.reserved})
        if self.live.launch:
            # Its own process picks the thread. Here it is waited for like a call on its loop.
            return Hook(self, name, function, True, signature.payload)
        on_loop = self.loop_bound or (signature.is_async and not self.live.rule.is_plain(signature.function))
        if signature.is_async and not on_loop:
            function = functools.partial(_without_loop, function)
        return Hook(self, name, function, on_loop, signature.payload, signature.is_payload_first)

    def task(self, name: str, function: Callable[[], Any]) -> "Hook":
        """Penstock's own code that runs some of the plugin's, such as a validator."""
        return Hook(self, name, function)

    def mask(self, text: str) -> str:
        return masked(text, self.secrets)

    def problem(self, message: str, line: int | None = None, cause: BaseException | None = None) -> PluginError:
        """Log and record something that went wrong, and return it for raising."""
        error = PluginError(self.mask(message)[:MAX_MESSAGE_CHARS], line)
        error.__cause__, error.is_traced, shown = cause, self.trace is not None, str(error)
        where = f" (line {line})" if line and not isinstance(cause, ProcessEnded) else ""
        if self.trace:
            shown = self.trace.problem(self, shown + where, cause)
        else:
            shown += where
            details = "".join(traceback.format_exception(cause)) if cause else ""
            log.warning("plugin=%s %s", self.live.key.module_name, self.mask(f"{shown}\n{details}").strip())
        if self.report:
            self.report(shown)
        return error


class Hook(Struct):
    plugin: PluginLease
    name: str
    function: Callable[..., Any]
    on_loop: bool = False
    payload: str | None = None
    is_payload_first: bool = False

    def run(self, payload: object = None) -> Any:
        if self.is_payload_first:
            return self.function(payload)
        return self.function(**{self.payload: payload}) if self.payload else self.function()

    def refuse_if_stuck(self) -> None:
        if abandoned := self.plugin.live.abandoned:
            now = time.monotonic()
            if (stuck := sum(due <= now for due in list(abandoned.values()))) > STUCK_CALLS_ALLOWED:
                remedy = "An admin can switch it off and on again."
                raise PluginError(f"{self.plugin.title} has {stuck} calls that never returned. {remedy}")

    def failure(self, error: BaseException) -> PluginError:
        cause = f" failed, because {error}" if isinstance(error, ProcessEnded) else f": {describe(error)}"
        message = f"{self.plugin.title} ({self.name}){cause}"
        return self.plugin.problem(message, line_in(str(self.plugin.live.path), error), error)

    def timeout(self, limit: float, line: int | None) -> PluginError:
        return self.plugin.problem(f"{self.plugin.title} ({self.name}) gave no answer for {limit:g} s.", line)


def _without_loop(function: Callable[..., Any], /, *payload: object, **arguments: object) -> Any:
    try:
        function(*payload, **arguments).send(None)
    except StopIteration as finished:
        return finished.value
