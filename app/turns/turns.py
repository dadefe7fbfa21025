"""The one way into a turn or an action, for the chat page, the API, plugins and trials."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace
from pydantic import BaseModel, Field

from app.accounts import Accounts, Person
from app.base.forms import checked
from app.chats import Chat, Chats, Exchange, Histories, Message, offer
from app.engine.concurrency_limit import ConcurrencyLimit
from app.engine.json_data import Json
from app.engine.pipeline.action import ActionRun
from app.engine.pipeline.context import Route
from app.engine.pipeline.filters import transcript
from app.engine.pipeline.history import History
from app.engine.pipeline.messages import text_of
from app.engine.pipeline.output.answer import Answer
from app.engine.pipeline.output.completion import Completion
from app.engine.pipeline.output.events import Sink
from app.engine.pipeline.output.nested import Nested
from app.engine.pipeline.request import TurnRequest
from app.engine.pipeline.text_guard import TextGuardRun
from app.engine.pipeline.turn import Turn
from app.engine.pipeline.variables import fill, variables_for
from app.engine.providers.client import Provider
from app.engine.runtime.loaded import Key
from app.engine.runtime.plugin_app import PluginApp
from app.errors import NotFound
from app.files import Files
from app.folders import Folders
from app.knowledge import Knowledge
from app.models import Catalog, Model, action_buttons
from app.plugins import PluginHost, StoredPlugins, Valves
from app.settings import Settings
from app.sign_on import SignOn
from app.spending import Meter
from app.tool_servers import ServerClient
from app.turns.context import SiteTurnContext
from app.turns.features import Features
from app.turns.plugin_request import ClientRequest, build_request
from app.turns.running import RunningTurns
from app.turns.tool_sources import require_tool_access
from app.workbench import TurnRecorder


class _Message(BaseModel, defer_build=True):
    role: str
    content: str | list[Json] | None = None


class _Body(BaseModel, defer_build=True):
    """Only what Penstock itself reads. The rest is the provider's to judge."""

    model: str
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = Field(None, strict=True)
    n: int | None = Field(None, le=1)
    tools: list[Json] | None = None
    chat_id: str | None = None
    id: str | None = None
    session_id: str | None = None
    filter_ids: list[str] | None = None
    tool_ids: list[str] | None = None
    files: list[Json] | None = None
    features: Json | None = None
    variables: Json | None = None
    params: Json | None = None


