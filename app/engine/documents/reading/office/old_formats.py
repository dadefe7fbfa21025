"""Reads RTF, and the .doc, .xls and .ppt files of Office 97 to 2003. See MS-DOC, MS-XLS and MS-PPT for the offsets."""

import io
import re
import struct
from collections.abc import Iterator

import anydoc
import olefile

from app.engine.documents.reading.extracted import PICTURES, Extracted, locked
from app.engine.documents.reading.office.markdown import by_sheet, to_markdown
from app.engine.documents.reading.office.sheets import HIDDEN

# anydoc skips these groups, and reads them once they are plain ones.
_RTF_MARGIN = re.compile(rb"\{\\(header|footer)[lrf]?(?![a-z]) ?")
_RTF_COMMENT = re.compile(rb"\{\\\*\\annotation(?![a-z]) ?")
# anydoc would run deleted text and raised digits into the text beside them.
_RTF_DELETED = re.compile(rb"(?<!\\)\\deleted(?![a-z])")
_RTF_RAISED = re.compile(rb"(?<!\\)\\super(?![a-z])(?>(?:\s*\\[a-z]++-?+\d*+)*) ?(?=[-\d])")
_BOUNDSHEET, _ROW, _COLINFO, _NOTE, _PICTURES = 0x85, 0x208, 0x7D, 0x1C, 0xEB
_PPT_COMMENT = b"\x0f\x00\xe0\x2e"


def read_rtf(data: bytes) -> Extracted:
    data = _RTF_COMMENT.sub(rb"{ Comment: ", _RTF_MARGIN.sub(rb"{Page \1: ", data))
    data = _RTF_RAISED.sub(rb"\g<0>^", _RTF_DELETED.sub(rb"\\strike", data))
    extracted = Extracted(to_markdown(data))
    extracted.warn(*[PICTURES] * (b"\\pict" in data))
    return extracted


def read_compound_file(data: bytes) -> Extracted:
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        if file.exists("EncryptedPackage"):
            raise locked()
        markdown = to_markdown(data)
        if file.exists("Workbook"):
            return _workbook(markdown, file.openstream("Workbook").read())
        extracted = Extracted(markdown)
        if file.exists("WordDocument"):
            # How many characters its page headers, comments and text boxes have.
            headers, _, comments, _, boxes = struct.unpack_from("<5I", file.openstream("WordDocument").read(104), 84)
            counts = {"page headers": headers, "comments": comments, "text boxes": boxes}
            if lost := ", ".join(name for name, count in counts.items() if count):
                extracted.warn(f"Not read in this old format: {lost}. Save it as .docx to have them read.")
        elif file.exists("PowerPoint Document") and _PPT_COMMENT in file.openstream("PowerPoint Document").read():
            extracted.warn("Not read in this old format: comments. Save it as .pptx to have them read.")
        extracted.warn(*[PICTURES] * bool(file.exists("Data") or anydoc.to_document(data).assets))
    return extracted


def _workbook(markdown: str, stream: bytes) -> Extracted:
    names, warnings = [], []
    for kind, body in _records(stream):
        if kind == _BOUNDSHEET and body[4:6] == b"\0\0":
            names.append(body[8:].decode("utf-16-le" if body[7] & 1 else "latin-1", errors="replace"))
        elif kind in (_BOUNDSHEET, _ROW, _COLINFO):
            offset, bits = {_BOUNDSHEET: (4, 3), _ROW: (12, 0x20), _COLINFO: (8, 1)}[kind]
            warnings += [HIDDEN] * bool(len(body) > offset and body[offset] & bits)
        elif kind == _NOTE:
            warnings.append("Not read in this old format: comments. Save it as .xlsx to have them read.")
        elif kind == _PICTURES and b"\x07\xf0" in body:
            warnings.append(PICTURES)
    extracted = by_sheet(markdown, {name: [] for name in names})
    extracted.warn(*warnings)
    return extracted


def _records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        yield kind, stream[at + 4 : at + 4 + size]
        at += 4 + size
