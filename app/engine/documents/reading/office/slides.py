"""Reads a .pptx file slide by slide, with its speaker notes and comments."""

import copy

from lxml import etree

from app.engine.documents.reading.extracted import Extracted, superscript
from app.engine.documents.reading.office.markdown import SLIDE_MARK, by_slide, to_markdown
from app.engine.documents.reading.office.package import Package, relationship_id, relationships_of, text_in

_RAISED = "//*[*[local-name()='rPr'][@baseline > 0]]/*[local-name()='t']"
_MARK = f"""<sld xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"
    xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><cSld><spTree><sp><txBody>
    <a:p><a:r><a:t>{SLIDE_MARK}</a:t></a:r></a:p></txBody></sp></spTree></cSld></sld>"""
_SLIDE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide"


def read(package: Package) -> Extracted:
    main = package.main_part
    deck, links, parts = package.xml(main), package.xml(relationships_of(main)), package.related(main, "slide")
    etree.SubElement(links, links.tag.removesuffix("s"), Id=SLIDE_MARK, Type=_SLIDE, Target=f"/{SLIDE_MARK}.xml")
    slides = []
    for entry in deck.findall("{*}sldIdLst/{*}sldId"):
        slides.append(parts.get(relationship_id(entry), ""))
        entry.addprevious(mark := copy.copy(entry))
        mark.attrib.update({key: SLIDE_MARK for key in mark.attrib if key.endswith("}id")})
    added = {main: deck, relationships_of(main): links, f"{SLIDE_MARK}.xml": etree.fromstring(_MARK)}
    damaged = []
    for number, slide in enumerate(slides, 1):
        root = package.xml(slide)
        if root.find("{*}cSld") is None:
            damaged.append(f"Slide {number} is damaged.")
        for text in root.xpath(_RAISED):
            text.text, added[slide] = superscript(text.text or ""), root
    extracted = by_slide(to_markdown(package.with_parts(added)), [_comments(package, slide) for slide in slides])
    extracted.warn(*damaged)
    return extracted


def _comments(package: Package, slide: str) -> list[str]:
    roots = map(package.xml, package.related(slide, "comments").values())
    return [node.text or text_in(node) for root in roots for node in root.iter("{*}text", "{*}txBody")]
