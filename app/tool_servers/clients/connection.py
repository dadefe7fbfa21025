"""What MCP and OpenAPI connections share: a list of tools that is kept fresh, and who waits for a call."""

import base64
import math
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from msgspec import Struct

from app.engine import threads
from app.engine.json_data import Json
from app.engine.pipeline.tools.results import ToolResult
from app.engine.stop import Stop, wait_for
from app.errors import PenstockError
from app.settings import MEGABYTE
from app.tool_servers.clients.remote_tool import RemoteTool, names_for
from app.tool_servers.config import ServerConfig

MAX_ANSWER_MB = 16
MAX_ANSWER_BYTES = MAX_ANSWER_MB * MEGABYTE
MAX_LISTED_TOOLS = 2000
# A list of tools that is older than this is still used, and fetched again meanwhile.
FRESH_SECONDS = 60
IDLE_SECONDS = 900
TOO_LARGE = f"sent more than {MAX_ANSWER_MB} MB in one answer"
TOO_MANY_TOOLS = f"has more than {MAX_LISTED_TOOLS:,} tools"
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

# By the name that the model is told.
Tools = dict[str, RemoteTool]


class ServerFailed(PenstockError):
    """The message follows the server's name, and has no full stop."""


class NotDelivered(ServerFailed):
    """The call surely did not run, so a new connection may try it again."""


class SignInNeeded(ServerFailed):
    def __init__(self, challenge: Any) -> None:
        super().__init__("needs you to sign in, under Settings")
        self.challenge = challenge


class Listener(Struct, eq=False):
    """Whoever waits for a call."""

    stop: Stop
    seconds_left: Callable[[], float]
    progress: Callable[[str], None]
    # Shows a form. False if it was cancelled, or nobody can be asked.
    ask: Callable[[Json], Awaitable[Any]]


class Connection(ABC):
    """It begins to list the server's tools as soon as it is made."""

    def __init__(self, config: ServerConfig, headers: dict[str, str]) -> None:
        self.config, self.headers = config, headers
        self.is_dead, self.listeners = False, list[Listener]()
        self.used_at = self._opened_at = self._listed_at = time.monotonic()
        self._tools = self._listing = threads.submit(self._named_tools)

    @property
    def is_idle(self) -> bool:
        return not self.listeners and time.monotonic() - self.used_at > IDLE_SECONDS

    def tools(self, patience: float, stop: Stop) -> Tools:
        """`patience` counts from the opening, so a slow server holds up only the turns of its first seconds."""
        self.used_at = time.monotonic()
        try:
            tools = wait_for(self._tools, stop, lambda: self._opened_at + patience - time.monotonic())
        except TimeoutError:
            raise ServerFailed(f"has not listed its tools within {patience:g} s") from None
        if self.used_at - self._listed_at > FRESH_SECONDS:
            self.list_again()
        return tools

    def list_again(self) -> None:
        """One listing at a time. If one is running, the next turn begins another."""
        if not self._listing.done():
            self._listed_at = -math.inf
            return
        self._listed_at, self._listing = time.monotonic(), threads.submit(self._named_tools)
        self._listing.add_done_callback(self._take_list)

    def _take_list(self, listed: Future[Tools]) -> None:
        if not listed.exception():
            self._tools = listed

    def call(self, tool: RemoteTool, arguments: Json, listener: Listener) -> ToolResult:
        self.listeners.append(listener)
        try:
            return self._call(tool, arguments, listener)
        except TimeoutError:
            raise ServerFailed("did not answer in time (PLUGIN_TIMEOUT)") from None
        finally:
            self.used_at = time.monotonic()
            self.listeners.remove(listener)

    def close(self) -> None:
        """Without waiting."""
        self.is_dead = True

    @abstractmethod
    def _list_tools(self) -> list[RemoteTool]: ...

    @abstractmethod
    def _call(self, tool: RemoteTool, arguments: Json, listener: Listener) -> ToolResult: ...

    def _named_tools(self) -> Tools:
        try:
            listed = {tool.name: tool for tool in self._list_tools()}
        except Exception as error:
            if not self.listeners:
                self.close()
            if isinstance(error, ServerFailed):
                raise
            raise ServerFailed(f"describes its tools in a way that cannot be read ({type(error).__name__})") from error
        # As in Open WebUI, so that prompts and filters which name a tool go on working.
        prefix = f"{self.config.info.id}_" if self.config.type == "mcp" else ""
        return {told: listed[own] for told, own in names_for(list(listed), prefix).items()}


def attach(result: ToolResult, content: bytes, content_type: str, name: str) -> str:
    """Shows an image or offers a download in the reply. Returns what the model is told of it."""
    content_type = content_type if re.fullmatch(r"(image|audio|video)/[\w.-]+", content_type) else ""
    url = f"data:{content_type or 'application/octet-stream'};base64,{base64.b64encode(content).decode()}"
    if len(content) > MAX_ANSWER_BYTES:
        return f"[“{name}” is larger than {MAX_ANSWER_MB} MB, and was left out.]"
    if content_type in _IMAGE_TYPES:
        result.images.append(url)
        return "[An image, which is shown to the user.]"
    result.files.append({"type": "file", "name": name, "url": url})
    return f"[The file “{name}”, which the user can download.]"
