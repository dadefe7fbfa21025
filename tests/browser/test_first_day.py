import threading

import pytest
from playwright.sync_api import expect

from tests.support.pages import finished, paste, pick_model, say
from tests.support.people import PASSWORD

PIPE = '''"""
title: House Pipe
"""
from pydantic import BaseModel
class Pipe:
    class Valves(BaseModel):
        greeting: str = "Hi"
    def pipe(self, body):
        return f"{self.valves.greeting}, you said {body['messages'][-1]['content']}"
'''
FILTER = '''"""
title: Sign Off
"""
from pydantic import BaseModel
class Filter:
    toggle = True
    class Valves(BaseModel):
        team: str = "nobody"
    class UserValves(BaseModel):
        mood: str = "calm"
    def inlet(self, body, __user__):
        body["messages"][-1]["content"] += f" ({self.valves.team}, {__user__['valves'].mood})"
        return body
'''


def fill(page, **fields):
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)


def add_plugin(page, source, id, **valves):
    page.goto("/admin/plugins/new")
    paste(page, source)
    expect(page.get_by_label("Id", exact=True)).to_have_value(id)
    page.keyboard.press("Control+S")
    page.get_by_role("button", name="Turn on for everyone").click()
    expect(page.get_by_role("switch", name="Active")).to_be_checked()
    page.get_by_role("link", name="Valves").click()
    fill(page, **valves)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Reset")).to_be_visible()


@pytest.mark.settings(OPENAI_API_BASE_URL="")
def test_from_the_first_visit_to_a_members_filtered_chat(visit, provider):
    page = visit()
    fill(page, Name="Admin", Email="admin@example.com", Password=PASSWORD)
    page.get_by_role("button", name="Create admin account").click()
    page.get_by_role("link", name="Connect a model").click()
    fill(page, Name="Local", Address=provider.url)
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("Connected: 2 models.")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("link", name="Local")).to_be_visible()
    add_plugin(page, PIPE, "house_pipe", Greeting="Ahoy")
    add_plugin(page, FILTER, "sign_off", Team="ops")
    page.get_by_role("link", name="Team").click()
    fill(page, Name="Member", Email="member@example.com", Password=PASSWORD)
    page.get_by_role("button", name="Add person").click()
    expect(page.get_by_text("Member can sign in now.")).to_be_visible()

    page = visit()
    fill(page, Email="member@example.com", Password=PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    pick_model(page, "big")
    page.get_by_role("switch", name="Sign Off").check()
    page.get_by_role("button", name="Your settings for Sign Off").click()
    fill(page, Mood="merry")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_be_hidden()

    rest = threading.Event()
    provider.will(["The **first** half", rest, " and the rest.\n\n```python\nimport os\n```"])
    reply = say(page, "Tell me")
    expect(reply.locator("strong")).to_have_text("first")
    page.reload()
    expect(reply).to_contain_text("The first half")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    rest.set()
    expect(finished(reply).locator(".prose > p")).to_have_text("The first half and the rest.")
    expect(reply.locator("pre .kn")).to_have_text("import")
    assert provider.prompt == "Tell me (ops, merry)"
    expect(page.get_by_role("switch", name="Sign Off")).to_be_checked()

    page.get_by_role("link", name="New chat").click()
    expect(page.get_by_role("switch", name="Sign Off")).not_to_be_checked()
    pick_model(page, "house")
    expect(finished(say(page, "hi")).locator(".prose")).to_have_text("Ahoy, you said hi")
    expect(page.locator("#chat-list a")).to_have_text(["hi", "Tell me"])


@pytest.mark.settings(OPENAI_API_BASE_URL="")
def test_the_examples_give_a_chat_at_once(visit, admin):
    page = visit(admin)
    page.get_by_role("button", name="Add the examples").click()
    page.get_by_role("switch", name="Reply style").check()
    expect(finished(say(page, "ping"))).to_contain_text("Answer in a few sentences at most.")
