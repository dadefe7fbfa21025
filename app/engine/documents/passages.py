"""Cuts a file's text into the passages that a search finds. It runs in a worker process."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import TypedDict

from app.engine.documents import ranking
from app.engine.documents.places import Place
from app.engine.documents.terms import ranked_terms

# In bytes, since a character of Chinese says about as much as three of English.
PASSAGE_BYTES = 1000
LONGEST_TABLE_HEAD = 500
# Where a text may be cut, best first: at headings, paragraphs, rows or list items, sentences, lines and words.
# semantic-text-splitter cuts nearly alike, but adds 18 MB to the install.
_BOUNDARIES = [
    re.compile(pattern)
    for pattern in (
        *(rf"\n(?=#{{{level}}} )" for level in range(1, 7)),
        r"\n[ \t\r]*\n",
        r"\n(?=\||[-*+] |\d{1,9}\. )",
        r"[.!?][\"')”»]?\s|[。！？।]",  # noqa: RUF001 - these are other scripts' own marks
        r"\n",
        r"\s",
        r".{1,50}",
    )
]
_HEADING = re.compile(r"^#{1,6} +(.{1,200})$", re.M)
_AT_LINES = [boundary.pattern for boundary in _BOUNDARIES].index(r"\n")
# A table's first line, the rule under that, and its first rows.
_TABLE_START = re.compile(r"^(\|.*\n)(\|[ :]*-[ :|-]*\n)((?:\|.*\n){0,6})", re.M)


class CutPassage(TypedDict):
    text: str
    place: Place
    # With spaces between them. They include those of the file's name, and of the heading that it stands under.
    terms: str


def cut(name: str, text: str, places: list[Place]) -> list[CutPassage]:
    """At pages, slides and sheets, then at headings, paragraphs and sentences."""
    passages: list[CutPassage] = []
    heading = ""
    for place, following in pairwise([Place(start=0), *places, Place(start=len(text))]):
        where = place.copy()
        for piece in _pieces(name, text[where.pop("start") : following["start"]]):
            under = "" if piece.startswith("#") else heading
            terms = ranked_terms(f"{name.rpartition('.')[0] or name} {where.get('sheet', '')} {under} {piece}")
            passages.append({"text": piece, "place": where, "terms": " ".join(terms)})
            heading = [heading, *_HEADING.findall(piece)][-1] if "# " in piece else heading
    return passages


def search_text(name: str, text: str, places: list[Place], queries: list[str], most: int) -> list[list[CutPassage]]:
    """For a file that is in no index: each query's best passages, filled up with the file's first ones."""
    passages = cut(name, text, places)
    found = []
    for terms in map(ranking.query_terms, queries):
        wanted = dict.fromkeys(terms)
        counts = {(0, position): ranking.count(passage["terms"], wanted) for position, passage in enumerate(passages)}
        holders = Counter(term for counted in counts.values() for term in counted.found)
        scores = ranking.with_neighbours(ranking.bm25(counts, holders, len(passages)))
        order = dict.fromkeys([*ranking.best(scores, most), *counts])
        found.append([passages[position] for _, position in list(order)[:most]])
    return found


def _pieces(name: str, text: str) -> Iterator[str]:
    if name.lower().endswith((".csv", ".tsv")):
        head, _, rows = text.partition("\n")
        if len(head) <= LONGEST_TABLE_HEAD and rows.strip():
            return (f"{head}\n{piece}" for piece in _split(rows, _AT_LINES) if piece)
    return _with_table_heads(filter(None, _split(text)))


def _split(text: str, level: int = 0) -> Iterator[str]:
    """Each piece has as many whole parts as fit. A part that is too long by itself is cut at lesser boundaries."""
    piece, room = "", PASSAGE_BYTES
    cuts = chain([0], (found.end() for found in _BOUNDARIES[level].finditer(text)), [len(text)])
    for start, end in pairwise(cuts):
        size = len((part := text[start:end]).encode(errors="replace"))
        if size > room and not (size > PASSAGE_BYTES and _HEADING.fullmatch(piece.strip())):
            yield piece.strip()
            piece, room = "", PASSAGE_BYTES
        if size > PASSAGE_BYTES:
            # A heading goes with the beginning of its text.
            first, *rest = filter(None, _split(part, level + 1)) if part.strip() else [""]
            yield from (piece + first, *rest)
            piece, room = "", PASSAGE_BYTES
        else:
            piece, room = piece + part, room - size
    yield piece.strip()


def _with_table_heads(pieces: Iterator[str]) -> Iterator[str]:
    """Rows say little without the names of their columns."""
    head = ""
    for piece in pieces:
        goes_on = piece.startswith("|") and not _TABLE_START.match(f"{piece}\n")
        yield head + piece if goes_on and len(head) <= LONGEST_TABLE_HEAD else piece
        if "|" in piece and (tables := _TABLE_START.findall(f"{piece}\n")):
            head = _head(*tables[-1])


def _head(first_line: str, rule: str, rows: str) -> str:
    """Where a file does not mark its head, the first line is blank. Then it is the first row that is no mere title."""
    filled = {row: sum(bool(cell.strip()) for cell in row.split("|")) for row in rows.split("\n")}
    full = (f"{row}\n" for row, count in filled.items() if count > max(filled.values()) / 2)
    return (first_line if first_line.strip("| \n") else next(full, first_line)) + rule
