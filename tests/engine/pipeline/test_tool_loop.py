import json

import pytest

from tests.support.provider import Whole, call, delta

KIT = """
    from fastapi.responses import HTMLResponse
    class Tools:
        class Valves(BaseModel):
            unit: str = "points"
        class UserValves(BaseModel):
            title: str = "Dr"
        async def rank(self, pairs: list[tuple[str, int]], __user__, __event_emitter__) -> str:
            "Name the best."
            await __event_emitter__({"type": "status", "data": {"description": "Ranking", "done": True}})
            await __event_emitter__({"type": "message", "data": {"content": "Counted."}})
            await __event_emitter__({"type": "citation", "data": {"source": {"name": "Table"}, "document": ["rows"]}})
            name, score = max(pairs, key=lambda pair: pair[1])
            return f"{__user__['valves'].title} {name}: {score + 1} {self.valves.unit}"
        def repeat(self, text: str = Field("ab", description="What"), times: int = Field(default=2, ge=1)) -> str:
            return text * times
        def give(self, what: str):
            page = HTMLResponse("<b>hi</b>", headers={"Content-Disposition": "inline"})
            plain = HTMLResponse("<b>hi</b>")
            return {"page": page, "both": (page, {"n": 1}), "html": plain, "image": "data:image/png;base64,AA"}[what]
"""


@pytest.fixture(autouse=True)
def kit(admin):
    admin.install("kit", KIT, kind="tools")


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


@pytest.mark.parametrize("calling", ["", "legacy"], ids=["native", "prompted"])
def test_a_toolkit_with_valves_and_events_runs_either_way(admin, member, provider, calling):
    admin.call("/api/v1/tools/id/kit/valves/update", {"unit": "goals"})
    member.call("/api/v1/tools/id/kit/valves/user/update", {"title": "Prof"})
    admin.post("/admin/models/edit?id=big", {"name": "big", "function_calling": calling})
    arguments = {"pairs": [["A", 1], ["B", "2"]]}
    choice = f"```json\n{json.dumps({'tool_calls': [{'name': 'rank', 'parameters': arguments}]})}\n```"
    provider.will([choice if calling else call("rank", arguments)], ["B wins."])
    reply = member.send(on=["tool:kit"]).finish()
    assert ("Prof B: 3 goals" in provider.prompt, "tools" in provider.requests[0]) == (True, not calling)
    assert reply.text.startswith("Ranking Used rank")
    assert reply.text.endswith("Prof B: 3 goals Counted. B wins. 1 Table rows")


def test_a_prompted_call_that_fails_goes_back_with_its_cause(admin, provider):
    provider.will(
        ['{"name": "rank"}'], ['{"tool_calls": [{"name": "repeat", "parameters": {"times": '], ['{"name": "repeat"}']
    )
    admin.ask(tool_ids=["kit"], params={"function_calling": "legacy"})
    assert all(text in provider.prompt for text in ("required argument: pairs", "not valid JSON", "Result: abab"))


def test_field_defaults_describe_and_fill(admin, provider):
    provider.will([call("repeat", {})])
    admin.ask(tool_ids=["kit"])
    spec = next(tool["function"] for tool in provider.requests[0]["tools"] if tool["function"]["name"] == "repeat")
    assert spec["parameters"]["properties"] == {
        "text": {"type": "string", "default": "ab", "description": "What"},
        "times": {"type": "integer", "default": 2, "minimum": 1},
    }
    assert (spec["parameters"]["required"], provider.prompt) == ([], "abab")


@pytest.mark.database
def test_calls_go_back_to_the_model_in_later_turns(admin, provider):
    provider.will(["Looking.", call("repeat", {})], ["Done."])
    admin.send("next", after=admin.send(on=["tool:kit"]).finish()).finish()
    sent = [(message["role"], message["content"]) for message in provider.requests[-1]["messages"]]
    assert sent[1:] == [("assistant", None), ("tool", "abab"), ("assistant", "Looking.\n\nDone."), ("user", "next")]


def test_parallel_calls_run_side_by_side(admin, provider):
    source = "import threading\nclass Tools:\n    both = threading.Barrier(2, timeout=15)\n    def meet(self): return self.both.wait()"
    admin.install("pair", source, kind="tools")
    provider.will([call("meet", {}), call("meet", {}, "call_2", 1)])
    admin.ask(tool_ids=["pair"])
    assert sorted(results(provider.requests[1])) == ["0", "1"]


@pytest.mark.settings(max_tool_rounds=2, max_tool_result_chars=10)
def test_limits_on_rounds_and_on_a_result(admin, provider):
    provider.will(*[[call("repeat", {"times": 8})]] * 9)
    assert "still calling tools after 2 rounds" in admin.ask(tool_ids=["kit"]).error
    assert results(provider.requests[-1]) == ["ababababab\n[Cut: the last 6 of 16 characters were left out.]"] * 2


