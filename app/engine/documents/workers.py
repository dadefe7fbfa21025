"""Calls functions of this package in worker processes, under limits on time and memory.

A stranger's file can then cost only itself, and reading it never holds the server's interpreter.
"""

import atexit
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from app.engine.documents.worker_main import IDLE_SECONDS, MAX_MEMORY_MB, SCRIPT
from app.engine.json_data import from_json, to_json_bytes
from app.errors import Busy, PenstockError

QUEUE_SECONDS = 120


class WorkerFailed(PenstockError):
    """The message is a clause, such as “it took more than 30 s to read”."""


class WorkerPool:
    """A worker starts on first use, and ends by itself when it has been idle for a while."""

    def __init__(self, size: int, packages: Sequence[str] = (), memory_mb: int = MAX_MEMORY_MB) -> None:
        self._command = [sys.executable, "-P", SCRIPT, str(memory_mb), *packages]
        self._memory_mb, self._slots = memory_mb, threading.Semaphore(size)
        self._idle: list[tuple[subprocess.Popen[bytes], float]] = []
        atexit.register(self.close)

    def call(self, function: str, *arguments: object, seconds: float) -> Any:
        """`function` is "module.name". Arguments and result are JSON, and a PenstockError comes through."""
        if not self._slots.acquire(timeout=QUEUE_SECONDS):
            raise Busy("Penstock is busy reading other files. Try again soon.")
        try:
            answer = self._exchange(self._take(), [function, arguments, seconds], seconds)
        finally:
            self._slots.release()
        if "error" in answer:
            raise WorkerFailed(answer["error"])
        return answer["result"]

    def close(self) -> None:
        while self._idle:
            _end(self._idle.pop()[0])

    def _take(self) -> "subprocess.Popen[bytes]":
        with suppress(IndexError):
            while True:
                worker, since = self._idle.pop()
                if worker.poll() is None and time.monotonic() - since < IDLE_SECONDS - 5:
                    return worker
                _end(worker)
        return subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def _exchange(self, worker: "subprocess.Popen[bytes]", request: object, seconds: float) -> Any:
        assert worker.stdin and worker.stdout
        began, line = time.monotonic(), b""
        with suppress(OSError):
            worker.stdin.write(to_json_bytes(request) + b"\n")
            worker.stdin.flush()
            line = worker.stdout.readline()
        if not line.endswith(b"\n"):
            _end(worker)
            if time.monotonic() - began >= seconds:
                raise WorkerFailed(f"it took more than {seconds:g} s to read")
            raise WorkerFailed(f"reading it crashed, or took more than {self._memory_mb:,} MB of memory")
        answer = from_json(line)
        if answer["is_spent"]:
            _end(worker)
        else:
            self._idle.append((worker, time.monotonic()))
        return answer


def _end(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), worker:
        worker.kill()


# One for indexing in the background, and two for people who wait.
workers = WorkerPool(3)
