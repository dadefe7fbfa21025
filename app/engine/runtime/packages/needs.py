"""Reads which packages a source needs, from its `requirements` line and its imports. Saving and installing call it."""

import ast
import functools
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from app.engine.runtime.packages.shipped import COMPANIONS, SHIPPED, package_for
from app.engine.runtime.source import syntax
from app.engine.runtime.source.helpers import helpers_in
from app.engine.runtime.source.manifest import read_manifest

if TYPE_CHECKING:
    from packaging.requirements import Requirement

MAX_LINE_CHARS = 4000

_NOTHING = {"", "none", "n/a", "na", "no", "null", "nil", "-", "无"}
# A comma inside `a[b,c]` or `a>=1,<2` separates nothing, and neither does the semicolon before a marker.
_SEPARATOR = re.compile(r"[,\uff0c\u3001](?![^\[]*\])(?!\s*[<>=!~])|;(?!\s*(?:python_|sys_|os_|platform_|implem))")
_ADDRESS = re.compile(r"(git\+)?https?://\S+|git\+(ssh|file)://\S+")
_STANDARD = {name.lower().replace("_", "-") for name in sys.stdlib_module_names} | {"open-webui"}

# Entries, by who needs them.
Claims = dict[str, list[str]]


class Needs(Struct):
    """`declared` holds requirements and bare addresses. `imported` is the package for each undeclared module."""

    declared: list[str] = []
    imported: dict[str, str] = {}
    warnings: list[str] = []

    @property
    def entries(self) -> list[str]:
        return [*self.declared, *self.imported.values()]


@functools.lru_cache(maxsize=4)
def needs_of(source: str) -> Needs:
    """One save or load asks several times. Nobody may change the result."""
    tree = syntax.parse(source)
    modules = {name for part in (tree, *map(syntax.parse, helpers_in(tree).values())) for name in _imports(part)}
    needs = read_line(read_manifest(source).values.get("requirements", ""), modules)
    modules |= {name for module in modules for name in COMPANIONS.get(module.partition(".")[0], ())}
    needs.imported = dict(sorted(filter(None, map(package_for, modules))))
    return needs


def read_line(line: str, modules: set[str]) -> Needs:
    needs, line = Needs(), re.split(r"(?:^|\s)#", line[:MAX_LINE_CHARS])[0].strip()
    if line.startswith("[") and line.endswith("]"):
        if not all(map(_entry, _pieces(line[1:-1]))):
            return Needs(warnings=[f"The requirements {line} look like a placeholder, and are not installed."])
        line = line[1:-1]
    for piece in _pieces(line):
        if entry := _entry(piece):
            needs.declared.append(entry)
        else:
            _read_words(piece, modules, needs)
    needs.declared = [entry for entry in dict.fromkeys(needs.declared) if _applies(entry)]
    return needs


def requirement_of(entry: str) -> "Requirement | None":
    """None for a bare address, whose name only the installer finds out. Raises ValueError if it is malformed."""
    from packaging.requirements import Requirement  # Slow to import, and many sites have no requirements.

    return None if _ADDRESS.fullmatch(entry) else Requirement(entry)


def is_open(entry: str) -> bool:
    """Whether it accepts every later release."""
    requirement = requirement_of(entry)
    return requirement is None or all(item.operator in (">", ">=", "!=") for item in requirement.specifier)


def _pieces(line: str) -> list[str]:
    pieces = (re.sub(r"""\A(["'`])(.*)\1\Z""", r"\2", piece.strip().rstrip(".")) for piece in _SEPARATOR.split(line))
    return [piece for piece in pieces if piece.lower() not in _NOTHING]


def _entry(text: str) -> str | None:
    try:
        return str(requirement_of(text) or text)
    except ValueError:
        return None


def _read_words(piece: str, modules: set[str], needs: Needs) -> None:
    """Spaces separate packages, but also the words of a sentence, which must not be installed."""
    words, *option = re.split(r"(?:^|\s)(?=-)", re.sub(r"\s*([<>=!~]=|[<>])\s*", r"\1", piece), maxsplit=1)
    skipped = []
    for word in words.split():
        if (entry := _entry(word)) and _is_a_package(entry, modules):
            needs.declared.append(entry)
        else:
            skipped.append(word)
    if skipped:
        needs.warnings.append(f"The requirement “{' '.join(skipped)}” was not understood. Write “a>=1, b”.")
    if option:
        needs.warnings.append(f"“{option[0]}” is left out: requirements cannot give options. Set PIP_OPTIONS.")


def _is_a_package(entry: str, modules: set[str]) -> bool:
    requirement = requirement_of(entry)
    if requirement is None or requirement.specifier or requirement.extras:
        return True
    name, roots = canonical(requirement.name), {module.partition(".")[0] for module in modules}
    return name in SHIPPED.values() or any(canonical(root) in name for root in roots - sys.stdlib_module_names)


def _applies(entry: str) -> bool:
    if (requirement := requirement_of(entry)) is None:
        return True
    is_standard = canonical(requirement.name.partition(".")[0]) in _STANDARD
    return not is_standard and (requirement.marker is None or requirement.marker.evaluate())


def _imports(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def canonical(name: str) -> str:
    """A package's name as indexes compare it."""
    from packaging.utils import canonicalize_name

    return canonicalize_name(name)
