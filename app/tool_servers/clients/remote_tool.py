"""One tool of a server, with a name and a schema that providers accept."""

from typing import Any

from msgspec import Struct

from app.engine.json_data import Json, to_json
from app.engine.pipeline.tools.names import acceptable_name
from app.tool_servers.clients.schemas import BrokenSchema, converted, described, plain_parameters

MAX_SCHEMA_CHARS = 100_000


class RemoteTool(Struct):
    # The server's own.
    name: str
    description: str = ""
    parameters: Json = {}
    # By the name that the model is told, each argument's own.
    argument_names: dict[str, str] = {}
    asks_first: bool = False
    # Why it cannot be offered.
    problem: str = ""

    @classmethod
    def of(cls, name: str, description: object, schema: Any, document: Any) -> "RemoteTool":
        tool = cls(name, described(description) or name)
        try:
            plain = plain_parameters(schema, document)
            if len(to_json(plain)) > MAX_SCHEMA_CHARS:
                raise BrokenSchema("is too large")
        except BrokenSchema as error:
            tool.problem = f"Its schema {error}."
            return tool
        tool.argument_names = names_for(list(plain["properties"]))
        tool.parameters = {
            "type": "object",
            "properties": {told: plain["properties"][own] for told, own in tool.argument_names.items()},
            "required": [told for told, own in tool.argument_names.items() if own in plain["required"]],
        }
        return tool

    def arguments(self, sent: Json) -> Json:
        """As the server wants them. Models send null for what they mean to leave out."""
        properties, required = self.parameters["properties"], self.parameters["required"]
        return {
            self.argument_names.get(name, name): converted(value, properties.get(name, {}))
            for name, value in sent.items()
            if value is not None or name in required
        }


def names_for(own_names: list[str], prefix: str = "") -> dict[str, str]:
    """By the name that the model is told, each own name. One that needs no change is never changed for another."""
    unchanged = {prefix + own for own in own_names if acceptable_name(prefix + own) == prefix + own}
    taken, names = set(unchanged), {}
    for own in dict.fromkeys(own_names):
        told = prefix + own if prefix + own in unchanged else acceptable_name(prefix + own, taken)
        taken.add(told)
        names[told] = own
    return names
