"""The reserved arguments, such as `__user__`, each made when a handler first names it."""

from typing import Any

from app.engine.json_data import Json, plain_copy
from app.engine.pipeline.chat_types import Metadata
from app.engine.pipeline.context import TurnContext
from app.engine.pipeline.hooks.emitter import Emitter
from app.engine.pipeline.output.outbox import Outbox
from app.engine.runtime import valves
from app.engine.runtime.calls.caller import Caller, enter
from app.engine.runtime.lease import Hook, PluginLease
from app.engine.runtime.signature import Signature

_FROM_METADATA = {
    f"__{key}__": key
    for key in ("chat_id", "message_id", "session_id", "features", "model", "files", "tools", "task", "task_body")
}


class Arguments:
    def __init__(self, context: TurnContext, metadata: Metadata, caller: Caller, outbox: Outbox) -> None:
        self.body: Json = {}
        self._context, self._metadata, self._caller, self._outbox = context, metadata, caller, outbox
        self._users: dict[PluginLease, Json] = {}

    def bind(
        self,
        plugin: PluginLease,
        name: str,
        signature: Signature | None = None,
        *,
        emitter: Emitter | None = None,
        caller: Caller | None = None,
        task: str | None = None,
        overrides: Json | None = None,
    ) -> Hook:
        enter(self._caller.scope, plugin)
        own = ({"__task__": task, "__task_body__": self.body, "__tools__": {}} if task else {}) | (overrides or {})

        def argument(key: str) -> object:
            if key in own:
                return own[key]
            if key in ("__event_emitter__", "__event_call__"):
                source = emitter or Emitter(plugin, self._outbox)
                return source.emit if key == "__event_emitter__" else source.call
            if key == "__user__":
                return self._user(plugin, caller or self._caller)
            if key == "__oauth_token__":
                return None if plugin.is_confined else self._context.oauth_token(plugin)
            return plugin.id if key == "__id__" else self._shared(key)

        return plugin.bind(name, signature or plugin.live.hooks[name], argument)

    def _shared(self, key: str) -> Any:
        match key:
            case "__metadata__":
                return self._metadata
            case "__body__":
                return self.body
            case "__messages__":
                return self.body.get("messages", [])
            case "__request__":
                return self._context.request()
        return self._metadata.get(_FROM_METADATA[key])

    def _user(self, plugin: PluginLease, caller: Caller) -> Json:
        if plugin not in self._users:
            user: Json = plain_copy(self._context.user)
            if model := plugin.live.user_valves_model:
                stored = self._context.user_valves(plugin)
                saved = caller.call(plugin.task("UserValves", lambda: valves.resolve(model, stored)))
                if saved.checked:
                    user["valves"] = saved.checked
                if stored:
                    plugin.secrets = plugin.secrets + valves.secrets_in(saved)
            self._users[plugin] = user
        return self._users[plugin]
