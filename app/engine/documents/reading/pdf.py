"""Reads a PDF page by page, with its form's values, its notes and its links, and finds its scanned pages."""

import ctypes
import re
import unicodedata
from collections.abc import Callable
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from app.engine.documents.places import pages_named
from app.engine.documents.reading.extracted import PICTURES, Extracted, damaged, locked, without_scheme
from app.errors import PenstockError

MAX_PAGES = 2000
# A scanner's stamp or a page number does not make a page of text.
STAMP_CHARS = 100

_LIGATURES = re.compile("[\ufb00-\ufb06]")
# PDFium puts these where a hyphen joins a word across two lines.
_HYPHENS = re.compile("[\x02\ufffe\u00ad]")


def read(name: str, data: bytes) -> Extracted:
    extracted = Extracted()
    with closing(open_pdf(data)) as document:
        if len(document) > MAX_PAGES:
            raise PenstockError(f"it has more than {MAX_PAGES:,} pages")
        broken = []
        for number in range(1, len(document) + 1):
            try:
                with closing(document[number - 1]) as page:
                    _read_page(page, number, extracted)
            except pdfium.PdfiumError:
                broken.append(number)
        if extracted.scanned_pages:
            extracted.warn(f"It has no text on {pages_named(extracted.scanned_pages)}, as in a scan.")
        if broken:
            extracted.warn(f"It is damaged on {pages_named(broken)}.")
        if document.count_attachments():
            extracted.warn("The files attached to it were not read.")
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            extracted.warn("Its form opens only in Adobe's reader. Print it to a new PDF there.")
    return extracted


def open_pdf(data: bytes) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise locked() if is_locked else damaged("PDF", "its structure cannot be read") from error
    document.init_forms()
    return document


def _read_page(page: pdfium.PdfPage, number: int, extracted: Extracted) -> None:
    text = _HYPHENS.sub("", page.get_textpage().get_text_range()).strip()
    text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    if _is_scanned(page, text):
        extracted.scanned_pages.append(number)
    elif PICTURES not in extracted.warnings and _has_picture(page):
        extracted.warn(PICTURES)
    fields, notes, links = _annotations(page)
    whole = Extracted(text)
    whole.add_list("Form fields", fields)
    whole.add_list("Comments", notes)
    whole.add_list("Links", [link for link in links if without_scheme(link) not in text])
    extracted.add(whole.text, {"page": number})


def _is_scanned(page: pdfium.PdfPage, text: str) -> bool:
    """A drawing without text counts too, and a blank page does not."""
    if len(text) > STAMP_CHARS:
        return False
    if not text:
        return any(thing.type != raw.FPDF_PAGEOBJ_TEXT for thing in page.get_objects(max_depth=1))
    boxes = [picture.get_bounds() for picture in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > page.get_width() * page.get_height() / 2)


def _has_picture(page: pdfium.PdfPage) -> bool:
    """`get_objects` would wrap each of a page's thousands of objects, which takes longer than reading its text."""
    count, get, type_of = raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, raw.FPDFPageObj_GetType
    kinds = {type_of(get(page.raw, at)) for at in range(count(page.raw))}
    if raw.FPDF_PAGEOBJ_FORM in kinds:
        return any(True for _ in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    return raw.FPDF_PAGEOBJ_IMAGE in kinds


def _annotations(page: pdfium.PdfPage) -> tuple[list[str], list[str], list[str]]:
    fields, notes, links, form = [], [], [], page.pdf.formenv
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            if form:
                name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
                name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
                value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
            else:
                name, value = (_string(raw.FPDFAnnot_GetStringValue, annotation, key) for key in (b"T", b"V"))
            fields += [f"{name}: {value}"] if value else []
        elif kind == raw.FPDF_ANNOT_LINK:
            links.append(_address(page.pdf, raw.FPDFAnnot_GetLink(annotation)))
        elif kind != raw.FPDF_ANNOT_POPUP:
            author, note = (_string(raw.FPDFAnnot_GetStringValue, annotation, key) for key in (b"T", b"Contents"))
            notes.append(f"{author}: {note}" if author and note else note)
        raw.FPDFPage_CloseAnnot(annotation)
    return fields, notes, links


def _address(document: pdfium.PdfDocument, link: object) -> str:
    """Empty for a link within the document."""
    action = raw.FPDFLink_GetAction(link)
    buffer = ctypes.create_string_buffer(size := raw.FPDFAction_GetURIPath(document, action, None, 0))
    raw.FPDFAction_GetURIPath(document, action, buffer, size)
    return buffer.value.decode(errors="replace")


def _string(function: Callable[..., int], *arguments: object) -> str:
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0")
