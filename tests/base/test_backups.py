import sqlite3
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import text

from app.base.database.schema import existing_version
from app.base.database.sessions import Database
from app.chats.records import ChatRecords
from app.files.files import Files
from app.settings import Settings
from tests.support.command import penstock
from tests.support.people import PASSWORD, Person
from tests.support.tool_servers import DESK, add_commands

pytestmark = pytest.mark.database

FILTER = """
    class Filter:
        class Valves(BaseModel):
            api_key: str = ""
        class UserValves(BaseModel):
            end: str = ""
        def inlet(self, body, __user__):
            body["messages"][-1]["content"] += self.valves.api_key + __user__["valves"].end
"""
RELEASES = sorted((Path(__file__).parents[1] / "store/releases").glob("*.zip"))


def fill(admin):
    """What each file in tests/store/releases was made with. From 0002 on, `fill_more` followed."""
    admin.install("stamp", FILTER)
    admin.call("/api/v1/functions/id/stamp/valves/update", {"api_key": " sealed"})
    admin.set_model("helper", "big", params={"system": "Be kind."})
    member = admin.add("Member")
    member.call("/api/v1/functions/id/stamp/valves/user/update", {"end": "!"})
    reply = member.send("Grüße", "helper", file_ids=member.upload("notes.txt", b"the notes")["id"]).finish()
    member.post(f"{reply.url}/retry", {"model": "helper"})
    member.post(reply.chat, {"pinned": "true"})
    return member, reply


def fill_more(admin, member, reply):
    group = admin.group("Finance", member)
    base = admin.knowledge({"menu.txt": "Soup on Fridays."})
    admin.post(f"/knowledge/{base}/share?principal=group:{group}", {"permission": "read"})
    admin.post("/admin/usage/budgets", {"holder": f"group:{group}", "period": "month", "amount": 20})
    add_commands(admin, Desk={"command": "desk-server", "env": {"DESK_TOKEN": "sesame-open"}})
    member.call("/api/v1/memories/add", {"content": "I like herons."})
    folder = member.post("/folders", {"name": "Letters"}).headers["HX-Redirect"]
    member.post("/chats/move", {"chat_ids": [reply.chat_id], "to": folder.split("/")[-1]})
    member.post("/prompts", {"command": "notes", "name": "Release notes", "content": "Write notes."})
    member.post(f"{reply.url}/rating", {"is_good": "true", "comment": "Kind enough."})


def check_more(site, member):
    admin = signed_in(site, "admin@example.com")
    (base,) = member.api.get("/api/v1/knowledge/").json()["items"]
    assert member.search(base["id"], "soup") == ["menu.txt"]
    expected = [
        (member, "/api/v1/memories/", "I like herons."),
        (member, "/", "Letters"),
        (member, "/prompts", "Release notes"),
        (admin, "/admin/ratings", "Kind enough."),
        (admin, "/admin/usage/budgets", "Finance"),
        (admin, "/admin/audit", "group.created"),
        (admin, f"/admin/plugins/servers/{DESK}/connection", "desk-server"),
    ]
    read = [(person.api if path.startswith("/api") else person).get(path).text for person, path, _ in expected]
    assert [text for (*_, text), page in zip(expected, read, strict=True) if text not in page] == []


def signed_in(site, email):
    account = {"email": email, "password": PASSWORD}
    return Person(site.connect, site.connect().post("/api/v1/auths/signin", json=account).json())


def check_restored(site, provider, backup, folder, database_url):
    status, output = penstock("restore", backup, DATA_DIR=folder, DATABASE_URL=database_url)
    assert status == 0, output
    site.settings = site.settings.model_copy(update={"data_dir": folder, "database_url": database_url})
    site.restart()
    member = signed_in(site, "member@example.com")
    (chat,) = site[ChatRecords].find(user_id=member.id)
    assert "notes.txt: the" in member.read("/search?q=the")
    assert ("Pinned Grüße" in member.read("/search?q=grüsse"), "fine 2 / 2" in member.read(f"/c/{chat.id}")) == (
        True,
        True,
    )
    assert member.send("More", "helper", chat_id=chat.id).finish().text == "fine"
    texts = [message["content"] for message in provider.requests[-1]["messages"]]
    assert texts == [
        "Be kind.",
        '<attachment name="notes.txt">\nthe notes\n</attachment>\n\nGrüße',
        "fine",
        "More sealed!",
    ]
    (file,) = site[Files].find(user_id=member.id)
    assert member.get(f"/api/v1/files/{file.id}/content").text == "the notes"
    if backup.stem != "0001":
        check_more(site, member)


