"""One install with uv: choose versions around what must stay, and put what is new onto the shelf."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from app.errors import PenstockError
from app.plugins.manifest import OPEN_WEBUI_VERSION
from app.plugins.packages.needs import Claims, Needs, requirement_of
from app.plugins.packages.shelf import ADDRESSES, Installed, Package, Shelf, name_of, packages_in
from app.settings import Settings

# With what uv wants between several values.
_PIP_VARIABLES = {"INDEX_URL": " ", "EXTRA_INDEX_URL": " ", "FIND_LINKS": ","}


class InstallError(PenstockError):
    pass


@dataclass
class Installer:
    """Use it under the shelf's lock. `claims` must keep their versions. `plans` belong to files that do not run yet."""

    shelf: Shelf
    settings: Settings
    claims: Claims
    plans: Claims
    tell: Callable[[str], None]

    def install(self, entries: list[str]) -> list[str]:
        """Warnings, about the entries that could not be installed and the versions that need a restart."""
        for leftover in self.shelf.folder.glob("staging*"):
            shutil.rmtree(leftover)
        try:
            return self._install(entries, self.plans | self.claims, [])
        except InstallError as error:
            # The newest version that suited an earlier file need not be the one that suits all of them.
            if leeway := self._leeway():
                with suppress(InstallError):
                    return self._install(entries, self.claims, leeway)
            if len(entries) == 1:
                return [f"“{entries[0]}” was not installed. {error}"]
        # One wrong entry must not cost the plugin its other packages.
        warnings = []
        for entry in entries:
            warnings += self.install([entry])
            self.claims = self.claims | {f"its own requirement “{entry}”": [entry]}
        return warnings

    def _leeway(self) -> list[str]:
        """What the planned files accept: their own requirements, within the major version that they got."""
        installed, found = self.shelf.installed(), []
        for entry in {entry for needed in self.plans.values() for entry in needed if "://" not in entry}:
            if not self.shelf.missing(Needs([entry])):
                found += [entry, f"{name_of(entry)}=={Version(installed[name_of(entry)].version).major}.*"]
        return sorted(found)

    def _install(self, entries: list[str], claims: Claims, beside: list[str]) -> list[str]:
        installed = self.shelf.installed()
        owners = {name: owner for owner, needed in claims.items() for name in self.shelf.closure(needed)}
        owners |= dict.fromkeys(self.shelf.own(), "Penstock")
        fixed = {name: installed[name] for name in owners}
        for name, requirement in ((name_of(entry), requirement_of(entry)) for entry in entries):
            if requirement and name in fixed and not requirement.specifier.contains(fixed[name].version, True):
                raise InstallError(f"It conflicts with {name} {fixed[name].version}, which {owners[name]} needs.")
        with tempfile.TemporaryDirectory(prefix="staging", dir=self.shelf.folder) as folder:
            work, target = Path(folder), Path(folder, "target")
            target.mkdir()
            try:
                chosen = self._resolve(work, entries + beside, installed, fixed)
            except InstallError as error:
                named = [name for name in fixed if re.search(rf"(?<![\w-]){name}[=<>!~]", str(error))]
                sides = [
                    f"{owners[name][0].upper()}{owners[name][1:]} needs {name} {fixed[name].version}." for name in named
                ]
                raise InstallError(" ".join([*sides, str(error)])) from None
            there = {f"{name}=={item.version}" for name, item in installed.items()}
            if new := [line for line in chosen if line not in there and name_of(line) not in {*fixed, "open-webui"}]:
                (work / "new.txt").write_text("\n".join(new))
                self._uv("install", "--no-deps", "--target", target, "-r", work / "new.txt")
            (target / ADDRESSES).write_text("\n".join(entry for entry in entries if "://" in entry))
            warnings = [
                f"{name} {item.version} is installed, but {installed[name].version} is in use until Penstock restarts."
                for name, item in packages_in(str(target)).items()
                if name in installed and installed[name].is_imported
            ]
            self.shelf.add(target)
        return warnings

    def _resolve(self, work: Path, entries: list[str], installed: Installed, fixed: Installed) -> list[str]:
        # What must stay is pinned to wheels without files, so that it resolves also where no index has it. Pinned by
        # address, since a folder of links would also hand those empty wheels to the builds of source packages.
        pins = {name: item.version for name, item in fixed.items()} | {"open-webui": OPEN_WEBUI_VERSION}
        addresses = [f"{name} @ {_describe(work, name, version, fixed.get(name))}" for name, version in pins.items()]
        wanted, constraints, chosen = (work / name for name in ("wanted.in", "fixed.txt", "chosen.txt"))
        wanted.write_text("\n".join(entries))
        constraints.write_text("\n".join(addresses))
        # uv prefers the versions that its output file names already.
        chosen.write_text("\n".join(f"{name}=={item.version}" for name, item in installed.items()))
        self._uv("compile", wanted, "-c", constraints, "-o", chosen, "--no-header", "--no-annotate")
        return chosen.read_text().splitlines()

    def _uv(self, command: str, *arguments: str | Path) -> None:
        import uv

        settings, said = self.settings, []
        options = shlex.split(f"{settings.pip_options} {settings.pip_package_index_options}")
        argv = [uv.find_uv_bin(), "pip", command, *arguments, "--python", sys.executable, "--color", "never", *options]
        from_pip = {
            f"UV_{name}": separator.join(value.split())
            for name, separator in _PIP_VARIABLES.items()
            if (value := os.environ.get(f"PIP_{name}"))
        }
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "cwd": self.shelf.folder}
        environment = from_pip | dict(os.environ) | {"UV_NO_CONFIG": "1", "UV_NO_WRAP": "1"}
        with subprocess.Popen(argv, stderr=subprocess.PIPE, env=environment, **quiet) as process:  # type: ignore[call-overload]
            limit = threading.Timer(settings.install_timeout, process.kill)
            limit.daemon = True
            limit.start()
            for line in process.stderr:
                said.append(line.decode(errors="replace").rstrip())
                self.tell(said[-1])
            limit.cancel()
        if process.returncode < 0:
            raise InstallError(f"The installer did not finish in {settings.install_timeout:g} s (INSTALL_TIMEOUT).")
        if process.returncode:
            cause = re.sub(r"(?s)\A.*?^\s*(error:|×)|[╰├│─▶]", "", "\n".join(said), flags=re.M)
            raise InstallError(" ".join(cause.split())[:1200])


def _describe(folder: Path, name: str, version: str, real: Package | None) -> str:
    """The address of a wheel without files. Of the package's dependencies only the extras can still be missing."""
    stem = f"{name.replace('-', '_')}-{version}"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    if real:
        lines += [f"Provides-Extra: {extra}" for extra in real.metadata.get_all("Provides-Extra") or ()]
        lines += [f"Requires-Dist: {item}" for item in real.requirements if "extra" in str(item.marker)]
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join([*lines, ""]))
    return path.as_uri()
