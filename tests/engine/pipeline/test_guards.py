"""What a filter that guards can count on."""

import json

import pytest

from app.workbench import TurnRecorder
from tests.support.people import PageReply, until
from tests.support.provider import SILENCE, call, delta

MARK = "class Filter:\n    toggle = True\n    def inlet(self, body, __id__): body['messages'][-1]['content'] += ' ' + __id__"
REDACT = """
    class Filter:
        def outlet(self, body):
            %s
            body["messages"][-1]["content"] = body["messages"][-1]["content"].replace("s3" + "cret", "[cut]")
"""
SECRET_ANSWER = [delta(reasoning_content="it is s3cret"), "the s3", "cret"]


@pytest.mark.parametrize("hook", ["inlet", "request"])
@pytest.mark.database
def test_a_refused_message_never_joins_the_history(admin, provider, hook):
    admin.install(
        "f",
        f"class Filter:\n    def {hook}(self, body):\n        if 'bad' in str(body['messages']): raise Exception('No')",
    )
    first = admin.send("good").finish()
    admin.send("bad words", after=first)
    until(lambda: f"({hook}): No" in admin.read(first.chat))
    assert "bad words</textarea>" in admin.get(first.chat).text
    admin.send("good again", after=first).finish()
    assert [[m["content"] for m in r["messages"]] for r in provider.requests] == [
        ["good"],
        ["good", "fine", "good again"],
    ]


def test_stopping_before_the_inlets_are_through_is_no_way_round_them(admin, provider, gate):
    admin.install("f", f"class Filter:\n    def inlet(self, body): {gate.wait}")
    reply = admin.send("unchecked")
    until(gate.reached.exists)
    reply.person.post(f"{reply.chat}/stop")
    until(lambda: admin.get(reply.url).status_code == 404)
    gate.open()
    admin.send("next", after=reply).finish()
    assert [m["content"] for r in provider.requests for m in r["messages"]] == ["next"]


def test_a_retry_that_is_refused_says_why(admin):
    first = admin.send().finish()
    admin.install("f", "class Filter:\n    def inlet(self, body): raise Exception('Quota spent')")
    assert "Quota spent" in PageReply.at_end_of(admin, admin.post(f"{first.url}/retry", {"model": "big"})).finish().text


def test_emitted_text_is_seen_by_outlet_and_not_by_stream(admin, stream):
    emit = "await __event_emitter__({'type': 'message', 'data': {'content': 'emitted'}})"
    admin.install("p", f"class Pipe:\n    async def pipe(self, body, __event_emitter__): {emit}")
    source = """
        class Filter:
            def stream(self, event):
                return json.loads(json.dumps(event).replace("emitted", "streamed"))
            def outlet(self, body):
                body["messages"][-1]["content"] += f" ({len(body['messages'][-1]['content'])})"
    """
    admin.install("f", source)
    assert admin.ask("p", stream=stream).text == "emitted (7)"


def test_required_ignores_toggle(admin, provider):
    admin.install("f", MARK, "is_required")
    admin.ask()
    assert (provider.prompt, "data-switch" in admin.get("/").text) == ("hello f", False)


def test_required_covers_a_preset_of_its_model_and_a_turn_sent_there(admin, provider):
    admin.install("guard", MARK, "is_required", "-is_global")
    admin.install("plain", MARK.replace("True", "False"), "-is_global")
    admin.set_model("big", meta={"filterIds": ["guard", "plain"]})
    admin.set_model("helper", "big")
    admin.ask("helper")
    admin.ask("small")
    admin.install("router", "class Filter:\n    def inlet(self, body): body['model'] = 'helper'")
    admin.ask("small")
    sent = [(request["model"], request["messages"][0]["content"]) for request in provider.requests]
    assert sent == [("big", "hello guard"), ("small", "hello"), ("big", "hello guard")]


