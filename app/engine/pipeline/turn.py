"""One chat turn, in order. `app/turns/turns.py` makes one for the page, the API, plugins and trials alike."""

import copy
from typing import cast

from msgspec.structs import replace

from app.engine.json_data import Json, new_message_id, plain_copy
from app.engine.pipeline import title
from app.engine.pipeline.chat_types import Message, Metadata
from app.engine.pipeline.context import Filter, Route, TurnContext
from app.engine.pipeline.filters import transcript
from app.engine.pipeline.filters.chain import FilterChain
from app.engine.pipeline.history import History, without_stored_ids
from app.engine.pipeline.messages import last_of, text_of
from app.engine.pipeline.model.client import ModelClient
from app.engine.pipeline.output import events
from app.engine.pipeline.output.answer import Answer
from app.engine.pipeline.prompt import build_messages
from app.engine.pipeline.request import TurnRequest, apply_params, new_metadata
from app.engine.pipeline.run import Run
from app.engine.pipeline.scans import ScannedPages
from app.engine.pipeline.tools.loop import ToolLoop
from app.engine.pipeline.tools.toolbox import Toolbox
from app.engine.pipeline.window import ContextWindow
from app.engine.runtime.calls.caller import Caller
from app.errors import FAULTY_REQUEST, NotFound, PenstockError


