"""What a search finds, by words alone."""

import pytest

from app.engine.documents.passages import cut
from app.knowledge import word_search

pytestmark = pytest.mark.database

FILES = {
    "travel.txt": "Reimbursements for train tickets are paid monthly.",
    "kantine.txt": "Die Öffnungszeiten der Kantine ändern sich im Sommer.",
    "zh.txt": "公司的年度会议在北京举行。",
    "wifi.txt": "The password is kelp-4471.",
    "Holiday policy.txt": "Everybody gets thirty days.",
}


def test_words_are_found_in_other_forms_and_scripts(admin):
    base = admin.knowledge(FILES)
    questions = ["who reimburses me?", "OFFNUNGSZEIT", "会议在哪里", "4471", "holiday"]
    assert [admin.search(base, question)[0] for question in questions] == list(FILES)
    odd = ["", "zebra", '" OR * NEAR(', "') | '§':* \\ \0", "x" * 100_000]
    assert [admin.search(base, query) for query in odd] == [[]] * 5


def test_common_words_still_rank_and_other_bases_never_crowd_a_search(admin, member, monkeypatch):
    monkeypatch.setattr(word_search, "MOST_HOLDERS", 3)
    member.knowledge({f"{n}.txt": f"The trolley is in bay {n}" for n in range(4)})
    files = {f"{n}.txt": f"The shelf holds box {n} of {n}" for n in range(5)}
    base = admin.knowledge(files | {"a.txt": "The trolley is broken now", "b.txt": "The trolley shelf is here"})
    assert admin.search(base, "the trolley shelf", 2) == ["b.txt", "a.txt"]
    assert len(admin.search(base, "the shelf")) == 3


def test_passages_keep_their_page_their_heading_and_their_tables_head():
    rows = "".join(f"| Part {n} | {n}0 |\n" for n in range(200))
    text = f"First page.\n# Prices\n\n| Name | Euro |\n| --- | --- |\n{rows}"
    first, *others = cut("a.pdf", text, [{"start": 0, "page": 1}, {"start": 12, "page": 2}])
    assert (first["text"], first["place"], others[-1]["place"]) == ("First page.", {"page": 1}, {"page": 2})
    assert others[-1]["text"].startswith("| Name | Euro |\n| --- | --- |\n| Part 1")
    assert "prices" in others[-1]["terms"].split()
    assert [n for n in range(200) if sum(f"| Part {n} | {n}0 |" in passage["text"] for passage in others) != 1] == []


def test_passages_are_whole_sentences_where_they_can_be_and_lose_nothing():
    english, chinese = "The mill is our billing system. " * 100, "这是一个很普通的句子。" * 200
    for text in (english, chinese, f"# Mill\n\n{english}", "x" * 5000, "😀" * 5000, "a\n" * 3000, f"a{' ' * 5000}b"):
        pieces = [passage["text"] for passage in cut("a.txt", text, [])]
        assert "".join("".join(pieces).split()) == "".join(text.split())
        assert all(0 < len(piece.encode()) <= 1010 for piece in pieces)
        assert all(piece.endswith(text.strip()[-1]) for piece in pieces[len(pieces) == 2 :])


def test_rows_keep_their_head_under_a_title_and_in_a_csv_file():
    start = "|  |  |\n| --- | --- |\n| Staff list |  |\n|  |  |\n| Name | Town |\n"
    sheet = cut("a.xlsx", start + "| Ann | Ulm |\n|  |  |\n" * 200, [])
    assert {passage["text"][:30] for passage in sheet[1:]} == {"| Name | Town |\n| --- | --- |\n"}
    rows = [passage["text"].split("\n") for passage in cut("a.CSV", "Name,Town\n" + "Ann,St. Ives\n" * 200, [])]
    assert ({lines[0] for lines in rows}, len(rows)) == ({"Name,Town"}, 3)
    assert [line for lines in rows for line in lines[1:]] == ["Ann,St. Ives"] * 200
