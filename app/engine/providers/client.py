"""`Provider`: lists one connection's models, and gets completions from it.

The catalog, the pipeline and the Test button call it.
"""

import contextlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec.structs import replace

from app.engine.json_data import Json, to_json_bytes
from app.engine.masking import masked
from app.engine.providers import lessons, model_list, reading, retries, transport
from app.engine.providers.dialects import DIALECTS, Dialect, WireFormat, dialect_of, in_format
from app.engine.providers.errors import ProviderError, ReportedError, error_text, read_refusal, read_retry_after
from app.engine.providers.history import has_images
from app.engine.providers.request import headers_for, url_for, wire_request
from app.engine.providers.sse import StreamError
from app.engine.providers.transport import HungUp, Response, TransportError
from app.engine.stop import Stop

__all__ = ["Provider", "ProviderError", "error_text"]

MOST_LESSONS_IN_A_CALL = 8

# By connection and model, what its refusals have taught. The model "" stands for the whole connection.
_learned: dict[tuple[str, ...], dict[str, Dialect]] = {}


@dataclass(frozen=True)
class Provider:
    id: str
    name: str
    base_url: str
    api_key: str = field(default="", repr=False)
    model_ids: tuple[str, ...] = ()
    prefix: str = ""
    # A key of DIALECTS, or empty for the one that the address suggests.
    dialect: str = ""
    # Empty for the dialect's own.
    wire_format: Literal[WireFormat, ""] = ""
    # For Azure's dated API.
    api_version: str = ""
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    # The filters that see every request to this connection. The pipeline runs them.
    guard_ids: tuple[str, ...] = ()

    @property
    def secrets(self) -> list[str]:
        return [self.api_key, *(value.removeprefix("Bearer ") for _, value in self.headers)]

    def public_id(self, upstream_id: str) -> str:
        """The id that one of its models has in Penstock."""
        return f"{self.prefix}.{upstream_id}" if self.prefix else upstream_id

    def dialect_for(self, model: str = "") -> Dialect:
        learned = self._lessons()
        if dialect := learned.get(model) or learned.get(""):
            return dialect
        dialect = DIALECTS[self.dialect or dialect_of(self.base_url)]
        return in_format(dialect, self.wire_format) if self.wire_format else dialect

    def forget_lessons(self) -> None:
        self._lessons().clear()

    def models(self, limit: float, for_chat: bool = True) -> list[Json]:
        """Those that can chat, or the others. Typed ids stand in for the list, which a provider may lack."""
        if self.model_ids:
            return [{"id": model_id} for model_id in self.model_ids]
        dialect = self.dialect_for()
        if (own := DIALECTS[self.dialect or dialect_of(self.base_url)]).format in ("anthropic", "ollama"):
            dialect = own  # These list their models in their own way, whichever format they chat in.
        try:
            return self._list(dialect, limit, for_chat)
        except ProviderError as error:
            if self.dialect or dialect is not DIALECTS["chat"] or not lessons.is_from_anthropic(error):
                raise
        entries = self._list(DIALECTS["anthropic"], limit, for_chat)
        self._lessons()[""] = replace(DIALECTS["anthropic"], also_chat=True)
        return entries

    def complete(self, body: Json, silence: float, stop: Stop) -> Generator[Json]:
        """The answer to an OpenAI chat request: its chunks, or one whole completion.

        Until the first word, a refusal that teaches something and a passing failure are both tried again.
        """
        model = str(body.get("model"))
        dialect = to_keep = known = self.dialect_for(model)
        tried, retried, has_begun = [wire_request(body, dialect, self.id)], 0, False
        while True:
            request = tried[-1]
            try:
                with self._exchange(dialect, request.format.PATH, request.body, silence, stop) as response:
                    frames = request.format.frames(response)
                    for frame in frames:
                        if has_begun := _says_something(frame):
                            self._keep(model, known, to_keep, request.body)
                        yield frame
                        if has_begun:
                            yield from frames
                return
            except ProviderError as error:
                if has_begun or len(tried) > MOST_LESSONS_IN_A_CALL:
                    raise
                for lesson in lessons.lessons_from(error, dialect, body):
                    amended = replace(dialect, **lesson.changes)
                    if (request := wire_request(body, amended, self.id)) not in tried:
                        dialect, to_keep = amended, replace(to_keep, **lesson.changes) if lesson.is_kept else to_keep
                        tried.append(request)
                        break
                else:
                    if lessons.refuses_images(error, body):
                        error.args = (f"{error} This model does not take images.",)
                        raise
                    if (pause := retries.pause_before_retry(error, retried)) is None:
                        raise
                    retries.wait(pause, stop)
                    retried += 1

    def embeddings(self, body: Json, limit: float) -> Json:
        """Request and answer are in OpenAI's form, which Ollama also serves."""
        dialect = self.dialect_for()
        path = "/v1/embeddings" if dialect.format == "ollama" else "/embeddings"
        with self._exchange(dialect, path, body, limit, Stop()) as response:
            answer = reading.whole_json(response)
        if not (isinstance(answer, dict) and isinstance(answer.get("data"), list)):
            raise self.failure("sent no embeddings.")
        return answer

    def images(self, body: Json, limit: float) -> list[Json]:
        with self._exchange(DIALECTS["chat"], "/images/generations", body, limit, Stop()) as response:
            answer = reading.whole_json(response)
        if not (isinstance(answer, dict) and isinstance(answer.get("data"), list)):
            raise self.failure("sent no images.")
        return list(answer["data"])

    def failure(self, cause: str) -> ProviderError:
        # Providers quote a key that they refuse.
        return ProviderError(f"Connection “{self.name}” {masked(cause, self.secrets)}")

    def _lessons(self) -> dict[str, Dialect]:
        return _learned.setdefault((self.id, self.base_url, self.dialect, self.wire_format), {})

    def _keep(self, model: str, known: Dialect, learned: Dialect, accepted: Json) -> None:
        if not known.takes_images and any(map(has_images, accepted.get("messages", ()))):
            learned = replace(learned, takes_images=True)  # Another model has been loaded under this name.
        if learned is not known:
            self._lessons()[model] = learned

    def _list(self, dialect: Dialect, limit: float, for_chat: bool) -> list[Json]:
        def get(path: str) -> Any:
            with self._exchange(dialect, path, None, limit, Stop()) as response:
                return reading.whole_json(response)

        try:
            entries = model_list.read_all(get, dialect.format == "ollama")
            return [entry for entry in entries if model_list.can_chat(entry) == for_chat]
        except StreamError as error:
            raise self.failure(f"{error}.") from None

    @contextlib.contextmanager
    def _exchange(
        self, dialect: Dialect, path: str, body: Json | None, silence: float, stop: Stop
    ) -> Iterator[Response]:
        """A response whose status is good. Whatever fails, also while the block reads, becomes a ProviderError."""
        url = url_for(self.base_url, dialect, self.api_version, path, str((body or {}).get("model")))
        headers = headers_for(dialect, self.api_key)
        if self.headers:
            replaced = {name.lower() for name, _ in self.headers}
            headers = {name: v for name, v in headers.items() if name.lower() not in replaced} | dict(self.headers)
        method, data = ("GET", None) if body is None else ("POST", to_json_bytes(body))
        try:
            with transport.exchange(method, url, headers, data, silence, stop) as response:
                if response.status >= 300:
                    cause, refusal = read_refusal(response, is_listing=body is None)
                    failure = self.failure(cause)
                    failure.add_details(refusal, response.status)
                    failure.retry_after = read_retry_after(response.headers)
                    raise failure
                yield response
        except (TransportError, StreamError) as error:
            stop.check()
            failure = self.failure(f"{str(error).rstrip('.')}.")
            failure.hung_up = isinstance(error, HungUp)
            if isinstance(error, ReportedError):
                failure.add_details(error.body, None)
            raise failure from None


def _says_something(frame: Json) -> bool:
    """False for the frames that providers send while a model is still getting ready."""
    match frame:
        case {"choices": [{"delta": dict(delta)} as choice]} if not choice.get("finish_reason"):
            return any(value for name, value in delta.items() if name != "role")
        case {"choices": []}:
            return False
    return True
