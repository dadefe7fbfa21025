"""Each kind of file gives its text, its places, and a warning for whatever is not in the text."""

import io
import json
import struct
import subprocess
import sys

import openpyxl
import pypdf
import pytest
from pypdf.annotations import Link, Text
from pypdf.generic import DictionaryObject, NameObject, RectangleObject, TextStringObject

from app.engine.documents import reading
from app.engine.documents.places import pages_named
from app.errors import PenstockError
from tests.support import office
from tests.support.documents import pdf_with, word_with


@pytest.fixture
def read(tmp_path):
    def read(name, data):
        (tmp_path / "file").write_bytes(data)
        return reading.read_file(name, str(tmp_path / "file"))

    return read


def by_place(result):
    starts = [place.pop("start") for place in result["places"]]
    texts = [result["content"][start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]
    return {value: text for place, text in zip(result["places"], texts, strict=True) for value in place.values()}


def test_word_keeps_list_numbers_page_headers_and_comments(read):
    assert read("a.docx", office.contract()) == {
        "content": "# Terms\n\n1. Pay in 30 days\n2. Deliver in May\n\nPage header:\n- Confidential\n\n"
        "Page footer:\n- Draft 3\n\nComments:\n- Legal on “Deliver in May”: June is safer",
        "warning": "Its pictures were not read.",
    }


def test_sheets_are_tables_with_names_dates_and_comments(read):
    result = read("a.xlsx", office.budget())
    sheets = by_place(result)
    assert sheets["_Q1_ R&D <new>"] == (
        "## _Q1_ R&D <new>\n\n| Item | Due |\n| --- | --- |\n| Rent\\|Lease | 2026-03-01 |\n\nComments:\n- A2: Rises in May"
    )
    assert list(sheets) == ["_Q1_ R&D <new>", "Sum"]
    assert ("hidden or filtered" in result["warning"], "no saved result" in result["warning"]) == (True, True)


def test_an_old_workbook_names_its_only_visible_sheet(read):
    result = read("a.xls", office.old_budget())
    assert by_place(result) == {"Übersicht": "## Übersicht\n\n| Due |\n| --- |\n| 2026-03-01 |"}
    assert "hidden" in result["warning"]


def test_slides_keep_their_numbers_past_an_empty_or_damaged_one(read):
    expected = {1: "# Slide 1\n\n## Plan", 3: "# Slide 3\n\n## Risks\n\n> Mention the flood"}
    assert by_place(read("a.pptx", office.deck())) == expected
    damaged = read("a.pptx", office.with_part(office.deck(), "ppt/slides/slide1.xml", lambda _: b"\0"))
    assert (list(by_place(damaged)), damaged["warning"]) == ([3], "Slide 1 is damaged.")


def test_open_document(read):
    note = "<office:annotation><text:p>Check<text:s/>this</text:p></office:annotation>"
    header = "<style:header><text:p>Confidential</text:p></style:header>"
    text = read("a.odt", office.open_document("text", f"<text:p>Terms{note}</text:p>", header))
    assert text == {"content": "Terms\n\nPage header:\n- Confidential\n\nComments:\n- Check this"}
    cell = f"<table:table-cell office:date-value='2026-03-01'>{note}<text:p>3/1/26</text:p></table:table-cell>"
    sheet = f'<table:table table:name="Q1"><table:table-row>{cell}</table:table-row></table:table>'
    assert by_place(read("a.ods", office.open_document("spreadsheet", sheet)))["Q1"].endswith(
        "| 2026-03-01 |\n\nComments:\n- Check this"
    )
    slide = "<draw:page><draw:frame><draw:text-box><text:p>Risks</text:p></draw:text-box></draw:frame></draw:page>"
    assert by_place(read("a.odp", office.open_document("presentation", f"<draw:page/>{slide}"))) == {
        2: "# Slide 2\n\nRisks"
    }


def test_rtf_is_text_under_any_name(read):
    data = rb"{\rtf1\ansi{\header\pard Confidential\par}\pard K\'f6ln{\*\annotation\pard Why?}\par}"
    assert read("a.doc", data) == {"content": "Page header: Confidential\n\nKöln Comment: Why?"}


def test_a_book(read):
    items = '<manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="b.opf"/></rootfiles></container>',
        "b.opf": f'<package>{items}<spine><itemref idref="a"/></spine></package>',
        "a.xhtml": "<html><body><h1>One</h1><p>It began.</p></body></html>",
    }
    assert read("a.epub", office.zipped(parts)) == {"content": "# One\n\nIt began."}


@pytest.mark.parametrize("name", ["a.html", "export.xls"])
def test_a_web_page(read, name):
    page = "<html><script>x()</script><table><tr><td>a_b<td>c<tr><td>1 &lt; 2<td><input value=3></table>"
    result = read(name, page.encode())
    assert (result["content"], "scripts" in result["warning"]) == ("| a_b | c |\n| --- | --- |\n| 1 < 2 | 3 |", True)


