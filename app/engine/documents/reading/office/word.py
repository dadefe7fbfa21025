"""Reads a .docx file, with its comments, page headers and page footers."""

import re
from collections import defaultdict

from app.engine.documents.reading.extracted import TRACKED, Extracted, checkbox, superscript
from app.engine.documents.reading.office.markdown import to_markdown
from app.engine.documents.reading.office.package import Element, Package, attribute, said_by, text_in

QUOTED_CHARS = 100

_SIGNS = re.compile(rb"noBreakHyphen|superscript|checkBox|:sym ")
_CHANGE = re.compile(rb"<\w+:(?:ins|del|moveFrom) ")
# The ticks, crosses and boxes of the font Wingdings.
_WINGDINGS = {"FB": "✗", "FC": "✓", "FD": "☒", "FE": "☑", "A8": "☐", "6F": "☐"}


def read(package: Package) -> Extracted:
    # First as it is, so that a damaged or huge one is refused before it is rewritten.
    extracted, main = Extracted(to_markdown(package.data)), package.main_part
    if _SIGNS.search(body := package.read(main)):
        extracted = Extracted(to_markdown(package.with_parts({main: _with_signs_as_text(package.xml(main))})))
    extracted.warn(*[TRACKED] * bool(_CHANGE.search(body)))
    for kind in ("header", "footer"):
        texts = [text_in(package.xml(part)) for part in package.related(main, kind).values()]
        extracted.add_list(f"Page {kind}", texts)
    parts = package.related(main, "comments").values()
    if comments := [comment for part in parts for comment in package.xml(part).iter("{*}comment")]:
        quoted, lines = _commented_text(package), []
        for comment in comments:
            about = f"on “{text[:QUOTED_CHARS]}”" if (text := quoted.get(attribute(comment, "id"))) else ""
            lines.append(said_by(f"{attribute(comment, 'author')} {about}".strip(), text_in(comment)))
        extracted.add_list("Comments", lines)
    if package.related(main, "aFChunk"):
        extracted.warn("A part that another program inserted was not read. Open it in Word and save it again.")
    return extracted


def _with_signs_as_text(document: Element) -> Element:
    """anydoc drops these, which turns “3-5” into “35” and leaves a form's boxes out."""
    for node in list(document.iter("{*}noBreakHyphen", "{*}sym", "{*}checkBox", "{*}vertAlign")):
        namespace, _, kind = node.tag.rpartition("}")
        if (run := next(node.iterancestors("{*}r"), None)) is None:
            continue
        if kind == "vertAlign":
            if attribute(node, "val") == "superscript" and node.getparent().getparent() is run:
                for text in run.iterfind("{*}t"):
                    text.text = superscript(text.text or "")
        elif kind == "checkBox":
            states = [attribute(state, "val") for name in ("default", "checked") for state in node.iter(f"{{*}}{name}")]
            run.insert(int(run[0].tag.endswith("}rPr")), text := run.makeelement(f"{namespace}}}t"))
            text.text = checkbox((states or ["0"])[-1] not in ("0", "false"))
        elif kind == "noBreakHyphen":
            node.tag, node.text = f"{namespace}}}t", "-"
        else:
            is_known = attribute(node, "font") == "Wingdings"
            sign = _WINGDINGS.get(attribute(node, "char")[-2:].upper()) if is_known else None
            node.tag, node.text = f"{namespace}}}t", sign or "\N{REPLACEMENT CHARACTER}"
    return document


def _commented_text(package: Package) -> dict[str, str]:
    """By each comment's id, the text that it is about."""
    quoted: defaultdict[str, str] = defaultdict(str)
    begun: set[str] = set()
    for node in package.xml(package.main_part).iter("{*}commentRangeStart", "{*}commentRangeEnd", "{*}t"):
        if node.tag.endswith("Start"):
            begun.add(attribute(node, "id"))
        elif node.tag.endswith("End"):
            begun.discard(attribute(node, "id"))
        else:
            for comment_id in begun:
                quoted[comment_id] += node.text or ""
    return quoted