@pytest.fixture
def another_database_url(request, database_url):
    return database_url and request.getfixturevalue("postgresql")()


def test_a_backup_made_while_people_chat_restores_whole(site, admin, provider, tmp_path, another_database_url):
    fill_more(admin, *fill(admin))
    # The backup may read the database before the thread has sent anything.
    admin.send().finish()
    done, backup, folder = threading.Event(), tmp_path / "backup.zip", tmp_path / "restored"
    chatting = threading.Thread(target=lambda: [admin.send().finish() for _ in iter(done.is_set, True)])
    with closing(sqlite3.connect(site.settings.data_dir / "plugins.db")) as own:
        own.executescript("PRAGMA journal_mode = WAL; CREATE TABLE note AS SELECT 'only in the log' AS text")
        chatting.start()
        status, output = penstock("backup", backup, **site.environment | {"WEBUI_SECRET_KEY": ""})
        done.set()
        chatting.join()
    assert (status, backup.stat().st_mode & 0o777) == (0, 0o600), output
    check_restored(site, provider, backup, folder, another_database_url)
    with closing(sqlite3.connect(folder / "plugins.db")) as own:
        assert own.execute("SELECT * FROM note").fetchall() == [("only in the log",)]
    records = site[ChatRecords]
    assert {len(records.record(chat)["chat"]["messages"]) for chat in records.find(user_id=admin.id)} - {0} == {2}


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_the_data_of_each_release_opens(site, provider, tmp_path, another_database_url, release):
    check_restored(site, provider, release, tmp_path / "restored", another_database_url)


def test_a_backup_leaves_the_data_of_an_older_release_as_it_is(site, provider, tmp_path):
    with zipfile.ZipFile(RELEASES[0]) as archive:
        archive.extractall(old := tmp_path / "old")
    backup = tmp_path / "0001.zip"
    assert penstock("backup", backup, DATA_DIR=old)[0] == 0
    with zipfile.ZipFile(backup) as archive:
        archive.extractall(saved := tmp_path / "saved")
    assert [existing_version(Settings(data_dir=path, database_url="")) for path in (old, saved)] == ["0001"] * 2
    check_restored(site, provider, backup, tmp_path / "restored", "")


def test_nothing_is_overwritten_and_a_wrong_file_is_named(site, tmp_path, another_database_url):
    cut, other, empty = tmp_path / "cut.zip", tmp_path / "other.zip", {"DATA_DIR": tmp_path / "empty"}
    cut.write_bytes(RELEASES[0].read_bytes()[:-100])
    zipfile.ZipFile(other, "w").close()
    elsewhere, new = site.environment | empty, tmp_path / "new.zip"
    refusals = {
        "is not empty": penstock("restore", RELEASES[0], **site.environment),
        "is there already": penstock("backup", other, **site.environment),
        "has no Penstock data": penstock("backup", new, **elsewhere),
        "Set DATA_DIR and DATABASE_URL": penstock("sign-in-link", "admin@example.com", **elsewhere),
        "not a zip file": penstock("restore", cut, **empty),
        "no item named 'penstock.db'": penstock("restore", other, **empty),
        "No such file or directory": penstock("backup", tmp_path / "nowhere/new.zip", **site.environment),
    }
    if another_database_url:
        unused = site.environment | {"DATABASE_URL": another_database_url}
        refusals[f"{another_database_url.rpartition('/')[2]} has no Penstock data"] = penstock("backup", new, **unused)
        with site[Database].write() as session:
            session.execute(text("UPDATE alembic_version SET version_num = '0001'"))
        refusals["Make the backup with that release"] = penstock("backup", new, **site.environment)
    assert {cause: result for cause, result in refusals.items() if result[0] != 1 or cause not in result[1]} == {}
    assert list(empty["DATA_DIR"].iterdir()) == []
