"""Parses Python files and Open WebUI's exports into plugins, for Import and the commands. It runs none of them."""

import ast
import json
import re
from importlib.util import decode_source
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from app.engine.json_data import Json, storable
from app.engine.providers.download import download
from app.engine.runtime.errors import LoadError
from app.engine.runtime.source import syntax
from app.engine.runtime.source.helpers import with_helpers
from app.engine.runtime.source.manifest import read_manifest
from app.errors import PenstockError
from app.plugins.sources import id_from

MAX_PLUGINS = 150

_GITHUB_PAGE = re.compile(r"https?://(?:www\.)?github\.com/([^/]+/[^/]+)/(blob|raw|tree)/([^?#]+).*")


class ImportedPlugin(Struct):
    id: str
    name: str
    content: str
    meta: Json = {}
    valves: Json = {}
    # What Penstock's own exports add. None in Open WebUI's.
    penstock: Json | None = None
    problem: str = ""


def source_in(data: bytes) -> str:
    """As Python reads a file: UTF-8, unless its first lines say otherwise."""
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeError):
        raise PenstockError("It is not UTF-8 text. Save it as UTF-8.") from None


def from_source(file_name: str, source: str) -> ImportedPlugin:
    stem, title = PurePosixPath(file_name).stem, read_manifest(source).values.get("title", "")
    return _checked(
        ImportedPlugin(id_from(stem if stem not in ("main", "__init__", "") else title or stem), title or stem, source)
    )


def from_path(path: Path) -> ImportedPlugin:
    """A file with the helper modules that it imports from beside it. PLUGINS_DIR and the commands read files so."""

    def read_helper(name: str) -> str | None:
        helper = path.with_name(f"{name}.py")
        try:
            return source_in(helper.read_bytes()) if helper.is_file() else None
        except PenstockError as error:
            raise PenstockError(f"In {helper.name}: {error}") from None

    found = from_source(path.name, source_in(path.read_bytes()))
    if not found.problem:
        found.content = with_helpers(found.content, read_helper)
    return found


def is_plugin_file(name: str) -> bool:
    return name.endswith(".py") and not name.startswith((".", "_", "test_", "conftest."))


def from_file(name: str, data: bytes) -> list[ImportedPlugin]:
    try:
        start = data[:400].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")[:1]
        if start == b"<":
            raise PenstockError("It is a web page. Use the address of the raw file, or download the plugin first.")
        if name.lower().endswith(".json") or start in (b"[", b"{"):
            return _from_export(data)
        return [from_source(name, source_in(data))]
    except PenstockError as error:
        raise PenstockError(f"“{name}” cannot be imported. {error}") from None


def from_address(url: str, limit: int) -> list[ImportedPlugin]:
    url = raw_address(url.strip())
    content, _ = download(url, limit)
    return from_file(unquote(urlsplit(url).path.rpartition("/")[2]) or url, content)


def raw_address(url: str) -> str:
    """For a page on GitHub, its file. For a folder there, its main.py."""
    if (page := _GITHUB_PAGE.fullmatch(url)) is None:
        return url
    path = f"{page[3].rstrip('/')}/main.py" if page[2] == "tree" else page[3]
    return f"https://raw.githubusercontent.com/{page[1]}/{path}"


def _from_export(data: bytes) -> list[ImportedPlugin]:
    try:
        export = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise PenstockError(f"It is not valid JSON: {error}.") from None
    items = export if isinstance(export, list) else [export]
    if not 0 < len(items) <= MAX_PLUGINS:
        raise PenstockError(f"It has {len(items)} entries, and an import takes 1 to {MAX_PLUGINS}.")
    found = [_from_entry(number, item) for number, item in enumerate(items, 1)]
    if not any(item.content for item in found):
        raise PenstockError("It is no export of functions or tools: none of its entries has a “content”.")
    return found


def _from_entry(number: int, item: Any) -> ImportedPlugin:
    match item:
        case {"function": dict(inner)} | {"tool": dict(inner)}:
            return _from_entry(number, {key: value for key, value in inner.items() if key not in ("function", "tool")})
        case {"content": str(content)}:
            name = storable(str(item.get("name") or item.get("id") or f"Entry {number}"))
            meta, valves = (value if isinstance(value := item.get(key), dict) else {} for key in ("meta", "valves"))
            own = item["penstock"] if isinstance(item.get("penstock"), dict) else None
            # To Open WebUI null is the default. To Penstock it is an emptied valve.
            valves = {key: value for key, value in valves.items() if value is not None or own is not None}
            plugin_id = id_from(str(item.get("id") or name))
            return _checked(ImportedPlugin(plugin_id, name, storable(content), meta, valves, own))
    return ImportedPlugin("", f"Entry {number}", "", problem="It has no “content”.")


def _checked(found: ImportedPlugin) -> ImportedPlugin:
    try:
        tree = syntax.parse(found.content)
    except LoadError as error:
        found.problem = str(error)
        return found
    names = {getattr(node, "name", None) or getattr(node, "id", None) for node in ast.walk(tree)}
    if names.isdisjoint({*syntax.FUNCTION_CLASSES, syntax.TOOLKIT_CLASS}):
        found.problem = "It has no class named Pipe, Filter, Action, Event or Tools."
    return found
