"""The script of a worker process: answers one JSON line with another. `workers.py` starts it."""

import faulthandler
import importlib
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

SCRIPT = __file__
IDLE_SECONDS = 60
MAX_MEMORY_MB = 1024
# A call that is over this soon cannot have filled much memory.
QUICK_SECONDS = 0.005


def main(memory_mb: int, packages: list[str]) -> None:
    # Finds Penstock without putting the folder that holds it, and all else in there, on the path.
    package = sys.modules["app"] = ModuleType("app")
    package.__path__ = [str(Path(__file__).parents[2])]
    sys.path[:0] = packages
    _limit(memory_mb)
    # What a library prints must not get among the answers.
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)
        while True:
            # This timer needs no interpreter, so it also ends native code that never returns.
            faulthandler.dump_traceback_later(IDLE_SECONDS, exit=True)
            if not (line := sys.stdin.buffer.readline()):
                return
            function, arguments, seconds = json.loads(line)
            faulthandler.dump_traceback_later(seconds, exit=True)
            began, answer = time.monotonic(), _call(function, arguments, memory_mb)
            answer["is_spent"] = time.monotonic() - began > QUICK_SECONDS and _peak_mb() > memory_mb / 4
            answers.write(json.dumps(answer).encode() + b"\n")
            answers.flush()


def _call(function: str, arguments: list[Any], memory_mb: int) -> dict[str, Any]:
    from app.errors import PenstockError

    module, _, name = function.rpartition(".")
    try:
        return {"result": getattr(importlib.import_module(f"app.engine.documents.{module}"), name)(*arguments)}
    except PenstockError as error:
        return {"error": str(error)}
    except MemoryError:
        return {"error": f"reading it takes more than {memory_mb:,} MB of memory"}
    except RecursionError:
        return {"error": "it is too deeply nested to read"}
    except Exception as error:  # noqa: BLE001 - libraries raise anything over a damaged file
        return {"error": f"{type(error).__name__}: {error}"[:500]}


def _limit(memory_mb: int) -> None:
    if sys.platform != "win32":
        import resource

        os.nice(10)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (memory_mb << 20, memory_mb << 20))


def _peak_mb() -> float:
    """Of this program alone: `ru_maxrss` would count the server that it was forked from."""
    with suppress(OSError):
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return 0


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
