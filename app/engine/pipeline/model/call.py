"""One call to a provider or a pipe: sends the request, and yields the answer as chunks."""

import functools
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

from msgspec import Struct

from app.engine.json_data import Json
from app.engine.pipeline import title
from app.engine.pipeline.chat_types import Chunk, Maker
from app.engine.pipeline.context import Route
from app.engine.pipeline.hooks.emitted import read_event
from app.engine.pipeline.hooks.emitter import Emitter
from app.engine.pipeline.model.chunks import InlineEvent, delta_of, first_choice, has_content, to_chunks
from app.engine.pipeline.model.pipe_output import to_frames
from app.engine.pipeline.model.read_ahead import ReadAhead
from app.engine.pipeline.model.usage import Charge
from app.engine.pipeline.output import events
from app.engine.pipeline.run import Run
from app.engine.providers import history
from app.engine.providers.client import Provider
from app.engine.providers.dialects import DIALECTS
from app.engine.providers.sse import StreamError
from app.engine.runtime.calls.caller import Caller
from app.engine.runtime.calls.pipe_reader import PipeReader
from app.engine.runtime.lease import PluginLease
from app.engine.stop import Stop
from app.errors import FAULTY_REQUEST, PenstockError

OWN_KEYS = frozenset(
    {
        *("metadata", "files", "tool_ids", "filter_ids", "features", "params", "variables", "from_stored_chat"),
        *("chat_id", "session_id", "id", "parent_id", "user_message", "model_item", "background_tasks", "tool_servers"),
    }
)


class ModelCall(Struct):
    run: Run
    route: Route
    caller: Caller
    charge: Charge
    # Set for a call whose answer is not the reply, such as the choice of tools.
    task: str | None = None
    read_ahead: ReadAhead | None = None
    _error: PenstockError | None = None
    _has_begun: bool = False
    _has_text: bool = False
    _has_drafts: bool = False

    @property
    def maker(self) -> Maker:
        provider, model = self.route.provider, self.route.upstream_id
        return {"connection": provider.id if provider else model.partition(".")[0], "model": model}

    def chunks(self, body: Json, envelope: Chunk) -> Generator[Chunk]:
        request = {key: value for key, value in body.items() if key not in OWN_KEYS} | {"model": self.route.upstream_id}
        try:
            if provider := self.route.provider:
                read, stop = functools.partial(self._from_provider, provider, request, envelope), self.caller.stop
                yield from self.read_ahead.chunks(read, stop) if self.read_ahead else read(stop)
                self.run.trace.connections[provider.id] = ""
            else:
                yield from self._from_pipe(self.run.context.pipe(self.route), request, envelope)
        except PenstockError as error:
            self._error, self.charge.is_free = error, not (self._has_begun or self.charge.usage)
            if self.route.provider and error.status not in FAULTY_REQUEST:
                self.run.trace.connections[self.route.provider.id] = str(error)
            raise

    def gave_no_answer(self, error: PenstockError) -> bool:
        return error is self._error and not (self._has_begun or self._has_drafts)

    def drop_drafts(self) -> None:
        """Call before sending text from the stream: it takes the place of what the pipe emitted."""
        self._has_text = True
        if self._has_drafts:
            self._has_drafts = False
            self.send(events.DraftsSettled(keep=False))

    def send(self, event: events.Event) -> None:
        self.run.outbox.wait_for_reader(self.caller.stop)
        self.run.outbox.send(event, self.caller.stop)

    def _from_provider(self, provider: Provider, request: Json, envelope: Chunk, stop: Stop) -> Generator[Chunk]:
        trace, label = self.run.trace, " · ".join(filter(None, [self.route.id, self.task]))
        trace.secrets += provider.secrets
        # An API client's request goes as it is. Penstock's own may be mended for the provider.
        sent = request | {"from_stored_chat": True} if self.run.outbox.has_browser else request
        frames = provider.complete(sent, self.run.context.settings.provider_timeout, stop)
        try:
            with trace.step("model", None, label, request), closing(frames):
                yield from self._as_chunks(frames, envelope, None)
        except StreamError as error:
            raise provider.failure(str(error)) from None

    def _from_pipe(self, pipe: PluginLease, request: Json, envelope: Chunk) -> Iterator[Chunk]:
        request["messages"] = history.shaped(request, DIALECTS["chat"], pipe.id)
        try:
            with (
                self.run.trace.step("pipe", pipe, self.task or "", request),
                closing(self._pipe_items(pipe, request)) as items,
            ):
                yield from self._as_chunks(to_frames(items), envelope, pipe)
        except StreamError as error:
            raise pipe.problem(f"{pipe.title} {error}") from None
        if self._has_drafts:
            self.send(events.DraftsSettled(keep=not self._has_text))

    def _as_chunks(self, frames: Iterable[str | Json], envelope: Chunk, pipe: PluginLease | None) -> Iterator[Chunk]:
        trace = self.run.trace
        if is_recorded := trace.keeps_content and not self.task:
            trace.begin_answer(self.route.upstream_id if pipe else self.route.id)
        for chunk in to_chunks(frames, envelope):
            if isinstance(chunk, InlineEvent):
                self._send_inline(chunk, pipe)
            else:
                self._has_begun = self._has_begun or has_content(chunk)
                if isinstance(usage := chunk.get("usage"), dict):
                    self.charge.usage = dict(usage)
                if is_recorded:
                    trace.add_delta(delta_of(first_choice(chunk)))
                yield chunk

    def _pipe_items(self, pipe: PluginLease, request: Json) -> Generator[Any]:
        if "pipe" not in pipe.live.hooks:
            raise pipe.problem(f"{pipe.title} has no pipe() method.")
        reader = PipeReader(self.caller)
        emitter = Emitter(
            pipe, self.run.outbox, self.caller.stop, lambda event: reader.in_order(lambda: self._send_emitted(event))
        )
        hook = self.run.arguments.bind(pipe, "pipe", emitter=emitter, caller=self.caller, task=self.task)
        return reader.items(hook, request)

    def _send_inline(self, inline: InlineEvent, pipe: PluginLease | None) -> None:
        try:
            typed = read_event(inline.event, is_confined=bool(pipe and pipe.is_confined))
        except ValueError as error:
            if pipe:
                pipe.problem(f"{pipe.title} sent an event that was dropped: {error}")
            return
        for event in typed:
            # A provider is not trusted code: it may not script the page, or add text that no stream hook sees.
            if pipe or isinstance(event, events.Source | events.Status):
                self._send_emitted(event)

    def _send_emitted(self, event: events.Event) -> None:
        if isinstance(event, events.Usage):
            self.charge.usage = event.usage
        if self.task == title.TASK or (self.task and isinstance(event, events.Text)):
            return
        if isinstance(event, events.Text) and not (event.replace and self._has_text):
            event.draft = self._has_drafts = True
        self.send(event)