class Turn(Run):
    def __init__(self, context: TurnContext, route: Route, request: TurnRequest, sink: events.Sink) -> None:
        metadata = new_metadata(request.body, context.user, route)
        if request.outer_metadata is not None:
            own = {"model": route.record, "model_id": route.id, "tools": {}}
            metadata = cast(Metadata, {**metadata, **request.outer_metadata, **own})
        super().__init__(context, sink, metadata, Answer())
        self._request, self._is_direct = request, request.outer_metadata is not None
        self._filters = FilterChain(self.arguments, self.caller, self.outbox)
        self._model = ModelClient(self, route, self._filters, self.caller)
        # Outlets get the conversation as it was sent, under the ids that it was sent with.
        self._sent_with: Json = dict(metadata)
        self._transcript: list[Json] = []
        self._window = ContextWindow(bool(request.history) or self.metadata["params"].get("truncation") == "auto")
        self._scans = ScannedPages(context)
        self._filtered_messages: list[Message] = []
        self._fallback_filters: list[Filter] = []
        self._history, self._filtered_prompt, self._client_has_tools = History(), "", False

    def _work(self) -> None:
        body = self._read_request()
        body = self._run_inlets(body)
        body = self._add_context(body)
        tools = self._tool_loop()
        while True:
            try:
                body = tools.offer(body)
                request = self._window.fit(body, self._model.route)
                request = self._filters.request(request, self._model.route)
                response = self._model.answer(request, forwards_calls=not tools.runs_calls)
            except PenstockError as error:
                body = self._recover(body, tools, error)
                continue
            if not (calls := tools.calls_to_run(response)):
                break
            body = tools.run(body, response, calls)
        self.outbox.send(tools.finish(response), self.caller.stop)

    def _conclude(self, caller: Caller, error: PenstockError | None, stopped: bool) -> None:
        if not self.outbox.accepted:
            self.outbox.refuse(error)
            return
        if error:
            self.outbox.send(events.Failure(error))
        if count := self._window.left_out:
            left_out = "The first message was" if count == 1 else f"The first {count} messages were"
            self.outbox.send(events.Note(f"This chat is longer than the model can take. {left_out} left out."))
        for note in filter(None, [self._request.note, self._history.note, *self._scans.notes(self._model.route)]):
            self.outbox.send(events.Note(note))
        self._run_outlets(caller)
        self.trace.is_message = self.depth == 0 and error is None
        self.trace.model_id = self._model.route.id
        self.outbox.finish(stopped)
        if self._request.title_model and not (error or stopped):
            self._write_title(caller)

    def _read_request(self) -> Json:
        body = self.arguments.body = self._request.body
        if self._request.history:
            self._history = self._request.history()
            body["messages"], self._transcript = self._history.for_inlets(), self._history.transcript()
            self.metadata["files"] = self._history.files + self.metadata["files"]
            self.metadata["user_message"] = plain_copy(self._transcript[-1])
        else:
            body["messages"] = without_stored_ids(body["messages"]) if self.depth else body["messages"]
            self._transcript = [
                transcript.entry(new_message_id(), message["role"], copy.deepcopy(message.get("content")))
                for message in body["messages"]
            ]
        self.trace.messages = self.trace.text_of(body["messages"])
        self._client_has_tools = bool(body.get("tools"))
        apply_params(body, body.pop("params", None) or {})
        apply_params(body, self._model.route.params)
        body["metadata"] = self.metadata
        return body

    def _run_inlets(self, body: Json) -> Json:
        """An inlet may choose another model, whose required filters then run too."""
        if self._is_direct:
            return body
        metadata, model = self.metadata, self._model
        for key in ("chat_id", "session_id", "id", "variables", "filter_ids"):
            body.pop(key, None)
        body.update(files=metadata["files"], tool_ids=metadata["tool_ids"], features=metadata["features"])
        filters = self._filters.add(self.context.filters(model.route, metadata["filter_ids"]))
        while filters:
            body = self._filters.inlet(filters, body)
            if body.setdefault("model", model.route.id) == model.route.id:
                break
            model.route = self.context.route(str(body["model"]))
            apply_params(body, model.route.params)
            filters = self._filters.add(self.context.filters(model.route, (), required_only=True))
        return self._update_metadata(body)

    def _update_metadata(self, body: Json) -> Json:
        """Moves what the inlets left in Penstock's own keys of the request into the metadata."""
        metadata = self.metadata
        if isinstance(body.get("metadata"), dict):
            metadata.update(body["metadata"])
        user_prompt, system_prompt = (text_of(last_of(role, body["messages"])) or None for role in ("user", "system"))
        self._filtered_prompt = user_prompt or ""
        files = body.pop("files", None)
        metadata["files"] = files if isinstance(files, list) and not self._filters.takes_files else []
        metadata["tool_ids"] = body.pop("tool_ids", None) or []
        features = body.pop("features", None)
        metadata["features"] = features if isinstance(features, dict) else {}
        metadata["model"] = self._model.route.record
        metadata["user_prompt"] = metadata["base_user_prompt"] = user_prompt
        metadata["system_prompt"] = metadata["base_system_prompt"] = system_prompt
        return body | {"metadata": metadata}

    def _add_context(self, body: Json) -> Json:
        """Attachments, passages and earlier tool calls, which inlets do not see."""
        if not self._is_direct:
            self._filtered_messages, room = body["messages"], self._window.room(body, self._model.route)
            scans = self._scans.images(self.metadata["files"], self._model.route, room)
            body["messages"] = build_messages(self, self._history, body["messages"], scans, room, self._is_native())
            self.arguments.body = body
        return body

    def _tool_loop(self) -> ToolLoop:
        ids = self.metadata["tool_ids"]
        is_ours = isinstance(ids, list) and not (self._is_direct or self._client_has_tools)
        chosen = [name for name in ids if isinstance(name, str)] if is_ours else []
        toolbox = Toolbox(self.context.tool_sources(chosen, self._model.route.id, self.outbox, self.caller.stop), self)
        if is_ours and self._is_native() and self._model.route.provider:
            toolbox.add_optional(self.context.built_in_tools(self.metadata["files"], self.metadata["features"]))
        self.metadata["tools"] = toolbox.for_plugins()
        return ToolLoop(self, self._model, toolbox, is_native=self._is_native())

    def _recover(self, body: Json, tools: ToolLoop, error: PenstockError) -> Json:
        """The request for another try after a model gave no answer. Raises the error if nothing can help."""
        route = self._model.route
        if not self._model.gave_no_answer(error):
            raise error
        if self._window.shrinks_after(error, route):
            if not self.outbox.answer.of_kind("tool"):
                body = self._rebuild_context(body)
            if self._window.would_send_less(body, route):
                return body
        elif not self.outbox.answer.of_kind("tool") and self._scans.withdraws_after(error):
            return self._rebuild_context(body)
        elif tools.withdraws_optional_after(error, body):
            return body
        is_faulty_request = route.provider and error.status in FAULTY_REQUEST
        if route.fallback_id and not is_faulty_request:
            return self._fall_back(body, error)
        raise error

    def _rebuild_context(self, body: Json) -> Json:
        """A fallback's required inlets ran after the context was added, so they have to run again."""
        body = self._add_context(body | {"messages": self._filtered_messages})
        return self._filters.inlet(self._fallback_filters, body) | {"metadata": self.metadata}

    def _fall_back(self, body: Json, error: PenstockError) -> Json:
        """The fallback keeps the first model's system prompt, runs its own required filters, and has no fallback."""
        failed = self._model.route
        try:
            route = self.context.route(failed.fallback_id)
        except PenstockError as missing:
            raise PenstockError(f"{error} Its fallback cannot answer either. {missing}") from error
        prompt = failed.params.get("system") or route.params.get("system")
        self._model.route = replace(route, fallback_id="", params=route.params | {"system": prompt})
        body["model"], self.metadata["model"] = route.id, route.record
        apply_params(body, route.params)
        if not self._is_direct:
            self._fallback_filters = self._filters.add(self.context.filters(route, (), required_only=True))
            body = self._filters.inlet(self._fallback_filters, body) | {"metadata": self.metadata}
        cause = str(self.trace.referenced(error))
        self.outbox.send(events.FellBack(route.id, route.name, failed.name, cause), self.caller.stop)
        return body

    def _run_outlets(self, caller: Caller) -> None:
        answer = self.outbox.answer
        text = answer.text
        if self._filters.has_outlets:
            body = transcript.body_for(self._sent_with, self._transcript, answer)
            before = plain_copy(body["messages"][-1])
            body, may_show = self._filters.outlet(caller, body)
            if not may_show:
                self.outbox.drop_held()
                return
            for event in transcript.changes(body["messages"], self._transcript, before, answer.text):
                self.outbox.send(event)
        self.outbox.release(rewritten=not answer.text.startswith(text))

    def _write_title(self, caller: Caller) -> None:
        """From the message as the inlets left it. If this fails, the first words stay the title."""
        try:
            route = self.context.route(self._request.title_model)
        except NotFound:
            return  # Its pipe or connection is gone, which the Models page says.
        try:
            request = title.title_request(route.id, self.metadata, self._filtered_prompt)
            required = self._filters.add(self.context.filters(route, (), required_only=True))
            request = self._filters.inlet(required, request)
            answer = ModelClient(self, route, self._filters, caller, counts_usage=False).do_task(title.TASK, request)
        except PenstockError as error:
            self.trace.referenced(error)
        else:
            self.outbox.send(events.Title(title.read_title(answer), is_suggestion=True))

    @property
    def may_go_on(self) -> bool:
        return bool(self._request.title_model) or super().may_go_on

    def _is_native(self) -> bool:
        return (self.metadata.get("params") or {}).get("function_calling") != "legacy"
