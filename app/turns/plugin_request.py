"""`__request__` and its `app`. Starlette is imported only when a plugin asks for one of them."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from flask.globals import request_ctx
from msgspec import Struct

from app.base.snapshot import Snapshots
from app.engine.json_data import Json
from app.engine.runtime.plugin_app import PluginApp
from app.models import Catalog, record_of
from app.settings import Settings
from app.turns.plugin_config import config_of

_NOT_PASSED_ON = {"cookie", "authorization", "content-length", "x-csrftoken"}


class ClientRequest(Struct, frozen=True):
    """The HTTP request that began a turn."""

    url: str = "http://localhost/"
    headers: Iterable[tuple[str, str]] = ()
    client: str = "127.0.0.1"
    subpath: str = ""


def new_plugin_app(snapshots: Snapshots, catalog: Catalog, settings: Settings) -> PluginApp:
    def models() -> Json:
        snapshot = snapshots.current()
        return {model.id: record_of(snapshot, model) for model in catalog.survey(snapshot)[0]}

    return PluginApp(models, lambda: dict(config_of(settings, snapshots.current()).values()))


def build_request(app: PluginApp, client: ClientRequest, token: str) -> Any:
    from starlette.requests import Request

    url = urlsplit(client.url)
    headers = [(name.lower(), value) for name, value in client.headers if name.lower() not in _NOT_PASSED_ON]
    headers.append(("authorization", f"Bearer {token}"))
    scope = {
        "type": "http",
        "method": "POST",
        "scheme": url.scheme,
        "server": (url.hostname, url.port or (443 if url.scheme == "https" else 80)),
        "client": (client.client, 0),
        "path": url.path,
        "root_path": client.subpath,
        "query_string": b"",
        "headers": [(name.encode(), value.encode("latin-1", "replace")) for name, value in headers],
        "app": app,
        "state": {"token": SimpleNamespace(scheme="Bearer", credentials=token)},
    }
    return Request(scope)


def client_request() -> ClientRequest:
    """Of the request that Flask is serving."""
    own = request_ctx.request
    url = f"{own.scheme}://{own.host}{own.script_root}{own.path}"
    return ClientRequest(url, own.headers, own.remote_addr or "", own.script_root)
