"""The base class of all tables, and the tables that belong to no feature. A change to a table needs a migration."""

import time
import uuid
from typing import Any, ClassVar, Literal

from sqlalchemy import (
    JSON,
    Double,
    MetaData,
    Text,
    TypeDecorator,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, registry

from app.engine.json_data import Json, storable


def new_id() -> str:
    return str(uuid.uuid4())


class SafeText(TypeDecorator[str]):
    """Text without NUL, which PostgreSQL refuses, and without half a surrogate pair, which both databases refuse."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: object) -> str | None:
        return value and storable(value).replace("\0", "\ufffd")


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {str: SafeText, float: Double, Json: JSON, list[str]: JSON}

    def __init_subclass__(cls) -> None:
        # A first query prepares all classes of its registry. None has a relationship, so each can wait for its own.
        cls._sa_registry = registry(metadata=cls.metadata, type_annotation_map=cls.type_annotation_map)
        super().__init_subclass__()


class Snapshotted:
    """A change to one of these rows makes every process take a new snapshot."""

    # If so, no snapshot can lack a new row, and adding one takes none.
    is_read_on_first_use: ClassVar[bool] = False


class Timestamped:
    created_at: Mapped[float] = mapped_column(default=time.time)
    updated_at: Mapped[float] = mapped_column(default=time.time)


class Revision(Base):
    __tablename__ = "revision"
    id: Mapped[int] = mapped_column(primary_key=True)
    number: Mapped[int]


class Setting(Base, Snapshotted):
    __tablename__ = "setting"
    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class Job(Base, Timestamped):
    """Background work. `jobs.py` runs it."""

    __tablename__ = "job"

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    state: Mapped[Literal["waiting", "running", "done", "failed"]] = mapped_column(Text, index=True)
    payload: Mapped[Json]
    # The newest lines that the work has reported.
    progress: Mapped[list[str]] = mapped_column(default=list)
    result: Mapped[Json] = mapped_column(default=dict)
    error: Mapped[str] = mapped_column(default="")
    attempts: Mapped[int] = mapped_column(default=0)

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed")
