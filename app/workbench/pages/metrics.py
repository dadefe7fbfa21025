"""The /metrics route, for Prometheus."""

import hmac

from flask import Blueprint, Response

from app.accounts.authentication import bearer_token
from app.base.snapshot import Snapshots
from app.base.web.routes import public
from app.base.wiring import current
from app.knowledge import Embedders
from app.settings import Settings
from app.workbench import outages
from app.workbench.metrics import Metrics
from app.workbench.recorder import TurnRecorder

blueprint = Blueprint("metrics", __name__)
recorder = current(TurnRecorder)
snapshots = current(Snapshots)
embedders = current(Embedders)
settings = current(Settings)


@blueprint.get("/metrics")
@public
def metrics() -> Response:
    if not hmac.compare_digest((bearer_token() or "").encode(), settings.metrics_key.encode()):
        return Response("Send METRICS_KEY as a bearer token.\n", 401, mimetype="text/plain")
    from prometheus_client import generate_latest

    with recorder.read() as session:
        text = generate_latest(Metrics(session, outages.failing(session, snapshots.current(), embedders)))
    return Response(text, content_type="text/plain; version=0.0.4; charset=utf-8")
