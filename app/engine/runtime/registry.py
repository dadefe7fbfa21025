"""Holds the current version of each loaded plugin, and replaces it after a save. `PluginHost` owns it."""

import shutil
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from app.engine.runtime.launch import Launch
from app.engine.runtime.loaded import Key, LoadedPlugin
from app.engine.runtime.loader import digest_of, load


class Registry:
    def __init__(self, folder: Path, load_limit: float, launch_for: Callable[[Key, str], Launch | None]) -> None:
        """`launch_for` says, for a plugin and its source, whether and how it gets a process of its own."""
        self._load_limit, self._launch_for = load_limit, launch_for
        # Each process keeps its sources in a folder of its own, locked for as long as it lives.
        with FileLock(folder / "lock"):
            for other in folder.glob("*/"):
                # Its process may be alive, or may have been a command that root ran.
                with suppress(Timeout, OSError), FileLock(other / "lock", blocking=False):
                    shutil.rmtree(other, ignore_errors=True)
            self._folder = Path(tempfile.mkdtemp(dir=folder))
            self._claim = FileLock(self._folder / "lock", thread_local=False)
            self._claim.acquire()
        self._live: dict[Key, LoadedPlugin] = {}
        self._lock = threading.Lock()
        self._loading: defaultdict[Key, threading.RLock] = defaultdict(threading.RLock)

    def acquire(self, key: Key, source: str) -> LoadedPlugin:
        """That source, loaded if need be. Release it after use."""
        with self.candidate(key, source) as live:
            live.retain()
            return live

    def one_at_a_time(self, key: Key) -> threading.RLock:
        with self._lock:
            return self._loading[key]

    @contextmanager
    def candidate(self, key: Key, source: str) -> Iterator[LoadedPlugin]:
        """Load a source, which goes live if the block succeeds. An unchanged source keeps its instance."""
        with self.one_at_a_time(key):
            launch, live = self._launch_for(key, source), self.retain(key, digest_of(source))
            if live and live.launch != launch:
                live.release()
                live = None
            live = live or load(key, source, self._folder, self._load_limit, launch)
            try:
                yield live
            except BaseException:
                live.release()
                if (serving := self._live.get(key)) and not serving.launch:
                    sys.modules[key.module_name] = serving.module
                raise
            self._replace(key, live)

    def retire(self, key: Key) -> None:
        """Unload a plugin as soon as its last turn has ended."""
        self._replace(key, None)

    def close(self) -> None:
        for key in list(self._live):
            self.retire(key)
        self._claim.release()

    def retain(self, key: Key, digest: str) -> LoadedPlugin | None:
        """That version, if it is loaded. Release it after use."""
        with self._lock:
            live = self._live.get(key)
            if live is None or live.digest != digest:
                return None
            live.retain()
            return live

    def _replace(self, key: Key, live: LoadedPlugin | None) -> None:
        with self._lock:
            old = self._live.pop(key, None)
            if live:
                self._live[key] = live
        if old:
            old.release()
