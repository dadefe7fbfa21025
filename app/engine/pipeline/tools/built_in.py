"""A source of tools that Penstock itself provides, such as those of web search and memory."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import Struct
from pydantic import BaseModel, ValidationError

from app.engine.json_data import Json, plain_copy
from app.engine.pipeline.tools.results import ToolResult, read_result
from app.engine.pipeline.tools.source import ToolContext, function_for
from app.engine.runtime.schema import tidy
from app.errors import InvalidFields


class BuiltInTools(Struct, eq=False):
    id: str
    # By name: the model of its arguments, whose docstring describes the tool, and the function that is given them.
    tools: dict[str, tuple[type[BaseModel], Callable[[Any, ToolContext], object]]]
    plugin: None = None

    def specs(self) -> list[Json]:
        return [plain_copy(_spec(form)) | {"name": name} for name, (form, _) in self.tools.items()]

    def start(self, name: str, arguments: Json, context: ToolContext) -> Callable[[], ToolResult]:
        form, function = self.tools[name]
        try:
            values = form.model_validate({key: value for key, value in arguments.items() if value is not None})
        except ValidationError as error:
            raise InvalidFields.of(error) from None
        return lambda: read_result(function(values, context), context.max_result_chars)

    def as_function(self, name: str, context: ToolContext) -> Callable[..., Awaitable[Any]]:
        return function_for(self, name, context)


@functools.cache
def _spec(form: type[BaseModel]) -> Json:
    schema = tidy(form.model_json_schema())
    return {"description": schema.pop("description"), "parameters": {"required": []} | schema}
