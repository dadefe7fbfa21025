"""Says why a model that no list has is missing. The catalog calls this, for errors and for the chat page."""

from typing import Literal

from msgspec import Struct

from app.base.snapshot import Snapshot
from app.engine.runtime.loaded import Key
from app.models.connections import Providers
from app.models.listed import Origin
from app.models.listings import Listing
from app.models.renaming import usual_id
from app.models.tables import ModelOwners
from app.plugins import StoredPlugin, StoredPlugins


class Absence(Struct, frozen=True):
    # Only a model that is down comes back without an admin.
    cause: Literal["down", "deleted", "closed"]
    text: str


def explain(snapshot: Snapshot, model_id: str, lists: list[tuple[Origin, Listing | None]]) -> Absence:
    """`lists` are those of the origins that may serve the id. The text is empty if nothing is known of it."""
    providers, owners, pipe = snapshot[Providers], snapshot[ModelOwners], pipe_for(snapshot, model_id)
    problems = {origin.id: text for origin, listing in lists if (text := problem_of(origin, listing))}
    if owner := owners.get(model_id):
        if (provider := providers.by_id.get(owner.connection_id)) is None:
            return Absence("deleted", f"Its connection, “{providers.removed.get(owner.connection_id)}”, was deleted.")
        if provider.id in problems:
            return Absence("down", problems[provider.id])
        if owner.is_parked and usual_id(owner, providers):
            return Absence("deleted", f"Another model has taken its id. Connection “{provider.name}” needs a prefix.")
        return Absence("deleted", f"Connection “{provider.name}” no longer offers it.")
    if pipe and pipe.load_error:
        return Absence("down", f"Pipe “{pipe.name}” could not be loaded. {pipe.load_error}")
    if pipe and not pipe.is_active:
        return Absence("deleted", f"Pipe “{pipe.name}” is switched off.")
    # A connection that has listed its models before is known not to have had this one.
    known = {owner.connection_id for owner in owners.values()}
    causes = [text for origin_id, text in problems.items() if origin_id not in known]
    return Absence("down" if causes else "deleted", " ".join(causes))


def problem_of(origin: Origin, listing: Listing | None) -> str | None:
    if listing and listing.fetched_at is None:
        return listing.problem or f"“{origin.name}” has not sent its models yet."
    return listing.problem if listing else None


def pipe_for(snapshot: Snapshot, model_id: str) -> StoredPlugin | None:
    """The pipe whose id begins this one, whether it is on or off."""
    plugin = snapshot[StoredPlugins].get(Key("function", model_id.partition(".")[0]))
    return plugin if plugin and plugin.type == "pipe" else None
