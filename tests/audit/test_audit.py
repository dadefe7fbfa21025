import re
import time
from types import SimpleNamespace

import pytest

from app.audit import AuditTrail
from tests.support.connections import PageConnection
from tests.support.people import PASSWORD

SECRET_VALVE = (
    "class Filter:\n    class Valves(BaseModel):\n        model: str = ''\n    def inlet(self, body): return body"
)


def entries(site, words=""):
    return [
        (entry.actor, entry.origin.partition(",")[0], entry.action, entry.details)
        for entry in site[AuditTrail].find(words, None)
    ]


def test_a_new_route_is_recorded_with_no_work_of_its_own(site, request):
    site.app.add_url_rule("/admin/new/<thing>", "new.change", lambda thing: ("", 204), methods=["POST"])
    request.getfixturevalue("admin").post("/admin/new/it", {"api_key": "hush", "on": "on"})
    assert entries(site)[0] == ("admin@example.com", "page", "new.change", "thing: it; on: on; fields: api_key")


@pytest.mark.database
def test_it_has_sign_ins_and_changes_and_neither_secrets_nor_chats(site, admin, member):
    for email in (member.email, "hush"):
        site.connect().post("/api/v1/auths/signin", json={"email": email, "password": "hush"})
    group = admin.group("Finance", member)
    admin.install("f", SECRET_VALVE)
    admin.call("/api/v1/functions/id/f/valves/update", {"model": "hush"})
    admin.set_model("books", "big", params={"system": "hush"})
    for person in (admin, member):
        person.send("hush").finish()
    base = admin.knowledge({}, "Handbook")
    admin.api.delete(f"/api/v1/knowledge/{base}/delete")
    admin.post("/admin/plugins/servers/new", {"pasted": '{"desk": {"url": "http://127.0.0.1:1/mcp?key=hush"}}'})
    assert member.post(f"/admin/groups/{group}/delete").status_code == 403
    admin.post(f"/admin/team/{member.id}/delete")

    found = entries(site)
    assert ("hush" in str(found), PASSWORD in str(found), entries(site, "group.deleted")) == (False, False, [])
    assert found[0][:3] == (admin.email, "page", "user.updated, user.deleted")
    assert {
        (member.email, "page", "auth.login", ""),
        (member.email, "API", "auth.refused", "reason: Wrong address or password"),
        (admin.email, "API", "group.member_added", f"id: group Finance; user_ids: {member.email}; name: Finance"),
    } <= set(found)
    assert (f"base: Handbook ({base})" in str(found), "ids: server:mcp:desk" in str(found)) == (True, True)
    assert f"user: {member.email}" in admin.read("/admin/audit?q=user.deleted+MEMBER")


def test_what_is_deleted_is_named_as_it_was(site, admin, provider):
    connection = PageConnection.add(admin, "Local", provider.url, prefix="x")
    connection.delete()
    admin.post("/prompts", {"command": "hi", "name": "Greeting", "content": "Hello"})
    (prompt_id,) = set(re.findall(r"/prompts/([0-9a-f-]{36})", admin.get("/prompts").text))
    admin.post(f"/prompts/{prompt_id}/delete")
    assert entries(site)[0][3] == f"prompt: Greeting ({prompt_id})"
    assert entries(site, "delete connection")[0][3] == f"connection: Local ({connection.page.rpartition('/')[2]})"


def test_old_entries_go_when_a_later_one_is_written(site, monkeypatch):
    trail, began = site[AuditTrail], time.time()
    for days, expected in ((0, ["0"]), (729, ["729", "0"]), (731, ["731", "729"])):
        monkeypatch.setattr("app.audit.trail.time", SimpleNamespace(time=lambda days=days: began + days * 86400))
        trail.record("", "server", str(days), {})
        assert [entry[2] for entry in entries(site)] == expected
