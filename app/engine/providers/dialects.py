"""The table of what each provider takes and refuses, which `client.py` and the Connections page
read.

`lessons.py` amends a dialect for a model that turns out to differ.
"""

import functools
import re
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

# The delta key for reasoning that only its maker can read. It holds JSON lines, so that deltas join as text does.
PROVIDER_DATA = "provider_data"

# The modules in `formats/`, which write requests and read answers.
WireFormat = Literal["chat", "responses", "anthropic", "ollama"]
WIRE_FORMATS: dict[WireFormat, str] = {
    "chat": "Chat Completions",
    "responses": "OpenAI's Responses API",
    "anthropic": "Anthropic's Messages API",
    "ollama": "Ollama's own API",
}


class Dialect(Struct, frozen=True):
    title: str
    # What the Connections page fills in, and a pattern for the `host:port` by which the provider is recognised.
    address: str = ""
    host: str = ""
    format: WireFormat = "chat"
    is_azure: bool = False
    # What the address must end in for OpenAI's formats, where the provider's own address does not.
    openai_path: str = ""
    # Whether Chat Completions is there as well, for a request that its own format cannot carry.
    also_chat: bool = False
    # Whether an admin has chosen the format, so that no lesson may change it.
    is_format_chosen: bool = False
    # What a request with tools needs, on a model that does not reason and call tools through Chat Completions.
    tools_need: Literal["", "responses", "no reasoning"] = ""

    renamed: dict[str, str] = {}
    # Parameters and message fields that Penstock would add, but must not.
    refused: frozenset[str] = frozenset()
    # For the formats in which a request must name a limit.
    default_max_tokens: int = 32_000

    # The provider's own fields that go back to it on the messages that it made. None stands for all that it sent.
    returned_fields: frozenset[str] | None = None
    needs_reasoning_content: bool = False
    needs_thought_signature: bool = False
    needs_short_call_ids: bool = False
    takes_images: bool = True
    takes_system: Literal["anywhere", "first", "never"] = "anywhere"
    takes_tool_messages: Literal["always", "with tools", "never"] = "always"


TO_COMPLETION_TOKENS = {"max_tokens": "max_completion_tokens"}
TO_MAX_TOKENS = {"max_completion_tokens": "max_tokens"}

DIALECTS = {
    "openai": Dialect(
        "OpenAI",
        "https://api.openai.com/v1",
        r"(\w+\.)?api\.openai\.com:\d*",
        format="responses",
        also_chat=True,
        renamed=TO_COMPLETION_TOKENS,
        returned_fields=frozenset({PROVIDER_DATA}),
    ),
    "azure": Dialect(
        "Azure OpenAI",
        "https://RESOURCE.openai.azure.com/openai/v1",
        r".+\.(openai|cognitiveservices)\.azure\.(com|us|cn):\d*",
        is_azure=True,
        renamed=TO_COMPLETION_TOKENS,
        returned_fields=frozenset({PROVIDER_DATA}),
    ),
    "anthropic": Dialect(
        "Anthropic",
        "https://api.anthropic.com/v1",
        r"api\.anthropic\.com:\d*",
        format="anthropic",
        openai_path="/v1",
        takes_tool_messages="with tools",
    ),
    "gemini": Dialect(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        r"generativelanguage\.googleapis\.com:\d*",
        returned_fields=frozenset({"extra_content"}),
        needs_thought_signature=True,
    ),
    "mistral": Dialect(
        "Mistral",
        "https://api.mistral.ai/v1",
        r"(api|codestral)\.mistral\.ai:\d*",
        renamed=TO_MAX_TOKENS | {"seed": "random_seed"},
        refused=frozenset({"stream_options"}),
        returned_fields=frozenset(),
        needs_short_call_ids=True,
    ),
    "groq": Dialect(
        "Groq", "https://api.groq.com/openai/v1", r"api\.groq\.com:\d*", returned_fields=frozenset({"reasoning"})
    ),
    "deepseek": Dialect(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        r"api\.deepseek\.com:\d*",
        renamed=TO_MAX_TOKENS,
        returned_fields=frozenset({"reasoning_content"}),
        needs_reasoning_content=True,
    ),
    "openrouter": Dialect(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        r"(\w+\.)?openrouter\.ai:\d*",
        returned_fields=frozenset({"reasoning", "reasoning_details"}),
    ),
    "ollama": Dialect(
        "Ollama", "http://localhost:11434", r".+:11434|ollama\.com:\d*", format="ollama", openai_path="/v1"
    ),
    # What these three take depends on the model's chat template, so it is learned from their refusals.
    "llama.cpp": Dialect("llama.cpp", "http://localhost:8081/v1"),
    "vllm": Dialect("vLLM", "http://localhost:8000/v1"),
    "lmstudio": Dialect("LM Studio", "http://localhost:1234/v1", r".+:1234", renamed=TO_MAX_TOKENS),
    "chat": Dialect("Another server"),
}


@functools.lru_cache(maxsize=256)
def dialect_of(address: str) -> str:
    """The name of the dialect that an address suggests."""
    host = urlsplit(address).netloc.rpartition("@")[2].lower()
    host += "" if re.search(r":\d+$", host) else ":"
    return next((name for name, dialect in DIALECTS.items() if re.fullmatch(dialect.host, host)), "chat")


def in_format(dialect: Dialect, wire_format: WireFormat) -> Dialect:
    """The dialect with the format that an admin has chosen."""
    takes_tools = "with tools" if wire_format == "anthropic" else dialect.takes_tool_messages
    return replace(dialect, format=wire_format, is_format_chosen=True, also_chat=False, takes_tool_messages=takes_tools)
