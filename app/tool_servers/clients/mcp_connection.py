"""One person's session with one MCP server, through the official SDK."""

import asyncio
import functools
import math
import os
import socket
import ssl
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any, TypeVar

import anyio
import httpx2
import mcp_types as types
from mcp import Client
from mcp.client.oauth import AuthorizationRequiredError
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from msgspec import Struct
from pydantic import ValidationError

from app.engine import threads
from app.engine.json_data import Json
from app.engine.pipeline.tools.results import ToolResult
from app.engine.stop import Stop, Stopped, wait_for
from app.errors import InvalidFields
from app.tool_servers.clients.connection import (
    MAX_LISTED_TOOLS,
    TOO_LARGE,
    TOO_MANY_TOOLS,
    Connection,
    Listener,
    NotDelivered,
    ServerFailed,
    SignInNeeded,
)
from app.tool_servers.clients.elicitation import elicit
from app.tool_servers.clients.event_loop import EventLoop
from app.tool_servers.clients.mcp_results import read_result
from app.tool_servers.clients.mcp_transports import AnswerTooLarge, Command, over_http
from app.tool_servers.clients.remote_tool import RemoteTool
from app.tool_servers.config import ServerConfig

T = TypeVar("T")
# Long enough for npx or uvx to download a server.
OPENING_SECONDS = 120
IDLE_CHECK_SECONDS = 60
MAX_OPEN_QUESTIONS = 8


class _Request(Struct):
    """What the SDK's callbacks need to know of the request that they belong to."""

    listener: Listener | None = None
    # Of the last POST.
    response: httpx2.Response | None = None


_request: ContextVar[_Request | None] = ContextVar("penstock_mcp_request", default=None)


class McpConnection(Connection):
    def __init__(self, config: ServerConfig, headers: dict[str, str], auth: httpx2.Auth | None, loop: EventLoop):
        self._auth, self._loop = auth, loop
        self._command = Command(config) if config.command else None
        self._client: Future[Client] = Future()
        self._closing, self._questions = Stop(), asyncio.Semaphore(MAX_OPEN_QUESTIONS)
        super().__init__(config, headers)
        loop.start(self._keep_open)

    def close(self) -> None:
        super().close()
        self._closing.set()

    async def _keep_open(self) -> None:
        """The SDK wants one task to open and close a session."""
        _request.set(opening := _Request())
        closed, loop = asyncio.Event(), asyncio.get_running_loop()

        def close() -> None:
            closed.set()
            if not self._client.done():
                limit.cancel()

        try:
            with (
                anyio.fail_after(OPENING_SECONDS) as limit,
                self._closing.calling(lambda: loop.call_soon_threadsafe(close)),
            ):
                async with self._new_client() as client:
                    limit.deadline = math.inf
                    self._client.set_result(client)
                    while not (closed.is_set() or self.is_idle):
                        with anyio.move_on_after(IDLE_CHECK_SECONDS):
                            await closed.wait()
                    self.close()
        except Exception as error:  # noqa: BLE001 - whoever waits for the session gets it
            if not self._client.done():
                self._client.set_exception(await threads.off_loop(functools.partial(self._failure, error, opening)))
        finally:
            self.is_dead = True
            self._client.cancel()

    def _new_client(self) -> Client:
        return Client(
            self._command.running(self._ended)
            if self._command
            else over_http(self.config.url, self.headers, self._auth, _note_response),
            client_info=types.Implementation(name="Penstock", version=version("penstock")),
            elicitation_callback=self._elicit,
            message_handler=self._hear,
            # A result that breaks its own schema is still of use to a model.
            validate_tool_results=False,
            cache=None,
        )

    def _ended(self) -> None:
        self.is_dead = True
        if self._client.done():
            self.close()

    def _list_tools(self) -> list[RemoteTool]:
        async def pages(client: Client) -> list[types.Tool]:
            tools, cursor = list[types.Tool](), None
            async with asyncio.timeout(OPENING_SECONDS):
                while client.server_capabilities.tools is not None and len(tools) <= MAX_LISTED_TOOLS:
                    page = await client.list_tools(cursor=cursor)
                    tools += page.tools
                    if not (page.tools and (cursor := page.next_cursor)):
                        break
            return tools

        listed = self._run(pages, None)
        if len(listed) > MAX_LISTED_TOOLS:
            raise ServerFailed(TOO_MANY_TOOLS)
        tools = [RemoteTool.of(tool.name, tool.description, tool.input_schema, tool.input_schema) for tool in listed]
        for tool, original in zip(tools, listed, strict=True):
            tool.asks_first = not (original.annotations and original.annotations.read_only_hint)
        return tools

    def _call(self, tool: RemoteTool, arguments: Json, listener: Listener) -> ToolResult:
        async def progress(progress: float, total: float | None, message: str | None) -> None:
            listener.progress(message or f"{progress:g}{f' of {total:g}' if total else ''}")

        return read_result(self._run(lambda client: client.call_tool(tool.name, arguments, None, progress), listener))

    def _run(self, work: Callable[[Client], Awaitable[T]], listener: Listener | None) -> T:
        request = _Request(listener)

        async def run() -> T:
            _request.set(request)
            return await work(client)

        try:
            client = self._client.result()
            if self._closing.is_set:
                raise NotDelivered("was disconnected")
            running = self._loop.start(run)
            try:
                return wait_for(running, listener.stop, listener.seconds_left) if listener else running.result()
            finally:
                # The SDK then tells the server.
                running.cancel()
        except Exception as error:
            if isinstance(error, ServerFailed | Stopped) or (listener and isinstance(error, TimeoutError)):
                raise
            failure = self._failure(error, request)
            if isinstance(failure, NotDelivered):
                self.close()
            raise failure from None

    def _failure(self, error: BaseException, request: _Request) -> ServerFailed:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, AuthorizationRequiredError):
            return SignInNeeded(error.challenge)
        if isinstance(error, ConnectionClosedError) and error.__cause__:
            error = error.__cause__
        if isinstance(error, MCPError) and request.response and request.response.status_code >= 300:
            return _refusal(request.response, error)
        if self._command and isinstance(error, OSError) and not isinstance(error, TimeoutError):
            return ServerFailed(f"cannot be started: {error.strerror} ({error.filename or self.config.command})")
        if self._command and isinstance(error, ConnectionClosedError):
            return ServerFailed(f"has ended. Its last output: {self._command.last_output() or 'none'}")
        return _explained(error)

    async def _elicit(self, context: Any, params: types.ElicitRequestParams) -> types.ElicitResult:
        """Over stdio, older servers do not say which call they ask for. All calls here are one person's."""
        request = _request.get()
        listener = (request and request.listener) or next(reversed(self.listeners), None)
        if listener is None or self._questions.locked():
            return types.ElicitResult(action="cancel")
        async with self._questions:
            return await elicit(params, listener.ask)

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self.list_again()


