"""OpenAI's Chat Completions. Penstock's own requests and chunks have this form, so little changes here."""

from collections.abc import Iterator

from app.engine.json_data import Json
from app.engine.providers import reading
from app.engine.providers.dialects import PROVIDER_DATA, Dialect
from app.engine.providers.errors import ReportedError
from app.engine.providers.sse import DONE
from app.engine.providers.transport import HungUp, Response

PATH = "/chat/completions"


def request(body: Json, dialect: Dialect, from_stored_chat: bool) -> Json:
    if any(PROVIDER_DATA in message for message in body.get("messages", ())):
        body["messages"] = [{k: v for k, v in message.items() if k != PROVIDER_DATA} for message in body["messages"]]
    if "stream_options" in dialect.refused:
        body.pop("stream_options", None)
    elif body.get("stream"):
        # Most providers count tokens in a stream only when asked to, and budgets need that whatever a client wants.
        options = body.get("stream_options")
        body["stream_options"] = (options if isinstance(options, dict) else {}) | {"include_usage": True}
    if dialect.tools_need == "no reasoning" and body.get("tools"):
        body.setdefault("reasoning_effort", "none")
    return body


def frames(response: Response) -> Iterator[Json]:
    if not reading.is_event_stream(response):
        whole = reading.whole_json(response)
        if not isinstance(whole, dict) or whole.get("error"):
            raise ReportedError(whole)
        yield whole
        return
    finished = False
    for frame in reading.events(response):
        if frame is DONE:
            response.drain()
            return
        if isinstance(frame, dict):
            if frame.get("error"):
                raise ReportedError(frame)
            if isinstance(choices := frame.get("choices"), list):
                for choice in choices:
                    finished = finished or (isinstance(choice, dict) and bool(choice.get("finish_reason")))
            yield frame
    if not finished:
        raise HungUp
