"""What a reader has found in a file, and the limits and errors that all readers share."""

from typing import Any

from app.engine.documents.places import Place
from app.errors import PenstockError

MAX_TEXT_CHARS = 4_000_000
PICTURES = "Its pictures were not read."
TRACKED = "Its tracked changes were read as if they were accepted."
_SUPERSCRIPTS = str.maketrans("0123456789+-\u2212", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


class Extracted:
    def __init__(self, text: str = "") -> None:
        self.places: list[Place] = []
        # Sentences for the member, about what is not in the text.
        self.warnings: list[str] = []
        self.scanned_pages: list[int] = []
        self._pieces: list[str] = []
        self._size = 0
        self.add(text)

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    @property
    def has_text(self) -> bool:
        return any(piece.strip() for piece in self._pieces)

    def add(self, text: str, place: Place | None = None) -> None:
        """Adds a paragraph or more. Without a place, it belongs to the one before."""
        if not text.strip():
            return
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").encode(errors="replace").decode()
        gap = "\n\n" if self._pieces else ""
        if place is not None:
            self.places.append({"start": self._size + len(gap), **place})
        self._pieces += [gap, text]
        self._size += len(gap) + len(text)
        if self._size > MAX_TEXT_CHARS:
            raise PenstockError(f"it has more than {MAX_TEXT_CHARS:,} characters of text")

    def add_list(self, heading: str, items: list[str]) -> None:
        """Such as comments, or the values of a form."""
        if lines := [f"- {' '.join(item.split())}" for item in dict.fromkeys(items) if item.strip()]:
            self.add("\n".join([f"{heading}:", *lines]))

    def warn(self, *sentences: str) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *sentences]))

    def as_json(self) -> dict[str, Any]:
        optional = {"places": self.places, "warning": " ".join(self.warnings), "scanned_pages": self.scanned_pages}
        return {"content": self.text} | {key: value for key, value in optional.items() if value}


def superscript(text: str) -> str:
    """Raised digits stay raised, or 10² would be read as 102."""
    return text.translate(_SUPERSCRIPTS)


def checkbox(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"


def without_scheme(address: str) -> str:
    """As a link is often written out."""
    return address.split(":", 1)[-1].strip("/")


def locked() -> PenstockError:
    return PenstockError("it is encrypted. Save it without a password")


def damaged(kind: str, cause: object) -> PenstockError:
    return PenstockError(f"it is damaged, or no {kind} file ({str(cause)[:200].rstrip('.')})")
