"""What admins and the log get of an error in a member's turn."""

import logging
import re

import pytest

from app.engine.pipeline.tracing.privacy import concealed
from tests.support.people import REFERENCE, until
from tests.support.provider import call

SOURCE = """
    class Filter:
        def outlet(self, body):
            text = body["messages"][0]["content"]
            %s
"""


def seen_by_admins(admin, reply, caplog):
    reference = REFERENCE.search(reply.html)[1]
    until(lambda: admin.get(f"/admin/traces/{reference}").is_success)
    pages = [f"/admin/traces/{reference}", "/admin/traces", "/admin/plugins", "/admin/plugins/function/f/activity"]
    own_log = [record.getMessage() for record in caplog.records if record.name.startswith("app")]
    return " ".join([*((admin.get(page).is_success and admin.read(page)) or "" for page in pages), *own_log])


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("raise ValueError(f'Cannot read “{text}” today')", "(outlet): ValueError: Cannot read “ … ” today (line 8)"),
        ("raise Exception('Too long: %s' % text)", "(outlet): Exception: Too long: … (line 8)"),
        ("raise Exception(text.encode().hex() + text[::-1])", "(outlet): Exception: … (line 8)"),
        ("body['absent']", "(outlet): KeyError: 'absent' (line 8)"),
        ("try: int(text)\n            except ValueError as error: raise OSError('No number') from error", "No number"),
    ],
)
def test_of_its_text_only_what_stands_in_the_source(admin, member, caplog, line, shown):
    caplog.set_level(logging.DEBUG, "app")
    admin.install("f", SOURCE % line)
    seen = seen_by_admins(admin, member.send("Zq 42 17 ”: SecretError").finish(), caplog)
    assert shown in seen
    assert re.findall(r"Zq|qZ|42 17|Secret|5a7120", seen) == []


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("There is no model “a” b: “c”.", "There is no model “…”."),
        ("Connection “Local” answered 400: I will not say “x”", "Connection “Local” answered 400: …"),
        ("Connection “Local” cannot be reached: Connection refused", None),
        ("Pipe “A: B” (pipe) gave no answer for 3 s. (line 4)", None),
    ],
)
def test_penstocks_own_messages(message, shown):
    assert concealed(message, None, frozenset()) == (shown or message)


@pytest.mark.database
def test_a_tool_that_fails_on_a_dialogs_answer_leaves_a_reference_and_the_member_may_share_the_rest(
    admin, member, provider, caplog
):
    source = """
        class Tools:
            async def pay(self, __event_call__):
                return int(await __event_call__({"type": "input", "data": {"title": "PIN?"}}))
    """
    admin.install("kit", source, kind="tools")
    provider.will([call("pay", {})])
    reply = member.send(on=["tool:kit"])
    member.post(re.search(r'hx-post="([^"]+)"', reply.wait_for("PIN?")[2])[1], {"value": "hunter2"})
    seen = seen_by_admins(admin, reply.finish(), caplog)
    assert ("(pay): ValueError: … (line 7)" in seen, "hunter2" in seen, "Reference" in provider.prompt) == (
        True,
        False,
        False,
    )
    assert "Share the error" in reply.html
    member.post(f"{reply.url}/share-errors").raise_for_status()
    assert "with base 10: 'hunter2'" in admin.read(f"/admin/traces/{REFERENCE.search(reply.html)[1]}")


def test_admins_read_which_guard_is_missing(admin, member, caplog):
    admin.install("f", SOURCE % "pass")
    admin.guard("f")
    admin.post("/admin/plugins/function/f/delete")
    assert "nothing was sent" in member.ask().error
    assert "Filter “f” is switched off or gone, so nothing was sent." in caplog.text