@pytest.mark.settings(plugin_timeout=0.3)
def test_a_call_that_hangs_goes_back_to_the_model(admin, provider, gate):
    admin.install("slow", f"class Tools:\n    def wait(self): {gate.wait}", kind="tools")
    provider.will([call("wait", {})])
    assert admin.ask(tool_ids=["slow"]).text == "fine"
    assert provider.prompt == "Error: Toolkit “slow” (wait) gave no answer for 0.3 s."


@pytest.mark.parametrize(
    ("what", "told", "shown"),
    [
        ("page", "The result is shown to the user.", "<iframe"),
        ("both", '{"n": 1}', "<iframe"),
        ("html", "<b>hi</b>", "&lt;b&gt;hi"),
        ("image", "The tool returned an image, which is shown to the user.", '<img src="data:image/png;base64,AA"'),
    ],
)
def test_kinds_of_result(admin, provider, what, told, shown):
    provider.will([call("give", {"what": what})])
    assert shown in admin.send(on=["tool:kit"]).finish().html
    assert (results(provider.requests[1]), "image_url" in json.dumps(provider.prompt)) == ([told], what == "image")


def test_citation_makes_a_source_unless_the_call_emitted_its_own(admin, provider):
    admin.install("cited", KIT.replace("class Tools:", "class Tools:\n        citation = True"), kind="tools")
    provider.will([call("repeat", {}), call("rank", {"pairs": [["A", 1]]}, "call_2", 1)])
    sources = admin.ask(tool_ids=["cited"], stream=False).frames[0]["sources"]
    assert sorted(source["source"]["name"] for source in sources) == ["Table", "cited/repeat"]


@pytest.mark.parametrize(
    ("frames", "asked_again"),
    [
        ([call("repeat", {})], True),
        ([call("its_own", {})], False),
        ([call("repeat", {}), delta(role="tool", tool_call_id="call_1", content="mine")], False),
    ],
    ids=["enabled", "unknown", "reported"],
)
def test_a_pipes_call_is_run_only_if_it_is_ours_and_open(admin, frames, asked_again):
    admin.install(
        "p", f"class Pipe:\n    def pipe(self, body): return 'again' if len(body['messages']) > 1 else {frames}"
    )
    text = admin.send(model="p", on=["tool:kit"]).finish().text
    assert (text.endswith("again"), "Arguments" in text) == (asked_again, True)


def test_tools_argument_keeps_name_docstring_and_signature(admin):
    source = """
        import inspect
        class Pipe:
            def pipe(self, body, __tools__):
                rank = __tools__["rank"]["callable"]
                return f"{rank.__name__} {rank.__doc__} {inspect.signature(rank)} {inspect.iscoroutinefunction(rank)}"
    """
    admin.install("p", source)
    assert admin.ask("p", tool_ids=["kit"]).text == "rank Name the best. (pairs: list[tuple[str, int]]) True"


def test_a_closed_toolkit_opens_through_its_preset_only(admin, member, provider):
    admin.post("/admin/plugins/tool/kit/audience", {"audience": "some"})
    admin.set_model("helper", "big", meta={"toolIds": ["kit"]})
    assert [member.ask(model, tool_ids=["kit"]).status for model in ("big", "helper")] == [404, 200]
    member.send(on=["tool:kit"]).finish()
    assert ["tools" in request for request in provider.requests] == [True, False]


def piece(name=None, arguments=None, **fields):
    return fields | {"function": {"name": name, "arguments": arguments}}


