"""The routes through which API clients ask a model or run an action."""

from flask import Blueprint, Response, jsonify

from app.accounts import me
from app.base.web.bodies import json_body
from app.base.web.responses import EventStream
from app.base.web.routes import cookie_allowed
from app.base.wiring import current
from app.engine.pipeline.output.completion import Completion
from app.turns.plugin_request import client_request
from app.turns.turns import Turns

blueprint = Blueprint("completions", __name__)
turns = current(Turns)


@blueprint.post("/api/chat/completions")
@blueprint.post("/api/v1/chat/completions")
@blueprint.post("/v1/chat/completions")
@cookie_allowed
def complete() -> Response:
    body = json_body()
    completion, streams = Completion(str(body.get("model")), is_paced=True), body.get("stream")
    turn = turns.from_client(me(), body, client_request(), completion)
    turn.start()
    if streams:
        response: Response = EventStream(completion.stream())
        completion.wait_for_start()
    elif completion.ends_soon():
        return jsonify(completion.whole())
    else:
        response = Response(completion.whole_slowly(), mimetype="application/json", headers={"X-Accel-Buffering": "no"})
    response.call_on_close(turn.stop)
    return response


@blueprint.post("/api/chat/actions/<path:action_id>")
def act(action_id: str) -> Response:
    completion = Completion(action_id)
    run = turns.action_from_client(me(), action_id, json_body(), client_request(), completion)
    run.start()
    completion.wait_for_end()
    return jsonify(run.result)
