"""Installed packages: Penstock's own, and one folder for each install, newest first. The installer adds to it.

An install never writes into an earlier folder, so one that fails or is killed changes nothing, and a package that is
already imported keeps its files.
"""

import functools
import importlib
import site
import sys
import sysconfig
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import TYPE_CHECKING

from app.engine.runtime.packages.needs import Needs, canonical, requirement_of

if TYPE_CHECKING:
    from packaging.requirements import Requirement

ADDRESSES = "addresses.txt"


class Package:
    """A distribution's facts, which importlib would parse again for each question."""

    def __init__(self, distribution: Distribution) -> None:
        self._distribution, self.metadata = distribution, distribution.metadata

    @property
    def version(self) -> str:
        return self.metadata["Version"]

    @functools.cached_property
    def requirements(self) -> "list[Requirement]":
        from packaging.requirements import InvalidRequirement, Requirement

        found = []
        for text in self._distribution.requires or ():
            with suppress(InvalidRequirement):
                found.append(Requirement(text))
        return found

    def dependencies(self, extras: set[str]) -> "list[Requirement]":
        return [
            item
            for item in self.requirements
            if item.marker is None or any(item.marker.evaluate({"extra": name}) for name in {"", *extras})
        ]

    @property
    def is_imported(self) -> bool:
        paths = (path.with_suffix("") for path in self._distribution.files or () if path.suffix == ".py")
        return any(".".join(path.parts).removesuffix(".__init__") in sys.modules for path in paths)


Installed = dict[str, Package]


class PackageStore:
    """The shared store is on the server's import path. A named set is for plugins in their own processes."""

    def __init__(self, root: Path, set_name: str = "", known: dict[str, Installed] | None = None) -> None:
        # Compiled packages fit one Python. After an upgrade of it, they are installed again.
        self._base = root / f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"
        self._base.mkdir(parents=True, exist_ok=True)
        self.folder, self.is_shared = self._base / "sets" / set_name if set_name else self._base, not set_name
        self._layers: list[str] = []
        # By folder, what it holds. Those of Penstock's own packages are read once for all stores.
        self._own_packages = {} if known is None else known
        self._packages: dict[str, Installed] = {} if set_name else self._own_packages
        self._lock = threading.Lock()

    def refresh(self) -> None:
        """Take up what this or another process has installed."""
        with self._lock:
            layers = sorted((str(path) for path in self.folder.glob("[0-9]*")), reverse=True)
            if layers == self._layers:
                return
            if self.is_shared:
                for layer in set(layers) - set(self._layers):
                    site.addsitedir(layer)
                sys.path[:] = [entry for entry in sys.path if entry not in layers] + layers
                importlib.invalidate_caches()
            self._layers = layers

    @property
    def layers(self) -> tuple[str, ...]:
        self.refresh()
        return tuple(self._layers)

    def set_named(self, name: str) -> "PackageStore":
        return PackageStore(self._base.parent, name, self._packages)

    def close(self) -> None:
        sys.path[:] = [entry for entry in sys.path if entry not in self._layers]

    def add(self, staged: Path) -> None:
        staged.rename(self.folder / f"{len(self._layers) + 1:05}")
        self.refresh()

    def own(self) -> Installed:
        return self._packages_in(self._own_folders())

    def installed(self) -> Installed:
        added = self._packages_in(self._layers)
        return added | self.own() if self.is_shared else self.own() | added

    def missing(self, needs: Needs) -> list[str]:
        self.refresh()
        declared = [entry for entry in needs.declared if not self._has(entry)]
        named = {name_of(entry) for entry in needs.declared}
        path = [*self._own_folders(), *self._layers]
        absent = (name for module, name in needs.imported.items() if not _is_importable(module, path))
        imported = [name for name in absent if name not in named]
        return list(dict.fromkeys(declared + imported))

    def closure(self, entries: Iterable[str]) -> set[str]:
        """The installed packages that these rest on."""
        installed, seen = self.installed(), set[tuple[str, frozenset[str]]]()
        waiting: list[Requirement] = []
        for entry in entries:
            if requirement := requirement_of(entry):
                waiting.append(requirement)
            else:
                # A bare address has no name, so it stands for all that came with it.
                waiting += filter(None, map(requirement_of, self._packages_in(self._layers_with(entry))))
        while waiting:
            requirement = waiting.pop()
            key = canonical(requirement.name), frozenset(requirement.extras)
            if key[0] in installed and key not in seen:
                seen.add(key)
                waiting += installed[key[0]].dependencies(requirement.extras)
        return {name for name, _ in seen}

    def _own_folders(self) -> list[str]:
        return [entry for entry in sys.path if entry and not entry.startswith(str(self._base))]

    def _has(self, entry: str) -> bool:
        requirement = requirement_of(entry)
        if requirement is None or requirement.url:
            return bool(self._layers_with(entry))
        installed = self.installed()
        found = installed.get(canonical(requirement.name))
        if found is None or not requirement.specifier.contains(found.version, prereleases=True):
            return False
        extras = found.dependencies(requirement.extras) if requirement.extras else []
        return all(canonical(extra.name) in installed for extra in extras)

    def _layers_with(self, address: str) -> list[str]:
        return [layer for layer in self._layers if address in Path(layer, ADDRESSES).read_text().splitlines()]

    def _packages_in(self, folders: Iterable[str]) -> Installed:
        """The first folder that has a package wins, as it does for an import."""
        found: Installed = {}
        for folder in folders:
            known = self._packages if folder in self._layers else self._own_packages
            if folder not in known:
                known[folder] = packages_in(folder)
            found = known[folder] | found
        return found


def name_of(entry: str) -> str:
    requirement = requirement_of(entry)
    return canonical(requirement.name) if requirement else entry


def packages_in(folder: str) -> Installed:
    found = map(Package, distributions(path=[folder]))
    return {canonical(item.metadata["Name"]): item for item in found if "Name" in item.metadata}


def _is_importable(module: str, path: list[str]) -> bool:
    """Without importing its parents, which would run them."""
    root, *inner = module.split(".")
    if not inner:
        return PathFinder.find_spec(root, path) is not None
    return any(Path(entry, root, *inner).is_dir() for entry in path)