async def _note_response(response: httpx2.Response) -> None:
    if (request := _request.get()) and response.request.method == "POST":
        request.response = response


def _refusal(response: httpx2.Response, error: MCPError) -> ServerFailed:
    status = f"answered {response.status_code} {response.reason_phrase}"
    # The specification says 404 for a session that is gone, and many servers say 400.
    if response.status_code in (400, 404) and "Mcp-Session-Id" in response.request.headers:
        return NotDelivered(f"{status}: {error.message}")
    if response.status_code in (401, 403):
        return ServerFailed(f"{status}. It wants another key, or a sign-in")
    if response.status_code in (404, 405):
        return ServerFailed(f"{status}. Its address for Streamable HTTP often ends in /mcp")
    return ServerFailed(f"{status}: {error.message}")


def _explained(error: BaseException) -> ServerFailed:
    match error:
        case httpx2.ConnectError():
            return NotDelivered(_why_unreachable(error))
        case httpx2.ConnectTimeout():
            return NotDelivered("cannot be reached: connecting timed out")
        case AnswerTooLarge():
            return ServerFailed(TOO_LARGE)
        case TimeoutError():
            return ServerFailed(f"did not answer within {OPENING_SECONDS} s")
        case ValidationError():
            return ServerFailed(f"sent something that MCP does not allow: {str(InvalidFields.of(error))[:300]}")
        case CancelledError() | Stopped():
            return ServerFailed("was disconnected")
        case MCPError():
            return ServerFailed(f"gave an error: {error.message[:2000]}")
    return ServerFailed(f"could not be asked: {str(error)[:2000] or type(error).__name__}")


def _why_unreachable(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause
        if isinstance(error, ssl.SSLError):
            return f"failed the TLS check: {error}"
        if isinstance(error, socket.gaierror):
            return "cannot be reached: its host name was not found"
        if isinstance(error, OSError) and error.errno:
            return f"cannot be reached: {os.strerror(error.errno)}"
    return "cannot be reached: no connection"