def test_a_notebook(read):
    outputs = [
        {"text": ["3\n"]},
        {"data": {"image/png": "AAAA"}},
        {"output_type": "error", "ename": "E", "evalue": "v"},
    ]
    cells = [{"cell_type": "markdown", "source": ["# Sum"]}, {"cell_type": "code", "source": "1+2", "outputs": outputs}]
    assert read("a.ipynb", json.dumps({"cells": cells}).encode()) == {
        "content": "# Sum\n\n```\n1+2\n```\n\n```output\n3\n```\n\n```output\nE: v\n```",
        "warning": "Its pictures were not read.",
    }


def test_an_e_mail_with_its_attachments(read):
    assert read("a.eml", office.e_mail({"q3.pdf": pdf_with("Sales rose"), "pay.pdf": pdf_with("x", "pw")})) == {
        "content": "From: Büro <office@example.com>\nSubject: Grüße\n\nGröße: **12**\n\n# Attachment: q3.pdf\n\nSales rose",
        "warning": "Its attachment “pay.pdf” was not read: it is encrypted. Save it without a password.",
    }


def test_an_e_mail_whose_lines_end_in_spaces(read):
    data = office.e_mail({"q3.txt": b"Sales rose"}).replace(b"base64\n", b"base64 \n")
    assert read("a.eml", data)["content"].endswith("Sales rose")


def test_an_outlook_message(read):
    def strings(**values):
        return {f"__substg1.0_{tag[1:]}001F": text.encode("utf-16-le") for tag, text in values.items()}

    attached = strings(_3707="q3.txt") | {"__substg1.0_37010102": b"Sales rose".ljust(4096)}
    message = strings(_0C1A="Office", _5D01="office@example.com", _0037="Grüße", _1000="Hello") | {
        "__properties_version1.0": bytes(32) + struct.pack("<IIQ", 0x00390040, 0, 116444736000000000),
        "__attach_version1.0_#00000000": attached,
    }
    assert read("a.msg", office.compound_file(message))["content"] == (
        "From: Office <office@example.com>\nDate: 1970-01-01 00:00 UTC\nSubject: Grüße\n\nHello\n\n"
        "# Attachment: q3.txt\n\nSales rose"
    )


def test_a_pdf_with_a_form_a_note_a_blank_page_and_a_scanned_one(read):
    writer = pypdf.PdfWriter(io.BytesIO(pdf_with("Name:\f\fEnd")))
    writer.insert_page(pypdf.PdfReader(io.BytesIO(office.picture("PDF"))).pages[0], 2)
    values = {"/Subtype": NameObject("/Widget"), "/FT": NameObject("/Tx"), "/Rect": RectangleObject([0, 0, 9, 9])}
    values |= {"/T": TextStringObject("Town"), "/V": TextStringObject("Köln")}
    writer.add_annotation(0, DictionaryObject({NameObject(key): value for key, value in values.items()}))
    writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="Sign here"))
    writer.write(file := io.BytesIO())
    result = read("a.pdf", file.getvalue())
    assert by_place(result) == {1: "Name:\n\nForm fields:\n- Town: Köln\n\nComments:\n- Sign here", 4: "End"}
    assert (result["scanned_pages"], result["warning"]) == ([3], "It has no text on page 3, as in a scan.")
    assert pages_named([1, 2, 3, 7]) == "pages 1–3, 7"


@pytest.mark.parametrize("text", ["ok ✅", "Hi team 👩‍🔬 great job", "a " * 150_000 + "Köln"], ids=range(3))
def test_utf_8_is_never_garbled(read, text):
    assert read("a.txt", text.encode()) == {"content": text}


def test_a_guessed_encoding_is_named(read):
    result = read("a.csv", "姓名,城市\n张三,北京".encode("gbk"))
    assert (result["content"], "GB18030" in result["warning"]) == ("姓名,城市\n张三,北京", True)


def test_a_terminals_log_is_text(read):
    assert read("a.log", b"\x1b[31mfailed\x1b[0m") == {"content": "failed"}


def word_of(paragraphs):
    def change(xml):
        return xml.replace(b"<w:body>", b"<w:body>" + paragraphs)

    return office.with_part(word_with("", ["a"], ""), "word/document.xml", change)


def test_word_keeps_its_signs_and_tells_of_tracked_changes(read):
    box = "<w:fldChar w:fldCharType='begin'><w:ffData><w:checkBox>{}</w:checkBox></w:ffData></w:fldChar>"
    end = "</w:r><w:r><w:fldChar w:fldCharType='end'/>"
    runs = [
        "<w:t>3</w:t><w:noBreakHyphen/><w:t>10</w:t>",
        "<w:rPr><w:vertAlign w:val='superscript'/></w:rPr><w:t>2</w:t>",
        "<w:sym w:font='Wingdings' w:char='F0FC'/><w:sym w:font='Other' w:char='F0FC'/>",
        box.format("<w:default w:val='0'/><w:checked/>") + end,
        box.format("<w:default w:val='0'/>") + end,
    ]
    deleted = "<w:del w:id='1'><w:r><w:delText>old</w:delText></w:r></w:del>"
    result = read("a.docx", word_of(f"<w:p><w:r>{'</w:r><w:r>'.join(runs)}</w:r>{deleted}</w:p>".encode()))
    assert (result["content"].split()[0], "tracked changes" in result["warning"]) == ("3-10²✓�☒☐", True)


