"""Search with an embedding model, while it is down or being changed too."""

import json
import threading

import pytest

from app.knowledge.embeddings import indexing
from tests.support.people import until
from tests.support.provider import Whole, embeddings_by_topic, out_of_service

FILES = {"fleet.txt": "Book the van at reception.", "canteen.txt": "Lentil soup on Fridays."}


def choose(admin, model="embed-1", where="environment-0"):
    return admin.post("/admin/embeddings", {"where": where, "model": model})


def wait_for_index(admin, text):
    until(lambda: text in admin.read("/admin/embeddings/progress"))


@pytest.mark.database
def test_it_finds_other_words_in_what_was_there_before_and_what_comes_later(admin):
    base = admin.knowledge(FILES)
    assert admin.search(base, "vehicle") == []
    assert ("does not exist" in choose(admin, "wrong").text, choose(admin).status_code) == (True, 204)
    wait_for_index(admin, "2 of 2")
    later = admin.knowledge(FILES | {"long.txt": "An overlong text about a car", "it.txt": "Your login is on the card"})
    assert [admin.search(b, q)[0] for b, q in ((base, "vehicle"), (later, "lunch"), (later, "overlong"))] == [
        "fleet.txt",
        "canteen.txt",
        "long.txt",
    ]


def test_while_its_server_is_down_words_answer_and_indexing_goes_on_later(admin, provider, monkeypatch):
    monkeypatch.setattr(indexing, "RETRY_SECONDS", 0.2)
    choose(admin)
    provider.embed = lambda _: out_of_service(503, "it is away")
    base = admin.knowledge(FILES)
    assert admin.search(base, "soup") == ["canteen.txt"]
    wait_for_index(admin, "it is away")
    provider.embed = embeddings_by_topic
    wait_for_index(admin, "2 of 2")


def test_admins_are_told_while_the_model_in_use_keeps_failing(admin, provider, monkeypatch):
    def banner():
        return admin.read("/admin/models").partition("Failing now: ")[2]

    monkeypatch.setattr(indexing, "RETRY_SECONDS", 0.05)
    choose(admin)
    provider.embed = lambda body: out_of_service(503, f"Quota used up for {body['input']}")
    admin.knowledge(FILES)
    assert ("Embeddings with “embed-1”." in (shown := until(banner)), "503: Quota …" in shown) == (True, True)
    assert "soup" not in shown
    provider.embed = embeddings_by_topic
    until(lambda: not banner())
    provider.embed = lambda _: out_of_service(503, "it is away")
    admin.knowledge(FILES)
    until(banner)
    choose(admin, "", "")
    assert banner() == ""


@pytest.mark.database
def test_the_old_model_serves_until_the_new_one_has_them_all(admin, provider):
    choose(admin)
    base, go_on = admin.knowledge(FILES), threading.Event()
    until(lambda: admin.search(base, "vehicle"))
    provider.embed = lambda body: (len(body["input"]) == 1 or go_on.wait(30)) and embeddings_by_topic(body)
    choose(admin, "embed-2")
    assert (
        admin.search(base, "vehicle")[0],
        [b["model"] for b in provider.embedded if b["input"] == ["vehicle"]][-1],
    ) == ("fleet.txt", "embed-1")
    go_on.set()
    until(lambda: "goes on serving" not in admin.read("/admin/embeddings"))
    assert (admin.search(base, "vehicle")[0], provider.embedded[-1]["model"]) == ("fleet.txt", "embed-2")


def test_a_connections_guard_sees_passages_questions_and_api_calls(admin, member, provider):
    admin.install(
        "guard",
        "class Filter:\n    def inlet(self, body): body['messages'][-1]['content'] = body['messages'][-1]['content'].replace('Acme', '[cut]')",
        "-is_global",
    )
    admin.guard("guard")
    choose(admin)
    member.search(member.knowledge({"a.txt": "The van of Acme"}), "Acme?")
    member.call("/v1/embeddings", {"model": "embed-1", "input": "For Acme"})
    assert [body["input"] for body in provider.embedded[1:]] == [["The van of [cut]"], ["[cut]?"], ["For [cut]"]]
    admin.call("/api/v1/functions/id/guard/toggle")
    refused = member.api.post("/v1/embeddings", json={"model": "embed-1", "input": "Acme"})
    assert (refused.status_code, "Acme" in json.dumps(provider.embedded)) == (400, False)


def test_v1_serves_the_embedding_models_that_a_connection_lists(admin, provider):
    provider.listing = Whole({"data": [{"id": "big"}, {"id": "embed-1"}]})
    answer = admin.call("/v1/embeddings", {"model": "embed-1", "input": ["car"], "dimensions": 3})
    assert (answer["data"][0]["embedding"], provider.embedded[0]["dimensions"]) == ([0.9, -0.1, -0.1], 3)
    statuses = [
        admin.api.post("/v1/embeddings", json={"model": m, "input": i}).status_code
        for m, i in (("big", "a"), ("embed-1", []))
    ]
    assert statuses == [404, 400]


@pytest.mark.settings(rag_embedding_engine="openai", rag_embedding_model="embed-9")
def test_open_webuis_settings_choose_it(admin, provider):
    assert (admin.search(admin.knowledge(FILES), "vehicle")[0], provider.embedded[-1]["model"]) == (
        "fleet.txt",
        "embed-9",
    )
    assert choose(admin).status_code == 409
