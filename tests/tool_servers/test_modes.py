"""On, off and ask first, for a Python toolkit."""

import pytest

from tests.support.provider import call
from tests.support.tool_servers import answer, offered

TOOLKIT = """
    class Tools:
        def read(self): return "read"
        def wipe(self, disk: str): return f"wiped {disk}"
        def hidden(self): return "hidden"
"""
PIPE = """
    class Pipe:
        async def pipe(self, body, __tools__):
            return f"{sorted(__tools__)} " + await __tools__["wipe"]["callable"]("C")
"""


def test_the_choice_holds_for_models_pipes_and_api_clients(admin, member, provider):
    admin.install("kit", TOOLKIT, kind="tools")
    admin.install("agent", PIPE)
    for tool, mode in [("wipe", "ask"), ("hidden", "off")]:
        admin.post("/admin/plugins/modes/kit", {"tool": tool, "mode": mode}).raise_for_status()
    assert '<option value="ask" selected>' in admin.get("/admin/plugins/tool/kit/tools").text
    member.ask(tool_ids=["kit"])
    assert offered(provider) == ["read"]

    provider.will([call("wipe", {"disk": "D"})], ["done"])
    answer(reply := member.send(on=["tool:kit"]), "Run wipe?", {})
    assert (reply.finish().text.endswith("done"), provider.prompt, offered(provider)) == (
        True,
        "wiped D",
        ["read", "wipe"],
    )

    provider.will([call("wipe", {"disk": "E"})])
    reply = member.send(on=["tool:kit"])
    reply.wait_for("Run wipe?")
    assert "wiped" not in reply.stop().text

    for form, wanted in [({}, "['read', 'wipe'] wiped C"), ({"cancel": "1"}, "did not allow")]:
        reply = member.send(model="agent", on=["tool:kit"])
        assert "disk" in answer(reply, "Run wipe?", form)
        assert wanted in reply.finish().text

    admin.api.delete("/api/v1/tools/id/kit/delete").raise_for_status()
    admin.install("kit", TOOLKIT, kind="tools")
    member.ask(tool_ids=["kit"])
    assert offered(provider) == ["hidden", "read", "wipe"]


WITHDRAWALS = {
    "deleted": lambda admin: admin.api.delete("/api/v1/tools/id/kit/delete"),
    "switched off": lambda admin: admin.post("/admin/plugins/tool/kit/switch/is_active"),
    "tool off": lambda admin: admin.post("/admin/plugins/modes/kit", {"tool": "wipe", "mode": "off"}),
    "closed": lambda admin: admin.api.post("/api/v1/tools/id/kit/access/update", json={"access_grants": []}),
}


@pytest.mark.parametrize("withdraw", WITHDRAWALS.values(), ids=WITHDRAWALS)
def test_a_tool_that_is_withdrawn_while_it_asks_does_not_run(admin, member, provider, withdraw):
    admin.install("kit", TOOLKIT, kind="tools")
    admin.install("agent", PIPE)
    admin.post("/admin/plugins/modes/kit", {"tool": "wipe", "mode": "ask"}).raise_for_status()
    provider.will([call("wipe", {"disk": "D"})], ["done"])
    by_model, by_pipe = replies = [member.send(on=["tool:kit"]), member.send(model="agent", on=["tool:kit"])]
    for reply in replies:
        reply.wait_for("Run wipe?")
    withdraw(admin).raise_for_status()
    for reply in replies:
        answer(reply, "Run wipe?", {})
    by_model.finish()
    for result in (provider.prompt, by_pipe.finish().text):
        assert "during this reply" in result and "wiped" not in result
