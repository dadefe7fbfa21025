"""A model's settings, presets and chats belong to the model on its connection, whatever happens to its id."""

import pytest
from sqlalchemy import delete

from app.base.database.sessions import Database
from app.models.tables import ModelOwner
from tests.support.connections import PageConnection, message_box, questions_on
from tests.support.provider import Whole, out_of_service

pytestmark = pytest.mark.settings(openai_api_base_urls=[])
MARK = """
    class Filter:
        class Valves(BaseModel):
            mark: str = "general"
        def __init__(self):
            self.valves = self.Valves()
        def inlet(self, body):
            body["mark"] = self.valves.mark
"""


@pytest.fixture
def local(admin, provider):
    return PageConnection.add(admin, "Local", provider.url)


@pytest.fixture
def closed_big(admin, local):
    """For admins only, with a required filter that has a valve of its own there, and with a preset."""
    admin.install("mark", MARK, "is_required", "-is_global")
    admin.set_model("big", meta={"filterIds": ["mark"]}, access_grants=[])
    admin.post("/admin/plugins/function/mark/valves?model=big", {"valve.mark": "own"}).raise_for_status()
    admin.set_model("helper", "big")


@pytest.mark.database
@pytest.mark.parametrize("prefixes", [["a"], ["a", "b"], ["a", ""]], ids="-".join)
def test_all_that_names_a_model_follows_its_prefix(admin, member, local, provider, closed_big, prefixes):
    admin.set_model("small", meta={"fallbackId": "big"})
    admin.post("/admin/models/site/default_model", {"default_model": "big"})
    chat = admin.send().finish()
    admin.get("/admin/usage").raise_for_status()  # It stores what has been counted.
    for prefix in prefixes:
        local.change(prefix=prefix).raise_for_status()
    big, small = (f"{prefix}.{name}".lstrip(".") for name in ("big", "small"))
    assert (sorted(member.models()), member.ask(big).status) == (sorted(["helper", small]), 404)
    assert (admin.ask(big).text, member.ask("helper").text) == ("fine", "fine")
    assert [(sent["model"], sent["mark"]) for sent in provider.requests] == [("big", "own")] * 3
    assert [message_box(admin, path)["model"] for path in ("/", chat.chat)] == [big, big]
    assert admin.api.get(f"/api/v1/models/model?id={small}").json()["meta"]["fallbackId"] == big
    usage = admin.get("/admin/usage.csv?by=model").text.splitlines()[1:]
    assert [line.split(",")[:2] for line in usage] == [[big, "2"], ["helper", "1"]]


def test_a_new_preset_gets_a_deleted_ones_chats_only_with_its_id(admin, local):
    form = {"name": "Helper", "base_model_id": "big", "audience": "all"}
    admin.post("/admin/models/edit", form).raise_for_status()
    chat = admin.send(model="helper").finish().chat
    admin.post("/admin/models/delete?id=helper").raise_for_status()
    admin.post("/admin/models/edit", form | {"base_model_id": "small"}).raise_for_status()
    assert ("helper-2" in admin.models(), "“Helper” is not available" in admin.read(chat)) == (True, True)
    admin.post("/admin/models/edit", form | {"id": "helper"}).raise_for_status()
    assert "is not available" not in admin.read(chat)


def test_one_models_new_id_may_be_anothers_old_one(admin, member, provider):
    local = PageConnection.add(admin, "Local", provider.url, model_ids="x a.x")
    admin.set_model("x", access_grants=[])
    admin.set_model("a.x", params={"seed": 2})
    local.change(prefix="a").raise_for_status()
    assert (member.models(), member.ask("a.a.x").text) == (["a.a.x"], "fine")
    assert (provider.requests[0]["model"], provider.requests[0]["seed"]) == ("a.x", 2)


def test_settings_follow_a_connection_that_is_down_and_was_never_listed(site, admin, member, local, provider):
    admin.set_model("big", access_grants=[])
    with site[Database].write() as session:  # As the released version left it.
        session.execute(delete(ModelOwner))
    listing, provider.listing = provider.listing, out_of_service(503)
    site.restart()
    local.change(prefix="a").raise_for_status()
    provider.listing = listing
    assert member.models() == ["a.small"]


