"""markdown-it rules for Chinese, Japanese and Korean, which put no spaces around emphasis or addresses."""

import re
from typing import Any

from linkify_it import LinkifyIt
from markdown_it.common.utils import isPunctChar
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_inline import StateInline

from app.rendering.letters import LETTERS

_PUNCTUATION = "\u3000-\u3004\u3008-\u303f\u30fb\ufe30-\ufe4f\uff00-\uffef"
_CJK = re.compile(f"[{LETTERS}{_PUNCTUATION}]")
# Thai has no spaces either, and Chinese shares its quotation marks with Latin scripts.
_NEEDS_NO_SPACE = re.compile(f"[{LETTERS}{_PUNCTUATION}\u0e00-\u0e7f“”]")
_SPACE_AFTER_PUNCTUATION = re.compile(f"[{_PUNCTUATION}] \\*\\*")
_NEVER_IN_ADDRESS = rf"[\s{_PUNCTUATION}“”‘…—]|\*\*"
# An address may hold such letters, as a part of its path or a value, but seldom straight after Latin ones.
_ADDRESS_END = re.compile(rf"{_NEVER_IN_ADDRESS}|(?<=[A-Za-z0-9])[,.;!)]?[{LETTERS}]|$")
_START_CHARS = 600
_AFTER_WWW = re.compile(r"^(?:[a-z\d-]{1,63}\.){1,9}[a-z]{2,24}\b(?:/(?:[\w/?=&%#+~.-]{0,2000}[\w/])?)?", re.I)
_ARTICLE = re.compile(r"[\w:/.-]{1,100}/wiki/", re.A)
_ARTICLE_END = re.compile(f"{_NEVER_IN_ADDRESS}|$")


def beside_punctuation(rule: RuleFuncInlineType) -> RuleFuncInlineType:
    """CommonMark wants a space outside `**` if there is punctuation inside. Next to these scripts, none is needed."""

    def lenient(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.delimiters)
        if not rule(state, silent):
            return False
        before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
        if _NEEDS_NO_SPACE.search(before + after):
            for delimiter in state.delimiters[known:]:
                delimiter.open |= isPunctChar(after) and not isPunctChar(before) and not before.isspace()
                delimiter.close |= isPunctChar(before) and not isPunctChar(after) and not after.isspace()
        if _SPACE_AFTER_PUNCTUATION.fullmatch(state.src, max(start - 2, 0), state.pos):
            for delimiter in state.delimiters[known:]:
                delimiter.close = True
        return True

    return lenient


class Linkifier(LinkifyIt):  # type: ignore[misc]
    """Finds addresses, and ends one where the sentence goes on."""

    def __init__(self) -> None:
        # File names such as setup.py are no addresses, so one without a scheme has to begin with "www.".
        www = {"validate": _AFTER_WWW, "normalize": lambda _, found: setattr(found, "url", f"http://{found.url}")}
        super().__init__({"www.": www}, {"fuzzy_link": False, "fuzzy_email": True})

    def match_at_start(self, text: str) -> Any:
        # Its start alone first, or each of many short ones would be read to the end of the text.
        size = _START_CHARS
        while (found := super().match_at_start(_address(text[:size]))) and len(found.raw) > size / 2:
            size *= 4
        return found

    def pretest(self, text: str) -> bool:
        """The library's own passes any text with a dot."""
        return "@" in text or "//" in text or "www." in text.lower()

    def test(self, text: str) -> Any:
        return self.pretest(text) and super().test(_CJK.sub(" ", text))

    def match(self, text: str) -> Any:
        return super().match(_CJK.sub(" ", text))


def _address(text: str) -> str:
    end = (_ARTICLE_END if _ARTICLE.match(text) else _ADDRESS_END).search(text)
    return text[: end.start()] if end else text