class Turns:
    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        host: PluginHost,
        valves: Valves,
        accounts: Accounts,
        chats: Chats,
        histories: Histories,
        files: Files,
        knowledge: Knowledge,
        folders: Folders,
        servers: ServerClient,
        features: Features,
        plugin_app: PluginApp,
        recorder: TurnRecorder,
        running: RunningTurns,
        sign_on: SignOn,
        meter: Meter,
    ) -> None:
        self._running, self._sign_on, self._meter = running, sign_on, meter
        self._recorder, self._histories, self._knowledge = recorder, histories, knowledge
        self._folders = folders
        self._settings, self._catalog, self._host, self._valves = settings, catalog, host, valves
        self._accounts, self._chats, self._files, self._plugin_app = accounts, chats, files, plugin_app
        self._servers, self._features, limit = servers, features, settings.max_replies
        self._chats_without_memory: set[SiteTurnContext] = set()
        self.reply_limit = ConcurrencyLimit(limit, f"Penstock writes at most {limit} replies at once (MAX_REPLIES).")
        # A limit of its own: at MAX_REPLIES, replies that wait for nested calls could never finish otherwise.
        self._nested_limit = ConcurrencyLimit(limit, f"Plugins can wait for at most {limit} answers of models.")

    def from_client(self, person: Person, body: Json, client: ClientRequest, sink: Sink) -> Turn:
        """A turn for an API request, not yet started."""
        model = self._admit(person, body)
        with self.reserve(person, client) as context:
            return self._running.add(_turn(context, model, TurnRequest(body), sink), person)

    def from_chat(
        self, context: SiteTurnContext, model: Model, exchange: Exchange, session_id: str | None, sink: Sink
    ) -> Turn:
        """A turn for a message from the chat page, not yet started."""
        person, chat = context.person, exchange.chat
        offered, folder = offer(person, model, chat.switches), self._folders.of_chat(chat)
        switches = chat.switches if exchange.unstored is None else {"feature:memory": False} | chat.switches
        body: Json = {
            "model": model.id,
            "stream": True,
            "chat_id": chat.id,
            "id": exchange.reply.id,
            "session_id": session_id,
            "filter_ids": [choice.plugin.id for choice in offered.filters if choice.on],
            "tool_ids": [choice.plugin.id for choice in offered.toolkits if choice.on],
            "features": self._features.in_chat(person, model.id, switches),
            "files": self._knowledge.items_in_chat(person, model, (folder.switches if folder else {}) | chat.switches),
        }
        prompts = "\n\n".join(
            filter(None, [person.system_prompt, folder.system_prompt if folder else "", chat.system_prompt])
        )
        prompt = fill(prompts, variables_for(person.profile))
        history = functools.partial(self._histories.read, chat, exchange.question.id, prompt)
        title_model = "" if chat.title or not exchange.is_first else person.snapshot.site.get("title_model", "")
        context.trace.keeps_content = person.is_admin
        if not body["features"].get("memory"):
            self._chats_without_memory.add(context)
        if exchange.unstored is not None:
            history, title_model = functools.partial(History, exchange.unstored, prompt), ""
            context.trace.keeps_content, context.trace.is_private = False, True
        note = self._knowledge.note_on_gone(chat.switches, body["files"])
        return _turn(context, model, TurnRequest(body, history, title_model=title_model, note=note), sink)

    def from_plugin(
        self, person: Person, body: Json, metadata: Json, sink: Nested, *, direct: bool, bypass_access: bool
    ) -> None:
        """Start a turn that goes straight to its model or, without `direct`, through the filters and tools."""
        outer = sink.outer
        if outer and isinstance(outer.context, SiteTurnContext) and outer.context.person.id == person.id:
            # What it costs counts for the key that began the outer turn.
            person = replace(person, key_id=outer.context.person.key_id)
        if direct:
            name = checked(_Body, body).model
            model = self._catalog.find(person.snapshot, name) if bypass_access else self._catalog.find_for(person, name)
            request = TurnRequest(body, outer_metadata={**(outer.metadata if outer else {}), **metadata})
        else:
            model, request = self._admit(person, body), TurnRequest(body)
        client = outer.context.client if outer and isinstance(outer.context, SiteTurnContext) else ClientRequest()
        with self.reserve(person, client, self._nested_limit) as context:
            turn = self._running.add(_turn(context, model, request, sink), person)
            context.may_use_memory = outer is not None and outer.context.may_use_memory
            sink.adopt(turn)
        turn.start()

    def guard_texts(self, person: Person, provider: Provider, model: str, texts: list[str]) -> list[str]:
        """What the connection's guards make of texts that are to be embedded there."""
        route, sink = Route(model, model, provider, {"id": model, "name": model}, {}), Completion(model)
        with self.reserve(person, ClientRequest(), self._nested_limit) as context:
            run = TextGuardRun(context, route, texts, sink)
        run.start()
        sink.wait_for_end()
        return run.texts

    def action_from_client(
        self, person: Person, action_id: str, body: Json, client: ClientRequest, sink: Sink
    ) -> ActionRun:
        model = self._admit(person, body)
        own = next((message for message in body["messages"] if message.get("id") == body.get("id")), None)
        with self.reserve(person, client) as context:
            run = self._action(context, model, action_id, body, Answer.of_text(text_of(own)), sink)
            return self._running.add(run, person)

    def action_from_chat(
        self, context: SiteTurnContext, chat: Chat, reply: Message, action_id: str, session_id: str | None, sink: Sink
    ) -> ActionRun:
        model, answer = self._catalog.find_for(context.person, reply.model_id), Answer.from_json(reply.answer)
        history = self._histories.read(chat, reply.parent_id)
        chosen = [choice.plugin.id for choice in offer(context.person, model, chat.switches).filters if choice.on]
        ids = {"chat_id": chat.id, "message_id": reply.id, "session_id": session_id, "model_id": model.id}
        body = transcript.body_for(ids | {"filter_ids": chosen}, history.transcript(), answer)
        context.trace.keeps_content = context.person.is_admin
        run = self._action(context, model, action_id, body, answer.copy(), sink)
        run.metadata["files"] = history.files
        context.may_use_memory = self._features.in_chat(context.person, model.id, chat.switches).get("memory", False)
        return run

    def _action(
        self, context: SiteTurnContext, model: Model, action_id: str, body: Json, answer: Answer, sink: Sink
    ) -> ActionRun:
        snapshot = context.person.snapshot
        if action_id not in [button["id"] for button in action_buttons(snapshot, model.setting)]:
            raise NotFound(f"The model “{model.id}” has no action “{action_id}”.")
        plugin_id, _, sub_id = action_id.partition(".")
        action = functools.partial(context.lease, snapshot[StoredPlugins][Key("function", plugin_id)])
        return ActionRun(context, context.route_to(model), action, sub_id, body, answer, sink)

    @contextmanager
    def reserve(
        self, person: Person, client: ClientRequest, limit: ConcurrencyLimit | None = None
    ) -> Iterator[SiteTurnContext]:
        """Counts one more reply against MAX_REPLIES, until the run that is made in this block ends."""
        limit = limit or self.reply_limit
        limit.take(person.id)
        context = SiteTurnContext(
            person,
            self._settings,
            self._catalog,
            self._host,
            self._valves,
            self._knowledge,
            self._files,
            self._servers,
            self._features,
            client,
            self._request(person, client),
            self._sign_on.token_of,
            self._accounts.person,
            self._meter,
            functools.partial(self._closed, limit),
        )
        try:
            yield context
        except BaseException:
            context.close()
            raise

    def is_answering_without_memory(self, user_id: str) -> bool:
        """Whether a reply is being written in one of the person's chats in which memory is off."""
        return any(context.person.id == user_id for context in self._chats_without_memory.copy())

    def _closed(self, limit: ConcurrencyLimit, context: SiteTurnContext) -> None:
        self._chats_without_memory.discard(context)
        self._recorder.add(context.trace, context.left_out)
        self._running.remove(context)
        if context.trace.is_message:
            self._meter.count_message(context.person, context.trace.model_id)
        limit.give_back(context.person.id)

    def _request(self, person: Person, client: ClientRequest) -> Callable[[], Any]:
        built: list[Any] = []

        def request() -> Any:
            if not built:
                built.append(build_request(self._plugin_app, client, self._accounts.brief_token(person)))
            return built[0]

        return request

    def _admit(self, person: Person, body: Json) -> Model:
        """Check the shape of a client's request, and that all it names is this person's to use."""
        form = checked(_Body, body)
        body.pop("metadata", None)
        model = self._catalog.find_for(person, form.model)
        if form.tool_ids:
            require_tool_access(person, form.tool_ids, model)
        if form.chat_id or form.id:
            self._chats.refuse_others(person, form.chat_id, form.id)
        bases = self._knowledge.items_for(person, model, form.files or [])
        if form.files:
            body["files"] = [item for item in form.files if item.get("type") != "collection"]
            self._files.resolve_client_files(person, body)
        if bases:
            body["files"] = [*(body.get("files") or ()), *bases]
        return model


def _turn(context: SiteTurnContext, model: Model, request: TurnRequest, sink: Sink) -> Turn:
    context.may_use_memory = context.settings.enable_memories and bool(
        (request.body.get("features") or {}).get("memory")
    )
    return Turn(context, context.route_to(model), request, sink)
