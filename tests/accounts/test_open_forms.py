"""A form that was left open while its record changed."""

import html
import json
import re

from tests.support.connections import PageConnection
from tests.support.forms import shown_on
from tests.support.people import words


def form_in(page):
    """What the page's form sends if nothing is edited."""
    shown = shown_on(page.text)
    return shown | {name.removeprefix("shown."): json.loads(value) for name, value in shown.items()}


def test_a_form_saves_only_what_was_edited_and_tells_of_a_clash(admin, member, provider):
    prompt = admin.post("/prompts", {"command": "a", "name": "A", "content": "old"}).headers["HX-Redirect"]
    pages = {
        prompt: "content",
        admin.post("/folders", {"name": "A"}).headers["HX-Redirect"]: "system_prompt",
        "/settings": "system_prompt",
        f"/admin/groups/{admin.group('A')}": "description",
        f"/admin/team/{member.id}": "email",
        PageConnection.add(admin, "A", provider.url, prefix="a").page: "api_version",
    }
    for path, field in pages.items():
        opened = form_in(admin.get(path))
        admin.post(path, opened | {field: "theirs@example.com"}).raise_for_status()
        admin.post(path, opened | {"name": "Renamed"}).raise_for_status()
        now = form_in(admin.get(path))
        assert (now["name"], now[field]) == (["Renamed"], ["theirs@example.com"]), path

        mine = opened | {field: "mine@example.com"}
        refused = admin.post(path, mine)
        assert (refused.status_code, "mine@example.com" in refused.text) == (422, True), path
        assert "Somebody else has just changed this to “theirs@example.com”" in words(refused.text)
        admin.post(path, mine | shown_on(refused.text)).raise_for_status()
        now = form_in(admin.get(path))
        assert (now["name"], now[field]) == (["Renamed"], ["mine@example.com"]), path


def test_a_message_runs_with_the_switches_that_its_own_tab_shows(admin, provider):
    mask = """
        class Filter:
            def __init__(self):
                self.toggle = True
            def inlet(self, body):
                return body | {"messages": [{"role": "user", "content": "masked"}]}
    """
    admin.install("mask", mask)
    admin.set_model("big", meta={"defaultFilterIds": ["mask"]})

    for on in ([], ["function:mask"]):
        reply = admin.send(on=on).finish()
        inputs = re.findall(r'name="(\w+)" value="([^"]*)" data-option', admin.get(reply.chat).text)
        tab = {name: html.unescape(value) for name, value in inputs}
        admin.post("/options", tab | {"switches": json.dumps({"function:mask": False})}).raise_for_status()
        admin.send("secret", after=reply, **tab).finish()
        assert provider.prompt == "masked"
