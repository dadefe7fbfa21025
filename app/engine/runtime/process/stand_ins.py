"""The hooks, tools, valves models and instance of a RemotePlugin, made from its process's description of them.

A process is not trusted to describe itself in the right shape, so all of it is checked here.
"""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from msgspec import Struct
from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.fields import FieldInfo

from app.engine.json_data import Json, plain_copy, to_json
from app.engine.runtime.lease import PluginLease
from app.engine.runtime.process.wire import functions
from app.engine.runtime.signature import EVENT_RESERVED, HOOKS, RESERVED, Signature
from app.engine.runtime.toolkit import Parameter, Tool
from app.engine.runtime.traits import entries, valve_traits
from app.engine.runtime.valves import SavedValves

if TYPE_CHECKING:
    from app.engine.runtime.process.remote import RemotePlugin

MAX_REMEMBERED_VALVES = 1000

_ANYTHING: TypeAdapter[Any] = TypeAdapter(Any)
_RESOLVED = TypeAdapter(tuple[str, dict[str, str], bool, int | float, list[str]])


class Request(NamedTuple):
    """What calling a stand-in gives, much as calling an `async def` gives a coroutine. A RemoteCall sends it."""

    target: str
    details: list[object]
    arguments: Json | None = None


class _Spec(BaseModel):
    name: str
    description: str
    parameters: Json


class _ToolDescription(BaseModel):
    spec: _Spec
    reserved: tuple[str, ...]
    required: list[str]
    function: Json


class _Description(BaseModel):
    type: Literal["pipe", "filter", "action", "event", "toolkit"]
    hooks: dict[str, tuple[Literal["body", "event"] | None, tuple[str, ...]]]
    tools: dict[str, _ToolDescription]
    models: dict[Literal["Valves", "UserValves"], list[str]]
    initial_valves: Json
    state: tuple[bool, bool, bool]


class _Traits(BaseModel):
    model_config = ConfigDict(extra="allow")
    hooks: list[str]
    loop_reason: str | None
    warnings: list[str]
    has_valves: bool
    has_user_valves: bool
    toggle: bool
    icon: str | None
    manifold: bool
    actions: list[Json]
    tools: list[_Spec]
    valves_form: dict[Literal["schema", "initial"], Json] | None


class _RemoteTool(Tool, frozen=True):
    def arguments(self, sent: Json) -> Json:
        """The process converts them."""
        return {name: value for name, value in sent.items() if name in self.parameters}


class _RemoteValves(SavedValves, frozen=True):
    """`checked` is the JSON text from which the process builds the instance."""

    known_priority: float = 0

    @property
    def priority(self) -> float:
        return self.known_priority


class _RemoteModel(Struct, eq=False):
    plugin: "RemotePlugin"
    name: str
    model_fields: dict[str, None]
    # Saves a round trip in each turn, for the person's own valves.
    _resolved: dict[str, SavedValves] = {}

    def run_in_process(self, function: str, arguments: tuple[Any, ...]) -> Any:
        if function != "resolve":
            return self.plugin.run("model", self.name, function, arguments)
        if (found := self._resolved.get(key := to_json(arguments))) is None or self.name == "Valves":
            answer = self.plugin.run("model", self.name, function, arguments)
            usable, problems, is_valid, priority, secrets = _RESOLVED.validate_python(answer)
            model: Any = self
            checked: Any = usable if is_valid else None
            found = _RemoteValves(model, usable, next(iter(arguments[1:]), {}), problems, checked, secrets, priority)
            if len(self._resolved) >= MAX_REMEMBERED_VALVES:
                self._resolved.clear()
            self._resolved[key] = found
        return found


class _RemoteInstance:
    def __init__(self, plugin: "RemotePlugin") -> None:
        self._plugin = plugin

    def __getattr__(self, name: str) -> Any:
        flags = self._plugin.flags
        return flags[name] if name in flags else self._plugin.run("attribute", name)


def fill_in(plugin: "RemotePlugin", data: object) -> None:
    described = _Description.model_validate(plain_copy(data))
    if (described.type == "toolkit") != (plugin.key.kind == "tool"):
        raise ValueError("its process described another kind of plugin.")
    plugin.type, plugin.initial_valves = described.type, described.initial_valves
    plugin.instance = _RemoteInstance(plugin)
    plugin.hooks = {
        name: _signature(_requester("hook", name), payload, reserved, name == "event")
        for name, (payload, reserved) in described.hooks.items()
        if name in HOOKS[described.type]
    }
    plugin.tools = {name: _tool(name, tool) for name, tool in described.tools.items()}
    models: Json = {name: _RemoteModel(plugin, name, dict.fromkeys(keys)) for name, keys in described.models.items()}
    plugin.valves_model, plugin.user_valves_model = models.get("Valves"), models.get("UserValves")
    plugin.valves_property = plugin if plugin.valves_model else None
    plugin.take_state(list(described.state))


def checked_traits(data: object, lease: PluginLease) -> Json:
    traits = _Traits.model_validate(plain_copy(data)).model_dump()
    return traits | {"actions": entries(traits["actions"], "actions")} | valve_traits(lease)


def _requester(target: str, name: str) -> Callable[..., Request]:
    return lambda **arguments: Request(target, [name], arguments)


def _signature(function: Callable[..., Any], payload: str | None, asked: tuple[str, ...], is_event: bool) -> Signature:
    known = RESERVED | EVENT_RESERVED if is_event else RESERVED
    return Signature(function, payload, tuple(name for name in asked if name in known), (), is_async=False)


def _tool(name: str, described: _ToolDescription) -> Tool:
    function = functions.dress(_requester("tool", name), described.function)
    parameters = {
        key: Parameter(
            _ANYTHING,
            FieldInfo.from_annotation(declared.annotation)
            if key in described.required
            else FieldInfo.from_annotated_attribute(declared.annotation, None),
        )
        for key, declared in inspect.signature(function).parameters.items()
    }
    signature = _signature(function, None, described.reserved, is_event=False)
    return _RemoteTool(signature, described.spec.model_dump(), parameters, [])
