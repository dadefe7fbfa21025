"""Reads what an admin pastes to add tool servers: an address, or the JSON that servers' READMEs give."""

import json
import re
import zlib
from typing import Any

from app.base.forms import checked, split_address
from app.engine.json_data import Json
from app.errors import PenstockError
from app.tool_servers.config import ServerConfig


def configs_in(text: str, kind: str, name: str) -> list[ServerConfig]:
    """`kind` and `name` count for an address."""
    text = text.removeprefix("\ufeff").strip()
    entries = _from_json(text) if text.startswith(("{", '"')) else [_from_address(text, kind, name)]
    return [checked(ServerConfig, entry | {"config": {"enable": True}}) for entry in entries]


def _from_address(url: str, kind: str, name: str) -> Json:
    try:
        parts = split_address(url)
    except ValueError as error:
        raise PenstockError(str(error)) from None
    info = _info(name or parts.hostname or "")
    if parts.path.lower().endswith((".json", ".yaml", ".yml")):
        return {"type": "openapi", "url": url, "info": info}
    return {"type": kind, "url": url, "path": "openapi.json" if kind == "openapi" else "", "info": info}


def _from_json(text: str) -> list[Json]:
    try:
        # Some READMEs leave out the outer braces.
        found: Any = json.loads(text if text[0] == "{" else f"{{{text}}}")
    except (ValueError, RecursionError) as error:
        raise PenstockError(f"This is not valid JSON: {error}.") from None
    # The second and third are VS Code's.
    for key in ("mcpServers", "mcp", "servers"):
        found = found[key] if isinstance(found.get(key), dict) else found
    if not found or not all(isinstance(entry, dict) for entry in found.values()):
        raise PenstockError('No server is named in this. It should look like {"mcpServers": {"name": {"command": …}}}.')
    return [_from_entry(name, entry) for name, entry in found.items()]


def _from_entry(name: str, entry: Json) -> Json:
    url = entry.get("url") or entry.get("serverUrl") or entry.get("httpUrl")
    if not (url or entry.get("command")):
        raise PenstockError(f"“{name}” has neither a “command” nor a “url”.")
    if entry.get("type") == "sse":
        raise PenstockError(f"“{name}” uses MCP's old SSE transport. Use its Streamable HTTP address, often at /mcp.")
    if placeholder := re.search(r"\$\{(input|env):[^}]*\}", json.dumps(entry)):
        raise PenstockError(f"Put the value itself in place of {placeholder[0]}.")
    kept = {key: entry.get(key) for key in ("command", "args", "env", "cwd", "headers")}
    return kept | {"type": "mcp", "url": url, "info": _info(name)}


def _info(name: str) -> Json:
    # Providers take only ASCII in a tool's name. Names that have none must still differ.
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:30]
    return {"id": plain or f"server_{zlib.crc32(ascii(name).encode()):08x}", "name": name[:200]}
