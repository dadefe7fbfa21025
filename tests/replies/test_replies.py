import contextlib
import os
import signal
import sqlite3
import threading
import uuid

import launch
import pytest

from app.engine.pipeline.turn import Turn
from tests.support.people import PageReply, Person, connector, until
from tests.support.provider import SILENCE
from tests.support.server import serving_quickly

pytestmark = pytest.mark.database


def test_a_reply_goes_on_with_nobody_following(admin):
    reply = admin.send()
    until(lambda: reply.text == "fine")


def test_a_late_follower_gets_the_state_and_then_the_changes(admin, provider):
    rest = threading.Event()
    provider.will(["One.\n\nTwo.\n", rest, "Three.", SILENCE])
    reply = admin.send()
    reply.wait_for("Two.")
    prose = (operation for operation in reply.operations() if operation[0] == "prose")
    assert next(prose)[2:4] == [0, ["<p>One.</p>\n", "<p>Two.</p>\n"]]
    rest.set()
    assert next(prose)[2:4] == [1, ["<p>Two.<br>\nThree.</p>\n"]]
    reply.stop()


def test_a_request_that_comes_twice_is_stored_once(admin, provider):
    form = {"text": "once", "model": "big", "message_id": str(uuid.uuid4())}
    reply = admin.send(**form).finish()
    assert (admin.post("/messages", form).status_code, admin.get(reply.chat).text.count('class="bubble"')) == (200, 1)


def test_a_second_tab_waits_for_the_reply_and_then_gets_the_whole_chat(admin, provider):
    provider.will(["first", SILENCE])
    reply = admin.send()
    reply.wait_for("first")
    form = {"text": "from another tab", "model": "big", "chat_id": reply.chat_id}
    assert "still being written" in admin.post("/messages", form).text
    reply.stop()
    response = admin.post("/messages", form)
    assert (response.headers["HX-Reswap"], response.text.count("<article")) == ("innerHTML", 4)


def test_after_a_crash_the_reply_shows_what_was_saved(tmp_path, provider):
    port, environment = launch.free_port(), {"OPENAI_API_BASE_URL": provider.url}
    provider.will(["So far", SILENCE])
    with contextlib.ExitStack() as stack:
        with serving_quickly(tmp_path, port, **environment) as server:
            reply = Person.first_admin(connector(stack, base_url=server.url, headers={"Connection": "close"})).send()
            database = stack.enter_context(contextlib.closing(sqlite3.connect(tmp_path / "penstock.db")))
            until(lambda: database.execute("SELECT 1 FROM message WHERE content = 'So far'").fetchall())
            # Only the supervisor: its worker has to notice, or the port stays taken.
            os.kill(server.pid, signal.SIGKILL)
            assert provider.left.wait(15)
        with serving_quickly(tmp_path, port, **environment):
            assert (reply.text, "interrupted" in reply.html) == ("So far", True)
            assert reply.person.send(after=reply).finish().text == "fine"


@pytest.mark.parametrize("is_edit", [False, True])
def test_however_quick_a_refusal_is_the_page_gets_a_reply_to_follow(admin, monkeypatch, is_edit):
    first = admin.send().finish()
    admin.install("no", "class Filter:\n    def inlet(self, body): raise Exception('Not that')")
    start = Turn.start

    def start_and_be_refused(turn):
        start(turn)
        until(lambda: "Not that" in admin.get(first.chat).text)

    monkeypatch.setattr(Turn, "start", start_and_be_refused)
    if is_edit:
        form = {"text": "my words", "model": "big", "version_id": str(uuid.uuid4())}
        reply = PageReply.at_end_of(admin, admin.post(f"{first.chat}/m/{first.chat_id}/edit", form))
    else:
        reply = admin.send("my words", after=first)
    assert (admin.get(reply.url).status_code, "my words" in admin.get(f"{first.chat}/returned").text) == (404, True)
