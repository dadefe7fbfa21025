"""`__event_emitter__` and `__event_call__` for one plugin."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from msgspec.structs import replace

from app.engine.json_data import Json
from app.engine.pipeline.hooks.emitted import read_event
from app.engine.pipeline.output import events
from app.engine.pipeline.output.outbox import Outbox
from app.engine.runtime.lease import PluginLease
from app.engine.stop import Stop, Stopped


class Emitter:
    """`stop` silences it. A pipe passes `send`, so that its events keep their order among its chunks."""

    def __init__(
        self,
        plugin: PluginLease,
        outbox: Outbox,
        stop: Stop | None = None,
        send: Callable[[events.Event], None] | None = None,
    ) -> None:
        self._plugin, self._outbox, self._stop = plugin, outbox, stop
        self._send = send or (lambda event: outbox.send(event, stop))
        self.has_cited = False

    async def emit(self, event: object) -> None:
        self._pass_on(self._read(event))

    async def call(self, event: object) -> Any:
        match self._read(event):
            case [events.Question() as question] if not (self._stop and self._stop.is_set):
                return await self._outbox.ask(replace(question, asker=self._plugin.name))
            case [events.Question()]:
                return False
            case others:
                return self._pass_on(others)

    def _read(self, event: object) -> list[events.Event]:
        try:
            typed = read_event(event, is_confined=self._plugin.is_confined)
        except ValueError as error:
            self._plugin.problem(f"{self._plugin.title} emitted an event that was dropped: {error}")
            return []
        self._outbox.trace.event(self._plugin, cast(Json, event), bool(typed))
        return typed

    def _pass_on(self, typed: list[events.Event]) -> None:
        with suppress(Stopped):
            for event in typed:
                # Nobody would hear the answer to a dialog that is only emitted.
                if not isinstance(event, events.Question) or event.kind == "execute":
                    self._deliver(event)

    def _deliver(self, event: events.Event) -> None:
        # Progress starts the time limit anew.
        self._outbox.scope.touch()
        self.has_cited = self.has_cited or isinstance(event, events.Source)
        self._send(event)
