"""Calls a hook and waits for it, under the time limit and the turn's Stop. Every call of plugin code passes here."""

import contextvars
import inspect
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from app.engine import threads
from app.engine.runtime.calls.scope import CallScope, current_scope
from app.engine.runtime.calls.thread_call import Signal, ThreadCall, line_of_thread, new_call
from app.engine.runtime.errors import PluginError
from app.engine.runtime.lease import Hook, PluginLease
from app.engine.runtime.valves import SavedValves
from app.engine.stop import Stop, Stopped

WATCH_SECONDS = 0.25
# After this long, a hook hands back what it has made of a batch so far.
BATCH_SECONDS = 0.02
_USUAL_RESULTS = frozenset({dict, type(None), SavedValves})

log = logging.getLogger(__name__)


class Caller:
    """Inside `watching`, plain code runs on the watched thread itself. Anywhere else it borrows a thread."""

    def __init__(self, scope: CallScope, limit: float) -> None:
        self.scope, self.limit, self.stop = scope, limit, scope.stop
        self._thread: int | None = None
        self._inline: tuple[Hook, float] | None = None

    def call(self, hook: Hook, payload: object = None) -> Any:
        if hook.plugin.live.abandoned:
            hook.refuse_if_stuck()
        if hook.on_loop or self._thread != threading.get_ident():
            return self.wait(self.start(hook, payload))
        result = self.here(hook, hook.function if hook.is_payload_first else hook.run, payload)
        if type(result) not in _USUAL_RESULTS and inspect.isawaitable(result):
            return self.wait(ThreadCall(hook).start(lambda: result, on_loop=True))
        return result

    def call_batch(self, hook: Hook, payloads: list[Any]) -> list[Any] | None:
        """In one trip to the plugin's own process, the results for the first payloads. None if that saves nothing.

        There is at least one. The last may be a PluginError, which is not raised.
        """
        if len(payloads) < 2 or not (hook.plugin.live.launch and hook.payload):
            return None
        try:
            answers = self.call(hook, payloads)
        except PluginError as error:
            return [error]
        if not (isinstance(answers, list) and 0 < len(answers) <= len(payloads)):
            return [hook.failure(PluginError("its process answered for other chunks than it got"))]
        return [hook.failure(answer) if isinstance(answer, BaseException) else answer for answer in answers]

    def runs_here(self, hook: Hook) -> bool:
        return not hook.on_loop and self._thread == threading.get_ident()

    def here(self, hook: Hook, function: Callable[[Any], Any], argument: object) -> Any:
        if self.stop.is_set:
            raise Stopped
        self._inline = (hook, time.monotonic())
        try:
            return function(argument)
        except BaseException as error:
            self.stop.check()
            raise hook.failure(error) from error
        finally:
            self._inline = None
            if self.stop.is_set:
                hook.plugin.live.abandoned.pop(self, None)

    def start(self, hook: Hook, payload: object = None) -> ThreadCall:
        self.stop.check()
        return new_call(hook).start(lambda: hook.run(payload), hook.on_loop)

    def wait(self, job: ThreadCall) -> Any:
        with self.following(job):
            return self.receive(job)[1]

    @contextmanager
    def following(self, job: ThreadCall) -> Iterator[None]:
        """Stop wakes `receive` during this block, and leaving it early cancels the job."""
        try:
            with self.stop.calling(lambda: job.inbox.put(("stop", None))):
                yield
        except BaseException:
            job.abandon(job.started + self.limit)
            raise

    def receive(self, job: ThreadCall) -> tuple[Signal, Any]:
        while True:
            left = self.scope.seconds_left(job.started, self.limit)
            try:
                signal, value = job.inbox.get(timeout=max(left, 0))
                break
            except Empty:
                if left <= 0:
                    raise job.hook.timeout(self.limit, job.line()) from None
        if self.stop.is_set:
            raise Stopped
        if signal == "error":
            raise job.hook.failure(value)
        job.started = time.monotonic()
        return signal, value

    @contextmanager
    def watching(self, on_timeout: Callable[[PluginError], None]) -> Iterator[None]:
        """Python cannot interrupt this thread, so `on_timeout` has to end the work from outside and set Stop."""
        self._thread = threading.get_ident()
        _watchdog.add(self, on_timeout)
        try:
            yield
        finally:
            self._thread = None
            _watchdog.remove(self)

    def in_one_trip(self, work: Callable[["Caller"], None]) -> None:
        """Borrows one thread for all the calls of `work`, where each would borrow its own. Raises if one is overdue."""
        caller, ended = Caller(self.scope, self.limit), SimpleQueue[BaseException | None]()
        # A time limit sets it, and must end no more than this work.
        caller.stop = Stop()

        def run() -> None:
            try:
                with caller.watching(ended.put):
                    work(caller)
                ended.put(None)
            except Stopped:
                pass
            except BaseException as error:  # noqa: BLE001 - the waiting side raises it
                ended.put(error)

        threads.spawn(run, contextvars.copy_context())
        if error := ended.get():
            raise error

    def overdue(self) -> PluginError | None:
        inline = self._inline
        if inline is None or self.scope.seconds_left(inline[1], self.limit) > 0:
            return None
        hook = inline[0]
        failure = hook.timeout(self.limit, line_of_thread(hook, self._thread))
        self.stop.set()
        hook.plugin.live.abandoned[self] = 0
        if self._inline is not inline:
            hook.plugin.live.abandoned.pop(self, None)
        return failure


def call_alone(hook: Hook, limit: float, payload: object = None) -> Any:
    """One call that belongs to no turn. It sees nothing of the calling thread's context."""

    def call() -> Any:
        scope = CallScope()
        enter(scope, hook.plugin)
        current_scope.set(scope)
        try:
            return Caller(scope, limit).call(hook, payload)
        finally:
            scope.end()

    return contextvars.Context().run(call)


def enter(scope: CallScope, plugin: PluginLease) -> None:
    """Give the scope its own copy of this plugin's valves."""
    scope.plugins[plugin.live] = plugin
    if plugin.valves and plugin.live.valves_property:
        scope.saved_valves[plugin.live.valves_property] = plugin.valves


class _Watchdog:
    def __init__(self) -> None:
        self._watched: dict[Caller, Callable[[PluginError], None]] = {}
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def add(self, caller: Caller, on_timeout: Callable[[PluginError], None]) -> None:
        with self._lock:
            self._watched[caller] = on_timeout
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="penstock-watchdog", daemon=True)
                self._thread.start()

    def remove(self, caller: Caller) -> None:
        self._watched.pop(caller, None)

    def _run(self) -> None:
        while True:
            time.sleep(WATCH_SECONDS)
            self._check()

    def _check(self) -> None:
        for caller, on_timeout in self._watched.copy().items():
            try:
                if failure := caller.overdue():
                    self.remove(caller)
                    on_timeout(failure)
            except Exception:
                log.exception("A plugin's time limit could not be enforced")


_watchdog = _Watchdog()
