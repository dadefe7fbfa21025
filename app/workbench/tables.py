"""The tables of traces, outages and the metrics' totals."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.base.tables import Base
from app.engine.json_data import Json


class StoredTrace(Base):
    __tablename__ = "trace"
    id: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str] = mapped_column(ForeignKey("account.id", ondelete="CASCADE"))
    chat_id: Mapped[str | None] = mapped_column(ForeignKey("chat.id", ondelete="CASCADE"), index=True)
    message_id: Mapped[str] = mapped_column(index=True)
    model_id: Mapped[str]
    error: Mapped[str | None]
    data: Mapped[Json] = mapped_column(deferred=True)
    created_at: Mapped[float] = mapped_column(index=True)


class Outage(Base):
    """A connection, an embedding model or a plugin whose last calls have all failed."""

    __tablename__ = "outage"
    # "connection", "embeddings", "function" or "tool".
    kind: Mapped[str] = mapped_column(primary_key=True)
    subject_id: Mapped[str] = mapped_column(primary_key=True)
    count: Mapped[int]
    cause: Mapped[str]
    trace_id: Mapped[str]
    began_at: Mapped[float]
    last_at: Mapped[float]


class Counter(Base):
    """A running total for /metrics, which all processes add to."""

    __tablename__ = "counter"
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float]
