"""What changed between two texts, in lines that a page or a terminal can show."""

import difflib
import operator
from itertools import takewhile

from app.plain import to_json

# Comparing takes time by the square of the lines that differ. Past this, they are shown as replaced.
MAX_COMPARED_LINES = 2000
CONTEXT = 2


def diff_of(before: str, after: str) -> list[str]:
    """Each line begins with “+”, “-”, a space, or “@” where lines are left out."""
    old, new = before.splitlines(), after.splitlines()
    if old == new:
        return []
    start = max(_shared(old, new) - CONTEXT, 0)
    end = max(_shared(old[start:][::-1], new[start:][::-1]) - CONTEXT, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > MAX_COMPARED_LINES:
        return [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    lines = list(difflib.unified_diff(old, new, n=CONTEXT, lineterm=""))[3:]
    return ["@" if line.startswith("@") else line for line in lines]


def as_text(body: object) -> str:
    """JSON in which a line of a message is a line, so that a diff shows just that one."""
    shown = {key: value for key, value in body.items() if key != "metadata"} if isinstance(body, dict) else body
    try:
        text = to_json(shown, indent=2, ensure_ascii=False, skipkeys=True)
    except (ValueError, RecursionError) as error:
        return f"(not shown: {error})"
    return "\\\\".join(piece.replace("\\n", "\\n\n") for piece in text.split("\\\\"))


def _shared(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, old, new)))
