"""Installed packages: Penstock's own first, then one folder for each install, newest first.

An install never writes into an earlier folder, so one that fails or is killed changes nothing, and a package that is
already imported keeps its files.
"""

import importlib
import os
import site
import sys
import sysconfig
import threading
from collections.abc import Iterable
from importlib.machinery import PathFinder
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from app.plugins.packages.needs import Needs, requirement_of

ADDRESSES = "addresses.txt"

Installed = dict[str, Distribution]


class Shelf:
    def __init__(self, root: Path) -> None:
        # Compiled packages fit one Python. After an upgrade of it, they are installed again.
        self.folder = root / f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"
        self.folder.mkdir(exist_ok=True)
        self._layers: list[str] = []
        self._installed: Installed | None = None
        self._lock = threading.Lock()

    def refresh(self) -> None:
        """Take up what this or another process has installed."""
        with self._lock:
            layers = sorted((str(path) for path in self.folder.glob("[0-9]*")), reverse=True)
            if layers == self._layers:
                return
            for layer in set(layers) - set(self._layers):
                site.addsitedir(layer)
            sys.path[:] = [entry for entry in sys.path if entry not in layers] + layers
            self._layers, self._installed = layers, None
            importlib.invalidate_caches()

    def close(self) -> None:
        sys.path[:] = [entry for entry in sys.path if entry not in self._layers]

    def add(self, staged: Path) -> None:
        staged.rename(self.folder / f"{len(self._layers) + 1:05}")
        self.refresh()

    def own(self) -> Installed:
        return by_name(entry for entry in sys.path if entry and not entry.startswith(str(self.folder)))

    def installed(self) -> Installed:
        with self._lock:
            if self._installed is None:
                self._installed = by_name(self._layers) | self.own()
            return self._installed

    def missing(self, needs: Needs) -> list[str]:
        self.refresh()
        declared = [entry for entry in needs.declared if not self._has(entry)]
        named = {name_of(entry) for entry in needs.declared}
        imported = [name for module, name in needs.imported.items() if name not in named and not _is_importable(module)]
        return list(dict.fromkeys(declared + imported))

    def closure(self, entries: Iterable[str]) -> set[str]:
        """The installed packages that these rest on."""
        installed, seen = self.installed(), set[tuple[str, frozenset[str]]]()
        waiting = [requirement for entry in entries if (requirement := requirement_of(entry))]
        while waiting:
            requirement = waiting.pop()
            key = canonicalize_name(requirement.name), frozenset(requirement.extras)
            if key[0] in installed and key not in seen:
                seen.add(key)
                waiting += _dependencies(installed[key[0]], requirement.extras)
        return {name for name, _ in seen}

    def _has(self, entry: str) -> bool:
        requirement = requirement_of(entry)
        if requirement is None or requirement.url:
            records = (Path(layer, ADDRESSES) for layer in self._layers)
            return any(entry in record.read_text().splitlines() for record in records)
        found = self.installed().get(canonicalize_name(requirement.name))
        if found is None or not requirement.specifier.contains(found.version, prereleases=True):
            return False
        extras = _dependencies(found, requirement.extras) if requirement.extras else []
        return all(canonicalize_name(extra.name) in self.installed() for extra in extras)


def name_of(entry: str) -> str:
    requirement = requirement_of(entry)
    return canonicalize_name(requirement.name) if requirement else entry


def by_name(folders: Iterable[str]) -> Installed:
    found = [(item.metadata, item) for item in distributions(path=list(folders))]
    return {canonicalize_name(facts["Name"]): item for facts, item in reversed(found) if "Name" in facts}


def _dependencies(distribution: Distribution, extras: set[str]) -> list[Requirement]:
    found = []
    for text in distribution.requires or ():
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            continue
        if requirement.marker is None or any(requirement.marker.evaluate({"extra": name}) for name in {"", *extras}):
            found.append(requirement)
    return found


def _is_importable(module: str) -> bool:
    """Without importing its parents, which would run them."""
    root, *inner = module.split(".")
    if not inner:
        return root in sys.modules or PathFinder.find_spec(root) is not None
    return any(os.path.isdir(os.path.join(entry, root, *inner)) for entry in sys.path)  # noqa: PTH112, PTH118
