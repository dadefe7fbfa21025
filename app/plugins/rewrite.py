"""Changes to a plugin's syntax tree that let code from every period of Open WebUI run. The source stays as it is."""

import ast
import inspect
from typing import Any

# The name under which a plugin's module gets `awaited`.
HELPER = "__penstock_awaited__"

_OLD_PACKAGES = {"utils", "apps", "main", "config"}
_TAKE_AWAITABLES = {
    *("gather", "wait_for", "shield", "create_task", "ensure_future"),
    *("run", "run_until_complete", "run_coroutine_threadsafe"),
}


async def awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


def rewrite(tree: ast.Module) -> None:
    """Mend old import paths. Then, since the tables were plain once and are async now, await only what can be."""
    nodes, names, uses_open_webui = list(ast.walk(tree)), set(), False
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and not node.level and (node.module or "").split(".")[0] in _OLD_PACKAGES:
            node.module = f"open_webui.{node.module}"
        match node:
            case ast.ImportFrom(module=str(name)) | ast.alias(name=name) | ast.Constant(value=str(name)):
                if name[:11].partition(".")[0] == "open_webui":
                    uses_open_webui = True
                    names |= {alias.asname or alias.name for alias in getattr(node, "names", ())}
    for node in nodes if uses_open_webui else ():
        match node:
            case ast.Await():
                node.value = _wrapped(node.value)
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name in _TAKE_AWAITABLES:
                node.args = [_wrapped(item) if _calls(item, names) else item for item in node.args]


def _calls(node: ast.expr, names: set[str]) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(value=ast.Name(id=name))):
            return name in names
    return False


def _wrapped(node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.copy_location(ast.Name(HELPER, ast.Load()), node), [node], []), node)
