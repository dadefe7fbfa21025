"""The pages that show failures, one trace, a plugin's Activity tab, and the order of filters."""

import re

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import me
from app.base.web.navigation import go_to
from app.base.wiring import current
from app.engine.runtime.loaded import Key, Kind
from app.knowledge import Embedders
from app.models import Catalog
from app.plugins import PLUGIN, Plugins
from app.workbench import health, outages, traces
from app.workbench.filter_order import FilterOrder
from app.workbench.recorder import TurnRecorder
from app.workbench.tables import Outage, StoredTrace

blueprint = Blueprint("workbench", __name__, url_prefix="/admin")
recorder = current(TurnRecorder)
plugins = current(Plugins)
catalog = current(Catalog)
embedders = current(Embedders)
order = current(FilterOrder)


@blueprint.app_template_global()
def failing_now() -> list[tuple[Outage, bool]]:
    """Each with whether its newest trace is kept, which goes with its chat."""
    with recorder.read() as session:
        failing = outages.failing(session, me().snapshot, embedders)
        return [(row, bool(session.get(StoredTrace, row.trace_id))) for row in failing]


@blueprint.get("/traces")
def failures() -> ResponseReturnValue:
    if typed := request.args.get("reference", "").strip():
        # People paste the whole error.
        references = re.findall(r"(?<![\w-])[0-9a-f]{8}(?![\w-])", typed.lower())
        return go_to(url_for(".trace", name=references[-1] if references else typed))
    with recorder.read() as session:
        return render_template("workbench/failures.html", groups=traces.failures(session))


@blueprint.get("/traces/<name>")
def trace(name: str) -> str:
    with recorder.read() as session:
        stored, user, report = traces.find(session, me(), name)
        related = traces.of_same_reply(session, stored)
    return render_template("workbench/trace.html", stored=stored, user=user, trace=report, related=related)


@blueprint.get(f"/plugins{PLUGIN}/activity")
def activity(kind: Kind, id: str) -> str:
    with recorder.read() as session:
        hooks, lines = health.read(session, Key(kind, id))
    return render_template("workbench/activity.html", plugin=plugins.get(Key(kind, id)), hooks=hooks, lines=lines)


@blueprint.get("/order")
def filter_order() -> str:
    models, model_id = catalog.survey(me().snapshot)[0], request.args.get("model", "")
    return render_template("workbench/order.html", models=models, model_id=model_id, filters=order.of_model(model_id))


@blueprint.post("/order/<id>")
def set_priority(id: str) -> str:
    model_id = request.args.get("model", "")
    order.set_priority(me(), Key("function", id), model_id, request.form.get("priority", ""))
    return render_template("workbench/_chain.html", filters=order.of_model(model_id), model_id=model_id)
