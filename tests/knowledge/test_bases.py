"""Filling, sharing and deleting knowledge bases."""

import io
import zipfile

import pytest
from sqlalchemy import func, select, update

from app.base.database.sessions import Database
from app.files import Files
from app.knowledge.indexing import Indexer
from app.knowledge.tables import Document, Passage
from tests.support.command import penstock
from tests.support.documents import PNG, pdf_with
from tests.support.people import until

pytestmark = pytest.mark.database


def drop(person, base, name, content):
    response = person.post(f"/knowledge/{base}/documents", {"path": name}, files={"file": ("x", content)})
    return response.json()["problems"] if response.is_success else response.text


def states(person, base):
    files = person.api.get(f"/api/v1/knowledge/{base}/files").json()["items"]
    return sorted((file["filename"], file["data"]["status"]) for file in files)


def settled(person, base):
    return until(lambda: (found := states(person, base)) and all(s != "pending" for _, s in found) and found)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def stored(site):
    with site[Database].read() as session:
        passages = session.scalar(select(func.count()).select_from(Passage))
    return passages, sorted(path.name.partition("_")[2] for path in site.settings.folder("uploads").iterdir())


@pytest.mark.settings(max_upload_mb=1)
def test_each_file_of_a_zip_is_read_or_gives_its_own_cause(member):
    base = member.knowledge({})
    files = {"hr/a.txt": "soup", "hr/.DS_Store": "x", "empty.txt": "", "big.txt": "x" * 2**21, "p.png": PNG}
    problems = drop(member, base, "all.zip", zipped(files | {"locked.pdf": pdf_with("x", "pw")}))
    assert [problem[:36] for problem in problems] == [
        "all/empty.txt: “empty.txt” is empty.",
        "all/big.txt: “big.txt” is larger tha",
    ]
    assert settled(member, base) == [
        ("all/hr/a.txt", "completed"),
        ("all/locked.pdf", "failed"),
        ("all/p.png", "failed"),
    ]
    page = member.read(f"/knowledge/{base}")
    assert ("password" in page, "is an image" in page, member.search(base, "soup")) == (True, True, ["all/hr/a.txt"])
    assert "damaged" in drop(member, base, "cut.zip", zipped(files)[:50])
    assert "the limit" in drop(member, base, "many.zip", zipped(dict.fromkeys(map(str, range(2001)), "x")))


def test_a_zips_files_have_the_paths_that_unpacking_it_would_give(member):
    def without_flag(name, encoding):
        raw = name.encode(encoding)
        return zipped({"?" * len(raw): "x"}).replace(b"?" * len(raw), raw)

    base = member.knowledge({})
    zips = {
        "2023.zip": zipped({"report.txt": "x"}),
        "2024.ZIP": zipped({"./report.txt": "x", "../up.txt": "x"}),
        "old/hr (1).zip": zipped({"hr/a.txt": "x", "__MACOSX/hr/._a.txt": "x"}),
        "old/.git/hidden.zip": zipped({"a.txt": "x"}),
        "mac.zip": without_flag("Mu\u0308ller.txt", "utf-8"),
        "de.zip": without_flag("Übersicht Größe.txt", "cp850"),
        "ru.zip": without_flag("Отчёт.txt", "cp866"),
        "jp.zip": without_flag("予定表.txt", "cp932"),
    }
    assert [drop(member, base, *item) for item in zips.items()] == [[]] * len(zips)
    assert [name for name, _ in settled(member, base)] == [
        "2023/report.txt",
        "2024/report.txt",
        "2024/up.txt",
        "de/Übersicht Größe.txt",
        "jp/予定表.txt",
        "mac/Müller.txt",
        "old/hr/a.txt",
        "ru/Отчёт.txt",
    ]


def test_replacing_counts_at_once_and_a_broken_version_keeps_the_good_one(site, member):
    base = member.knowledge({"menu.pdf": pdf_with("lentil soup")})
    drop(member, base, "menu.pdf", pdf_with("onion tart"))
    assert (member.search(base, "lentil"), member.search(base, "onion"), stored(site)) == (
        [],
        ["menu.pdf"],
        (1, ["menu.pdf"]),
    )
    before = member.api.get(f"/api/v1/knowledge/{base}/files").json()
    drop(member, base, "menu.pdf", member.get(f"/knowledge/{base}/files/{before['items'][0]['id']}").content)
    assert (member.api.get(f"/api/v1/knowledge/{base}/files").json(), stored(site)) == (before, (1, ["menu.pdf"]))
    for _ in range(2):
        drop(member, base, "menu.pdf", b"broken")
    assert (states(member, base), member.search(base, "onion")) == (
        [("menu.pdf", "completed"), ("menu.pdf", "failed")],
        ["menu.pdf"],
    )


def test_a_file_is_added_once_and_whole_or_not_at_all(site, member, monkeypatch):
    base = member.knowledge({})
    soup, picture, late = (member.upload(*file)["id"] for file in [("a.txt", b"soup"), ("b.png", PNG), ("c.txt", b"x")])

    def add(file_id):
        return member.api.post(f"/api/v1/knowledge/{base}/file/add", json={"file_id": file_id})

    assert [add(soup).status_code, add(soup).status_code] == [200, 200]
    assert "only text can be searched" in add(picture).text
    cut = Indexer.cut
    monkeypatch.setattr(Indexer, "cut", lambda *given: (cut(*given), site[Files].remove(given[-1], None))[0])
    assert add(late).status_code == 404
    assert [file["filename"] for file in member.api.get(f"/api/v1/knowledge/{base}").json()["files"]] == ["a.txt"]
    assert (stored(site)[0], member.search(base, "soup")) == (1, ["a.txt"])


