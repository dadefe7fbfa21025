"""Granian's main process, made to replace a worker that has died or frozen, and to note which plugin was the cause.

`server` runs it. The new worker reads the note, and gives that plugin a process of its own.
"""

import logging
import os
import signal
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from granian.server import MPServer

from app.engine.runtime import crash_log
from app.engine.runtime.crash_reports import CrashReports
from app.settings import Settings

# A worker counts as frozen after PLUGIN_TIMEOUT, but within these bounds.
FROZEN_SECONDS = (4, 20)
# So many workers in a row that die this young, with no plugin to blame, are a crash loop.
LOOP_DEATHS, YOUNG_SECONDS = 3, 60
RETRY_SECONDS = 2

log = logging.getLogger(__name__)


class WorkerFiles:
    """The files in which each worker says how it is."""

    def __init__(self, settings: Settings, port: int) -> None:
        # Several servers may share the folder.
        self._folder, self._prefix = settings.folder("running"), f"worker-{socket.gethostname()}-{port}-"

    def path(self, pid: int, kind: str) -> Path:
        return self._folder / f"{self._prefix}{pid}.{kind}"

    def begin(self) -> None:
        """In the worker, before any plugin loads."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        stacks = os.open(self.path(os.getpid(), "stacks"), flags | os.O_APPEND, 0o600)
        crash_log.record_for_supervisor(stacks, os.open(self.path(os.getpid(), "heartbeat"), flags, 0o600))

    def note_ready(self) -> None:
        self.path(os.getpid(), "ready").touch()

    def read(self, pid: int, kind: str) -> str:
        try:
            with self.path(pid, kind).open("rb") as file:
                return crash_log.read(file)
        except OSError:
            return ""

    def remove(self, pid: int | str = "*") -> None:
        for path in self._folder.glob(f"{self._prefix}{pid}.*"):
            with suppress(OSError):
                path.unlink()


class Supervisor(MPServer):
    def supervise(self, settings: Settings, files: WorkerFiles, **options: Any) -> None:
        self._files, self._reports = files, CrashReports(settings.folder("running"))
        self._frozen_seconds = min(max(settings.plugin_timeout, FROZEN_SECONDS[0]), FROZEN_SECONDS[1])
        self._frozen: set[int] = set()
        self._unexplained, self._has_served = 0, False
        files.remove()
        try:
            self.serve(**options)
        finally:
            files.remove()

    def _init_shared_socket(self) -> None:
        """On Linux each worker would listen for itself, and requests would be refused while a lone one is replaced."""
        super()._init_shared_socket()  # type: ignore[no-untyped-call]
        if self._ssp and self.workers == 1:
            self._shd, self._ssp = self._ssp.build(), None
            self._sso = socket.socket(fileno=self._shd.get_fd())

    def _serve_loop(self, spawn_target: Any, target_loader: Any) -> None:
        """Granian's own respawning gives up after two quick crashes, which two bad plugins would cause."""
        threading.Thread(target=self._watch_heartbeats, name="penstock-heartbeats", daemon=True).start()
        while True:
            super()._serve_loop(spawn_target, target_loader)  # type: ignore[no-untyped-call]
            dead = list(self.interrupt_children)
            if self.interrupt_signal or not all(
                self._examine(self.wrks[index].inner, self.wrks[index].birth) for index in dead
            ):
                return
            self.main_loop_interrupt.clear()
            del self.interrupt_children[: len(dead)]
            self._respawn_workers(dead, spawn_target, target_loader)
            if self.interrupt_children or self.interrupt_signal:
                self.main_loop_interrupt.set()

    def _examine(self, worker: Any, birth: float) -> bool:
        """Whether a new worker may do better. Not if the first could not start, through no plugin's fault."""
        pid, files = worker.pid, self._files
        was_frozen = pid in self._frozen
        cause = f"froze for {self._frozen_seconds:g} s" if was_frozen else crash_log.cause_of(worker.exitcode)
        stacks = files.read(pid, "stacks")
        blamed: dict[str, str] = {}
        # What a worker that was killed has written is from an earlier moment, when it was only slow.
        if was_frozen or worker.exitcode != -9:
            frames = crash_log.plugin_frames(stacks, was_frozen=was_frozen)
            blamed = {name: f"at line {line}" for name, line in reversed(frames)}
        loading, loaded = crash_log.plugins_in(files.read(pid, "heartbeat"))
        blamed = blamed or dict.fromkeys(loading, "while it loaded")
        was_ready = files.path(pid, "ready").exists()
        if self._has_served and worker.exitcode == 1 and not (was_ready or blamed):
            # The settings were good, so the database or Redis is away. Other workers may hold unsaved replies.
            files.remove(pid)
            time.sleep(RETRY_SECONDS)
            return True
        self._has_served |= was_ready
        self._unexplained = 0 if blamed or time.monotonic() - birth > YOUNG_SECONDS else self._unexplained + 1
        if is_loop := self._unexplained >= LOOP_DEATHS:
            # As when a library's own thread crashes. All plugins move, rather than nobody being served.
            blamed = dict.fromkeys(loaded, f"{LOOP_DEATHS} times in a row, and no single plugin could be blamed")
            self._unexplained = 0
        for name, where in blamed.items():
            when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
            self._reports.add(name, f"On {when}, the server {cause} {where}.")
        is_replaced = bool(blamed) or (was_ready and not is_loop)
        if is_replaced:
            names, stacks = ", ".join(blamed) or "unknown", crash_log.without_repeats(stacks)
            log.error("The worker %s, and is replaced. At fault: %s\n%s", cause, names, stacks)
        files.remove(pid)
        self._frozen.discard(pid)
        return is_replaced

    def _watch_heartbeats(self) -> None:
        """It counts its own ticks, so a machine or a container that was paused does not look like a frozen worker."""
        seen: dict[int, tuple[str, int]] = {}
        while not self.interrupt_signal:
            time.sleep(crash_log.HEARTBEAT_SECONDS)
            before, seen = seen, {}
            for worker in (item.inner for item in list(self.wrks) if item.inner.pid):
                beat = self._files.read(worker.pid, "heartbeat")
                last, missed = before.get(worker.pid, ("", 0))
                seen[worker.pid] = beat, missed + 1 if beat and beat == last else 0
                if seen[worker.pid][1] * crash_log.HEARTBEAT_SECONDS >= self._frozen_seconds:
                    self._end_frozen(worker)

    def _end_frozen(self, worker: Any) -> None:
        self._frozen.add(worker.pid)
        if hasattr(signal, "SIGUSR1"):
            with suppress(OSError):
                # It writes down where each of its threads is.
                os.kill(worker.pid, signal.SIGUSR1)
                time.sleep(crash_log.HEARTBEAT_SECONDS / 2)
        worker.kill()
