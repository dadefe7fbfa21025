"""Web search and reading a page, for `open_webui`'s routers and built-in tools."""

from msgspec.structs import asdict

from app.compat.operations.context import current_run, service
from app.engine.json_data import Json
from app.engine.stop import Stop
from app.web_search import Web


def search(query: str, count: int | None = None) -> list[Json]:
    return [asdict(result) for result in service(Web).search(query, _stop(), count)]


def read(url: str) -> Json:
    return asdict(service(Web).read(url, _stop()))


def _stop() -> Stop:
    return run.scope.stop if (run := current_run()) else Stop()
