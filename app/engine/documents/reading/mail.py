"""Reads an e-mail (.eml): its headers, its body and the files attached to it."""

import email
import email.policy
from collections.abc import Iterator, Mapping
from email.message import EmailMessage

from app.engine.documents import reading
from app.engine.documents.reading.extracted import PICTURES, Extracted
from app.engine.documents.reading.text import decode
from app.errors import PenstockError

HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")


def read(name: str, data: bytes) -> Extracted:
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default)
    if message.get_content_type() == "multipart/encrypted" or message.get_param("smime-type") == "enveloped-data":
        raise PenstockError("it is encrypted. Open it in your mail program, and print it to a PDF")
    extracted = with_headers({header: str(message[header] or "") for header in HEADERS})
    for part in _parts(message):
        if encoding := part["Content-Transfer-Encoding"]:
            # With a space after its name, Python would leave the part encoded.
            part.replace_header("Content-Transfer-Encoding", str(encoding).strip())
        kind, file_name = part.get_content_type(), part.get_filename()
        if kind == "message/rfc822":
            add_attachment(extracted, "message.eml", part.get_content().as_bytes())
        elif kind.startswith("image/"):
            extracted.warn(PICTURES)
        elif file_name or kind not in ("text/plain", "text/html"):
            content = part.get_payload(decode=True)
            add_attachment(extracted, file_name or kind, content if isinstance(content, bytes) else part.as_bytes())
        else:
            add_body(extracted, _text(part, extracted), is_html=kind == "text/html")
    return extracted


def with_headers(headers: Mapping[str, str]) -> Extracted:
    return Extracted("\n".join(f"{header}: {value}" for header, value in headers.items() if value))


def add_body(extracted: Extracted, text: str, *, is_html: bool) -> None:
    if is_html:
        from app.engine.documents.reading.web_page import from_html

        text = (page := from_html(text)).text
        extracted.warn(*page.warnings)
    extracted.add(text.strip())


def add_attachment(extracted: Extracted, name: str, data: bytes) -> None:
    try:
        attached = reading.read(name, data)
    except PenstockError as error:
        extracted.warn(f"Its attachment “{name}” was not read: {error}.")
        return
    extracted.add(f"# Attachment: {name}\n\n{attached.text.strip()}")
    extracted.warn(*(f"“{name}”: {warning}" for warning in attached.warnings))


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Of alternatives only the richest, since the plain one loses tables and may only point to the other."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    children = [child for child in part.iter_parts() if isinstance(child, EmailMessage)]
    if part.get_content_subtype() == "alternative":
        plain = [child for child in children if child.get_content_type() == "text/plain"]
        has_richer = any(c.get_content_type() == "text/html" or c.is_multipart() for c in children)
        children = [child for child in children if not (has_richer and child in plain)]
    elif part.get_content_subtype() == "signed":
        children = children[:1]  # The second is the signature.
    for child in children:
        yield from _parts(child)


def _text(part: EmailMessage, extracted: Extracted) -> str:
    content = part.get_payload(decode=True)
    content = content if isinstance(content, bytes) else b""
    try:
        return content.decode(part.get_content_charset() or "ascii")
    except (LookupError, UnicodeError):  # Mail programs name no charset, or a wrong one.
        text, warnings = decode(content)
        extracted.warn(*warnings)
        return text
