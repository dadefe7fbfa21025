"""Reads an .xlsx file sheet by sheet, with its comments. Values are as Excel shows them."""

import functools
import html
import re
from collections.abc import Callable

from app.engine.documents.reading.extracted import Extracted, without_scheme
from app.engine.documents.reading.office.markdown import by_sheet, to_markdown
from app.engine.documents.reading.office.package import Package, relationship_id, relationships_of, text_in

HIDDEN = "Its hidden or filtered sheets, rows and columns were left out."
_NOT_CALCULATED = "Some of its formulas have no saved result, and are empty. Open it and save it again."

# A sheet can be too large to parse a second time.
_HIDDEN_LINE = re.compile(rb"<(?:\w+:)?(?:row|col) [^>]*\bhidden=[\"'](?:1|true)")
_NO_RESULT = re.compile(rb"<c (?![^>]*t=\"str\")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>")
_MARGIN = re.compile(rb"<(?:\w+:)?(?:odd|even|first)(Header|Footer)[^>/]*>([^<]*)")
_LINK = re.compile(rb"<(?:\w+:)?hyperlink [^<>]*")
_ATTRIBUTE = re.compile(r"\b(ref|id)=[\"']([^\"']*)")
# Fonts, colours, sizes, fields such as the page's number, and “&&” for “&”.
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[\w+-]{6}|\d+|[A-Z]|(&))')


def read(package: Package) -> Extracted:
    markdown, main = to_markdown(package.data), package.main_part
    if main.endswith(".bin"):
        extracted = Extracted(markdown)
        extracted.warn("Of an .xlsb file, comments and whatever is hidden are not read.")
        return extracted
    parts, comments, warnings = package.related(main, "worksheet"), {}, []
    shown = functools.cache(lambda: set(map(without_scheme, markdown.replace("\\", "").split())))
    for sheet in package.xml(main).iterfind("{*}sheets/{*}sheet"):
        if sheet.get("state", "visible") != "visible":
            warnings.append(HIDDEN)
        elif part := parts.get(relationship_id(sheet)):
            cells = package.read(part)
            after_cells = cells[max(0, cells.rfind(b"sheetData")) :]
            notes = _comments(package, part) + _margins(after_cells) + _links(package, part, after_cells, shown)
            comments[sheet.get("name", "")] = notes
            warnings += [HIDDEN] * bool(b"hidden=" in cells and _HIDDEN_LINE.search(cells))
            warnings += [_NOT_CALCULATED] * bool(b"</f>" in cells and _NO_RESULT.search(cells))
    if any("/charts/" in name for name in package.names):
        warnings.append("Its charts were not read.")
    extracted = by_sheet(markdown, comments)
    extracted.warn(*warnings)
    return extracted


def _margins(xml: bytes) -> list[str]:
    """A sheet's page headers and footers, without the parts that say no more than “Page 1 of 2”."""
    lines = []
    for kind, codes in _MARGIN.findall(xml):
        for part in re.split("(?<!&)&[LCR]", html.unescape(codes.decode(errors="replace"))):
            words = _MARGIN_CODE.sub(r"\1", part).split()
            if len(words) > (2 if "&P" in part else 0):
                lines.append(f"Page {kind.decode().lower()}: {' '.join(words)}")
    return lines


def _links(package: Package, sheet: str, xml: bytes, shown: Callable[[], set[str]]) -> list[str]:
    """The addresses that cells lead to, unless a cell shows its address."""
    if not (tags := _LINK.findall(xml)):
        return []
    targets = {link.get("Id"): link.get("Target", "") for link in package.xml(relationships_of(sheet))}
    links = [dict(_ATTRIBUTE.findall(tag.decode(errors="replace"))) for tag in tags]
    addresses = {link.get("ref"): targets[link["id"]] for link in links if link.get("id") in targets}
    return [
        f"{cell} links to {address}" for cell, address in addresses.items() if without_scheme(address) not in shown()
    ]


def _comments(package: Package, sheet: str) -> list[str]:
    """Text boxes count among them."""
    roots = [package.xml(part) for part in package.related(sheet, "comments", "drawing").values()]
    notes = [f"{note.get('ref')}: {text_in(note)}" for root in roots for note in root.iter("{*}comment")]
    return notes + [text_in(box) for root in roots for box in root.iter("{*}txBody")]
