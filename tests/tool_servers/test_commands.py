"""MCP servers that Penstock starts, through the chat page and the API."""

import shlex

import psutil
import pytest

from app.base.snapshot import Snapshots
from app.tool_servers import SavedServers
from tests.support.forms import shown_on
from tests.support.people import until, words
from tests.support.provider import call
from tests.support.tool_servers import DESK, add_commands, answer, command_entry, offered, result_of

ON = [f"tool:{DESK}"]
PAGE = f"/admin/plugins/servers/{DESK}"


def has_ended(process_id):
    return not psutil.pid_exists(process_id)


@pytest.mark.database
def test_each_person_has_a_kept_process_that_ends_with_the_server(admin, member, provider, written):
    add_commands(admin, Desk=command_entry(env={"DESK_TOKEN": "sesame-open"}))
    listing = admin.post(f"{PAGE}/tools").text
    assert ("files.write" in listing, "&lt;i&gt;Does" in listing) == (True, True)
    assert (
        "sesame"
        not in written() + admin.get(f"{PAGE}/connection").text + admin.api.get("/api/v1/configs/tool_servers").text
    )
    assert member.ask(tool_ids=[DESK]).status == 404
    admin.set_model("helper", "big", meta={"toolIds": [DESK]}, access_grants=None)
    member.send(model="helper").finish()
    assert ("desk_whoami" in offered(provider), DESK in admin.get("/admin/models/edit?id=helper").text) == (True, True)
    group_id = admin.group("Crew", member)
    admin.post(f"{PAGE}/access", {"audience": "some", "people": f"group:{group_id}"}).raise_for_status()
    assert [kit["id"] for kit in member.api.get("/api/v1/tools/").json()] == [DESK]

    first, again, other = (result_of(person, provider, "desk_whoami").split() for person in (admin, admin, member))
    assert (first == again, first[1] == other[1], first[2:]) == (True, False, ["••••", "None"])
    assert "has ended" in result_of(admin, provider, "desk_quit")
    reopened = result_of(admin, provider, "desk_whoami").split()[1]
    assert reopened != first[1]
    assert "got {}" in words(admin.post(f"{PAGE}/try?tool=files.write").text)

    provider.will([call("desk_files_write", {})], ["done"])
    (waiting := member.send(on=ON)).wait_for("Run desk_files_write?")
    admin.post(f"{PAGE}/delete").raise_for_status()
    answer(waiting, "Run desk_files_write?", {})
    waiting.finish()
    assert "deleted during this reply" in provider.prompt
    until(lambda: has_ended(int(reopened)) and has_ended(int(other[1])))
    assert member.send(on=ON).finish().text == "fine"


@pytest.mark.parametrize(("change", "cause"), [("mode", "The tool was switched off"), ("connection", "was changed")])
def test_a_call_that_waits_for_the_member_follows_the_admins_change(admin, provider, change, cause):
    add_commands(admin, Desk=(entry := command_entry()))
    provider.will([call("desk_files_write", {})], ["done"])
    (waiting := admin.send(on=ON)).wait_for("Run desk_files_write?")
    if change == "mode":
        admin.post(f"/admin/plugins/modes/{DESK}", {"tool": "files.write", "mode": "off"}).raise_for_status()
    else:
        form = {"name": "Desk", "command": shlex.join([entry["command"], *entry["args"]]), "env": "A=1"}
        admin.post(f"{PAGE}/connection", form).raise_for_status()
    answer(waiting, "Run desk_files_write?", {})
    waiting.finish()
    assert cause in provider.prompt


def test_progress_files_questions_and_stop_reach_the_reply(admin, provider):
    add_commands(admin, Desk=command_entry())
    provider.will([call("desk_show", {})], ["done"])
    page = admin.send(on=ON).finish().html
    wanted = [
        "Desk: 1 of 2",
        'src="data:image/png',
        "&lt;b&gt;noted",
        'href="data:application/octet-stream;base64,PGI+"',
    ]
    assert [text for text in wanted if text not in page] == []
    assert provider.prompt[1]["image_url"]["url"].startswith("data:image/png")

    provider.will([call("desk_form", {})], ["done"])
    reply = admin.send(on=ON)
    assert "&lt;u&gt;Who" in answer(reply, "Desk asks", {"field-0": "0"})
    answer(reply, "less than the minimum", {"field-0": "41", "field-1": "1"})
    reply.finish()
    assert provider.prompt == '{"action": "accept", "content": {"age": 41, "size": "<b>L</b>"}}'
    assert result_of(admin, provider, "desk_form") == '{"action": "cancel"}'

    provider.will([call("desk_hang", {})])
    reply = admin.send(on=ON)
    reply.wait_for("hanging")
    reply.stop()
    until(lambda: result_of(admin, provider, "desk_cancelled") == "1 cancelled")
    assert "of 50,000,000 characters were left out" in result_of(admin, provider, "desk_huge")


