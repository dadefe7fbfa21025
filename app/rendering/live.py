"""Renders Markdown that is still streaming in, for replies in progress, at a cost in line with its length.

Blocks that have ended are rendered once. The open block is rendered again when it has grown by a quarter, and what
comes in between is shown as plain text. The end of reasoning and a footnote change what came before them, so then all
is rendered anew.
"""

import re
from itertools import zip_longest

from markdown_it.token import Token

from app.rendering import markdown, reasoning
from app.rendering.sanitise import clean
from app.rendering.updates import GROWTH, Change, Effort

SHORT_BLOCK_CHARS = 1500

_BLANK_LINE = re.compile(r"\n[ \t]*\n[^\n]")
_FOLD_END = re.compile(rf"</details>|{reasoning.CLOSER}", re.I)
_CHANGES_EARLIER = re.compile(rf"(?:{reasoning.CLOSER})\s*\S|\n\[\^[^\s\]]*[^\s\]\d][^\s\]]*\]:", re.I)
# HTML, reasoning, definitions of links and notes, and displayed maths can reach across blocks.
_ACROSS_BLOCKS = re.compile(r"[<◁\r]|\]:|\$\$|\\\[|\\begin|think\]", re.I)
_RECENT_CHARS = 100
# Early renders that one open block may have, since what looks like its end need not be.
_EARLY_RENDERS = 8


class LiveMarkdown:
    def __init__(self) -> None:
        self._closed: list[str] = []
        self._open_html = ""
        self._open = ""
        self._tail: list[str] = []
        self._tail_chars = 0
        self._end: re.Pattern[str] | None = None
        self._early_renders = 0
        self._pieces: list[str] = []
        self._recent = ""
        self._footnotes: markdown.Env = {}
        # How many sources there were when blocks were closed.
        self._source_counts: set[int] = set()
        self._is_outdated = self.needs_time = False
        self._chars = self._restarts = self._chars_at_restart = 0

    def state(self) -> Change:
        return Change(0, [*self._closed, self._open_html], "".join(self._tail))

    def add(self, text: str, *, effort: Effort, sources: int = 0) -> Change:
        recent, known = self._recent + text, len(self._recent)
        self._is_outdated |= any(found.end() > known for found in _CHANGES_EARLIER.finditer(recent))
        self._recent, self._chars = recent[-_RECENT_CHARS:], self._chars + len(text)
        self._pieces.append(text)
        self._tail.append(text)
        self._tail_chars += len(text)
        size = len(self._open) + self._tail_chars
        if effort == "none" or (self.needs_time and effort != "unhurried"):
            return Change(len(self._closed), None, text)
        is_due, self.needs_time = self.needs_time, False
        if self._is_outdated and (self._restarts < _EARLY_RENDERS or self._chars >= self._chars_at_restart * GROWTH):
            if self._chars > markdown.QUICK_CHARS and effort != "unhurried":
                return self._put_off(text)
            self._closed, self._open, self._tail, self._is_outdated = [], "", self._pieces[:], False
            self._restarts, self._chars_at_restart = self._restarts + 1, self._chars
        elif size < len(self._open) * GROWTH and not is_due and not (effort == "eager" and size <= SHORT_BLOCK_CHARS):
            if self._early_renders >= _EARLY_RENDERS or not (
                self._end and self._end.search(recent, max(known - 16, 0))
            ):
                return Change(len(self._closed), None, text)
            self._early_renders += 1
        return self._put_off(text) if size > markdown.QUICK_CHARS and effort != "unhurried" else self._render(sources)

    def completed(self, text: str, sources: int) -> str:
        """What `markdown.render` makes of the finished text. The closed blocks are used again if they still hold."""
        if (
            self._source_counts != {sources}
            or not text.startswith("".join(self._pieces))
            or _ACROSS_BLOCKS.search(text)
        ):
            return markdown.render(text, sources)
        closed_chars = self._chars - len(self._open) - self._tail_chars
        return "".join(self._closed) + markdown.render(text[closed_chars:], sources)

    def _put_off(self, text: str) -> Change:
        self.needs_time = True
        return Change(len(self._closed), None, text)

    def _render(self, sources: int) -> Change:
        source = self._open + "".join(self._tail)
        text, rest = markdown.with_plain_newlines(source.rstrip()), source[len(source.rstrip()) :]
        env: markdown.Env = {"sources": sources, "streaming": True, "footnotes": self._footnotes}
        first = len(self._closed)
        blocks = list(markdown.blocks(text, env, is_start=not first))
        # Half a line can pass for another kind of block, so the one before it has not surely ended.
        settled = len(text) if "\n" in rest else text.rfind("\n")
        start, pending, depth = 0, "", 0
        for block, following, third in zip_longest(blocks, blocks[1:], blocks[2:]):
            # Bullets become part of a numbered list if its numbers go on after them.
            may_join = following and (block.tokens[0].tag, following.tokens[0].tag) == ("ol", "ul")
            decisive = third if may_join else following
            ended = decisive is not None and decisive.start <= settled
            piece = markdown.unsafe_html(block.tokens, env | {"open": not ended or depth > 0})
            depth = max(0, depth + piece.count("<details") - piece.count("</details>"))
            pending += piece
            # What is indented may be read differently without the block before it.
            if ended and not depth and following.start > block.start and text[following.start] not in " \t":
                self._closed.append(clean(pending))
                self._source_counts.add(sources)
                start, pending, self._early_renders = following.start, "", 0
        self._open, self._open_html = text[start:], clean(pending)
        self._tail, self._tail_chars = [rest], len(rest)
        self._end = _FOLD_END if depth else _end_of(blocks[-1].tokens[0]) if blocks else None
        return Change(first, [*self._closed[first:], self._open_html], rest)


def _end_of(opening: Token) -> re.Pattern[str]:
    if opening.type == "reasoning":
        return _FOLD_END
    return re.compile(rf"\n {{0,3}}{opening.markup}") if opening.type == "fence" else _BLANK_LINE
