"""A page that is used before its scripts have arrived, as on a first visit over a slow link."""

import contextlib

from playwright.sync_api import expect

from tests.support.pages import finished, say


@contextlib.contextmanager
def still_loading(page, path):
    """Open a page, and hold its scripts back until the block ends."""
    held = []
    page.route("**/htmx.min.js", lambda route: held.append(route))
    page.goto(path, wait_until="commit")
    page.locator("#confirm").wait_for(state="attached")
    yield
    assert page.evaluate("window.htmx") is None
    (script,) = held
    script.continue_()


def test_a_form_waits_and_is_sent_once(visit, admin):
    page = visit(admin)
    with still_loading(page, "/settings"):
        page.get_by_label("What the key is for").fill("Reports")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Make a key").dblclick()
    expect(page.get_by_label("New key")).to_be_visible()
    expect(page).to_have_url("/settings")
    assert admin.get("/settings").text.count("Delete the key “Reports”") == 1


def test_a_switch_is_saved_as_it_shows(visit, admin):
    admin.install("mask", "class Filter:\n    def inlet(self, body): return body")
    page = visit(admin)
    with page.expect_response("**/switch/is_active"), still_loading(page, "/admin/plugins/function/mask"):
        page.get_by_role("switch", name="Active").uncheck()
    page.unroute_all()
    page.reload()
    expect(page.get_by_role("switch", name="Active")).not_to_be_checked()


def test_a_file_and_typed_text_join_the_draft(visit, admin):
    page = visit(admin)
    finished(say(page, "hello"))
    box = page.get_by_label("Message", exact=True)
    box.fill("Yesterday")
    with still_loading(page, page.url):
        box.fill("Today")
        page.locator("#file-picker").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"soup"})
    expect(page.get_by_label("Remove a.txt")).to_be_visible()
    expect(box).to_have_value("Yesterday\n\nToday")


def test_enter_picks_the_model_that_was_searched_for_and_sends_to_it(visit, admin, provider):
    page = visit(admin)
    with still_loading(page, "/"):
        page.locator("#model-picker summary").click()
        page.get_by_label("Search models").fill("small")
        page.keyboard.press("Enter")
        page.get_by_label("Message", exact=True).fill("hello")
        page.keyboard.press("Enter")
    expect(finished(page.locator(".reply")).get_by_role("heading")).to_have_text("small")
    assert provider.prompt == "hello"


def test_a_form_never_puts_a_key_in_the_address_when_the_scripts_fail(visit, admin, provider):
    page = visit(admin)
    page.route("**/js/page.js", lambda route: route.abort())
    page.route("**/htmx.min.js", lambda route: route.abort())
    page.goto("/admin/connections/new")
    page.get_by_label("Name", exact=True).fill("Local")
    page.get_by_label("Address", exact=True).fill(provider.url)
    page.get_by_label("API key").fill("sk-secret")
    page.get_by_role("button", name="Save").click()
    expect(page).to_have_url("/admin/connections/new")
    expect(page.get_by_label("API key")).to_have_value("sk-secret")