def test_raised_and_deleted_text_does_not_run_into_its_neighbour(read):
    raised = b'10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>2'
    deck = office.with_part(office.deck(), "ppt/slides/slide1.xml", lambda xml: xml.replace(b"Plan", raised))
    assert by_place(read("a.pptx", deck))[1].endswith("10²")
    style = "<style:style style:name='T1'><style:text-properties style:text-position='super 58%'/></style:style>"
    changes = "<text:tracked-changes><text:changed-region/></text:tracked-changes>"
    text = f"{style}{changes}<text:p>10<text:span text:style-name='T1'>2</text:span></text:p>"
    result = read("a.odt", office.open_document("text", text))
    assert (result["content"], "tracked changes" in result["warning"]) == ("10²", True)
    data = rb"{\rtf1 10{\super\insrsid12 2} {\deleted\revauthdel1 30}{\revised 60}\par}"
    assert read("a.rtf", data)["content"] == "10^2 ~~30~~60"


def test_a_web_pages_cells_stay_in_their_columns_and_its_form_shows_what_was_chosen(read):
    menu = "<select><option>A<option selected>B</select>"
    page = f"<table><tr><td rowspan=3>N<td>10<sup>2</sup><tr><td>{menu}<tr><td><input type=checkbox checked></table>"
    assert read("a.html", page.encode())["content"] == "| N | 10² |\n| --- | --- |\n|  | B |\n|  | ☒ |"


def test_a_sheets_page_header_is_read_without_its_codes(read):
    margins = b'<headerFooter><oddHeader>&amp;C&amp;"Arial,Bold"&amp;12R&amp;&amp;D only&amp;RPage &amp;P</oddHeader>'
    data = office.with_part(
        office.budget(),
        "xl/worksheets/sheet3.xml",
        lambda xml: xml.replace(b"</worksheet>", margins + b"</headerFooter></worksheet>"),
    )
    assert by_place(read("a.xlsx", data))["Sum"].endswith("Comments:\n- Page header: R&D only")


def test_links_keep_their_addresses(read):
    address = "https://example.com/rules?a=1&b=2"
    writer = pypdf.PdfWriter(io.BytesIO(pdf_with("See the rules, or example.org\fEnd")))
    for target in ({"url": address}, {"url": "https://example.org/"}, {"target_page_index": 1}):
        writer.add_annotation(0, Link(rect=(0, 0, 9, 9), **target))
    writer.write(file := io.BytesIO())
    assert by_place(read("a.pdf", file.getvalue()))[1] == f"See the rules, or example.org\n\nLinks:\n- {address}"

    book = openpyxl.Workbook()
    book.active["B2"], book.active["B2"].hyperlink = "Rules", address
    book.active["B3"], book.active["B3"].hyperlink = "the_office@example.com", "mailto:the_office@example.com"
    assert read("a.xlsx", office.saved(book))["content"].endswith(f"Comments:\n- B2 links to {address}")


def test_an_e_mails_signature_is_no_attachment(read):
    data = office.e_mail({"smime.p7s": bytes(range(256))}).replace(b"multipart/mixed", b"multipart/signed")
    assert read("a.eml", data) == {"content": "From: Büro <office@example.com>\nSubject: Grüße\n\nGröße: **12**"}


BAD_FILES = {
    "locked.eml": (lambda: b"Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nx", "it is encrypted"),
    "locked.docx": (lambda: office.compound_file({"EncryptedPackage": b"x"}), "it is encrypted"),
    "cut.xlsx": (lambda: office.budget()[:900], "it is damaged, or no Excel file"),
    "cut.xls": (lambda: office.old_budget()[:900], "it is damaged, or no Excel file"),
    "cut.msg": (lambda: office.compound_file({"a": b"x"})[:900], "it is damaged, or no Outlook file"),
    "cut.ipynb": (lambda: b'{"cells": [', "it is damaged, or no notebook file"),
    "files.zip": (lambda: office.zipped({"a.txt": "a"}), "it is an archive"),
    "bomb.docx": (lambda: word_of(b" " * (101 << 20)), "unpacks to more than 100 MB"),
    "paragraphs.docx": (lambda: word_of(b"<w:p/>" * 2_100_000), "too large or too deeply nested"),
    "long.txt": (lambda: b"a " * 2_000_001, "more than 4,000,000 characters"),
    "blank.txt": (lambda: b" \n", "it has no text$"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gives_its_own_cause(read, name):
    build, cause = BAD_FILES[name]
    with pytest.raises(PenstockError, match=cause):
        read(name, build())


def test_a_readers_library_is_imported_only_for_its_files():
    script = """
import sys, app
from app.engine.documents import reading
libraries = {"anydoc", "bs4", "chardet", "lxml", "olefile", "PIL", "pypdfium2"}
print(*sorted(libraries & set(sys.modules)), end="|")
reading.read("a.txt", b"text")
print(*sorted(libraries & set(sys.modules)), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "|chardet"
