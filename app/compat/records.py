"""The base of the records that the tables return."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(extra="allow", protected_namespaces=())
