"""Reads and adds up the token counts that providers and pipes report."""

from typing import Any

from msgspec import Struct

from app.engine.json_data import Json
from app.engine.providers.client import Provider

_NAMES = (("prompt_tokens", "input_tokens", "prompt_eval_count"), ("completion_tokens", "output_tokens", "eval_count"))


class Charge(Struct, eq=False):
    """One call to a model, as far as it decides the cost. `app/spending` gives it a price."""

    model_id: str
    upstream_id: str
    # None for a pipe.
    provider: Provider | None
    request: Json
    # As the model reported it. Without that, tokens are estimated from the request and `output_chars`.
    usage: Json = {}
    output_chars: int = 0
    # Set for a call that failed before its first word, and for a pipe that only passed on what other calls cost.
    is_free: bool = False


def is_passed_on(usage: Json, nested: list[Json]) -> bool:
    """Whether a pipe's usage is only that of the models that it asked, which are counted themselves."""
    counts = [tokens_in(inner) for inner in nested]
    return bool(nested) and tokens_in(usage) in ([0, 0], *counts, [sum(column) for column in zip(*counts, strict=True)])


def tokens_in(usage: Json) -> list[int]:
    """Input and output, under the names that providers and pipes use."""
    counts = ([usage.get(name) for name in names] for names in _NAMES)
    return [next((int(n) for n in found if isinstance(n, int | float) and 0 <= n < 1e12), 0) for found in counts]


def summed(total: Any, more: Any) -> Any:
    """Usage over several rounds."""
    if isinstance(total, dict) and isinstance(more, dict):
        return total | {key: summed(total.get(key), value) for key, value in more.items()}
    if isinstance(total, int | float) and isinstance(more, int | float) and not isinstance(more, bool):
        return total + more
    return total if more is None else more
