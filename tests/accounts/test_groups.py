"""Groups, and who gets to each kind of shared record."""

import threading

import pytest
from sqlalchemy import event

from app.accounts import Group, Membership, User
from app.base.database.sessions import Database
from tests.support.people import PASSWORD
from tests.support.snippets import result_of

TOOLKIT = "class Tools:\n    def total(self) -> str:\n        'Total.'"
MARKING = (
    "class Filter:\n    def inlet(self, body):\n        body['messages'][-1]['content'] += '!'\n        return body"
)


def grant(principal_id, permission="read", type="user"):
    return {"principal_type": type, "principal_id": principal_id, "permission": permission}


@pytest.mark.database
def test_a_filter_for_a_group_and_the_page_that_says_why(admin, member, provider):
    group = admin.group("Finance", member)
    admin.install("marking", MARKING, "-is_global")
    admin.post("/admin/plugins/function/marking/groups", {"people": f"group:{group}"}).raise_for_status()
    admin.install("ledger", TOOLKIT, kind="tools")
    admin.call("/api/v1/tools/id/ledger/access/update", {"access_grants": []})
    admin.set_model("books", "big", meta={"toolIds": ["ledger"]}, access_grants=[grant(group, type="group")])
    assert [person.ask() and provider.prompt for person in (member, admin)] == ["hello!", "hello"]
    page = admin.read(f"/admin/team/{member.id}")
    for line in ("books In Finance", "big Open to everyone", "ledger Comes with books", "marking In Finance"):
        assert line in page
    assert "Models that it loses: books. Filters that it loses: marking." in admin.get(f"/admin/groups/{group}").text
    assert admin.api.post("/api/v1/groups/create", json={"name": "FINANCE"}).status_code == 400
    assert admin.api.post(f"/api/v1/groups/id/{group}/users/add", json={"user_ids": ["x"]}).status_code == 404

    admin.api.delete(f"/api/v1/groups/id/{group}/delete").raise_for_status()
    assert (member.ask() and provider.prompt, member.ask("books").status) == ("hello", 404)
    assert admin.api.get("/api/v1/models/model?id=books").json()["access_grants"] == []


def test_the_chosen_stay_while_a_model_is_everyones_or_they_are_admins(admin, member):
    other = admin.add("Other")
    admin.set_model("books", "big", access_grants=[grant(member.id)])
    admin.post("/admin/models/access?id=books")
    assert "books" in other.models()
    admin.post("/admin/models/access?id=books", {"on": "on"})
    assert ["books" in person.models() for person in (member, other)] == [True, False]
    admin.post(f"/admin/team/{member.id}/role", {"role": "admin"})
    assert f'name="people" value="{member.id}" checked' in admin.get("/admin/models/edit?id=books").text


def test_a_plugin_reads_and_changes_groups(admin, member):
    admin.group("Finance", member)
    code = f"""
        from open_webui.models.groups import GroupForm, Groups
        made = await Groups.insert_new_group(user["id"], GroupForm(name="Sales", description=""))
        await Groups.add_users_to_group(made.id, [{member.id!r}, user["id"]])
        await Groups.remove_users_from_group(made.id, [user["id"]])
        return [(group.name, group.member_count) for group in await Groups.get_groups_by_member_id({member.id!r})]
    """
    assert result_of(admin, code) == [["Finance", 1], ["Sales", 1]]


def test_with_1000_people_in_100_groups_a_turn_needs_at_most_one_query_and_a_sign_in_no_snapshot(site, admin, member):
    database = site[Database]
    with database.write() as session:
        session.add_all(User(id=f"u{n}", name="U", email=f"{n}@x", password_hash="", role="user") for n in range(1000))
        session.add_all(Group(id=f"g{n}", name=f"G{n}") for n in range(100))
        session.flush()
        session.add_all(Membership(group_id=f"g{n % 100}", user_id=f"u{n}") for n in range(1000))
        session.add_all(Membership(group_id=f"g{n}", user_id=member.id) for n in range(50))
    admin.set_model("books", "big", access_grants=[grant(f"g{n}", type="group") for n in range(49, 100)])
    assert [member.ask("books").status for _ in range(2)] == [200, 200]

    # PostgreSQL's one query takes a connection of its own, so count those. The recorder's thread writes later.
    threads, revision = [], database.revision()
    event.listen(database.engine, "checkout", lambda *_: threads.append(threading.current_thread().name))
    assert member.ask("books").status == 200
    assert len([name for name in threads if name != "penstock-recorder"]) == (database.dialect != "sqlite")
    site.connect().post("/api/v1/auths/signin", json={"email": member.email, "password": PASSWORD}).raise_for_status()
    assert database.revision() == revision
