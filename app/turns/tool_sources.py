"""Turns a turn's `tool_ids` into sources of tools, and checks access to them.

A new kind of tool that people switch on adds its `ToolSource` here, joins `active_toolkits` in `models/access.py`
and the form in `models/pages/models.py`, and answers the `toolkits_listing` signal. Tools that come unasked, such as
those of knowledge, join through `built_in_tools` in `turns/context.py`.
"""

from collections.abc import Callable, Collection

from app.accounts import Person
from app.engine.pipeline.output.outbox import Outbox
from app.engine.pipeline.tools.approval import ToolMode
from app.engine.pipeline.tools.source import ToolSource
from app.engine.pipeline.tools.toolkit_source import ToolkitSource
from app.engine.runtime.lease import PluginLease
from app.engine.runtime.loaded import Key
from app.engine.stop import Stop
from app.errors import Forbidden, NotFound
from app.models import Model, access
from app.plugins import StoredPlugin, StoredPlugins
from app.tool_servers import SavedModes, SavedServers, ServerClient, ServerSource, server_sources


def sources_for(
    person: Person,
    ids: Collection[str],
    lease: Callable[[StoredPlugin], PluginLease],
    client: ServerClient,
    outbox: Outbox,
    stop: Stop,
) -> list[ToolSource]:
    """For a turn's `tool_ids` as the inlets left them. An id that names nothing active is left out."""
    found = (person.snapshot[StoredPlugins].get(Key("tool", toolkit_id)) for toolkit_id in dict.fromkeys(ids))
    toolkits = [ToolkitSource(lease(stored)) for stored in found if stored and stored.is_active]
    servers = [server for server in person.snapshot[SavedServers].active() if server.id in ids]
    taken = sum(len(toolkit.plugin.live.tools) for toolkit in toolkits)
    return [*toolkits, *server_sources(client, person, servers, taken, outbox, stop)]


def mode_of(person: Person, source: ToolSource, name: str) -> ToolMode:
    if isinstance(source, ServerSource):
        return source.modes[name]
    return person.snapshot[SavedModes].get((source.id, name), "on") if source.plugin else "on"


def is_withdrawn(then: Person, now: Person, source: ToolSource, name: str) -> bool:
    """An inlet may add a toolkit that the person could never use, so only what was lost counts."""
    stored_name = source.tools[name].name if isinstance(source, ServerSource) else name
    if now.snapshot[SavedModes].get((source.id, stored_name)) == "off":
        return True
    before, after = (
        next((kit for kit in access.active_toolkits(person.snapshot) if kit.id == source.id), None)
        for person in (then, now)
    )
    if before is None:
        return False
    return after is None or (access.may_use_toolkit(then, before) and not access.may_use_toolkit(now, after))


def require_tool_access(person: Person, ids: Collection[str], model: Model) -> None:
    """Checks the `tool_ids` that a client sent. A server that is switched off costs only its tools, as if down."""
    servers = person.snapshot[SavedServers]
    readable = {name for name in ids if name in servers and person.may_read("tool", name)}
    if forbidden := set(ids) - readable - {toolkit.id for toolkit in access.toolkits_for(person, model.setting)}:
        raise NotFound(f"There is no toolkit “{min(forbidden)}”.")


def require_tool_access_if_confined(person: Person, ids: Collection[str]) -> None:
    """An inlet may add any toolkit. Through one that the person may not use, a confined plugin could get out."""
    for toolkit in access.active_toolkits(person.snapshot):
        if toolkit.id in ids and not access.may_use_toolkit(person, toolkit):
            raise Forbidden(
                f"A filter in this turn is confined, so “{toolkit.id}”, which you may not use, cannot be added."
            )
