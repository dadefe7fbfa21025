import json

import pytest

from tests.support.documents import PNG, pdf_with, word_with

TEXT = "Région;Chiffre d'affaires\nÎle-de-France;élevé, en hausse cette année\nCôte d'Azur;à surveiller de près\n"


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.csv", TEXT.encode(), TEXT),
        ("a.csv", TEXT.replace("\n", "\r\n").encode("utf-8-sig"), TEXT),
        ("a.csv", TEXT.encode("utf-16"), TEXT),
        ("Makefile", b"all:\n\ttrue\n", "all:\n\ttrue\n"),
        ("a.PDF", pdf_with("Sales rose"), "Sales rose"),
        ("no-printing.pdf", pdf_with("Sales rose", ""), "Sales rose"),
        ("a.docx", word_with("Before", ["a", "b"], "After"), "Before\n\n|  |  |\n| --- | --- |\n| a | b |\n\nAfter"),
    ],
    ids=range(7),
)
@pytest.mark.database
def test_text_as_people_save_it(admin, name, content, text):
    assert admin.upload(name, content)["data"]["content"] == text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf_with("x", "pw"), "it is encrypted"),
        ("a.pdf", pdf_with(""), "it has no text"),
        ("a.pdf", pdf_with("x")[:200], "it is damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + bytes(500), "it is damaged"),
        ("a.docx", b"plain", "no Word file"),
        ("a.bin", bytes(range(256)) * 9, "no text that Penstock can read"),
    ],
    ids=range(6),
)
def test_a_file_without_text_says_why(admin, name, content, cause):
    assert cause in admin.upload(name, content)["data"]["error"]


@pytest.mark.settings(max_upload_mb=1)
def test_too_big_and_empty_files_are_refused(admin):
    responses = [admin.post("/attachments", files={"file": ("a.txt", b"x" * size)}) for size in (2**20 + 1, 0)]
    assert [(r.status_code, r.text[:16]) for r in responses] == [(413, "“a.txt” is large"), (400, "“a.txt” is empty")]


def test_a_pdfs_text_reaches_a_request_hook_and_then_the_model(admin, provider):
    admin.install(
        "f",
        "class Filter:\n    def request(self, body): body['seen'] = 'Sales rose' in body['messages'][-1]['content']",
    )
    admin.ask(prompt="Sum up", files=[{"type": "file", "id": admin.upload("q3.pdf", pdf_with("Sales rose"))["id"]}])
    assert (provider.requests[0]["seen"], provider.prompt) == (
        True,
        '<attachment name="q3.pdf">\nSales rose\n</attachment>\n\nSum up',
    )


@pytest.mark.database
def test_plugins_get_the_whole_chats_files_and_images_go_into_the_message(admin):
    source = """
        import pathlib
        class Pipe:
            def pipe(self, body, __files__):
                files = [[f["name"], f["file"]["data"]["content"], pathlib.Path(f["file"]["path"]).read_text()] for f in __files__]
                return f"`{json.dumps([files, body['messages'][0]['content'][-1]['image_url']['url'][:15]])}`"
    """
    admin.install("p", source)
    first = admin.send(
        model="p", file_ids=[admin.upload(*file)["id"] for file in (("../a.txt", b"one"), ("photo", PNG))]
    ).finish()
    assert json.loads(admin.send(model="p", after=first).finish().text) == [
        [["a.txt", "one", "one"]],
        "data:image/png;",
    ]


def test_a_client_cannot_hand_plugins_a_path(admin):
    admin.install("p", "class Pipe:\n    def pipe(self, body, __files__): return json.dumps(__files__)")
    forged = {"type": "text", "name": "a", "content": "b", "id": "x", "file": {"path": "/etc/hosts"}}
    assert admin.ask("p", files=[forged]).json() == [{"type": "text", "name": "a", "content": "b"}]


@pytest.mark.parametrize(
    ("name", "served_as"),
    [
        ("a.js", "text/plain"),
        ("a.html", "text/plain"),
        ("a.svg", "image/svg+xml"),
        ("a.wasm", "application/octet-stream"),
    ],
)
def test_an_upload_is_served_inert(admin, name, served_as):
    headers = admin.get(f"/api/v1/files/{admin.upload(name, b'alert(1)')['id']}/content/{name}").headers
    policy = headers["Content-Security-Policy"]
    assert (headers["Content-Type"].split(";")[0], headers["X-Content-Type-Options"]) == (served_as, "nosniff")
    assert (policy.startswith("sandbox"), "allow-scripts" in policy) == (True, False)


def test_the_cache_serves_only_what_is_in_it(site, admin):
    (site.settings.folder("cache") / "a.txt").write_text("cached")
    assert (admin.get("/cache/a.txt").text, admin.get("/cache/%2e%2e/secret_key").status_code) == ("cached", 404)


@pytest.mark.database
def test_taking_an_attachment_off_deletes_it_unless_a_message_has_it(site, member):
    sent, unsent = (member.upload(name, b"text")["id"] for name in ("sent.txt", "unsent.txt"))
    member.send(file_ids=sent).finish()
    assert [member.post(f"/attachments/{id}/remove").status_code for id in (sent, unsent, unsent)] == [204, 204, 404]
    assert [path.name for path in site.settings.folder("uploads").iterdir()] == [f"{sent}_sent.txt"]


@pytest.mark.database
def test_deleting_a_chat_deletes_the_files_that_nothing_else_uses(site, admin, member):
    own, shared, loose = (member.upload(f"{name}.txt", b"some text")["id"] for name in ("own", "shared", "loose"))
    anothers = admin.upload("anothers.txt", b"some text")["id"]
    admin.install("p", f"class Pipe:\n    def pipe(self, body): return '/api/v1/files/{anothers}/content'")
    first = member.send(model="p", file_ids=[own, shared]).finish()
    member.send(file_ids=[shared]).finish()
    member.post(f"{first.chat}/delete").raise_for_status()
    kept = sorted(path.name.partition("_")[2] for path in site.settings.folder("uploads").iterdir())
    assert kept == ["anothers.txt", "loose.txt", "shared.txt"]
    assert [member.api.get(f"/api/v1/files/{name}").status_code for name in (own, shared, loose)] == [404, 200, 200]
