from playwright.sync_api import expect

from tests.support.pages import finished, say
from tests.support.provider import SILENCE, Whole


def test_refused_message_goes_back_to_the_composer(visit, admin):
    admin.install("guard", "class Filter:\n    def inlet(self, body): raise Exception('No card numbers')")
    page = visit(admin)
    say(page, "my card is 4111")
    for _ in range(2):
        expect(page.get_by_role("alert")).to_contain_text("Filter “guard” (inlet): No card numbers")
        expect(page.get_by_label("Message", exact=True)).to_have_value("my card is 4111")
        expect(page.locator(".message")).to_have_count(0)
        page.reload()


def test_error_names_the_connection_and_retry_makes_a_version(visit, admin, provider):
    provider.will(Whole({"error": {"message": "Out of credit"}}, 402), ["Now it works"])
    page = visit(admin)
    reply = finished(say(page, "hello"))
    expect(reply.get_by_role("alert")).to_contain_text("answered 402: Out of credit")
    reply.get_by_role("button", name="Retry").click()
    expect(reply).to_contain_text("Now it works")
    expect(reply).to_contain_text("2 / 2")
    page.get_by_label("Previous version").click()
    expect(reply).to_contain_text("Out of credit")


def test_stop_keeps_the_text_so_far(visit, admin, provider):
    provider.will(["So far", SILENCE])
    page = visit(admin)
    reply = say(page, "hello")
    expect(reply).to_contain_text("So far")
    page.get_by_role("button", name="Stop").click()
    expect(finished(reply)).to_contain_text("Stopped")
    expect(reply).to_contain_text("So far")


def test_send_that_fails_keeps_what_was_typed(visit, admin):
    page = visit(admin)
    page.context.set_offline(True)
    say(page, "precious")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.get_by_label("Message", exact=True)).to_have_value("precious")


def test_media_from_elsewhere_waits_for_a_click(visit, admin, provider):
    provider.will([f"![chart]({provider.url}/leak.png)"])
    page = visit(admin)
    reply, requests = finished(say(page, "hello")), len(provider.keys)
    expect(reply.locator("img")).to_have_count(0)
    with page.expect_request("**/leak.png"):
        reply.get_by_text("Load image from 127.0.0.1").click()
    assert requests == 2, "only the model list and the completion came before the click"
