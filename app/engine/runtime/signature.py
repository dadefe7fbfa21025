"""The arguments that a hook or tool asks for. The loader reads them once, and a lease fills them in for each call."""

import inspect
from collections.abc import Callable
from typing import Any

from msgspec import Struct

RESERVED = frozenset(
    f"__{name}__"
    for name in (
        *("user", "metadata", "chat_id", "message_id", "session_id", "features", "model", "messages", "body"),
        *("files", "tools", "event_emitter", "event_call", "task", "task_body", "request", "id", "oauth_token"),
    )
)
EVENT_RESERVED = frozenset({"__event_name__", "__event_id__", "__event__", "__app__"})
HOOKS = {
    "pipe": ("pipe", "pipes"),
    "filter": ("inlet", "request", "stream", "outlet"),
    "action": ("action",),
    "event": ("event",),
    "toolkit": (),
}
_PAYLOAD = {"stream": "event", "event": "event", "pipes": None}


class Signature(Struct, frozen=True):
    function: Callable[..., Any]
    payload: str | None
    reserved: tuple[str, ...]
    unfilled: tuple[str, ...]
    is_async: bool
    # If so, it can be passed by position, which is quicker. A decorator's wrapper may look for it by name.
    is_payload_first: bool = False

    @classmethod
    def of(cls, function: Callable[..., Any], hook: str = "") -> "Signature":
        parameters = inspect.signature(function).parameters.values()
        named = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        names = [p.name for p in named]
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
        known = RESERVED | EVENT_RESERVED if hook == "event" else RESERVED
        reserved = tuple(name for name in (known if takes_any and hook == "event" else names) if name in known)
        payload = _PAYLOAD.get(hook, "body") if hook else None
        is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
        return cls(
            function,
            payload if takes_any or payload in names else None,
            reserved,
            tuple(p.name for p in named if p.default is p.empty and p.name != payload and p.name not in known),
            is_async,
            inspect.ismethod(function) and _second_parameter(function.__func__) == (payload or ""),
        )


def _second_parameter(function: object) -> str | None:
    if inspect.isfunction(function) and function.__code__.co_argcount > 1:
        return function.__code__.co_varnames[1]
    return None


def find_hooks(instance: object, plugin_type: str) -> dict[str, Signature]:
    methods = {name: getattr(instance, name, None) for name in HOOKS[plugin_type]}
    hooks = {name: Signature.of(method, name) for name, method in methods.items() if callable(method)}
    # Older plugins have helpers of this name, written before it was a hook.
    if "request" in hooks and (hooks["request"].payload is None or hooks["request"].unfilled):
        del hooks["request"]
    return hooks
