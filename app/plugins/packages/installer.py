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
from dataclasses import dataclass
from importlib.metadata import Distribution
from pathlib import Path

from packaging.utils import canonicalize_name

from app.errors import PenstockError
from app.plugins.manifest import OPEN_WEBUI_VERSION
from app.plugins.packages.needs import requirement_of
from app.plugins.packages.shelf import ADDRESSES, Installed, Shelf, by_name, name_of
from app.settings import Settings

_PIP_VARIABLES = ("INDEX_URL", "EXTRA_INDEX_URL", "FIND_LINKS")


class InstallError(PenstockError):
    pass


@dataclass
class Installer:
    """Use it under the shelf's lock. `claims` says, by who needs them, which entries must keep their versions."""

    shelf: Shelf
    settings: Settings
    claims: dict[str, list[str]]
    tell: Callable[[str], None]

    def install(self, entries: list[str]) -> list[str]:
        """Warnings, about the entries that could not be installed and the versions that need a restart."""
        for leftover in self.shelf.folder.glob("staging*"):
            shutil.rmtree(leftover)
        owners = {name: owner for owner, needed in self.claims.items() for name in self.shelf.closure(needed)}
        owners |= dict.fromkeys(self.shelf.own(), "Penstock")
        try:
            return self._install(entries, owners)
        except InstallError as error:
            if len(entries) == 1:
                return [f"“{entries[0]}” was not installed. {error}"]
        # One wrong entry must not cost the plugin its other packages.
        warnings = []
        for entry in entries:
            warnings += self.install([entry])
            self.claims = self.claims | {f"its own requirement “{entry}”": [entry]}
        return warnings

    def _install(self, entries: list[str], owners: dict[str, str]) -> list[str]:
        installed = self.shelf.installed()
        fixed = {name: installed[name] for name in owners}
        for name, requirement in ((name_of(entry), requirement_of(entry)) for entry in entries):
            if requirement and name in fixed and not requirement.specifier.contains(fixed[name].version, True):
                raise InstallError(f"It conflicts with {name} {fixed[name].version}, which {owners[name]} needs.")
        with tempfile.TemporaryDirectory(prefix="staging", dir=self.shelf.folder) as folder:
            work, target = Path(folder), Path(folder, "target")
            target.mkdir()
            try:
                chosen = self._resolve(work, entries, installed, fixed)
            except InstallError as error:
                named = [name for name in fixed if re.search(rf"(?<![\w-]){name}==", str(error))]
                sides = [
                    f"{owners[name][0].upper()}{owners[name][1:]} needs {name} {fixed[name].version}." for name in named
                ]
                raise InstallError(" ".join([str(error), *sides])) from None
            there = {f"{name}=={item.version}" for name, item in installed.items()}
            if new := [line for line in chosen if line not in there and name_of(line) not in {*fixed, "open-webui"}]:
                (work / "new.txt").write_text("\n".join(new))
                self._uv("install", "--no-deps", "--target", target, "-r", work / "new.txt")
            (target / ADDRESSES).write_text("\n".join(entry for entry in entries if "://" in entry))
            warnings = [
                f"{name} {item.version} is installed, but {installed[name].version} is in use until Penstock restarts."
                for name, item in by_name([str(target)]).items()
                if name in installed and _is_imported(installed[name])
            ]
            self.shelf.add(target)
        return warnings

    def _resolve(self, work: Path, entries: list[str], installed: Installed, fixed: Installed) -> list[str]:
        # What must stay is offered as wheels without files, so that it resolves also where no index has it.
        pins = {name: item.version for name, item in fixed.items()} | {"open-webui": OPEN_WEBUI_VERSION}
        for name, version in pins.items():
            _describe(work, name, version, fixed.get(name))
        wanted, constraints, chosen = (work / name for name in ("wanted.in", "fixed.txt", "chosen.txt"))
        wanted.write_text("\n".join(entries))
        constraints.write_text("\n".join(f"{name}=={version}" for name, version in pins.items()))
        # uv prefers the versions that its output file names already.
        chosen.write_text("\n".join(f"{name}=={item.version}" for name, item in installed.items()))
        self._uv("compile", wanted, "-c", constraints, "-f", work, "-o", chosen, "--no-header", "--no-annotate")
        return chosen.read_text().splitlines()

    def _uv(self, command: str, *arguments: str | Path) -> None:
        import uv

        settings, said = self.settings, []
        options = shlex.split(f"{settings.pip_options} {settings.pip_package_index_options}")
        argv = [uv.find_uv_bin(), "pip", command, *arguments, "--python", sys.executable, "--color", "never", *options]
        from_pip = {f"UV_{name}": os.environ[f"PIP_{name}"] for name in _PIP_VARIABLES if f"PIP_{name}" in os.environ}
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


def _describe(folder: Path, name: str, version: str, real: Distribution | None) -> None:
    stem = f"{canonicalize_name(name).replace('-', '_')}-{version}"
    extras = [f"Provides-Extra: {extra}" for extra in (real.metadata.get_all("Provides-Extra") or () if real else ())]
    extras += [
        f"Requires-Dist: {line}" for line in (real.requires or () if real else ()) if "extra" in line.partition(";")[2]
    ]
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        head = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join([*head, *extras, ""]))


def _is_imported(distribution: Distribution) -> bool:
    modules = (".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in distribution.files or ())
    return any(module in sys.modules for module in modules)
