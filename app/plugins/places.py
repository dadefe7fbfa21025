"""What an admin does about where a plugin runs: looks at it, moves it, restarts it. `pages/place.py` calls this."""

import time
from typing import get_args

from msgspec import Struct

from app.base.database.sessions import Database
from app.base.snapshot import Snapshots
from app.engine.runtime.errors import LoadError
from app.engine.runtime.launch import NO_PROCESSES, ProcessStatus
from app.engine.runtime.loaded import Key
from app.engine.runtime.packages.needs import Needs, needs_of
from app.errors import Conflict, PenstockError
from app.plugins.host import PluginHost
from app.plugins.installs import Installs
from app.plugins.placement import Choice, Decision
from app.plugins.plugins import Plugins
from app.plugins.tables import Place, StoredPlugin, key_of
from app.settings import Settings


class PlaceView(Struct):
    decision: Decision
    # By place, why it cannot be chosen.
    closed: dict[Place, str]
    is_loaded: bool
    status: ProcessStatus | None


class Places:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        snapshots: Snapshots,
        plugins: Plugins,
        host: PluginHost,
        installs: Installs,
    ) -> None:
        self._settings, self._database, self._snapshots = settings, database, snapshots
        self._plugins, self._host, self._installs = plugins, host, installs

    def view(self, stored: StoredPlugin) -> PlaceView:
        key, status = key_of(stored), None
        if live := self._host.registry.retain(key, stored.digest):
            status = live.status()
            live.release()
        return PlaceView(self._host.placement.decide(key, _needs(stored)), self.closed(), live is not None, status)

    def closed(self) -> dict[Place, str]:
        isolation = self._settings.plugin_isolation
        allowed = {"all": ("process", "confined"), "confined": ("confined",), "none": ("server",)}.get(isolation)
        if NO_PROCESSES and isolation == "all":
            allowed = None
        reasons = {
            place: f"PLUGIN_ISOLATION is “{isolation}”."
            if allowed and place not in allowed
            else self._host.placement.why_not(place)
            for place in get_args(Place)
        }
        return {place: reason for place, reason in reasons.items() if reason}

    def move(self, key: Key, place: Place | None) -> None:
        """None leaves the choice to Penstock. A plugin that is switched on moves only if it loads in the new place."""
        if place and (reason := self.closed().get(place)):
            raise Conflict(reason)
        placement = self._host.placement
        with self._host.registry.one_at_a_time(key), placement.choosing(key, Choice(place, place and "admin")):
            stored = self._plugins.get(key)
            if not (stored.is_active and placement.runs_plugins):
                self._store(key)
                return
            warnings = self._installs.attempt(key, _needs(stored), again=True)
            try:
                with self._host.registry.candidate(key, stored.source):
                    self._store(key)
            except LoadError as error:
                raise PenstockError(
                    " ".join([f"It stays where it is, since it does not load there. {error}", *warnings])
                ) from None
        self._snapshots.current()

    def restart(self, key: Key) -> None:
        """Replies under way finish with the old instance."""
        self._plugins.set(key, restarted_at=time.time())
        if self._plugins.get(key).is_active:
            self._host.refresh(self._snapshots.current(), key)

    def _store(self, key: Key) -> None:
        with self._database.write() as session:
            self._host.placement.note_in(session.get_one(StoredPlugin, key))


def _needs(stored: StoredPlugin) -> Needs:
    try:
        return needs_of(stored.source)
    except LoadError:
        # It was imported without a load.
        return Needs()