def test_a_prefix_that_would_take_anothers_ids_is_refused(admin, local, cloud):
    response = PageConnection.add(admin, "Cloud", cloud.url, prefix="c").change(prefix="")
    assert (response.status_code, "would take the id" in response.text) == (422, True)
    assert admin.models() == ["big", "small", "c.big", "c.small"]


@pytest.mark.database
def test_nothing_moves_to_the_second_connection_when_the_first_is_deleted(admin, member, local, cloud, closed_big):
    PageConnection.add(admin, "Cloud", cloud.url)
    assert "Other models have the ids of big, small" in admin.read("/admin/connections")
    assert "These presets stop working: “helper”." in questions_on(admin, local.page)
    chat, open_tab = admin.send().finish(), message_box(admin)
    local.delete()

    refusal = member.api.post("/v1/chat/completions", json={"model": "helper", "messages": [{"role": "user"}]})
    assert refusal.json()["detail"] == "There is no model “helper”. Its connection, “Local”, was deleted."
    for path in ("/admin/models", chat.chat):
        assert "is not available. Its connection, “Local”, was deleted." in admin.read(path)
    forms = [open_tab, {"model": "big", "chat_id": chat.chat_id}, message_box(admin, chat.chat)]
    assert [admin.post("/messages", form | {"text": "secret"}).status_code for form in forms] == [404] * 3
    assert (admin.post(f"{chat.url}/retry", open_tab).status_code, cloud.requests) == (404, [])

    assert (member.ask("big").text, "mark" in cloud.requests[0]) == ("fine", False)
    picked = message_box(admin)
    admin.post("/options", picked | {"chat_id": chat.chat_id}).raise_for_status()
    assert (admin.send(after=chat, **picked).finish().text, len(cloud.requests)) == ("fine", 2)


def test_a_connection_that_is_added_again_gets_its_models_back(admin, member, local, provider, closed_big):
    chat = admin.send().finish()
    local.delete()
    PageConnection.add(admin, "Again", provider.url)
    assert (sorted(member.models()), message_box(admin, chat.chat)["model"]) == (["helper", "small"], "big")


def test_an_id_stays_when_an_earlier_connection_comes_to_list_it(site, admin, local, provider, cloud):
    cloud.listing = Whole({"data": [{"id": "new"}]})
    PageConnection.add(admin, "Cloud", cloud.url)
    chat, provider.listing = admin.send(model="new").finish(), cloud.listing
    site.restart()
    assert admin.models() == ["new"]
    admin.send(model="new", after=chat).finish()
    assert (len(provider.requests), len(cloud.requests)) == (0, 2)


@pytest.mark.database
def test_the_environments_connections_are_known_by_address(site, admin, member, provider, cloud):
    def start_with(*addresses, **configs):
        site.settings.openai_api_base_urls, site.settings.openai_api_configs = list(addresses), configs
        site.restart()

    start_with(provider.url, cloud.url)
    admin.set_model("big", access_grants=[])
    chat = admin.send().finish()
    start_with(cloud.url, provider.url)
    assert (admin.ask().text, member.models(), cloud.requests) == ("fine", ["small"], [])
    start_with()
    assert "was deleted" in admin.read(chat.chat)
    start_with(provider.url, **{"0": {"prefix_id": "a"}})
    assert (member.models(), message_box(admin, chat.chat)["model"]) == (["a.small"], "a.big")
    start_with(provider.url.replace("127.0.0.1", "localhost"))
    assert (member.models(), message_box(admin, chat.chat)["model"]) == (["small"], "big")


def test_deleting_names_what_depends(admin, local):
    admin.install("echo", "class Pipe:\n    def pipe(self, body): return 'hi'")
    admin.install("mark", MARK, "-is_global")
    admin.set_model("helper", "echo", meta={"filterIds": ["mark"]})
    admin.set_model("big", meta={"fallbackId": "helper"})
    admin.post("/admin/models/site/default_model", {"default_model": "helper"})
    lost = "These models lose their fallback: “big”. The team loses its default model."
    assert lost in questions_on(admin, "/admin/models/edit?id=helper")
    assert f"These presets stop working: “helper”. {lost}" in questions_on(admin, "/admin/plugins/function/echo")
    assert "These models use it: “helper”." in questions_on(admin, "/admin/plugins/function/mark")
