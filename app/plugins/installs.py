"""Installs the packages that plugins need, as background jobs, and removes the sets that none needs any more."""

import hashlib
from collections.abc import Callable

from filelock import FileLock
from msgspec import Struct
from msgspec.structs import asdict

from app.base.jobs import Jobs
from app.base.snapshot import Snapshots
from app.base.tables import Job
from app.engine.json_data import Json
from app.engine.runtime.loaded import Key
from app.engine.runtime.packages.needs import Claims, Needs
from app.engine.runtime.packages.sets import PackageSets
from app.engine.runtime.packages.store import PackageStore
from app.errors import NotFound
from app.plugins.placement import Placement
from app.plugins.tables import StoredPlugins
from app.settings import Settings


class Progress(Struct):
    id: str
    lines: list[str]
    # None until the install has ended.
    warnings: list[str] | None


class Installs:
    def __init__(
        self, settings: Settings, snapshots: Snapshots, jobs: Jobs, sets: PackageSets, placement: Placement
    ) -> None:
        self._settings, self._snapshots, self._jobs = settings, snapshots, jobs
        self.sets, self._placement, self.packages = sets, placement, sets.shared
        self.packages.refresh()
        # Claims of plugins that are stored elsewhere: a trial run shares the server's packages.
        self.reserved: dict[str, list[str]] = {}
        self._tried: set[str] = set()
        jobs.add_handler("install", self._run_job)

    def begin(self, key: Key, needs: Needs, *, again: bool = True) -> str | None:
        """The install's id, if one is needed and allowed. Without `again`, what this process has tried is not rerun."""
        if not self._settings.installs_packages or not (missing := self.missing(key, needs)):
            return None
        is_shared = self.store_for(key, needs).is_shared
        job_id = hashlib.sha256(repr((key, missing, is_shared or needs.entries)).encode()).hexdigest()[:16]
        if again or job_id not in self._tried:
            payload = {"key": list(key), "missing": missing, "needs": asdict(needs), "own_set": not is_shared}
            payload["compiles"] = self.is_confined(key, needs)
            self._jobs.submit("install", job_id, payload)
            self._tried.add(job_id)
        return job_id

    def attempt(self, key: Key, needs: Needs, *, again: bool, patience: float | None = None) -> list[str]:
        """Install and return the warnings. Raises TimeoutError after `patience` seconds, while the job goes on."""
        if job_id := self.begin(key, needs, again=again):
            return self._warnings_of(self._jobs.wait(job_id, patience))
        missing = [] if self._settings.installs_packages else self.missing(key, needs)
        return [switched_off(missing)] if missing else []

    def missing(self, key: Key, needs: Needs) -> list[str]:
        return self.store_for(key, needs).missing(needs) if needs.entries else []

    def store_for(self, key: Key, needs: Needs, *, can_install: bool = False) -> PackageStore:
        if self._placement.decide(key, needs).place == "server":
            return self.packages
        return self.sets.store_for(needs, can_install=can_install or self._settings.installs_packages)

    def is_confined(self, key: Key, needs: Needs) -> bool:
        return self._placement.decide(key, needs).place == "confined"

    def remove_unused_sets(self) -> None:
        """Not while installs are off: a set could not be fetched again, and may wait for a plugin yet to come."""
        if self._settings.installs_packages:
            plugins = self._snapshots.current()[StoredPlugins]
            self.sets.remove_unused(stored.needs for stored in (*plugins.values(), *plugins.drafts.values()))

    def progress(self, job_id: str) -> Progress:
        job = self._jobs.get(job_id)
        if job.kind != "install":
            raise NotFound("There is no such install.")
        lines = [f"Installing {', '.join(job.payload['missing'])}", *job.progress]
        return Progress(job_id, lines, self._warnings_of(job) if job.has_ended else None)

    def install(
        self,
        store: PackageStore,
        needs: Needs,
        claims: Claims,
        plans: Claims,
        tell: Callable[[str], None],
        compiles: bool = False,
    ) -> list[str]:
        from app.engine.runtime.packages.installer import Installer

        warnings: list[str] = []
        if not store.is_shared:
            claims, plans = {}, {}
        store.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(store.folder / "lock"):
            # What is declared may bring what is only imported, under another name.
            for wanted in (Needs(needs.declared), Needs(imported=needs.imported)):
                if missing := store.missing(wanted):
                    kept = [entry for entry in needs.declared if not store.missing(Needs([entry]))]
                    others = claims | {"this plugin": kept} if wanted.imported else claims
                    own = tuple(name for name in needs.imported.values() if name in store.own())
                    installer = Installer(
                        store, self._settings, others, plans, tell, imported_own=own, compiles=compiles
                    )
                    warnings += installer.install(missing)
        return warnings

    def claims(self, besides: Key | None = None) -> Claims:
        plugins = self._snapshots.current()[StoredPlugins]
        return self.reserved | {
            f"the plugin “{stored.name}”": stored.needs for key, stored in plugins.items() if key != besides
        }

    def _run_job(self, payload: Json, report: Callable[[str], None]) -> Json:
        needs = Needs(**payload["needs"])
        store = self.sets.own_set(needs.entries) if payload.get("own_set") else self.packages
        return {
            "warnings": self.install(
                store, needs, self.claims(Key(*payload["key"])), {}, report, payload.get("compiles", False)
            )
        }

    def _warnings_of(self, job: Job) -> list[str]:
        # Another process may have run it.
        self.packages.refresh()
        return [f"Its packages could not be installed: {job.error}"] if job.error else list(job.result["warnings"])


def switched_off(missing: list[str]) -> str:
    return (
        f"It needs {', '.join(missing)}, and installs are switched off. Save it to a file, and run "
        "“penstock requirements FILE” with this DATA_DIR where there is a network."
    )