def test_a_tool_that_is_not_read_only_asks_first(admin, provider):
    add_commands(admin, Desk=command_entry())
    for form, result in [({"cancel": "1"}, "did not allow"), ({}, 'files.write got {"$path": "<a>"}')]:
        provider.will([call("desk_files_write", {"_path": "<a>"})], ["done"])
        reply = admin.send(on=ON)
        assert "&lt;a&gt;" in answer(reply, "Run desk_files_write?", form)
        assert (reply.finish().text.endswith("done"), result in provider.prompt) == (True, True)
    assert "There is no tool named" in result_of(admin, provider, "desk_files_write")

    admin.post(f"/admin/plugins/modes/{DESK}", {"tools": "whoami\nshow", "mode": "off"}).raise_for_status()
    admin.post(f"/admin/plugins/modes/{DESK}", {"tool": "files.write", "mode": "on"}).raise_for_status()
    assert "got {}" in result_of(admin, provider, "desk_files_write")
    assert {"desk_whoami", "desk_show"} & set(offered(provider)) == set()


def test_a_bad_server_costs_only_its_own_tools(site, admin, provider):
    entries = {manner: command_entry(manner) for manner in ("broken", "many", "crash")}
    add_commands(admin, **entries, absent={"command": "/no/such/program"}, silent=command_entry("silent"))
    reply = admin.send(on=[f"tool:server:mcp:{name}" for name in (*entries, "absent")]).finish()
    causes = [
        "“broken” describes 1 of its tools",
        "“many” has 508 tools",
        "“crash” has ended. Its last output: DESK_TOKEN is missing",
        "“absent” cannot be started: No such file or directory",
    ]
    assert [cause for cause in causes if cause not in reply.text] == []
    trace = until(lambda: (page := admin.get(f"/admin/traces/{reply.id}")).is_success and words(page.text))
    assert [cause for cause in causes if cause not in trace] == []
    assert (len(offered(provider)), reply.text.startswith("fine")) == (8, True)

    site.settings.tool_list_timeout = 0.05
    assert "“silent” has not listed its tools within 0.05 s" in admin.send(on=["tool:server:mcp:silent"]).finish().text


def test_one_that_takes_a_deleted_id_is_not_brought_by_the_old_models(admin, member, provider):
    def add_both():
        add_commands(admin, Desk=command_entry())
        admin.post("/admin/plugins/new", {"id": "kit", "name": "Kit", "content": "class Tools:\n def pay(self): ..."})

    add_both()
    admin.set_model("helper", "big", meta={"toolIds": [DESK, "kit"]}, access_grants=None)
    assert admin.read("/admin/plugins").count("Admins and users of 1 model") == 2
    for page in (PAGE, "/admin/plugins/tool/kit"):
        admin.post(f"{page}/delete").raise_for_status()
    add_both()
    member.send(model="helper").finish()
    assert (offered(provider), admin.read("/admin/plugins").count("Admins only")) == ([], 2)


def test_an_old_connection_form_saves_only_what_was_changed_in_it(site, admin):
    add_commands(admin, Desk={"command": "desk", "args": ["two\nlines"]})
    form = shown_on(admin.get(f"{PAGE}/connection").text)
    form |= {"name": "Desk", "description": "", "command": "desk 'two\r\nlines'", "env": ""}
    for change, status in (({"env": "A=1"}, 204), ({"description": "New"}, 204), ({"env": "B=2"}, 422)):
        assert admin.post(f"{PAGE}/connection", form | change).status_code == status
    config = site[Snapshots].current()[SavedServers][DESK].config
    assert (config.env, config.info.description, config.args) == ({"A": "1"}, "New", ["two\nlines"])

    refused = admin.post(f"{PAGE}/connection", form | {"env": "B=2"}).text
    assert ("Somebody else has just changed this" in refused, "B=2" in refused) == (True, True)
    admin.post(f"{PAGE}/connection", form | shown_on(refused) | {"env": "B=2"}).raise_for_status()
    config = site[Snapshots].current()[SavedServers][DESK].config
    assert (config.env, config.info.description) == ({"B": "2"}, "New")
