"""Where a process was when it died or froze. `faulthandler` writes that to a file, and another process reads it."""

import faulthandler
import os
import re
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple, NoReturn

MAX_BYTES = 1 << 20
HEARTBEAT_SECONDS = 0.5
# After this much work without a heartbeat, the thread that does it writes its stack, and goes on at these intervals.
BUSY_SECONDS, SAMPLE_SECONDS = 1.5, 0.3

_HEADING = re.compile(r"^(Stack|Thread|Current thread).*most recent call first\):$", re.M)
_PLUGIN_FRAME = re.compile(r'^  File ".*[/\\]((?:function|tool)_[^/"]+)-\w+\.py", line (\d+)', re.M)

_heartbeat: int | None = None
_loading: list[str] = []
_loaded: set[str] = set()
_lock = threading.Lock()


class Frame(NamedTuple):
    module_name: str
    line: int


def record_crashes(descriptor: int) -> None:
    """From now on, a thread that ends this process writes its stack first."""
    faulthandler.enable(descriptor, all_threads=False)
    pid, end = os.getpid(), os._exit

    def end_with_stack(status: int) -> NoReturn:
        if os.getpid() == pid:
            os.write(descriptor, b"Exit\n")
            faulthandler.dump_traceback(descriptor, all_threads=False)
        end(status)

    os._exit = end_with_stack


def record_for_supervisor(stacks: int, heartbeat: int) -> None:
    """In a worker. The second file changes while Python's threads can run, and names the plugins that are loading."""
    record_crashes(stacks)
    if can_tell_thread := hasattr(signal, "SIGVTALRM"):
        # The kernel gives this signal to the thread that uses the processor, which tells it from those that wait.
        faulthandler.register(signal.SIGVTALRM, stacks, all_threads=False)
        faulthandler.register(signal.SIGUSR1, stacks)
    global _heartbeat
    _heartbeat = heartbeat

    def beat() -> None:
        while True:
            _write_heartbeat()
            if can_tell_thread and _restart_busy_timer():
                # The worker has recovered.
                os.ftruncate(stacks, 0)
            time.sleep(HEARTBEAT_SECONDS)

    threading.Thread(target=beat, name="penstock-heartbeat", daemon=True).start()


@contextmanager
def loading(module_name: str) -> Iterator[None]:
    """A worker that is killed, as for lack of memory, writes no stack. This tells who was loading then."""
    _loading.append(module_name)
    _write_heartbeat()
    try:
        yield
        _loaded.add(module_name)
    finally:
        _loading.remove(module_name)
        _write_heartbeat()


def _restart_busy_timer() -> bool:
    """Whether it had fired. It then counts from a sample's time, to which the kernel adds a tick."""
    left, _ = signal.setitimer(signal.ITIMER_VIRTUAL, BUSY_SECONDS, SAMPLE_SECONDS)
    return left < 2 * SAMPLE_SECONDS


def _write_heartbeat() -> None:
    if _heartbeat is not None:
        with _lock:
            os.lseek(_heartbeat, 0, os.SEEK_SET)
            os.write(_heartbeat, f"{time.monotonic()};{' '.join(_loading)};{' '.join(list(_loaded))}\n".encode())


def plugins_in(heartbeat: str) -> tuple[list[str], list[str]]:
    """The plugins that the worker was loading, and those that it had loaded."""
    _, loading, loaded, *_ = [*heartbeat.partition("\n")[0].split(";"), "", ""]
    return loading.split(), loaded.split()


def cause_of(exit_code: int) -> str:
    if exit_code >= 0:
        return f"exited with status {exit_code}"
    return "was killed" if -exit_code == signal.SIGKILL else f"crashed ({signal.strsignal(-exit_code)})"


def read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_BYTES).decode(errors="replace")


def plugin_frames(text: str, *, was_frozen: bool = False) -> list[Frame]:
    """The innermost frame of plugin code on the thread at fault or, if that is not known, on each thread."""
    _, *parts = _HEADING.split(text)
    stacks = [(heading, _innermost_frame(stack)) for heading, stack in zip(parts[::2], parts[1::2], strict=True)]
    at_fault = [frame for heading, frame in stacks if heading == "Stack"]
    if was_frozen:
        # Now and then a sample is of a thread that only woke to ask for the interpreter's lock.
        votes = Counter(frame and frame.module_name for frame in at_fault)
        at_fault.sort(key=lambda frame: (votes[frame and frame.module_name], frame is not None))
    return list(dict.fromkeys(filter(None, at_fault[-1:] or [frame for _, frame in stacks])))


def without_repeats(text: str) -> str:
    return "".join(dict.fromkeys(re.split("(?=^(?:Stack|Thread) )", text, flags=re.M)))


def _innermost_frame(stack: str) -> Frame | None:
    if match := _PLUGIN_FRAME.search(stack):
        # faulthandler escapes what is not ASCII.
        return Frame(match[1].encode().decode("unicode_escape", "replace"), int(match[2][:9]))
    return None
