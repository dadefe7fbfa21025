"""Reads OpenDocument text, spreadsheets and presentations, with their comments and page headers."""

import re

from lxml import etree

from app.engine.documents.reading.extracted import TRACKED, Extracted, superscript
from app.engine.documents.reading.office.markdown import SLIDE_MARK, by_sheet, by_slide, to_markdown
from app.engine.documents.reading.office.package import Element, Package, attribute, said_by

_CONTENT = "content.xml"
_MARK = f"""<page xmlns="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"><frame><text-box>
    <p xmlns="urn:oasis:names:tc:opendocument:xmlns:text:1.0">{SLIDE_MARK}</p></text-box></frame></page>"""


def read_text(package: Package) -> Extracted:
    content, styles = _content(package), package.xml("styles.xml")
    comments, extracted = _comments(content), Extracted(_without_comments(package, content))
    extracted.warn(*[TRACKED] * (content.find(".//{*}changed-region") is not None))
    for kind in ("header", "footer"):
        parts = styles.iter(*(f"{{*}}{kind}{pages}" for pages in ("", "-left", "-first")))
        extracted.add_list(f"Page {kind}", [_paragraphs(part) for part in parts])
    extracted.add_list("Comments", comments)
    return extracted


def read_sheets(package: Package) -> Extracted:
    content = _content(package)
    sheets = content.iterfind("{*}body/{*}spreadsheet/{*}table")
    comments = {attribute(sheet, "name"): _comments(sheet) for sheet in sheets}
    # A date is shown in its author's order of day and month.
    for cell in content.iterfind(".//{*}table-cell[@{urn:oasis:names:tc:opendocument:xmlns:office:1.0}date-value]"):
        if (shown := cell.find("{*}p")) is not None:
            shown.clear()
            shown.text = attribute(cell, "date-value").removesuffix("T00:00:00").replace("T", " ")
    return by_sheet(_without_comments(package, content), comments)


def read_slides(package: Package) -> Extracted:
    content = _content(package)
    if not (slides := content.findall("{*}body/{*}presentation/{*}page")):
        return Extracted(to_markdown(package.data))
    for slide in slides:
        slide.addprevious(etree.fromstring(_MARK))
    return by_slide(to_markdown(package.with_parts({_CONTENT: content})), [_comments(slide) for slide in slides])


def _content(package: Package) -> Element:
    content = package.xml(_CONTENT)
    raised = {
        attribute(look.getparent(), "name")
        for look in content.iter("{*}text-properties")
        if re.match("super|[1-9]", attribute(look, "text-position"))
    }
    for span in content.iter("{*}span") if raised else ():
        if span.text and attribute(span, "style-name") in raised:
            span.text = superscript(span.text)
    return content


def _without_comments(package: Package, content: Element) -> str:
    """anydoc would run a comment into the word before it."""
    etree.strip_elements(content, "{*}annotation", with_tail=False)
    return to_markdown(package.with_parts({_CONTENT: content}))


def _comments(element: Element) -> list[str]:
    return [said_by(note.findtext("{*}creator") or "", _paragraphs(note)) for note in element.iter("{*}annotation")]


def _paragraphs(element: Element) -> str:
    for space in element.iter("{*}s", "{*}tab", "{*}line-break"):
        space.text = " "
    return " ".join("".join(paragraph.itertext()) for paragraph in element.iter("{*}p", "{*}h"))
