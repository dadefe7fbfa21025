"""A thread that watches PLUGINS_DIR, and saves each `.py` file in it as a plugin whenever it changes."""

import logging
import threading
from pathlib import Path

from app.base.forms import checked
from app.engine.runtime.loaded import Key
from app.engine.runtime.source.helpers import is_helper
from app.errors import Conflict, PenstockError
from app.plugins.imports import from_path, is_plugin_file
from app.plugins.plugins import Plugins, new_plugin
from app.plugins.sources import EditConflict, PluginForm
from app.plugins.tables import key_of

POLL_SECONDS = 0.5

log = logging.getLogger(__name__)


class PluginFolder:
    def __init__(self, folder: Path | None, plugins: Plugins) -> None:
        self._folder, self._plugins = folder, plugins
        # By file name, why its newest content is not in use.
        self.problems: dict[str, str] = {}
        self._seen: dict[str, tuple[int, int]] | None = None
        self._closed = threading.Event()

    def open(self) -> None:
        if self._folder:
            threading.Thread(target=self._watch, args=(self._folder,), name="penstock-folder", daemon=True).start()
        else:
            for stored in self._plugins.all():
                if stored.file_name:
                    self._plugins.set(key_of(stored), file_name=None)

    def close(self) -> None:
        self._closed.set()

    def _watch(self, folder: Path) -> None:
        before, pause = None, 0.0
        while not self._closed.wait(pause):
            try:
                paths = [path for path in folder.iterdir() if _is_watched(path)]
                now = {path.name: (stat.st_mtime_ns, stat.st_size) for path in paths if (stat := path.stat())}
                # An editor or git may be half way through writing.
                if now == before and now != self._seen:
                    self._sync(folder, now)
                before, pause = now, POLL_SECONDS if before is not None else 0.05
            except Exception as error:  # noqa: BLE001 - the folder or the database is away, and may come back
                log.warning("PLUGINS_DIR cannot be followed just now: %s", error)
                pause = 10 * POLL_SECONDS

    def _sync(self, folder: Path, files: dict[str, tuple[int, int]]) -> None:
        for stored in self._plugins.all():
            if stored.file_name and stored.file_name not in files:
                # Its valves stay, in case the file comes back. A required filter goes on refusing turns.
                gone = f"Its file, {stored.file_name}, is gone from PLUGINS_DIR." if stored.is_active else None
                self._plugins.set(key_of(stored), file_name=None, is_active=False, load_error=gone)
                self._plugins.drafts.drop(key_of(stored))
        problems = {name: text for name, text in self.problems.items() if name in files}
        changed = {name for name, _ in files.items() ^ (self._seen or {}).items()}
        # Any plugin may import a helper.
        changed = changed & files.keys() if all(map(is_plugin_file, changed)) else set(files)
        for name in sorted(filter(is_plugin_file, changed)):
            problems.pop(name, None)
            try:
                self._load(folder / name)
            except EditConflict:
                pass  # Another process has loaded it.
            except (PenstockError, OSError) as error:
                log.warning("%s in PLUGINS_DIR is not in use: %s", name, error)
                problems[name] = str(error)
        self.problems, self._seen = problems, files

    def _load(self, path: Path) -> None:
        found = from_path(path)
        key = Key(self._plugins.sources.kind_of(found.content), found.id)
        stored = self._plugins.find(key) or new_plugin(key)
        if stored.file_name not in (None, path.name):
            raise Conflict(f"{stored.file_name} has the id “{key.id}” already.")
        values = {"id": key.id, "name": found.name[:200], "content": found.content, "version": stored.version or None}
        form, draft = checked(PluginForm, values | {"needs_its_packages": True}), self._plugins.drafts.find(key)
        if stored.holds_changes and stored.source != found.content:
            if not stored.file_name:
                # Its file has come back changed, as after a checkout. The published version comes back with it.
                stored.file_name = path.name
                published = form.model_copy(update={"name": stored.name, "content": stored.source})
                stored = self._plugins.save(stored, published, None, [])
                form.version = stored.version
            if not (draft and draft.source == found.content):
                self._plugins.drafts.save(None, stored, form)
            return
        if (stored.file_name, stored.source) != (path.name, found.content):
            stored.file_name = path.name
            self._plugins.save(stored, form, None, [])
        if draft and draft.user_id is None:
            self._plugins.drafts.drop(key)


def _is_watched(path: Path) -> bool:
    return (is_plugin_file(path.name) or (path.suffix == ".py" and is_helper(path.stem))) and path.is_file()