def test_readers_read_and_editors_edit_and_others_do_not_know_of_it(admin, member):
    base, body = member.knowledge({"a.txt": "soup"}), {"collection_names": [], "query": "soup"}
    body["collection_names"].append(base)

    def rights():
        return (
            admin.api.post("/api/v1/retrieval/query/collection", json=body).status_code,
            admin.ask(files=[{"type": "collection", "id": base}]).status,
            admin.api.post(f"/api/v1/knowledge/{base}/update", json={"name": "New"}).status_code,
        )

    found = [rights()]
    for person, permission in (("", "read"), (admin.id, "write"), (admin.id, "none"), ("", "none")):
        member.post(f"/knowledge/{base}/share?principal={person}", {"permission": permission}).raise_for_status()
        found.append(rights())
    assert found == [(404,) * 3, (200, 200, 403), (200,) * 3, (200, 200, 403), (404,) * 3]


def test_an_editor_who_is_no_admin_can_neither_share_nor_delete_nor_bind(admin, member):
    base, grant = admin.knowledge({}), {"principal_type": "user", "principal_id": member.id, "permission": "write"}
    admin.call(f"/api/v1/knowledge/{base}/access/update", {"access_grants": [grant]})
    assert drop(member, base, "a.txt", b"some soup") == []
    assert [member.post(f"/knowledge/{base}/{what}").status_code for what in ("share", "delete", "bind?model=big")] == [
        403
    ] * 3
    assert member.api.post(f"/api/v1/knowledge/{base}/update", json={"access_grants": []}).status_code == 403


def test_deleting_a_base_leaves_the_files_that_a_chat_or_another_base_uses(site, admin):
    first, second = admin.knowledge({"own.txt": "one", "chat.txt": "two", "both.txt": "three"}), admin.knowledge({})
    ids = {file["filename"]: file["id"] for file in admin.api.get(f"/api/v1/knowledge/{first}").json()["files"]}
    admin.call(f"/api/v1/knowledge/{second}/file/add", {"file_id": ids["both.txt"]})
    admin.send(file_ids=[ids["chat.txt"]]).finish()
    admin.post(f"/knowledge/{first}/bind?model=big", {"on": "on"}).raise_for_status()
    assert "These models lose it: big." in admin.get(f"/knowledge/{first}/settings").text
    admin.post(f"/knowledge/{first}/delete").raise_for_status()
    assert (stored(site), admin.api.get("/api/v1/models/model?id=big").json()["meta"]["knowledge"]) == (
        (1, ["both.txt", "chat.txt"]),
        [],
    )


def test_deleting_a_person_leaves_what_the_team_uses(site, admin, member):
    member.knowledge({"private.txt": "mine"})
    shared, admins = member.knowledge({"shared.txt": "soup"}), admin.knowledge({})
    member.post(f"/knowledge/{shared}/share?principal=", {"permission": "read"})
    admin.post(f"/knowledge/{admins}/share?principal=", {"permission": "write"})
    drop(member, admins, "given.txt", b"soup for all")
    settled(admin, admins)
    admin.post(f"/admin/team/{member.id}/delete").raise_for_status()
    assert stored(site) == (2, ["given.txt", "shared.txt"])
    assert [admin.search(base, "soup") for base in (shared, admins)] == [["shared.txt"], ["given.txt"]]


def test_sync_follows_a_folder_and_leaves_other_files(site, admin, tmp_path):
    base, folder = admin.knowledge({"by hand.txt": "kept"}), tmp_path / "docs"
    (folder / "hr").mkdir(parents=True)
    for name, text in {"hr/a.txt": "lentil soup", "b.txt": "some beans", "c.txt": "the same", ".hidden": "x"}.items():
        (folder / name).write_text(text)

    def sync():
        return penstock("knowledge", "sync", "Office", folder, **site.environment)[1].splitlines()[:-1]

    assert sync() == ["Added: b.txt", "Added: c.txt", "Added: hr/a.txt"]
    (folder / "hr/a.txt").write_text("onion tart")
    (folder / "b.txt").unlink()
    assert sync() == ["Replaced: hr/a.txt", "Removed: b.txt"]
    assert [name for name, _ in states(admin, base)] == ["by hand.txt", "c.txt", "hr/a.txt"]
    assert (admin.search(base, "onion"), admin.search(base, "lentil beans")) == (["hr/a.txt"], [])
    # As a run leaves it that is killed while it reads the file.
    with site[Database].write() as session:
        session.execute(update(Document).filter_by(name="c.txt").values(state="waiting"))
    assert (sync(), [state for _, state in states(admin, base)]) == (["Added: c.txt"], ["completed"] * 3)


def test_a_backup_has_the_knowledge_and_its_index(site, admin, tmp_path):
    base, backup, restored = admin.knowledge({"a.txt": "lentil soup"}), tmp_path / "backup.zip", tmp_path / "restored"
    assert penstock("backup", backup, **site.environment)[0] == 0
    assert penstock("restore", backup, DATA_DIR=restored)[0] == 0
    site.settings = site.settings.model_copy(update={"data_dir": restored, "database_url": ""})
    site.restart()
    assert admin.search(base, "soup") == ["a.txt"]


def test_a_document_that_is_indexed_anew_is_still_found_by_its_folder(member):
    base = member.knowledge({})
    drop(member, base, "payroll/notes.txt", b"Paid on the first.")
    settled(member, base)
    (file,) = member.api.get(f"/api/v1/knowledge/{base}/files").json()["items"]
    for route in ("update", "add"):
        member.call(f"/api/v1/knowledge/{base}/file/{route}", {"file_id": file["id"]})
        assert member.search(base, "payroll") == ["payroll/notes.txt"]
