"""A loaded plugin's module, instance and event loop. The loader makes it, and its last user's release unloads it."""

import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

from pydantic import BaseModel

from app.engine.json_data import Json
from app.engine.runtime.launch import Launch, ProcessStatus
from app.engine.runtime.loop import PluginLoop
from app.engine.runtime.signature import Signature
from app.engine.runtime.source.threading_rule import ThreadingRule
from app.engine.runtime.traits import traits_of
from app.engine.runtime.valves import SavedValves

if TYPE_CHECKING:
    from app.engine.runtime.calls.thread_call import ThreadCall
    from app.engine.runtime.lease import PluginLease
    from app.engine.runtime.toolkit import Tool

Kind = Literal["function", "tool"]


class Key(NamedTuple):
    kind: Kind
    id: str

    @property
    def module_name(self) -> str:
        return f"{self.kind}_{self.id}"

    @property
    def draft(self) -> "Key":
        """Where the version that waits to be published is stored and loaded. No plugin's own id has a hyphen."""
        return Key(self.kind, f"{self.published_id}-draft")

    @property
    def published(self) -> "Key":
        return Key(self.kind, self.published_id) if self.is_draft else self

    @property
    def is_draft(self) -> bool:
        return self.id != self.published_id

    @property
    def published_id(self) -> str:
        return self.id.removesuffix("-draft")


class CheckedValves(NamedTuple):
    """The admin's valves, as checked against this version's model."""

    sealed: str
    valves: SavedValves
    secrets: list[str]


class PublishesValves(Protocol):
    """What stands in for `self.valves` on the plugin's class."""

    def publish(self, saved: SavedValves) -> None: ...


class LoadedPlugin:
    """A plugin in this process. `process.remote.RemotePlugin` stands in for one in another."""

    # What makes a call to a hook, if not a ThreadCall.
    call_type: ClassVar["type[ThreadCall] | None"] = None
    loop_type: ClassVar[type[PluginLoop]] = PluginLoop
    launch: Launch | None = None

    def __init__(self, key: Key, digest: str, path: Path, rule: ThreadingRule) -> None:
        self.key, self.digest, self.path, self.rule = key, digest, path, rule
        self.module = ModuleType(key.module_name)
        self.module.__file__ = str(path)
        self.loop = self.loop_type(key.module_name)
        self.instance: Any = None
        self.type = ""
        self.hooks: dict[str, Signature] = {}
        self.tools: dict[str, Tool] = {}
        self.warnings: list[str] = []
        self.valves_model: type[BaseModel] | None = None
        self.user_valves_model: type[BaseModel] | None = None
        self.initial_valves: Json = {}
        self.valves_property: PublishesValves | None = None
        self.setup: CheckedValves | None = None
        # By the sealed values that a model has over the admin's.
        self.model_setups: dict[str, CheckedValves] = {}
        self.revision = -1
        # In a plugin's own process, the source file is the server's.
        self.owns_file = True
        self.unfinished_line = ""
        # The calls that nobody waits for any more, with the time at which each counts as stuck.
        self.abandoned: dict[object, float] = {}
        self._users = 1
        self._lock = threading.Lock()

    @property
    def is_unloaded(self) -> bool:
        return not self._users

    def status(self) -> ProcessStatus | None:
        return None

    def traits(self, lease: "PluginLease") -> Json:
        """This runs the plugin's code."""
        return traits_of(lease)

    def retain(self) -> None:
        with self._lock:
            self._users += 1

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if self._users:
                return
        self._unload()

    def _unload(self) -> None:
        self.loop.close()
        if sys.modules.get(self.key.module_name) is self.module:
            del sys.modules[self.key.module_name]
        if self.owns_file:
            self.path.unlink(missing_ok=True)
