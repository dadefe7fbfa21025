"""The wire formats, one to a module. `request.py` imports each when a connection first needs
it.
"""

import functools
import importlib
from collections.abc import Iterator
from typing import Protocol, cast

from app.engine.json_data import Json
from app.engine.providers.dialects import Dialect
from app.engine.providers.transport import Response

# Parameters of Chat Completions that the Responses API lacks.
CHAT_ONLY = frozenset(
    {
        *("stop", "seed", "n", "frequency_penalty", "presence_penalty", "logit_bias", "logprobs", "top_logprobs"),
        *("audio", "modalities", "prediction", "web_search_options", "functions", "function_call"),
    }
)


class Format(Protocol):
    PATH: str

    def request(self, body: Json, dialect: Dialect, from_stored_chat: bool) -> Json:
        """The request in this format. It may change the top level of `body`, and nothing below."""

    def frames(self, response: Response) -> Iterator[Json]:
        """The answer as OpenAI chunks, or as one whole completion."""


@functools.cache
def load(name: str) -> Format:
    return cast(Format, importlib.import_module(f"{__name__}.{name}"))
