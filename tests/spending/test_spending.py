import csv
import re
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from app.engine.providers.client import Provider
from app.spending.costs import Tokens, listed_cost
from tests.support.connections import questions_on
from tests.support.people import Person, until
from tests.support.provider import Whole

ROUTER = """
    from open_webui.utils.chat import generate_chat_completion
    class Pipe:
        async def pipe(self, body, __request__, __user__):
            return await generate_chat_completion(__request__, body | {"model": "big"}, __user__)
"""


def answer(read=1000, written=100, **more):
    return ["fine", {"usage": {"prompt_tokens": read, "completion_tokens": written, **more}}]


def report(admin, by):
    rows = list(csv.reader(admin.get(f"/admin/usage.csv?by={by}").content.decode("utf-8-sig").splitlines()))
    return {name: [float(figure) for figure in figures] for name, *figures in rows[1:]}


def set_budget(admin, holder, amount, period="day"):
    admin.post("/admin/usage/budgets", {"holder": holder, "period": period, "amount": amount}).raise_for_status()


def with_key(site, person):
    page = person.post("/settings/keys", {"key_name": "Script"}).text
    script = Person(site.connect, vars(person) | {"token": re.search(r"sk-[\w-]+", page)[0]})
    return script, re.search(r"/keys/(\w+)/delete", page)[1]


@pytest.fixture(autouse=True)
def price(request):
    """An `answer()` of big costs a dollar."""
    if "admin" in request.fixturenames:
        form = {"model": "big", "input_price": 500, "output_price": 5000}
        request.getfixturevalue("admin").post("/admin/usage/prices", form).raise_for_status()


def test_known_models_have_prices():
    gateway, ollama = Provider("", "", "http://127.0.0.1:1/v1"), Provider("", "", "http://127.0.0.1:11434")
    cases = [
        (gateway, "gpt-4o"),
        (None, "pipe.gpt-4o"),
        (gateway, "text-embedding-3-small"),
        (ollama, "gpt-4o"),
        (gateway, "big"),
    ]
    assert [listed_cost(*case, Tokens(10**6, 0)) for case in cases] == [2.5, 2.5, 0.02, 0, None]
    assert listed_cost(gateway, "gpt-4o", Tokens(10**6, 10**6, cache_read=10**6)) == 11.25
    assert listed_cost(gateway, "gpt-4o", Tokens(3000, 1000, cache_read=1000)) == pytest.approx(0.01625)


@pytest.mark.database
def test_each_call_counts_once(site, admin, member, provider):
    admin.group("=Finance", member)
    admin.install("router", ROUTER)
    admin.post("/admin/models/site/title_model", {"title_model": "small"})
    script, key_id = with_key(site, member)
    provider.will(answer(), answer(), Whole({"error": {"message": "No"}}, 400), answer(), answer(10, 5, cost=0.25))
    unasked = {"stream_options": {"include_usage": False}}
    assert [script.ask(model, **unasked).status for model in ("router", "big", "big")] == [200, 200, 400]
    assert provider.requests[1]["stream_options"] == {"include_usage": True}
    member.send().finish()
    provider.listing = Whole({"data": [{"id": "big"}, {"id": "small"}, {"id": "embed"}]})
    admin.call("/v1/embeddings", {"model": "embed", "input": "soup"})

    # Messages, tokens in and out, cost, estimated calls, and calls without a price.
    wanted = {"big": [2, 3000, 300, 3, 0, 0], "router": [1, 0, 0, 0, 0, 0], "small": [0, 10, 5, 0.25, 0, 0]}
    until(lambda: report(admin, "model") == wanted | {"embed": [0, 2, 0, 0, 1, 1]})
    assert report(admin, "key")[f"Script · Member · {key_id[:4]}"] == [2, 2000, 200, 2, 0, 0]
    assert report(admin, "group") == {"'=Finance": [3, 3010, 305, 3.25, 0, 0]}
    assert "Admin embed 0 ≈ 2 ≈ 0 No price" in admin.read("/admin/usage")
    admin.post(f"/admin/team/{member.id}/delete")
    assert report(admin, "person")[f"Deleted person {member.id[:4]}"][3] == 3.25
    assert "Nothing yet" in admin.read("/admin/usage?month=2020-02")
    assert [admin.get(f"/admin/usage?{query}").status_code for query in ("from=x", "month=9999-12", "days=0")] == [
        400,
        400,
        200,
    ]


@pytest.mark.database
def test_a_budget_warns_then_refuses_also_after_a_restart(site, admin, member, provider):
    script, key_id = with_key(site, member)
    other = admin.add("Other")
    set_budget(admin, f"key:{key_id}", 1)
    group = admin.group("Finance", member, other)
    set_budget(admin, f"group:{group}", 2.5, "month")
    assert "Its budget no longer limits its people." in questions_on(admin, f"/admin/groups/{group}")
    provider.will(answer(), answer(), answer())
    assert script.ask().status == 200
    assert re.search(
        r"This key's budget of \$1.00 a day is spent. It begins anew on \d+ \w+ at 00:00 UTC", script.ask().error
    )
    assert ("% spent" in member.read("/"), other.ask().status) == (False, 200)
    assert "Finance's budget of $2.50 a month is 80% spent" in member.read("/")
    assert "80% spent" in member.send().finish().wire
    site.restart()
    assert [person.ask().status for person in (member, other, admin)] == [429, 429, 200]
    admin.post("/admin/usage/prices", {"model": "small", "input_price": 0.125, "output_price": 1.5})
    assert "$0.125 in, $1.50 out" in admin.read("/admin/usage/prices")
    admin.post("/admin/usage/prices", {"model": "small", "input_price": 0, "output_price": 0})
    assert (member.ask("small").status, "$3.00 of $2.50 this month" in admin.read("/admin/usage/budgets")) == (
        200,
        True,
    )


@pytest.mark.database
def test_fifty_turns_at_once_overshoot_by_less_than_one_call(site, admin, member, provider):
    set_budget(admin, f"user:{member.id}", 20)
    provider.will(answer(0, 3500))
    member.ask()
    all_have_asked = threading.Event()
    provider.will(*[[all_have_asked, *answer(0, 200)]] * 50)
    with ThreadPoolExecutor(50) as pool:
        calls = as_completed([pool.submit(member.ask, max_tokens=200) for _ in range(50)], 25)
        # $2.50 are left, so three calls of a dollar get in.
        refused = [next(calls).result().status for _ in range(47)]
        all_have_asked.set()
    assert (refused, report(admin, "person")["Member"][3]) == ([429] * 47, 20.5)