@pytest.mark.parametrize("required", [True, False])
def test_a_filter_that_no_longer_loads(site, admin, provider, tmp_path, required):
    needed = tmp_path / "needed"
    needed.touch()
    admin.install("f", f"open({str(needed)!r}).close()\n{MARK}".replace("True", "False"), *["is_required"] * required)
    needed.unlink()
    site.restart()
    assert [admin.ask().status for _ in range(2)] == [400 if required else 200] * 2
    assert "no longer loads and was switched off" in admin.read("/")
    admin.edit("f", MARK.replace("True", "False"))
    admin.ask()
    assert (provider.prompt, "no longer loads" in admin.read("/")) == ("hello f", False)


def test_required_refuses_while_a_valve_is_invalid(admin, provider):
    source = "class Filter:\n    class Valves(BaseModel):\n        limit: int = Field(1, le=%d)"
    admin.install("f", source % 9, "is_required")
    admin.call("/api/v1/functions/id/f/valves/update", {"limit": 9})
    admin.edit("f", source % 5)
    assert ("valves are invalid: limit" in admin.ask().error, provider.requests) == (True, [])


@pytest.mark.settings(plugin_timeout=0.3)
def test_required_refuses_when_time_runs_out(admin, provider, gate):
    admin.install("f", f"class Filter:\n    def inlet(self, body): {gate.wait}", "is_required")
    reply = admin.ask()
    assert (reply.status, "gave no answer" in reply.error, provider.requests) == (400, True, [])


@pytest.mark.database
def test_hold_keeps_the_reply_from_the_page_and_the_store(written, site, admin, member, provider, gate):
    source = f"""
        class Filter:
            async def outlet(self, body, __event_emitter__):
                await __event_emitter__({{"type": "status", "data": {{"description": "Check" + "ing"}}}})
                {gate.wait}
                body["messages"][-1]["content"] = body["messages"][-1]["content"].replace("s3" + "cret", "[cut]")
    """
    admin.install("f", source, "holds_reply")
    provider.will(SECRET_ANSWER)
    # An admin's own trace has the outlet's diff, and so the text before it.
    reply = member.send()
    # The status comes after the whole answer, so whatever has it would have the answer too.
    until(lambda: "Checking" in written())
    operations, shown = reply.operations(), ""
    while "Checking" not in shown:
        shown += json.dumps(next(operations))
    gate.open()
    shown += json.dumps(list(operations))
    assert (reply.text, "the [cut]" in written()) == ("Checking the [cut]", True)
    # The outlet's health is in one batch with the turn's trace, and `flush` waits for the rest of that batch.
    until(lambda: "'outlet': {" in written())
    site[TurnRecorder].flush()
    assert ("s3" in shown, "s3cret" in written()) == (False, False)


def test_hold_keeps_the_reply_from_the_api(admin, provider, stream):
    admin.install("f", REDACT % "pass", "holds_reply")
    provider.will(SECRET_ANSWER)
    reply = admin.ask(stream=stream)
    assert (reply.text, "s3" in reply.raw) == ("the [cut]", False)


def test_hold_shows_nothing_if_the_outlet_raises(admin, provider, stream):
    admin.install("f", REDACT % "raise Exception('Unsafe')", "holds_reply")
    provider.will(SECRET_ANSWER, SECRET_ANSWER)
    reply = admin.ask(stream=stream)
    assert ("Unsafe" in reply.error, "s3" in reply.raw) == (True, False)
    assert admin.send().finish().text == "Filter “f” (outlet): Unsafe"


def test_a_held_reply_that_is_stopped_still_passes_its_outlet(admin, provider):
    admin.install("f", REDACT % "pass", "holds_reply")
    admin.install(
        "p",
        "class Pipe:\n    async def pipe(self, body, __event_emitter__):\n        yield 's3cret'\n        await __event_emitter__({'type': 'status', 'data': {'description': 'Asleep'}})\n        await asyncio.sleep(999)",
    )
    reply = admin.send(model="p")
    reply.wait_for("Asleep")
    assert reply.stop().text == "Asleep [cut]"


