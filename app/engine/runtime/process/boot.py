"""A new child's first steps, before any of a plugin's code or packages: environment, confinement and import path."""

import importlib
import json
import os
import pkgutil
import signal
import site
import sys
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from app.engine.runtime.process import confinement, linux

START_SCRIPT = str(Path(__file__).with_name("start.py"))
# Makes a child write down where each of its threads is.
DUMP_SIGNAL = signal.SIGUSR1


class Setup(Struct, frozen=True):
    """The server's first message to a child."""

    # The name of the module that makes `open_webui` importable. Its `install_in_child` is called with the way to ask.
    compat_module: str
    log_level: str
    environment: dict[str, str]
    working_folder: str
    temporary_folder: str
    source_file: str
    # Folders of packages, which count before and after Penstock's own.
    packages_before: list[str] = []
    packages_after: list[str] = []
    is_confined: bool = False
    # Marks the values in a message that are not plain JSON. It is random, so that nobody's text can pass for one.
    tag: str = ""
    # Filled in by the child.
    channel: int = -1
    crash_log: int = -1


def prepare(channel: int, crash_log: int) -> Setup:
    linux.die_with_parent()
    linux.adopt_orphans()
    linux.die_first_without_memory()
    # The server sends nothing more until the child has answered.
    with open(channel, "rb", closefd=False) as file:
        setup = replace(Setup(**json.loads(file.readline())), channel=channel, crash_log=crash_log)
    os.environ.clear()
    os.environ.update(setup.environment)
    os.chdir(setup.working_folder)
    if setup.is_confined:
        packages = map(Path, [setup.source_file, *setup.packages_before, *setup.packages_after])
        own = [Path(setup.working_folder), Path(setup.temporary_folder)]
        confinement.confine([*confinement.readable_paths(), *packages], own)
    if any(module.name in sys.modules for module in pkgutil.iter_modules(setup.packages_before)):
        # The plugin wants another version of something that the template has imported, such as pydantic.
        for descriptor in (channel, crash_log):
            os.set_inheritable(descriptor, True)
        rest = json.dumps(asdict(replace(setup, environment={})))
        os.execv(sys.executable, [sys.executable, "-P", START_SCRIPT, "child", rest])
    sys.path[:0] = setup.packages_before
    return setup


def add_packages(setup: Setup) -> None:
    """Those that count first are on the path already. This also reads their .pth files."""
    for folder in (*setup.packages_before, *setup.packages_after):
        site.addsitedir(folder)
    importlib.invalidate_caches()


def memory_of(pid: int) -> int:
    """In bytes, without the files that it has mapped, such as libraries."""
    import psutil

    try:
        memory = psutil.Process(pid).memory_info()
    except psutil.Error:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))
