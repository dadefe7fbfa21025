import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.people import until, words
from tests.support.provider import call

STAMP = """
    class Filter:
        class Valves(BaseModel):
            priority: int = 0
            mark: str = "%s"
            end: str = ""
        async def inlet(self, body):
            await asyncio.sleep(0.02)
            body["messages"][-1]["content"] += self.valves.mark + self.valves.end
"""
ECHO = "class Pipe:\n    pipes = [{'id': 'x'}, {'id': 'y'}]\n    def pipe(self, body): return body['messages'][-1]['content']"


@pytest.mark.database
def test_a_priority_set_in_the_chain_changes_the_running_order(admin, provider):
    for name in "ab":
        admin.install(name, STAMP % name)
    admin.install("elsewhere", STAMP % "e", "-is_global")
    assert re.findall(r"\d (\w+) inlet", admin.read("/admin/order?model=big")) == ["a", "b"]
    assert re.findall(r"\d (\w+) inlet", words(admin.post("/admin/order/a?model=big", {"priority": "5"}).text)) == [
        "b",
        "a",
    ]
    refused = admin.post("/admin/order/a?model=big", {"priority": "soon"})
    admin.ask(prompt=">")
    assert (provider.prompt, refused.status_code, "valid integer" in refused.text) == (">ba", 400, True)

    admin.call("/api/v1/functions/id/a/valves/update", {"end": "kept"})
    admin.edit("a", STAMP.replace("end: str", "other: str") % "a")
    admin.post("/admin/order/a", {"priority": "1"}).raise_for_status()
    assert admin.api.get("/api/v1/functions/id/a/valves").json() == {"end": "kept", "priority": 1}


@pytest.mark.database
def test_concurrent_turns_each_see_the_valves_of_their_model(admin):
    admin.install("echo", ECHO)
    admin.install("f", STAMP % "default")
    admin.set_model("preset", "echo.x")
    for query, values in (("", {"mark": "all", "end": "."}), ("?model=echo.x", {"mark": "x"})):
        form = {f"valve.{name}": value for name, value in values.items()}
        admin.post(f"/admin/plugins/function/f/valves{query}", form).raise_for_status()
    with ThreadPoolExecutor(12) as pool:
        texts = pool.map(lambda model: admin.ask(model, ">").text, ["echo.x", "echo.y", "preset"] * 8)
    assert list(texts) == [">x.", ">all.", ">x."] * 8
    admin.post("/admin/plugins/function/f/valves/reset?model=echo.x&name=mark").raise_for_status()
    assert admin.ask("echo.x", ">").text == ">all."


def test_a_toolkit_has_valves_for_each_model_too(admin, provider):
    admin.install(
        "kit",
        "class Tools:\n    class Valves(BaseModel):\n        unit: str = 'C'\n    def unit(self): return self.valves.unit",
        kind="tools",
    )
    admin.post("/admin/plugins/tool/kit/valves?model=small", {"valve.unit": "F"}).raise_for_status()
    for model, unit in (("big", "C"), ("small", "F")):
        provider.will([call("unit", {})])
        admin.ask(model, tool_ids=["kit"])
        assert provider.prompt == unit


@pytest.mark.database
def test_health_counts_calls_errors_and_times_and_keeps_the_log(admin):
    admin.install(
        "f",
        "class Filter:\n    def inlet(self, body):\n        print('tick')\n        time.sleep(float(body['messages'][0]['content']))",
    )
    for text in ("0", "0", "0", "1.1", "never"):
        admin.ask(prompt=text)
    page = "/admin/plugins/function/f/activity"
    until(lambda: "inlet 5 1" in admin.read(page))
    assert re.search(r"inlet 5 1 [\d.]+ ms [\d.]+ s .* tick", admin.read(page))
    admin.edit("f", "class Filter: ...")
    assert "No calls yet" in admin.read(page)


def test_a_priority_counts_where_it_was_set(admin, provider):
    def orders():
        return [(admin.ask(model, ""), provider.prompt)[1] for model in ("small", "big", "helper")]

    for name in "ab":
        admin.install(name, STAMP % name)
    admin.set_model("helper", "big")
    admin.post("/admin/order/a?model=big", {"priority": "5"})
    assert orders() == ["ab", "ba", "ba"]
    admin.post("/admin/order/a?model=helper", {"priority": "-1"})
    assert orders() == ["ab", "ba", "ab"]
    admin.post("/admin/order/a", {"priority": "5"})
    admin.post("/admin/order/a?model=helper", {"priority": ""})
    assert orders() == ["ba", "ba", "ba"]
