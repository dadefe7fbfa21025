"""Adds up what the replies in a folder's chats have used and cost, for its owner."""

import functools

from msgspec import Struct
from sqlalchemy import select

from app.base.database.sessions import Database
from app.base.snapshot import Snapshot
from app.chats import Chat, Message
from app.engine.pipeline.model.usage import Charge
from app.engine.providers.client import Provider
from app.errors import PenstockError
from app.folders.tables import Folder
from app.models import Catalog
from app.spending import cost_of, tokens_of


class FolderCost(Struct):
    replies: int = 0
    tokens_read: int = 0
    tokens_written: int = 0
    dollars: float = 0
    # Replies whose model has no price, or reported no tokens.
    unpriced: int = 0


def folder_cost(database: Database, catalog: Catalog, snapshot: Snapshot, folder: Folder) -> FolderCost:
    """At today's prices, unless the provider named one. Copied and imported replies have no worker, and are free."""

    @functools.cache
    def origin(model_id: str) -> tuple[str, Provider | None]:
        try:
            model = catalog.find(snapshot, model_id)
        except PenstockError:
            return "", None
        return model.upstream_id, model.origin if isinstance(model.origin, Provider) else None

    query = select(Message.model_id, Message.answer["usage"]).join(Chat).where(Message.worker.is_not(None))
    with database.read() as session:
        rows = session.execute(query.where(Chat.folder_id == folder.id, Chat.user_id == folder.user_id)).all()
    total = FolderCost(replies=len(rows))
    for model_id, usage in rows:
        tokens = tokens_of(charge := Charge(model_id, *origin(model_id), {}, usage or {}))
        if tokens.is_estimate:
            total.unpriced += 1
            continue
        cost = cost_of(snapshot, charge, tokens)
        total.tokens_read += tokens.input
        total.tokens_written += tokens.output
        total.dollars += cost or 0
        total.unpriced += cost is None
    return total
