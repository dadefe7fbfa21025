"""The template process: it has Penstock's runtime imported, forks a child for each plugin, and outlives them all.

It never sees a secret, since a fork inherits memory. Each child comes with a status socket. The template writes the
child's pid there and later its exit, and kills the child when the server closes its end or dies.
"""

import gc
import itertools
import os
import select
import signal
import socket
import sys
import time
import traceback
from contextlib import suppress
from typing import NoReturn

import psutil
from msgspec import Struct

from app.engine.runtime.process import boot, child, linux

# A request is the memory limit in this many bytes, with three descriptors: status socket, channel and crash log.
REQUEST_BYTES = 8
TICK_SECONDS = 0.2
# What is not read in a tick waits, and so does a child that writes without end.
OUTPUT_BYTES_A_TICK = 1 << 14
STACK_DUMP_SECONDS = 0.05


class _Child(Struct):
    process: psutil.Process
    status: socket.socket
    output: int
    memory_limit: int
    kill_at: float | None = None
    is_over_limit: bool = False


class Template:
    def __init__(self, control: socket.socket) -> None:
        self._control, self._server = control, os.getppid()
        self._children: dict[int, _Child] = {}
        self._woken, self._waker = socket.socketpair()

    def run(self) -> None:
        child.warm_up()
        gc.freeze()
        linux.adopt_orphans()
        self._waker.setblocking(False)
        signal.set_wakeup_fd(self._waker.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        next_tick = 0.0
        # A process that the server forked may hold its end of the control socket open.
        while os.getppid() == self._server and self._wait():
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + TICK_SECONDS
                for running in self._children.values():
                    self._pass_on_output(running)
                    self._check_memory(running)
        self._children.clear()
        while self._kill_strays():
            os.wait()

    def _wait(self) -> bool:
        """Handle whatever happens next. False once the server has gone."""
        by_status = {item.status.fileno(): item for item in self._children.values() if item.kill_at is None}
        waiting = select.poll()
        for descriptor in (self._control.fileno(), self._woken.fileno(), *by_status):
            waiting.register(descriptor, select.POLLIN)
        seconds = STACK_DUMP_SECONDS if len(by_status) < len(self._children) else TICK_SECONDS if by_status else 5
        ready = {descriptor for descriptor, _ in waiting.poll(seconds * 1000)}
        for descriptor in ready & by_status.keys():
            self._end(by_status[descriptor])
        for pid, running in self._children.items():
            if running.kill_at and running.kill_at <= time.monotonic():
                os.kill(pid, signal.SIGKILL)
        if self._woken.fileno() in ready:
            self._woken.recv(4096)
            self._reap()
        return self._control.fileno() not in ready or self._fork()

    def _fork(self) -> bool:
        request, descriptors, *_ = socket.recv_fds(self._control, REQUEST_BYTES, 3)
        if not request:
            return False
        status, (output, child_output) = socket.socket(fileno=descriptors[0]), os.pipe()
        if (pid := os.fork()) == 0:
            _become_child(descriptors[1], descriptors[2], child_output)
        for descriptor in (*descriptors[1:], child_output):
            os.close(descriptor)
        os.set_blocking(output, False)
        self._children[pid] = _Child(psutil.Process(pid), status, output, int.from_bytes(request))
        with suppress(OSError):
            status.sendall(b"%d\n" % pid)
        return True

    def _end(self, running: _Child) -> None:
        """It first gets a moment to write down where it is."""
        if running.kill_at is None:
            running.kill_at = time.monotonic() + STACK_DUMP_SECONDS
            os.kill(running.process.pid, boot.DUMP_SIGNAL)

    def _reap(self) -> None:
        ended = []
        with suppress(ChildProcessError):
            while (found := os.waitpid(-1, os.WNOHANG))[0]:
                if running := self._children.pop(found[0], None):
                    ended.append((running, os.waitstatus_to_exitcode(found[1])))
        self._kill_strays()
        for running, code in ended:
            with suppress(OSError):
                os.killpg(running.process.pid, signal.SIGKILL)
            self._pass_on_output(running, 1 << 16)
            os.close(running.output)
            with running.status, suppress(OSError):
                running.status.sendall(b"memory\n" if running.is_over_limit else b"%d\n" % code)

    def _kill_strays(self) -> bool:
        """What a child has left behind comes to this process."""
        strays = [process for process in psutil.Process().children() if process.pid not in self._children]
        for process in strays:
            with suppress(psutil.Error):
                process.kill()
        return bool(strays)

    def _pass_on_output(self, running: _Child, most: int = OUTPUT_BYTES_A_TICK) -> None:
        with suppress(OSError):
            os.write(sys.stderr.fileno(), os.read(running.output, most))

    def _check_memory(self, running: _Child) -> None:
        if running.kill_at is None and boot.memory_of(running.process.pid) > running.memory_limit:
            running.is_over_limit = True
            self._end(running)


def _become_child(channel: int, crash_log: int, output: int) -> NoReturn:
    """Never returns, since the template's objects would close descriptors that are the plugin's by then."""
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.setsid()
        os.dup2(output, 1)
        os.dup2(output, 2)
        for low, high in itertools.pairwise(sorted([2, channel, crash_log, os.sysconf("SC_OPEN_MAX")])):
            os.closerange(low + 1, high)
        child.main(boot.prepare(channel, crash_log))
    except BaseException:  # noqa: BLE001 - nothing may unwind into the template's loop
        traceback.print_exc()
    os._exit(1)
