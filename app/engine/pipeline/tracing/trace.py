"""What happened in one turn, step by step. A turn only notes things here; `report.py` makes them readable later."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

import pydantic_core
from msgspec import Struct

from app.engine.json_data import Json, new_label, storable, to_json
from app.engine.masking import masked
from app.engine.pipeline.tracing.privacy import concealed, only_phrases, phrases_in, traceback_of
from app.engine.runtime.lease import PluginLease
from app.errors import PenstockError

MAX_STEPS = 300
MAX_PRINTED_CHARS = 50_000
MAX_EXAMPLE_CHARS = 200_000

log = logging.getLogger(__name__)


class Step(Struct):
    """As a context manager, it times its block."""

    kind: str
    plugin: PluginLease | None
    label: str
    start: float
    # None while it runs, and for good if it never returned.
    seconds: float | None = None
    # The part of that in which it waited for a person.
    waited: float = 0
    calls: int = 1
    before: str = ""
    after: str = ""
    printed: list[str] = []
    # Each as its message and its traceback: first as anybody may read them, then whole if that is allowed.
    problems: list[tuple[str, str, str, str]] = []

    def __enter__(self) -> "Step":
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.seconds = time.perf_counter() - self.start

    def own_seconds(self, trace_end: float) -> float:
        return max((trace_end - self.start if self.seconds is None else self.seconds) - self.waited, 0)


class Trace:
    def __init__(self, user_id: str, *, is_private: bool) -> None:
        self.id, self.user_id, self.is_private = new_label()[:8], user_id, is_private
        self.created_at, self.start, self.seconds = time.time(), time.perf_counter(), 0.0
        # Requests and what each step changed, which only a reply in an admin's chat has a place to show.
        self.keeps_content = False
        self.chat_id = self.message_id = self.model_id = self.error = ""
        self.steps: list[Step] = []
        self.secrets: list[str] = []
        # For each turn that its plugins began, the usage of that turn's answer.
        self.nested_usage: list[Json] = []
        self.is_message = False
        # For making an example of the turn, as JSON: the messages that came in, and the deltas of the last answer.
        self.messages, self.answered_by, self.deltas = "", "", list[str]()
        self._delta_chars = 0
        self.printed_chars, self.first_word_at = 0, 0.0
        # By id, why each connection that was asked has failed. Empty if it has answered.
        self.connections: dict[str, str] = {}

    def step(self, kind: str, plugin: PluginLease | None = None, label: str = "", before: object = None) -> Step:
        step = Step(kind, plugin, label, time.perf_counter())
        if len(self.steps) < MAX_STEPS:
            self.steps.append(step)
            step.before = self.text_of(before)
        return step

    @contextmanager
    def waiting_for_person(self, asker: str) -> Iterator[None]:
        """A step of its own, whose time does not count for the steps that run around it."""
        running = [step for step in self.steps if step.seconds is None]
        wait = self.step("dialog", None, asker)
        try:
            with wait:
                yield
        finally:
            for step in running:
                if step.seconds is None and step.kind != "dialog":
                    step.waited += wait.seconds or 0

    def begin_answer(self, model_id: str) -> None:
        self.answered_by, self.deltas, self._delta_chars = model_id, [], 0

    def add_delta(self, delta: object) -> None:
        """As the model sent it, before any stream hook."""
        if self._delta_chars <= MAX_EXAMPLE_CHARS:
            self.deltas.append(to_json(delta, ensure_ascii=False))
            self._delta_chars += len(self.deltas[-1])

    def mask(self, text: str) -> str:
        """Hides the secrets of every connection and plugin that took part."""
        plugins = {step.plugin for step in self.steps if step.plugin}
        return storable(masked(text, [*self.secrets, *(secret for plugin in plugins for secret in plugin.secrets)]))

    def text_of(self, value: object) -> str:
        if value is None or not self.keeps_content:
            return ""
        if isinstance(value, dict):
            value = {key: item for key, item in value.items() if key != "metadata"}
        try:
            text = (
                value
                if isinstance(value, str)
                else pydantic_core.to_json(_without_images(value), indent=2, serialize_unknown=True).decode()
            )
        except (ValueError, RecursionError) as error:
            return f"(not shown: {error})"
        return re.sub(r"(;base64,.{16})[\w+/=]{100,}", r"\1…", text) if ";base64," in text else text

    def event(self, plugin: PluginLease, raw: Json, is_known: bool) -> None:
        label = raw["type"][:60] + ("" if is_known else " (ignored)")
        last = self.steps[-1] if self.steps else None
        if last and (last.kind, last.plugin, last.label) == ("event", plugin, label):
            last.calls += 1
        elif len(self.steps) < MAX_STEPS / 2:
            self.step("event", plugin, label, raw.get("data")).seconds = 0

    def printed(self, plugin: PluginLease, text: str) -> None:
        """In a member's turn nothing is kept: what a plugin prints there is mostly what the member wrote."""
        room, self.printed_chars = MAX_PRINTED_CHARS - self.printed_chars, self.printed_chars + len(text)
        if not self.is_private and room >= 0:
            # Masked before it is cut, or half a secret could stay.
            shown = plugin.mask(text)
            self._step_of(plugin).printed.append(shown if len(text) <= room else f"{shown[:room]}\n[The rest is cut.]")

    def problem(self, plugin: PluginLease | None, message: str, cause: BaseException | None = None) -> str:
        """Returns the message as others than the turn's own person may read it."""
        mask, phrases = (plugin.mask, phrases_in(plugin.live.path)) if plugin else (str, frozenset[str]())
        shown = concealed(message, cause, phrases)
        frames = traceback_of(cause, lambda words: only_phrases(mask(words), phrases))
        whole = ("", "") if self.is_private else (message, traceback_of(cause, mask))
        if len(problems := self._step_of(plugin).problems) < 5:
            problems.append((shown, mask(frames), *whole))
        self.error = self.error or shown
        name = plugin.live.key.module_name if plugin else "-"
        log.warning("user=%s turn=%s plugin=%s %s", self.user_id, self.id, name, mask(f"{shown}\n{frames}").strip())
        return shown

    def referenced(self, error: PenstockError) -> PenstockError:
        """The error as its reader gets it, with what an admin needs to find this trace."""
        if not getattr(error, "is_traced", False):
            self.problem(None, str(error))
        told = PenstockError(f"{error} (Reference {self.id})")
        told.status, told.details, told.retry_after = error.status, error.details, error.retry_after
        return told

    def _step_of(self, plugin: PluginLease | None) -> Step:
        steps = [step for step in self.steps if step.plugin is plugin and step.kind not in ("event", "dialog")]
        running = [step for step in steps if step.seconds is None]
        return (running or steps or [self.step("turn" if plugin is None else "setup", plugin)])[-1]


def _without_images(value: object) -> object:
    """Writing out a chat's photos only to cut them would hold the interpreter for half a second."""
    if isinstance(value, dict):
        return {key: _without_images(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_images(item) for item in value]
    is_image = isinstance(value, str) and value.startswith("data:") and (start := value.find(";base64,", 0, 100)) > 0
    return str(value)[: start + 200] if is_image else value
