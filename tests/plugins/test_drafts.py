"""“Only for me”: a draft serves its author, and everybody else keeps the published version."""

import html
import re
import threading

import pytest

from tests.support.people import source_of, until, words
from tests.support.provider import call

PAGE = "/admin/plugins/function/p"
PIPE = """
    class Pipe:
        class Valves(BaseModel):
            end: str = ""
        class UserValves(BaseModel):
            name: str = ""
        pipes = [{"id": "m"}, {"id": "%s"}]
        def pipe(self, body, __id__, __user__):
            return f"%s {__id__}{self.valves.end}{__user__['valves'].name}"
"""
OLD, NEW = PIPE % ("old", "old"), PIPE % ("new", "new")


def save(person, source, choices="", page=PAGE, **form):
    return person.post(page, {"name": "p", "content": source_of(source), "version": 1, "choices": choices} | form)


def threads():
    return sorted(thread.name for thread in threading.enumerate() if thread.name.startswith("function_p"))


@pytest.fixture
def other(admin):
    admin.install("p", OLD)
    save(admin, NEW, "draft=on").raise_for_status()
    return admin.add("Other", "admin")


@pytest.mark.database
def test_it_serves_only_its_author_until_it_is_published(site, admin, member, other):
    admin.call("/api/v1/functions/id/p/valves/update", {"end": "."})
    admin.call("/api/v1/functions/id/p/valves/user/update", {"name": "A"})
    for _ in range(2):
        assert [person.ask("p.m").text for person in (admin, member, other)] == ["new p.A", "old p.", "old p."]
        assert ("p.new" in admin.models(), "p.new" in other.models()) == (True, False)
        site.restart()
    assert admin.send(model="p.m").finish().text == "new p.A"
    assert [record["id"] for record in admin.api.get("/api/v1/functions/export").json()] == ["p"]
    assert ("Your draft" in admin.read(PAGE), '"new' in admin.read(PAGE), '"new' in other.read(PAGE)) == (
        True,
        True,
        False,
    )
    assert "Admin has a draft" in words(save(other, OLD, "draft=on").text)

    save(admin, NEW + "    # more", from_draft="on").raise_for_status()
    assert (member.ask("p.m").text, "Your draft" in admin.read(PAGE)) == ("new p.", False)
    until(lambda: threads() == ["function_p"])


@pytest.mark.parametrize(("path", "left"), [("draft/delete", ["function_p"]), ("switch/is_active", []), ("delete", [])])
def test_it_is_unloaded_with_its_plugin_or_when_it_is_dropped(admin, other, path, left):
    other.post(f"{PAGE}/{path}").raise_for_status()
    assert admin.ask("p.m").text == ("old p" if left else "")
    until(lambda: threads() == left)


def test_publishing_over_a_newer_version_is_a_conflict(admin, other):
    save(other, PIPE % ("x", "theirs")).raise_for_status()
    assert admin.ask("p.m").text == "new p"
    assert 'name="version" value="1"' in admin.get(PAGE).text
    assert "Other saved version 2" in words(save(admin, NEW).text)


def test_a_draft_that_does_not_load_leaves_the_last_one(admin, other):
    assert save(admin, "1 / 0\nclass Pipe: ...", "draft=on").status_code == 422
    assert admin.ask("p.m").text == "new p"


def test_an_event_plugin_is_no_draft(admin, other):
    refused = save(admin, "class Event:\n    def event(self, event): ...", "draft=on")
    assert ("cannot be a draft" in words(refused.text), admin.ask("p.m").text) == (True, "new p")


def test_its_author_sets_its_new_valves_and_cannot_break_the_published_ones(admin, other):
    admin.edit("p", OLD.replace('end: str = ""', 'end: str = Field("", max_length=1)'))
    save(admin, NEW.replace('end: str = ""', 'end: str = ""; more: int = 0'), "draft=on").raise_for_status()
    assert ("More" in admin.read(f"{PAGE}/valves"), "valve.more" in other.get(f"{PAGE}/valves").text) == (True, False)
    assert "The published version refuses this" in admin.post(f"{PAGE}/valves", {"valve.end": "long"}).text
    admin.post(f"{PAGE}/valves", {"valve.more": "1", "valve.end": "!"}).raise_for_status()
    assert (admin.ask("p.m").text, other.ask("p.m").text) == ("new p!", "old p!")


def test_of_a_required_filter_and_of_a_toolkit(admin, member, provider):
    guard, kit = (
        "class Filter:\n    def inlet(self, body): body['by'] = %r",
        "class Tools:\n    def who(self): return %r",
    )
    admin.install("p", guard % "old", "is_required")
    admin.install("kit", kit % "old", kind="tools")
    assert "must stay a Filter" in save(admin, NEW, "draft=on").text
    save(admin, guard % "new", "draft=on").raise_for_status()
    save(admin, kit % "new", "draft=on", "/admin/plugins/tool/kit").raise_for_status()
    for person, version in ((admin, "new"), (member, "old")):
        provider.will([call("who", {})], ["done"])
        person.ask(tool_ids=["kit"])
        assert (provider.requests[-1]["by"], provider.prompt) == (version, version)


def test_an_old_editor_asks_before_it_replaces_a_newer_draft_or_another_plugin(admin, other):
    def opened():
        return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', admin.get(PAGE).text)) | {"name": "p"}

    def refused_then_saved(editor, choices):
        before = admin.ask("p.m").text
        refusal = admin.post(PAGE, editor | {"content": source_of(PIPE % ("x", "stale")), "choices": choices})
        assert (refusal.status_code, admin.ask("p.m").text) == (422, before)
        go_on = html.unescape(re.search(r'name="choices" value="([^"]+)"', refusal.text)[1])
        admin.post(PAGE, editor | {"content": source_of(PIPE % ("x", "mine")), "choices": go_on})
        return words(refusal.text), admin.ask("p.m").text, other.ask("p.m").text

    for choices, published in (("draft=on", "old p"), ("", "mine p")):
        editor = opened()
        save(admin, PIPE % ("x", "newer"), "draft=on").raise_for_status()
        message, *texts = refused_then_saved(editor, choices)
        assert ("You saved another draft" in message, texts) == (True, ["mine p", published])
    editor = opened()
    admin.post(f"{PAGE}/delete").raise_for_status()
    admin.install("p", OLD)
    admin.edit("p", NEW)
    message, *texts = refused_then_saved(editor, "")
    assert ("another has its id" in message, texts) == (True, ["mine p", "mine p"])
