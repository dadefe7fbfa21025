"""Which thread runs a plugin's method, decided from its syntax tree. The loader reads it, and a lease applies it.

Everything runs on the plugin's own event loop, except the plain methods of a plugin that keeps no asyncio or sqlite3
object and assigns to `self` in none of them but `__init__`. An `async def` that uses only its own variables, built-ins
and `self.valves` counts as plain.
"""

import ast
import builtins
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

# What these modules make belongs to one thread. Only the names below are known to leave nothing behind.
_THREAD_BOUND_MODULES = {"asyncio", "anyio", "sqlite3"}
_STATELESS_NAMES = {
    *("run", "Runner", "new_event_loop", "set_event_loop", "sleep", "to_thread", "gather", "wait_for", "timeout"),
    *("iscoroutine", "iscoroutinefunction", "TimeoutError", "CancelledError"),
}
_HARMLESS_BUILTINS = vars(builtins).keys() - {"open", "__import__", "eval", "exec", "globals", "locals", "super"}
_NOT_PLAIN = (ast.Await, ast.AsyncFor, ast.AsyncWith, ast.Yield, ast.YieldFrom, ast.alias, ast.Global, ast.Nonlocal)


class ThreadingRule(Struct, frozen=True):
    filename: str
    # Why even plain methods stay on the loop, if they do.
    loop_reason: str | None
    # The first line of each `async def` that counts as plain. A hop to the loop costs more than such a hook does.
    plain_lines: frozenset[int]

    @classmethod
    def of(cls, tree: ast.Module, filename: str) -> "ThreadingRule":
        line, reason = min(_loop_reasons(tree), default=(0, None))
        harmless = _HARMLESS_BUILTINS - {name for node in ast.walk(tree) for name in _bound_by(node)}
        methods = (node for node in ast.walk(tree) if isinstance(node, ast.AsyncFunctionDef))
        plain = frozenset(method.lineno for method in methods if _counts_as_plain(method, harmless))
        return cls(filename, reason and f"line {line} {reason}", plain)

    def is_plain(self, function: Callable[..., Any]) -> bool:
        """Whether this `async def` counts as plain."""
        code = getattr(function, "__code__", None)
        return code is not None and code.co_filename == self.filename and code.co_firstlineno in self.plain_lines


def _loop_reasons(tree: ast.Module) -> Iterator[tuple[int, str]]:
    nodes = list(ast.walk(tree))
    imports = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules = _THREAD_BOUND_MODULES | {item.asname for item in imports if item.asname and _is_thread_bound(item.name)}
    attributes = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        match node:
            case ast.Name(id=name) if name in modules and attributes.get(node) not in _STATELESS_NAMES:
                yield node.lineno, f"uses {name}.{attributes.get(node, '')}".rstrip(".")
            case ast.ImportFrom(module=str(name)) if _is_thread_bound(name):
                used = (alias.name for alias in node.names if alias.name not in _STATELESS_NAMES)
                yield from ((node.lineno, f"uses {name}.{item}") for item in used)
            case ast.Constant(value=str(name)) if name in _THREAD_BOUND_MODULES:
                yield node.lineno, f"names {name}"
            case ast.FunctionDef(name=name) if name != "__init__":
                for inner in ast.walk(node):
                    match inner:
                        case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                            yield inner.lineno, f"assigns to self.{inner.attr} in {name}()"


def _is_thread_bound(module: str) -> bool:
    return module.partition(".")[0] in _THREAD_BOUND_MODULES


def _counts_as_plain(method: ast.AsyncFunctionDef, harmless: set[str]) -> bool:
    arguments = [argument.arg for argument in ast.walk(method.args) if isinstance(argument, ast.arg)]
    if method.decorator_list or arguments[:1] != ["self"]:
        return False
    nodes = [node for statement in method.body for node in ast.walk(statement)]
    if any(isinstance(node, _NOT_PLAIN) or getattr(node, "is_async", False) for node in nodes):
        return False
    allowed = harmless | {*arguments[1:], *(name for node in nodes for name in _bound_by(node))}
    of_valves = {node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr == "valves"}
    names = (node for node in nodes if isinstance(node, ast.Name))
    return all(node in of_valves if node.id == "self" else node.id in allowed for node in names)


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
            return [name]
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.alias():
            return [node.asname or node.name]
    return []
