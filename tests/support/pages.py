"""Steps that many browser tests take."""

from playwright.sync_api import expect

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def say(page, text):
    """Send a message and return its reply, which may still be streaming."""
    page.wait_for_load_state()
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


def drawn(page):
    expect(page.locator(".mermaid:not(:has(img)), .math:not(:has(.katex))")).to_have_count(0, timeout=60_000)


def choose(page, label):
    page.get_by_label("Chat menu").click()
    page.locator("#chat-heading .menu-item").get_by_text(label, exact=True).click()


def clipboard(page):
    expect(page.locator(".toast").last).to_have_text("Copied.")
    # Left there, it would pass for the next copy's.
    page.locator(".toast").evaluate_all("toasts => toasts.forEach(toast => toast.remove())")
    return page.evaluate("navigator.clipboard.readText()")
