"""The two ways to an MCP server, Streamable HTTP and a command's stdin and stdout, with Penstock's limits."""

import logging
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from app.engine import threads
from app.engine.providers.transport.sockets import CONNECT_SECONDS
from app.tool_servers.clients.connection import MAX_ANSWER_BYTES, TOO_LARGE
from app.tool_servers.config import ServerConfig

KEPT_OUTPUT_BYTES = 1000

# They log addresses, session ids and whole messages, which may hold keys or a member's words. Failures reach the trace.
for _library in ("httpx2", "mcp.client", "mcp.shared"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


class AnswerTooLarge(httpx2.RequestError):
    pass


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            if (size := size + len(piece)) > MAX_ANSWER_BYTES:
                raise AnswerTooLarge(TOO_LARGE)
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()


@asynccontextmanager
async def over_http(
    url: str, headers: dict[str, str], auth: httpx2.Auth | None, heard: Callable[[httpx2.Response], Awaitable[None]]
) -> AsyncIterator[Any]:
    async def limit(response: httpx2.Response) -> None:
        # A small answer can unpack to any size, which is why none was asked for.
        if response.headers.get("Content-Encoding", "identity") != "identity":
            raise httpx2.DecodingError("it compressed its answer unasked")
        if "text/event-stream" not in response.headers.get("Content-Type", ""):
            response.stream = _Limited(response.stream)

    async with (
        httpx2.AsyncClient(
            headers=headers | {"Accept-Encoding": "identity"},
            auth=auth,
            timeout=httpx2.Timeout(CONNECT_SECONDS, read=None),
            event_hooks={"response": [limit, heard]},
        ) as client,
        streamable_http_client(
            url, http_client=client, max_sse_event_size=MAX_ANSWER_BYTES, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams


class Command:
    """A server's process. It gets PATH, HOME and the like, and none of Penstock's settings."""

    def __init__(self, config: ServerConfig) -> None:
        self._parameters = StdioServerParameters(
            command=config.command, args=config.args, env=config.env, cwd=config.cwd or None
        )
        self._output, self._has_all_output = b"", threading.Event()

    def last_output(self) -> str:
        """The end of what it wrote to stderr, for when it has ended."""
        self._has_all_output.wait(1)
        return self._output.decode(errors="replace").strip()

    @asynccontextmanager
    async def running(self, ended: Callable[[], None]) -> AsyncIterator[Any]:
        reading, writing = os.pipe()
        threads.spawn(lambda: self._keep_output(reading))
        send, receive = anyio.create_memory_object_stream[Any]()

        async def pass_on(messages: Any) -> None:
            """The SDK tells of a process's end only when the next call fails."""
            with send, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in messages:
                    await send.send(message)
                ended()

        with send, receive, os.fdopen(writing, "w") as stderr:
            async with stdio_client(self._parameters, stderr) as (read, write), anyio.create_task_group() as tasks:
                tasks.start_soon(pass_on, read)
                yield receive, write
                tasks.cancel_scope.cancel()

    def _keep_output(self, descriptor: int) -> None:
        with os.fdopen(descriptor, "rb", buffering=0) as pipe:
            while piece := pipe.read(65536):
                self._output = (self._output + piece)[-KEPT_OUTPUT_BYTES:]
        self._has_all_output.set()
