"""Steps that many browser tests take."""

from playwright.sync_api import expect


def say(page, text):
    """Send a message and return its reply, which may still be streaming."""
    count = page.locator(".reply").count()
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")
    return page.locator(".reply").nth(count)


def finished(reply):
    expect(reply.get_by_role("button", name="Retry")).to_be_visible()
    return reply


def paste(page, source):
    page.locator(".ace_content").click()
    page.keyboard.press("Control+A")
    page.evaluate("text => navigator.clipboard.writeText(text)", source)
    page.keyboard.press("Control+V")


def pick_model(page, name):
    page.locator("#model-picker summary").click()
    page.get_by_label("Search models").fill(name)
    with page.expect_response("**/options"):
        page.keyboard.press("Enter")
