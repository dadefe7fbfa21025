"""Cuts text into search terms, in any script. Both databases index these, so both find the same."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

INDEXED_CHARS = 200_000
MOST_ATTACHMENT_TERMS = 50_000
LONGEST_WORD = 64
STEM_LETTERS = 5

# Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowels, which people leave out when they search.
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f]")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean have no spaces to find a word by.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_INDIC = "\u0900-\u0963\u0966-\u0dff"
# A range is quicker to test than `\w`, so the commonest letters come first.
_WORD = re.compile(rf"[a-z\w{_INDIC}]+")


def fold(words: str) -> str:
    return unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", words).casefold()))


def terms_of(words: str, *, asking: bool = False) -> list[str]:
    """Words, and in unspaced scripts each pair of characters. The index also has those characters singly."""
    terms: list[str] = []
    for spaced, run in _words_and_runs(words[:INDEXED_CHARS]):
        pairs = list(map("".join, pairwise(run)))
        terms += spaced + (pairs if asking and pairs else [*pairs, *run])
    return [term for term in dict.fromkeys(terms) if len(term) <= LONGEST_WORD]


def attachment_terms(files: list[tuple[str, str]]) -> list[str]:
    """Of a message's files, each a name and a text. They share one limit, which PostgreSQL's index needs."""
    terms = terms_of("\n".join(name for name, _ in files))
    terms += [term for _, text in files for term in terms_of(text[: INDEXED_CHARS // len(files)])]
    return list(dict.fromkeys(terms))[:MOST_ATTACHMENT_TERMS]


def ranked_terms(words: str) -> list[str]:
    """For ranking, so with repeats. A long word's first letters are a term too: a stem that suits most languages."""
    terms: list[str] = []
    for spaced, run in _words_and_runs(words):
        for word in spaced:
            terms.append(word[:LONGEST_WORD])
            if len(word) >= STEM_LETTERS and (word.isalpha() or not any(map(str.isdigit, word))):
                terms.append(f"{word[:STEM_LETTERS]}¬")
        terms += [*map("".join, pairwise(run)), *run]
    return terms


def owner_term(owner_id: str) -> str:
    """Narrows a search to one person's or one knowledge base's rows. No word begins with this sign."""
    return f"§{owner_id.encode().hex()}"


def _words_and_runs(text: str) -> Iterator[tuple[list[str], str]]:
    """Each run of an unspaced script, with the words before it. The last run is empty."""
    # Compiled on first use, since its large ranges take milliseconds. With `+`, the search is half as fast.
    parts = re.split(f"([{_UNSPACED}][{_UNSPACED}]*)", fold(text).replace("_", " "))
    return zip(map(_WORD.findall, parts[::2]), [*parts[1::2], ""], strict=True)
