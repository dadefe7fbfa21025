"""Reads plain text, code and CSV, in whatever encoding they were saved."""

import re

import chardet

from app.engine.documents.reading.extracted import Extracted
from app.errors import PenstockError

# As in a log that was saved from a terminal.
_COLOURS = re.compile(rb"\x1b\[[0-9;]*[mK]")
_CODE_PAGES = ("cp850", "cp852", "cp866", "gb18030", "big5", "cp932", "cp949")


def read(name: str, data: bytes) -> Extracted:
    text, warnings = decode(_COLOURS.sub(b"", data))
    extracted = Extracted(text)
    extracted.warn(*warnings)
    return extracted


def decode(data: bytes) -> tuple[str, list[str]]:
    """The text, and a warning if its encoding had to be guessed."""
    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1, prefer_superset=False)["encoding"]
    if encoding is None:
        raise PenstockError("it has no text that Penstock can read. It reads text, PDF, office documents and e-mail")
    text = data.decode(encoding, errors="replace").removeprefix("\ufeff")
    is_certain = encoding.lower().startswith(("ascii", "utf"))
    return text, [] if is_certain else [f"It was read as {encoding}. If letters look wrong, save it as UTF-8."]


def code_page_of(names_in_hex: str) -> str:
    """Of the file names in a zip that Windows made."""
    return chardet.detect(bytes.fromhex(names_in_hex), include_encodings=_CODE_PAGES)["encoding"] or _CODE_PAGES[0]