def test_without_hold_readers_see_text_first_and_the_page_says_so(admin, provider):
    admin.install("f", REDACT % "pass")
    provider.will(["s3cret", SILENCE])
    reply = admin.send()
    reply.wait_for("s3cret")
    assert reply.stop().text == "[cut]"
    assert "Readers see a reply before its outlet does" in admin.read("/admin/plugins/function/f")


@pytest.mark.database
def test_outlet_changes_to_any_message_are_stored(admin):
    admin.install(
        "f",
        "class Filter:\n    def outlet(self, body):\n        for m in body['messages']: m['content'] = m['content'].upper() + '!'",
    )
    first = admin.send("one").finish()
    admin.send("two", after=first).finish()
    assert all(text in admin.read(first.chat) for text in ("ONE!!", "FINE!!", "TWO!"))


def test_a_stream_hook_that_fails_on_a_chunk_without_text_is_only_logged(admin, provider, caplog):
    admin.install("f", "class Filter:\n    def stream(self, event): return event['choices'][0] and event")
    provider.will(["a", {"choices": [], "usage": {"total_tokens": 3}}])
    reply = admin.ask()
    assert (reply.text, reply.error, reply.frames[-1]["usage"]) == ("a", "", {"total_tokens": 3})
    assert "IndexError" in caplog.text


def test_hooks_see_a_presets_parameters_but_not_its_system_prompt(admin, provider):
    admin.install(
        "f",
        "class Filter:\n    def request(self, body, __model__): body['seen'] = [body['seed'], 'Serve' in str([body, __model__])]",
    )
    admin.set_model("helper", "big", params={"system": "Serve {{USER_NAME}}", "seed": 7})
    admin.ask("helper")
    assert (provider.requests[0]["seen"], provider.requests[0]["messages"][0]["content"]) == ([7, False], "Serve Admin")


@pytest.mark.parametrize("calling", ["native", "legacy"])
def test_only_request_sees_attachments_and_tool_results_and_it_sees_every_call(admin, provider, calling):
    source = """
        class Filter:
            def inlet(self, body):
                assert "s3cret" not in json.dumps(body["messages"])
            def request(self, body):
                body["messages"] = json.loads(json.dumps(body["messages"]).replace("s3cret", "[cut]"))
    """
    admin.install("f", source)
    admin.install("kit", "class Tools:\n    def read(self): return 'tool s3cret'", kind="tools")
    admin.set_model("big", params={"function_calling": calling})
    provider.will([call("read", {})] if calling == "native" else ['{"name": "read"}'])
    first = admin.send(on=["tool:kit"], file_ids=[admin.upload("a.txt", b"file s3cret")["id"]]).finish()
    admin.send("again", after=first).finish()
    assert "s3cret" not in json.dumps(provider.requests)
    assert all("file [cut]" in json.dumps(request) for request in provider.requests)
    assert all("tool [cut]" in json.dumps(request) for request in provider.requests[1:])


def test_a_held_reply_still_gets_its_title_but_no_text_after_its_outlet(admin, provider, gate):
    source = f"""
        class Filter:
            async def outlet(self, body, __event_emitter__):
                async def later():
                    await asyncio.to_thread(exec, {gate.wait!r}, {{"time": time}})
                    await __event_emitter__({{"type": "message", "data": {{"content": "unchecked"}}}})
                    await __event_emitter__({{"type": "status", "data": {{"description": "Late"}}}})
                self.task = asyncio.create_task(later())
    """
    admin.install("f", source, "holds_reply")
    admin.post("/admin/models/site/title_model", {"title_model": "small"}).raise_for_status()
    provider.will(["fine"], ['{"title": "A fitting name"}'])
    reply = admin.send().finish()
    until(lambda: "A fitting name" in admin.read(reply.chat))
    gate.open()
    until(lambda: "Late" in reply.text)
    assert reply.text == "Late fine"
