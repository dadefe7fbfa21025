"""Runs one install with uv: picks versions that suit the packages in use, and adds the new ones to the store."""

import re
import shutil
import subprocess
import sys
import tempfile
import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from packaging.version import Version

from app.engine.runtime.packages.needs import Claims, Needs, is_open, requirement_of
from app.engine.runtime.packages.pip_config import InstallError, for_uv
from app.engine.runtime.packages.shipped import CEILINGS
from app.engine.runtime.packages.store import ADDRESSES, Package, PackageStore, name_of, packages_in
from app.engine.runtime.source.manifest import OPEN_WEBUI_VERSION
from app.errors import PenstockError
from app.settings import Settings

# All that Penstock's code in a plugin's own process asks of the packages there.
RUNTIME_NEEDS = "pydantic>=2"


class InstallTimeout(PenstockError):
    pass


class Installer(Struct):
    """Use it under the store's lock. `claims` must keep their versions. `plans` belong to files that do not run yet."""

    store: PackageStore
    settings: Settings
    claims: Claims
    plans: Claims
    report: Callable[[str], None]
    # Whether Penstock's own packages must keep their versions too. In a set they may be replaced, where need be.
    keeps_own: bool = True
    # Those of them that the plugin imports. They have to suit what replaces the others.
    imported_own: tuple[str, ...] = ()
    # For a confined plugin, which could not keep the bytecode that it compiles at each start.
    compiles: bool = False

    def install(self, entries: list[str]) -> list[str]:
        """Warnings, about the entries that could not be installed and the versions that need a restart."""
        for leftover in self.store.folder.glob("staging*"):
            shutil.rmtree(leftover)
        try:
            with tempfile.TemporaryDirectory(prefix="staging", dir=self.store.folder) as folder:
                chosen, warnings = self._choose_for_store(Path(folder), entries)
                return warnings + self._add_to_store(Path(folder), entries, chosen)
        except (InstallError, InstallTimeout) as error:
            if len(entries) == 1 or isinstance(error, InstallTimeout):
                return [f"“{', '.join(entries)}” was not installed. {error}"]
        # One wrong entry must not cost the plugin its other packages.
        warnings = []
        for entry in entries:
            warnings += self.install([entry])
            self.claims = self.claims | {f"its own requirement “{entry}”": [entry]}
        return warnings

    def _choose_for_store(self, work: Path, entries: list[str]) -> tuple[list[str], list[str]]:
        if self.store.is_shared:
            return self._choose(work, entries)
        # Building on Penstock's packages needs no copy of them, and lets the process start from the template.
        with suppress(InstallError):
            if not (found := self._choose(work, entries))[1]:
                return found
        free = replace(self, keeps_own=False)
        if self.imported_own:
            with suppress(InstallError):
                return free._choose(work, [*entries, *self.imported_own])
        return free._choose(work, entries)

    def _choose(self, work: Path, entries: list[str]) -> tuple[list[str], list[str]]:
        """The versions, and a warning if other plugins leave room only for an outdated release."""
        alone = self._alone(work, entries)
        asked = {name_of(entry) for entry in entries} - set(self.store.installed())
        recent = [f"{name}>={Version(version).major}" for name, version in alone.items() if name in asked]
        try:
            return self._beside_others(work, entries, recent, alone), []
        except InstallError as error:
            if not recent:
                raise
            chosen = self._beside_others(work, entries, [], alone)
            old = [
                f"{name} {version} is installed in place of {alone[name]}."
                for name, version in _versions(chosen).items()
                if name in asked & set(alone) and Version(version).major < Version(alone[name]).major
            ]
            return chosen, [" ".join([*old, str(error)])]

    def _alone(self, work: Path, entries: list[str]) -> dict[str, str]:
        """The versions that these would get without any other plugin."""
        taken = {*self.store.installed(), *(name_of(entry) for entry in entries if not is_open(entry))}
        for limits in ([limit for limit in CEILINGS if name_of(limit) not in taken], []):
            with suppress(InstallError):
                return _versions(replace(self, report=lambda _: None)._resolve(work, entries, {}, limits, {}))
        return {}

    def _beside_others(self, work: Path, entries: list[str], limits: list[str], preferred: dict[str, str]) -> list[str]:
        try:
            return self._resolve(work, entries, self.plans | self.claims, limits, preferred)
        except InstallError:
            # The newest version that suited an earlier file need not be the one that suits all of them.
            if ranges := self._planned_ranges():
                with suppress(InstallError):
                    return self._resolve(work, entries + ranges, self.claims, limits, preferred)
            raise

    def _planned_ranges(self) -> list[str]:
        """What planned files accept: their own requirements, in the major version that they got or the one before."""
        installed, found = self.store.installed(), []
        for entry in {entry for needed in self.plans.values() for entry in needed if "://" not in entry}:
            if not self.store.missing(Needs([entry])):
                major = Version(installed[name_of(entry)].version).major
                found += [entry, f"{name_of(entry)}>={max(major - 1, 0)},<{major + 1}"]
        return sorted(found)

    def _resolve(
        self, work: Path, entries: list[str], claims: Claims, limits: list[str], preferred: dict[str, str]
    ) -> list[str]:
        """The packages that are neither Penstock's nor claimed. Those are never changed."""
        installed = self.store.installed()
        owners = {name: owner for owner, needed in claims.items() for name in self.store.closure(needed)}
        if self.keeps_own:
            owners |= dict.fromkeys(self.store.own(), "Penstock")
        else:
            limits = [*limits, RUNTIME_NEEDS]
        versions = {name: item.version for name, item in installed.items()}
        for name, requirement in ((name_of(entry), requirement_of(entry)) for entry in entries):
            if requirement and name in owners and not requirement.specifier.contains(versions[name], True):
                raise InstallError(f"It conflicts with {name} {versions[name]}, which {owners[name]} needs.")
        # What must stay is pinned to wheels without files, so that it resolves also where no index has it. Pinned by
        # address, since a folder of links would also hand those empty wheels to the builds of source packages.
        pins = {name: versions[name] for name in owners} | {"open-webui": OPEN_WEBUI_VERSION}
        fixed = [f"{name} @ {_empty_wheel(work, name, version, installed.get(name))}" for name, version in pins.items()]
        wanted, constraints, chosen = (work / name for name in ("wanted.in", "fixed.txt", "chosen.txt"))
        wanted.write_text("\n".join(entries))
        constraints.write_text("\n".join(fixed + limits))
        # uv prefers the versions that its output file names already.
        chosen.write_text("\n".join(f"{name}=={version}" for name, version in (preferred | versions).items()))
        try:
            self._uv("compile", wanted, "-c", constraints, "-o", chosen, "--no-header", "--no-annotate")
        except InstallError as error:
            named = [name for name in owners if re.search(rf"(?<![\w-]){name}[=<>!~]", str(error))]
            sides = [f"{owners[name][0].upper()}{owners[name][1:]} needs {name} {versions[name]}." for name in named]
            if RUNTIME_NEEDS in limits and RUNTIME_NEEDS in str(error):
                sides.append(f"Penstock needs {RUNTIME_NEEDS} to read valves and tools.")
            raise InstallError(" ".join([*sides, str(error)])) from None
        return [line for line in chosen.read_text().splitlines() if name_of(line) not in pins]

    def _add_to_store(self, work: Path, entries: list[str], chosen: list[str]) -> list[str]:
        installed, target = self.store.installed(), work / "target"
        target.mkdir()
        there = {f"{name}=={item.version}" for name, item in installed.items()}
        if new := [line for line in chosen if line not in there]:
            (work / "new.txt").write_text("\n".join(new))
            self._uv(
                "install",
                "--no-deps",
                *["--compile-bytecode"] * self.compiles,
                "--target",
                target,
                "-r",
                work / "new.txt",
            )
        (target / ADDRESSES).write_text("\n".join(entry for entry in entries if "://" in entry))
        warnings = [
            f"{name} {item.version} is installed, but {installed[name].version} is in use until Penstock restarts."
            for name, item in packages_in(str(target)).items()
            if self.store.is_shared and name in installed and installed[name].is_imported
        ]
        self.store.add(target)
        return warnings

    def _uv(self, command: str, *arguments: str | Path) -> None:
        import uv

        settings, said = self.settings, []
        options, environment = for_uv(f"{settings.pip_options} {settings.pip_package_index_options}")
        argv = [uv.find_uv_bin(), "pip", command, *arguments, "--python", sys.executable, "--color", "never", *options]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "cwd": self.store.folder}
        environment |= {"UV_NO_CONFIG": "1", "UV_NO_WRAP": "1"}
        with subprocess.Popen(argv, stderr=subprocess.PIPE, env=environment, **quiet) as process:  # type: ignore[call-overload]
            limit = threading.Timer(settings.install_timeout, process.kill)
            limit.daemon = True
            limit.start()
            for line in process.stderr:
                said.append(line.decode(errors="replace").rstrip())
                self.report(said[-1])
            limit.cancel()
        if process.returncode < 0:
            raise InstallTimeout(f"The installer did not finish in {settings.install_timeout:g} s (INSTALL_TIMEOUT).")
        if process.returncode:
            cause = re.sub(r"(?s)\A.*?^\s*(error:|×)|[╰├│─▶]", "", "\n".join(said), flags=re.M)
            raise InstallError(" ".join(cause.split())[:1200])


def _versions(lines: list[str]) -> dict[str, str]:
    return {name_of(line): line.partition("==")[2] for line in lines if "://" not in line}


def _empty_wheel(folder: Path, name: str, version: str, real: Package | None) -> str:
    """The address of a wheel without files. Of the package's dependencies only the extras can still be missing."""
    stem = f"{name.replace('-', '_')}-{version}"
    if (path := folder / f"{stem}-py3-none-any.whl").exists():
        return path.as_uri()
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    if real:
        lines += [f"Provides-Extra: {extra}" for extra in real.metadata.get_all("Provides-Extra") or ()]
        lines += [f"Requires-Dist: {item}" for item in real.requirements if "extra" in str(item.marker)]
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join([*lines, ""]))
    return path.as_uri()
