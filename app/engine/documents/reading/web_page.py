"""Reads HTML into Markdown: a saved page, or the body of an e-mail."""

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from app.engine.documents.reading.extracted import PICTURES, Extracted, checkbox, superscript
from app.engine.documents.reading.text import decode

_SCRIPTS = "Its scripts and styles were left out. To send its source, attach it as a .txt file."


def read(name: str, data: bytes) -> Extracted:
    text, warnings = decode(data)
    extracted = from_html(text)
    extracted.warn(*warnings, *[_SCRIPTS] * ("<script" in text.lower()))
    if not extracted.has_text and "<script" in text.lower():
        return Extracted(text)  # An application's page, whose source is all there is to read.
    return extracted


def from_html(html: str) -> Extracted:
    page = BeautifulSoup(html, "lxml")
    pictures = page.find_all(["img", "svg"])
    for picture in pictures:
        picture.replace_with(str(picture.get("alt") or ""))
    for field in page.find_all("input", value=True):
        if field.get("type") not in ("hidden", "password", "checkbox", "radio"):
            field.replace_with(f" {field['value']} ")
    for box in page.find_all("input", type=["checkbox", "radio"]):
        box.replace_with(checkbox(box.has_attr("checked")))
    for menu in page.find_all("select"):
        chosen = menu.find_all("option", selected=True) or menu.find_all("option", limit=1)
        menu.replace_with(f" {', '.join(option.get_text() for option in chosen)} ")
    for raised in page.find_all("sup"):
        if raised.string and not raised.a:
            raised.string = superscript(raised.string)
    for table in page.find_all("table"):
        _fill_row_spans(page, table)
    for cell in page.find_all(["td", "th"]):
        for text in cell.find_all(string=lambda text: "|" in text):
            text.replace_with(str(text).replace("|", "&#124;"))
    if page.title:
        page.title.name = "p"
    converter = MarkdownConverter(
        heading_style="atx", bullets="-", escape_underscores=False, escape_asterisks=False, table_infer_header=True
    )
    extracted = Extracted(converter.convert_soup(page).strip())
    extracted.warn(*[PICTURES] * bool(pictures))
    return extracted


def _fill_row_spans(page: BeautifulSoup, table: Tag) -> None:
    """Markdown has no cell that spans rows, and without empty ones below it the others would move left."""
    spanned_until: dict[int, int] = {}
    for number, row in enumerate(row for row in table.find_all("tr") if row.find_parent("table") is table):
        column = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while spanned_until.get(column, 0) > number:
                cell.insert_before(page.new_tag(cell.name))
                column += 1
            for _ in range(_span(cell, "colspan")):
                spanned_until[column] = number + _span(cell, "rowspan")
                column += 1


def _span(cell: Tag, name: str) -> int:
    """markdownify has the same limit."""
    value = str(cell.get(name, ""))
    return max(1, min(int(value), 1000)) if value.isdecimal() else 1
