"""Admins are told what is failing."""

import re
from contextlib import ExitStack

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.base.database.sessions import Database
from app.base.web import health
from app.gallery.entries import source_of
from tests.support.people import until
from tests.support.provider import Provider, out_of_service


def fail(person, provider, times, status=429):
    for number in range(times):
        provider.will(out_of_service(status, f"Quota used up, request req_{number}"))
        assert person.ask().error


@pytest.mark.database
def test_equal_failures_are_one_row_and_show_on_every_admin_page_until_it_works_again(admin, member, provider):
    with Provider() as hook:
        admin.call("/api/v1/functions/create", {"id": "hook", "name": "Hook", "content": source_of("failure_webhook")})
        admin.call("/api/v1/functions/id/hook/valves/update", {"webhook_url": hook.url})
        admin.call("/api/v1/functions/id/hook/toggle")
        fail(member, provider, 3, 400)
        fail(member, provider, 2)
        assert "Failing now" not in admin.read("/admin/connections")
        fail(member, provider, 10)
        page = admin.read("/admin/connections")
        assert ("12 times in a row" in page, "429: Quota …" in page, "used up" in page) == (True, True, False)
        page = admin.get("/admin/traces").text
        assert (page.count("row-title"), "12 times</span>" in page, "3 times</span>" in page) == (2, True, True)
        assert member.ask().text == "fine"
        assert "Failing now" not in admin.read("/admin/connections")
        until(lambda: len(hook.requests) == 2)
        started, ended = (request["text"] for request in hook.requests)
        assert ("failing, 3 times" in started, "429" in started, "again, after 12" in ended) == (True, True, True)


def test_a_connection_that_passes_its_test_as_it_is_saved_no_longer_fails(admin, provider):
    fail(admin, provider, 3)
    with Provider() as other:
        assert "Connected" in admin.post("/admin/connections/environment-0/test", {"base_url": other.url}).text
    provider.will(out_of_service(429, "Quota used up"))
    assert "did not answer" in admin.post("/admin/connections/environment-0/test").text
    assert "3 times in a row" in admin.read("/admin/connections")
    assert "Connected" in admin.post("/admin/connections/environment-0/test").text
    assert "Failing now" not in admin.read("/admin/connections")


def test_a_failing_plugin_shows_until_it_is_switched_off_or_deleted(admin):
    admin.install("f", "class Filter:\n    def inlet(self, body): ...\n    def outlet(self, body): 1 / 0")
    admin.install("strict", "class Filter:\n    def inlet(self, body):\n        if 'no' in body: raise Exception('No')")
    for _ in range(3):
        assert admin.ask(no=1).error
    assert "Failing now" not in admin.read("/admin/models")
    for _ in range(3):
        admin.ask()
    assert "Failing now: Filter “f” (outlet): ZeroDivisionError" in admin.read("/admin/models")
    reply, link = admin.send().finish(), r'href="([^"]+)">4 times'
    assert re.search(link, admin.get("/admin/models").text)[1].startswith("/admin/traces/")
    admin.post(f"{reply.chat}/delete").raise_for_status()
    assert re.search(link, admin.get("/admin/models").text)[1] == "/admin/traces"
    admin.post("/admin/plugins/function/f/switch/is_active")
    assert "Failing now" not in admin.read("/admin/models")
    admin.api.delete("/api/v1/functions/id/f/delete").raise_for_status()
    admin.install("f", "class Filter:\n    def inlet(self, body): ...")
    assert "Failing now" not in admin.read("/admin/models")


@pytest.mark.database
@pytest.mark.settings(metrics_key="for-prometheus")
def test_metrics_need_their_key_and_outlast_a_restart(site, admin, provider):
    admin.install("f", "class Filter:\n    def inlet(self, body): ...")
    admin.ask()
    fail(admin, provider, 3)
    site.restart()
    assert [client.get("/metrics").status_code for client in (admin.api, site.connect())] == [401, 401]
    text = site.connect().get("/metrics", headers={"Authorization": "Bearer for-prometheus"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    found = {(sample.name.removeprefix("penstock_"), *sample.labels.values()): sample.value for sample in samples}
    wanted = {
        ("turns_total",): 4,
        ("turn_errors_total",): 3,
        ("first_word_seconds_count",): 1,
        ("plugin_calls_total", "inlet", "function", "f"): 4,
        ("failing", "environment-0", "connection"): 3,
    }
    assert {key: found.get(key) for key in wanted} == wanted


def test_without_a_key_there_are_no_metrics_and_ready_follows_the_database(site, admin):
    assert [site.connect().get(path).status_code for path in ("/metrics", "/ready")] == [404, 200]
    with site[Database].engine.begin() as connection:
        connection.exec_driver_sql("ALTER TABLE revision RENAME TO gone")
    response = site.connect().get("/ready")
    assert (response.status_code, "revision" in response.json()["detail"]) == (503, True)
    with site[Database].engine.begin() as connection:
        connection.exec_driver_sql("ALTER TABLE gone RENAME TO revision")


@pytest.mark.database
def test_ready_fails_while_the_database_keeps_it_waiting(site, monkeypatch):
    engine = site[Database].engine
    with ExitStack() as busy, monkeypatch.context() as patch:
        patch.setattr(health, "WAIT_SECONDS", 0.1)
        for _ in range(engine.pool.size() + engine.pool._max_overflow):
            busy.enter_context(engine.connect())
        response = site.connect().get("/ready")
    assert (response.status_code, response.json()["detail"]) == (503, "The database has not answered for 0.1 s.")
    assert site.connect().get("/ready").status_code == 200
