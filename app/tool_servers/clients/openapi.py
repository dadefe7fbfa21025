"""A connection to an OpenAPI server: fetches its document, and sends calls as HTTP requests."""

import re
from urllib.parse import urljoin, urlsplit

from app.engine import threads
from app.engine.json_data import Json
from app.engine.pipeline.tools.results import ToolResult
from app.engine.providers import transport
from app.engine.providers.download import REDIRECTS, download
from app.engine.stop import Stop, wait_for
from app.errors import PenstockError, TooLarge
from app.tool_servers.clients.connection import (
    MAX_ANSWER_BYTES,
    TOO_LARGE,
    Connection,
    Listener,
    ServerFailed,
    attach,
)
from app.tool_servers.clients.openapi_document import Operation, parse, tools_in
from app.tool_servers.clients.remote_tool import RemoteTool

# Its method, address, headers and body.
_Request = tuple[str, str, dict[str, str], bytes | None]


class OpenApiConnection(Connection):
    _base_url: str
    _operations: dict[str, Operation]
    # The last document, and the tools that were read from it.
    _known: tuple[bytes, list[RemoteTool]] | None = None

    def _list_tools(self) -> list[RemoteTool]:
        config = self.config
        content = config.spec.encode() if config.spec_type == "json" else self._fetch()
        if not self._known or self._known[0] != content:
            found = tools_in(document := parse(content))
            base_url = config.url if config.path or config.spec_type == "json" else _server_in(document, config.url)
            self._base_url = base_url.rstrip("/")
            self._operations = {tool.name: operation for tool, operation in found}
            self._known = content, [tool for tool, _ in found]
        return self._known[1]

    def _fetch(self) -> bytes:
        url, path = self.config.url, self.config.path
        address = urljoin(f"{url.rstrip('/')}/", path.lstrip("/")) if path else url
        try:
            return download(
                address, MAX_ANSWER_BYTES, self.headers if urlsplit(address)[:2] == urlsplit(url)[:2] else {}
            )[0]
        except TooLarge:
            raise ServerFailed(TOO_LARGE) from None
        except PenstockError as error:
            raise ServerFailed(str(error).removeprefix("The address ")) from None

    def _call(self, tool: RemoteTool, arguments: Json, listener: Listener) -> ToolResult:
        if (operation := self._operations.get(tool.name)) is None:
            raise ServerFailed("no longer has this tool")
        required = [tool.argument_names[name] for name in tool.parameters["required"]]
        if missing := [name for name in required if arguments.get(name) is None and name in operation.parameters]:
            raise PenstockError(f"The call lacks a required argument: {', '.join(missing)}.")
        path, headers, body = operation.request(arguments)
        request = operation.method, self._base_url + path, headers | self.headers, body
        ended = Stop()
        try:
            running = threads.submit(lambda: _send(tool.name, request, listener.seconds_left() + 1, ended))
            return wait_for(running, listener.stop, listener.seconds_left)
        finally:
            ended.set()


def _send(name: str, request: _Request, seconds: float, stop: Stop, redirects: int = REDIRECTS) -> ToolResult:
    try:
        with transport.exchange(*request, seconds, stop) as response:
            content = bytearray()
            while piece := response.read_some():
                content += piece
                if len(content) > MAX_ANSWER_BYTES:
                    raise ServerFailed(TOO_LARGE)
        following = _redirected(request, response)
    except transport.TransportError as error:
        raise ServerFailed(str(error)) from None
    except ValueError as error:
        raise ServerFailed(f"redirects to no address: {error}") from None
    if following and redirects:
        return _send(name, following, seconds, stop, redirects - 1)
    status, content_type = f"{response.status} {response.reason}", response.headers.get("content-type", "")
    if response.status >= 300:
        return ToolResult(f"Error: The server answered {status}: {content.decode(errors='replace')}", failed=True)
    result = ToolResult(status)
    if content and re.search("^$|^text/|json|xml|yaml", content_type):
        result.text = _decoded(bytes(content), content_type)
    elif content:
        result.text = attach(result, bytes(content), content_type.partition(";")[0].strip(), name)
    return result


def _redirected(request: _Request, response: transport.Response) -> _Request | None:
    """Only within the server, since the key goes along."""
    method, url, headers, body = request
    if not (location := response.redirect):
        return None
    if urlsplit(target := urljoin(url, location))[:2] != urlsplit(url)[:2]:
        raise ServerFailed(f"redirects to another server: {urlsplit(target).scheme}://{urlsplit(target).hostname}")
    return (method, target, headers, body) if response.status in (307, 308) else ("GET", target, headers, None)


def _decoded(content: bytes, content_type: str) -> str:
    try:
        return content.decode(content_type.partition("charset=")[2].strip('" ') or "utf-8", errors="replace")
    except LookupError:
        return content.decode(errors="replace")


def _server_in(document: Json, address: str) -> str:
    """Where calls go if the admin gave only the document's address. The key goes to no other host than that."""
    servers = document.get("servers")
    named = [str(item.get("url")) for item in servers if isinstance(item, dict)] if isinstance(servers, list) else []
    urls = [urljoin(address, url) for url in named or ["."]]
    if own := [url for url in urls if urlsplit(url)[:2] == urlsplit(address)[:2] and "{" not in url]:
        return own[0]
    raise ServerFailed(
        f"names another place for its calls: {urls[0][:200]}. Enter that as its address, and the present address as"
        " its document"
    )