A, B = '{"text": "a"}', '{"text": "b"}'
DIALECTS = {
    "openai: arguments in pieces, calls interleaved": [
        [piece("repeat", "", index=0, id="x"), piece("repeat", "", index=1, id="y")],
        [piece(None, A[:5], index=0)],
        [piece(None, B, index=1)],
        [piece(None, A[5:], index=0)],
    ],
    "ollama: every call has index 0": [[piece("repeat", A, index=0, id="x")], [piece("repeat", B, index=0, id="y")]],
    "llama.cpp: name and arguments in pieces": [
        [piece("rep", "", index=0, id="x")],
        [piece("eat", A, index=0)],
        [piece("repeat", B, index=1, id="y")],
    ],
    "vllm: no id, and an empty one later": [
        [piece("repeat", index=0)],
        [piece(None, A, index=0, id="")],
        [piece("repeat", B, index=1)],
    ],
    "gemini: no index, no id": [[piece("repeat", A, id=""), piece("repeat", B, id="")]],
    "gemini: no index, arguments in pieces": [
        [piece("repeat", A[:5], id="x")],
        [piece(None, A[5:])],
        [piece("repeat", B, id="y")],
    ],
    "gateway: id and name repeated": [
        [piece("repeat", A[:5], index=1, id="x")],
        [piece("repeat", A[5:], index=1, id="x")],
        [piece("repeat", json.loads(B), index=2, id="x")],
    ],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_however_calls_are_streamed(admin, provider, dialect):
    provider.will([*(delta(tool_calls=pieces) for pieces in DIALECTS[dialect]), delta("stop")])
    admin.ask(tool_ids=["kit"])
    _, asked, *answered = provider.requests[1]["messages"]
    ids = [one["id"] for one in asked["tool_calls"]]
    assert ([(m["tool_call_id"], m["content"]) for m in answered], len(set(ids))) == (
        [(ids[0], "aa"), (ids[1], "bb")],
        2,
    )


def test_signatures_and_reasoning_go_back_as_they_came(admin, provider):
    signature = {"google": {"thought_signature": "sig"}}
    thoughts = [
        {"type": "reasoning.text", "index": 0, **fields} for fields in ({"text": "Hm"}, {"text": "m", "signature": "s"})
    ]
    frames = [delta(reasoning_details=[thought], reasoning_content=thought["text"]) for thought in thoughts]
    provider.will([*frames, call("repeat", {}), delta(tool_calls=[{"extra_content": signature}])])
    admin.send("next", after=admin.send(on=["tool:kit"]).finish()).finish()
    for request in provider.requests[1:]:
        asked = request["messages"][1]
        assert (asked["tool_calls"][0]["extra_content"], asked["reasoning_content"]) == (signature, "Hmm")
        assert asked["reasoning_details"] == [{"type": "reasoning.text", "index": 0, "text": "Hmm", "signature": "s"}]


def test_broken_arguments_do_not_spoil_the_next_request(admin, provider):
    provider.will([call("repeat", '{"text": ')])
    admin.ask(tool_ids=["kit"])
    assert provider.requests[1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.database
def test_usage_counts_once_a_round_and_is_summed(admin, provider):
    def usage(total):
        return {"choices": [], "usage": {"total_tokens": total, "details": {"cached": 1}}}

    provider.will([usage(1), call("repeat", {}), usage(5)], ["ok", usage(7)])
    frames = admin.ask(tool_ids=["kit"]).frames
    assert [frame["usage"] for frame in frames if "usage" in frame] == [{"total_tokens": 12, "details": {"cached": 2}}]


@pytest.mark.parametrize(
    "frame",
    [
        delta(reasoning_content="hmm"),
        delta(reasoning="hmm"),
        delta(reasoning="hmm", reasoning_content="hmm"),
        delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "hmm"}]}]),
        "<think>hmm</think>",
    ],
)
def test_however_reasoning_is_streamed(admin, provider, frame):
    provider.will([frame, "answer"])
    reply = admin.send().finish()
    assert (reply.text, 'class="reasoning"' in reply.html) == ("Thinking hmm answer", True)


@pytest.mark.parametrize(
    "answer",
    [
        [b'error: {"code": 400, "message": "too long"}\n\n'],
        [{"object": "error", "message": "too long"}],
        [{"error": "too long"}],
        [{"choices": [{"delta": {}, "finish_reason": "error", "error": {"message": "too long"}}]}],
        Whole([{"error": {"message": "too long"}}], 400),
        Whole({"error": {"message": "Provider returned error", "metadata": {"raw": "too long"}}}),
    ],
    ids=["llama.cpp", "vllm", "ollama", "openrouter-choice", "gemini", "openrouter-200"],
)
def test_however_errors_are_reported(admin, provider, answer):
    provider.will(answer)
    assert "too long" in admin.ask().error


@pytest.mark.settings(plugin_timeout=1)
def test_a_tool_that_reports_progress_has_its_time_limit_start_anew(admin, provider):
    source = """
        class Tools:
            async def work(self, __event_emitter__):
                for _ in range(15):
                    await asyncio.sleep(0.1)
                    await __event_emitter__({"type": "status", "data": {"description": "Working"}})
                return "finished"
    """
    admin.install("own", source, kind="tools")
    provider.will([call("work", {})])
    admin.ask(tool_ids=["own"])
    assert provider.prompt == "finished"


def test_a_call_shows_as_finished_while_an_earlier_one_still_runs(admin, provider, gate):
    admin.install(
        "own", f"class Tools:\n    def slow(self): {gate.wait}\n    def quick(self): return 'Early'", kind="tools"
    )
    provider.will([call("slow", {}), call("quick", {}, "call_2", 1)])
    reply = admin.send(on=["tool:own"])
    reply.wait_for("Early")
    gate.open()
    assert reply.finish().text.endswith("fine")


def test_a_finished_call_shows_so_while_an_earlier_one_still_runs(admin, provider, gate):
    admin.install("pair", f"class Tools:\n    def slow(self): {gate.wait}\n    def quick(self): return 1", kind="tools")
    provider.will([call("slow", {}), call("quick", {}, id="call_2", index=1)])
    reply = admin.send(on=["tool:pair"])
    reply.wait_for("Used <code>quick")
    gate.open()
    assert "Used slow" in reply.finish().text


def test_a_tools_parameter_may_have_any_name(admin, provider):
    admin.install(
        "plot",
        "class Tools:\n    async def plot(self, function: str, payload: str): return function + payload",
        kind="tools",
    )
    provider.will([call("plot", {"function": "sin", "payload": "(x)"})], ["Done."])
    admin.ask(tool_ids=["plot"])
    assert results(provider.requests[-1]) == ["sin(x)"]
