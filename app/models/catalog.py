"""The catalog of providers' models, pipes and presets. Pages, the API and turns find their models here."""

import math
from concurrent.futures import FIRST_COMPLETED, wait

from msgspec.structs import replace

from app.accounts import Person
from app.base.snapshot import Snapshot, Snapshots
from app.engine.providers.client import Provider
from app.errors import NotFound
from app.models import absence
from app.models.absence import Absence
from app.models.access import may_use_model
from app.models.connections import Providers
from app.models.listed import Model, ModelLists, Origin, models_in
from app.models.listings import FRESH_SECONDS, RETRY_SECONDS
from app.models.owners import OwnerRecorder
from app.models.tables import FORMER_NAME, ModelOwners, SavedModels
from app.plugins import StoredPlugins

__all__ = ["Catalog", "Model"]

# How long a page waits for a list that has never been fetched, and for another try at one that failed.
PAGE_WAIT_SECONDS = 2
RETRY_WAIT_SECONDS = 0.5


class Catalog:
    def __init__(self, lists: ModelLists, owners: OwnerRecorder, snapshots: Snapshots, limit: float) -> None:
        self._lists, self._owners, self._snapshots, self._limit = lists, owners, snapshots, limit

    def survey(
        self, snapshot: Snapshot, *, refresh: bool = False, patient: bool = False
    ) -> tuple[list[Model], dict[str, str]]:
        """All models, and by origin's id why some are missing."""
        origins = _all_origins(snapshot)
        listings = [self._lists.of(snapshot, origin, 0 if refresh else FRESH_SECONDS) for origin in origins]
        due = [
            item.fetching
            for item in listings
            if item and (item.fetched_at is None or (refresh and (patient or not item.problem)))
        ]
        wait(due, self._limit + 1 if patient or refresh else PAGE_WAIT_SECONDS)
        listed = list(zip(origins, listings, strict=True))
        problems = {origin.id: text for origin, listing in listed if (text := absence.problem_of(origin, listing))}
        models = self._by_id(snapshot, [model for pair in listed for model in models_in(*pair)])
        saved = snapshot[SavedModels]
        presets = {setting.id: models.get(setting.base_model_id) for setting in saved.values() if setting.base_model_id}
        found = presets | {name: model for name, model in models.items() if name not in presets}
        return [replace(model, id=name, setting=saved.get(name)) for name, model in found.items() if model], problems

    def usable(self, person: Person, *, refresh: bool = False, patient: bool = False) -> list[Model]:
        models, _ = self.survey(person.snapshot, refresh=refresh and person.is_admin, patient=patient)
        return [model for model in models if may_use_model(person, model.setting) and person.key_reaches(model.id)]

    def listed_by(self, snapshot: Snapshot, provider: Provider) -> list[Model]:
        """From what is remembered, and also those whose ids belong to other connections."""
        return list(models_in(provider, self._lists.of(snapshot, provider, math.inf)))

    def name_of(self, snapshot: Snapshot, model_id: str) -> str:
        """From what is remembered, so that showing an old reply asks nobody."""
        if setting := snapshot[SavedModels].get(model_id):
            return setting.name
        lists = ((origin, self._lists.of(snapshot, origin, math.inf)) for origin in _origins_for(snapshot, model_id))
        names = (model.name for pair in lists for model in models_in(*pair, only=model_id))
        former = snapshot.site.get(FORMER_NAME + model_id)
        return next(names, None) or (former and f"{former} (deleted)") or snapshot[ModelOwners].shown_id(model_id)

    def find_for(self, person: Person, model_id: str) -> Model:
        if not may_use_model(person, person.snapshot[SavedModels].get(model_id)):
            raise NotFound(f"There is no model “{model_id}”.")
        person.check_key_reaches(model_id)
        return self.find(person.snapshot, model_id)

    def find(self, snapshot: Snapshot, model_id: str) -> Model:
        """A known model is found while its connection is down, so that the call to it can be tried."""
        base_id = snapshot[SavedModels].base_of(model_id)
        origins = _origins_for(snapshot, base_id)
        if (model := self._wait_for(snapshot, origins, base_id)) is None:
            lists = [(origin, self._lists.of(snapshot, origin, math.inf)) for origin in origins]
            why, owner = absence.explain(snapshot, base_id, lists), snapshot[ModelOwners].get(base_id)
            if not (owner and why.cause == "down"):
                named = snapshot[ModelOwners].shown_id(model_id if why.text else base_id)
                raise NotFound(f"There is no model “{named}”. {why.text}".strip())
            model = Model(base_id, base_id, owner.upstream_id, origins[-1])
        return replace(model, id=model_id, setting=snapshot[SavedModels].get(model_id))

    def find_for_embeddings(self, snapshot: Snapshot, model_id: str) -> tuple[Provider, str] | None:
        """Among the models that cannot chat: its connection, and its id there."""
        lists = [(provider, self._lists.others_of(provider)) for provider in snapshot[Providers]]
        for provider, listing in lists:
            if listing.fetched_at is None:
                wait([listing.fetching], self._limit + 1)
            for upstream_id in listing.entries:
                if provider.public_id(upstream_id) == model_id:
                    return provider, upstream_id
        return None

    def why_missing(self, person: Person, model_id: str) -> Absence | None:
        """Why this person cannot use the model now, or None if nothing is known to stand in the way."""
        snapshot = person.snapshot
        if not may_use_model(person, snapshot[SavedModels].get(model_id)):
            return Absence("closed", "It is not open to you.")
        base_id = snapshot[SavedModels].base_of(model_id)
        origins = _origins_for(snapshot, base_id)
        lists = [(origin, self._lists.of(snapshot, origin, FRESH_SECONDS)) for origin in origins]
        # Only its own origin is waited for, where that is known.
        lists = [pair for pair in lists if any(models_in(*pair, only=base_id))][:1] or lists
        wait([item.fetching for _, item in lists if item and item.problem], RETRY_WAIT_SECONDS)
        for origin, listing in lists:
            if any(models_in(origin, listing, only=base_id)):
                return Absence("down", problem) if (problem := absence.problem_of(origin, listing)) else None
        return absence.explain(snapshot, base_id, lists)

    def record_owners_before_change(self, provider: Provider) -> None:
        """A connection's models can only take their settings along if they are known to be its own."""
        snapshot = self._snapshots.current()
        if any(owner.connection_id == provider.id for owner in snapshot[ModelOwners].values()):
            return
        models, problems = self.survey(snapshot, patient=True)
        if list(problems) == [provider.id]:
            # It is down and has never been listed. The settings that fit no other model must be its own.
            unknown = {snapshot[SavedModels].base_of(name) for name in snapshot[SavedModels]} - {m.id for m in models}
            start = provider.public_id("")
            own = (name for name in unknown if name.startswith(start) and not absence.pipe_for(snapshot, name))
            self._owners.record([(provider, name.removeprefix(start)) for name in own])

    def _wait_for(self, snapshot: Snapshot, origins: list[Origin], model_id: str) -> Model | None:
        # What is remembered comes first. Only an id that nobody is known to have makes the lists come again.
        for max_age in (FRESH_SECONDS, RETRY_SECONDS):
            lists = [(origin, self._lists.of(snapshot, origin, max_age)) for origin in origins]
            if model_id not in snapshot[ModelOwners] and not absence.pipe_for(snapshot, model_id):
                # The order of the connections decides who gets an id, not which of them answers first.
                wait([item.fetching for _, item in lists if item and item.fetched_at is None], PAGE_WAIT_SECONDS)
            while True:
                pending = [item.fetching for _, item in lists if item and not item.fetching.done()]
                if found := self._by_id(snapshot, [m for pair in lists for m in models_in(*pair, only=model_id)]):
                    return found[model_id]
                if not pending or not wait(pending, self._limit + 1, FIRST_COMPLETED).done:
                    break
        return None

    def _by_id(self, snapshot: Snapshot, listed: list[Model]) -> dict[str, Model]:
        """Of several models with one id, a pipe's counts, then its owner's. An id without an owner gets one."""
        owners, saved = snapshot[ModelOwners], snapshot[SavedModels]
        listed = [model for model in listed if (model.origin.id, model.upstream_id) not in owners.parked]
        of_pipes = {model.id for model in listed if model.pipe}
        if new := [
            (model.origin, model.upstream_id)
            for model in listed
            if isinstance(model.origin, Provider) and model.id not in owners
            if model.id not in of_pipes and saved.base_of(model.id) == model.id
        ]:
            owners = self._owners.record(new)
        models: dict[str, Model] = {}
        for model in listed:
            if model.pipe or owners.connection_of(model.id) in ("", model.origin.id):
                models.setdefault(model.id, model)
        return models


def _all_origins(snapshot: Snapshot) -> list[Origin]:
    return [*snapshot[StoredPlugins].active("pipe"), *snapshot[Providers]]


def _origins_for(snapshot: Snapshot, model_id: str) -> list[Origin]:
    """Those that may serve this id."""
    pipe, owner = absence.pipe_for(snapshot, model_id), snapshot[ModelOwners].get(model_id)
    providers = [
        p for p in snapshot[Providers] if owner is None or (p.id == owner.connection_id and not owner.is_parked)
    ]
    return [pipe, *providers] if pipe and pipe.is_active else [*providers]
