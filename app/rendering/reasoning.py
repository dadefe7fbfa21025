"""Tells a model's reasoning from its answer, by the tags around it. A tag that is only mentioned is text.

The page folds the reasoning. Copies, exports, search and the history that a model gets leave it out.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from app.rendering.letters import LETTERS

_NAME = r"(?:[a-z]{1,12}[:_])?(?:think(?:ing|_never_used_\w{32})?)|thoughts?|reason(?:ing)?|scratchpad"
_OPENER = (
    rf"<(?:{_NAME})(?: [^<>\n]{{1,100}})?>|◁think▷|\[THINK\]|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel>thought|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>"
)
CLOSER = (
    rf"</(?:{_NAME})>|◁/think▷|\[/THINK\]|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>"
    r"|<\|end\|>(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"
)
# The lookahead spares all other places the trial of every tag.
_MARK = rf"(?im)(?=[<◁\[])(?:(?P<opener>{_OPENER})|(?P<closer>{CLOSER}))|^[ \t]*(?P<fence>```+|~~~+)[^`\n]*$"
_ANSWER_WRAPPER = re.compile(r"<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE|return)\|>")
# The sentence goes on after the tag.
_GOES_ON = re.compile(
    r""" +(?:(?:- |\()?[a-z]|Tags?\b|[—–] )|[.,;:)'”，。、）]|[`"](?![A-Za-z]|``)"""
    r"| *(?:标签|タグ|태그|和|是(?!的)|与|と|は)"
)
# What stands before a tag in the middle of a sentence: a space, an opening mark, or a letter that needs no space.
# Large ranges of letters take milliseconds to compile, so that is left to their first use.
_LEADS_IN = rf"""(?:[ “(<{LETTERS}]|(?<![^\s{LETTERS}(])[`"'*]+)\Z"""
_ELLIPSIS = re.compile(r" ?(?:\.\.\.|…) ?")
_SENTENCE_ENDS = tuple(".!?。！？")
_SPACE = re.compile(r"\s*")
# As Open WebUI stores it, and as plugins write it. Code is matched so that it is kept.
_FOLD = re.compile(
    r"(^```.*?(?:^```|\Z))|^[ \t]*<details type=\"reasoning\".*?(?:</details>|\Z)\s*", re.S | re.M | re.I
)


class Section(NamedTuple):
    is_reasoning: bool
    # Where it begins in the whole text, with its tag.
    start: int
    text: str


def sections(text: str, *, is_start: bool = True) -> Iterator[Section]:
    """`is_start` says that no text came before this. Only there may one of the two tags be missing."""
    done = 0
    for start, inside, end in _reasoning(text, is_start):
        if start > done:
            yield Section(False, done, text[done:start])
        yield Section(True, start, inside)
        done = end
    if done < len(text):
        yield Section(False, done, _ANSWER_WRAPPER.sub("", text[done:]) if done or not is_start else text)


def without_reasoning(text: str) -> str:
    answer = "".join(section.text for section in sections(text) if not section.is_reasoning)
    return _FOLD.sub(r"\1", answer) if "<details" in answer else answer


def _reasoning(text: str, is_start: bool) -> Iterator[tuple[int, str, int]]:
    at, done, fence, may_close = 0, 0, "", True
    marks, closers = re.compile(_MARK), re.compile(CLOSER, re.I)
    while mark := marks.search(text, at):
        at = mark.end()
        if mark["fence"]:
            fence = mark["fence"] if not fence else "" if mark["fence"].startswith(fence) else fence
        elif fence:
            continue
        elif mark["closer"]:
            if is_start and _ends_untagged(text, mark):
                at = done = _after_space(text, at)
                yield 0, text[: mark.start()], done
            is_start = is_start and not done
        else:
            is_first, is_start = is_start and _after_space(text, 0) == mark.start(), False
            follows_sentence = text[mark.start() - 1 : mark.start()] in _SENTENCE_ENDS
            if not (may_close and (mark.start() == done or follows_sentence or _begins_line(text, mark.start()))):
                continue
            if mark.start() != done and _is_in_xml(text, mark):
                continue
            closer = next((found for found in closers.finditer(text, at) if not _is_mentioned(text, found)), None)
            if closer is None and is_first and not _GOES_ON.match(text, at):
                # Rather than fold the answer too, take a closing tag that only looks mentioned.
                closer = next((found for found in closers.finditer(text, at) if text[found.start() - 1] == " "), None)
            may_close = closer is not None
            if closer and (_ELLIPSIS.fullmatch(text, at, closer.start()) or _are_described(text, mark, closer)):
                at = closer.end()
            elif closer:
                at = done = _after_space(text, closer.end())
                yield mark.start(), text[mark.end() : closer.start()], done
            elif is_first and not _GOES_ON.match(text, at):
                yield 0, text[at:], len(text)


def _is_in_xml(text: str, tag: re.Match[str]) -> bool:
    """Such as a `<reason>` among the fields of a record."""
    return "think" not in tag[0].lower() and text[max(tag.start() - 8, 0) : tag.start()].rstrip().endswith(">")


def _are_described(text: str, *tags: re.Match[str]) -> bool:
    return all(_begins_line(text, tag.start()) and _GOES_ON.match(text, tag.end()) for tag in tags)


def _is_mentioned(text: str, tag: re.Match[str]) -> bool:
    before = text[tag.start() - 1 : tag.start()]
    return before in (" ", "`", '"', "'", "“", "(") and _GOES_ON.match(text, tag.end()) is not None


def _ends_untagged(text: str, closer: re.Match[str]) -> bool:
    """Some servers put the opening tag into the prompt, so that the reply has only the closing one."""
    before = text[max(closer.start() - 200, 0) : closer.start()]
    if _GOES_ON.match(text, closer.end()) or _after_space(text, closer.end()) == len(text):
        return False
    if before.rstrip().endswith((":", "：")):
        return False
    line = before.rpartition("\n")[2]
    if line.count("`") % 2 and "`" in text[closer.end() : closer.end() + 200].partition("\n")[0]:
        return False
    return (
        _begins_line(text, closer.start())
        or before.rstrip(" ").endswith(_SENTENCE_ENDS)
        or bool(re.match(f"[{LETTERS}]", before[-1]) and text.startswith("\n", closer.end()))
        or not re.search(_LEADS_IN, before[-4:])
    )


def _begins_line(text: str, at: int) -> bool:
    """Four spaces would make it code."""
    before = text[max(at - 4, 0) : at].rstrip(" ")
    return before.endswith("\n") or (not before and at < 4)


def _after_space(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at
