"""What the chat page's scripts keep: messages that wait or were lost, and the reader's place, focus and edits."""

from playwright.sync_api import expect

from tests.support.pages import choose, clipboard, finished, pick_model, say
from tests.support.provider import SILENCE


def test_no_message_is_lost_doubled_or_sent_to_an_unseen_branch(visit, admin, provider):
    page = visit(admin)
    box, bubbles = page.get_by_label("Message", exact=True), page.locator(".bubble")
    page.route("**/messages", lambda route: route.fetch() and route.abort(), times=1)
    finished(say(page, "lost"))
    expect(box).to_have_value("")

    provider.will(["Going on", SILENCE])
    expect(say(page, "slow")).to_contain_text("Going on")
    for text in ("second", "third"):
        say(page, text)
    expect(page.locator(".queued")).to_have_count(2)
    admin.post(f"/c/{page.url.split('/')[-1]}/stop")
    expect(bubbles).to_have_text(["lost", "slow", "second", "third"])
    finished(page.locator(".reply").nth(3))

    other = visit(admin, page.url)
    other.get_by_label("Edit", exact=True).nth(1).click()
    other.get_by_label("Your message", exact=True).fill("edited")
    other.keyboard.press("Enter")
    expect(other.locator(".bubble")).to_have_text(["lost", "edited"])
    finished(other.locator(".reply").last)
    box.evaluate("box => { box.value = 'stale'; box.form.requestSubmit(); }")
    expect(page.get_by_role("alert")).to_contain_text("another tab")
    expect(bubbles).to_have_text(["lost", "edited"])
    expect(box).to_have_value("stale")

    tab = page.context.new_page()
    tab.goto(page.url)
    page.get_by_label("Delete your message").first.click()
    page.locator("#confirm .primary").click()
    expect(tab.locator(".bubble")).to_have_text(["edited"])


def test_the_reader_keeps_place_focus_and_open_edit(visit, admin, provider):
    provider.will(["<think>hm</think>Some **bold** `f(x);`"], ["<think>hm</think>- `a` نعم"])
    first = admin.send("0").finish()
    for number in range(1, 12):
        admin.send(str(number), after=first).finish()
    page = visit(admin, first.chat, viewport={"width": 375, "height": 600})
    page.get_by_text("Show earlier messages").click()
    expect(page.locator(".bubble")).to_have_count(12)
    reply, question = page.locator(".reply").first, page.locator(".question").nth(1)
    expect(page.locator(".reply li")).to_have_css("direction", "rtl")
    reply.get_by_role("button", name="Copy").click()
    html = "async () => (await (await navigator.clipboard.read())[0].getType('text/html')).text()"
    assert (clipboard(page), "<strong>bold" in page.evaluate(html)) == ("Some **bold** `f(x);`", True)

    question.get_by_label("Edit", exact=True).press("Enter")
    page.get_by_label("Your message", exact=True).fill("edited")
    page.keyboard.press("Enter")
    expect(page.locator(".bubble")).to_have_text(["0", "edited"])
    finished(page.locator(".reply").last)
    expect(question).to_be_focused()
    page.get_by_label("Edit", exact=True).first.click()
    page.get_by_label("Your message", exact=True).fill("still open")
    question.get_by_label("Previous version").press("Enter")
    expect(page.locator(".bubble").last).to_have_text("11")
    expect(question.get_by_label("Next version")).to_be_focused()
    expect(question).to_be_in_viewport()
    expect(page.get_by_label("Your message", exact=True)).to_have_value("still open")

    choose(page, "Rename")
    page.get_by_label("Title").fill(" ")
    page.keyboard.press("Enter")
    expect(page.locator("#popover").get_by_role("alert")).to_have_text("Enter a name of up to 200 characters.")
    page.get_by_label("Title").fill("Counting")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Counting")
    expect(page.get_by_label("Chat menu")).to_be_focused()


def test_a_temporary_chat_begins_on_the_model_that_was_picked(visit, admin):
    page, link = visit(admin), "#temporary-link"
    pick_model(page, "small")
    expect(page.locator(link)).to_have_attribute("href", "/temporary?model=small")
    page.click(link)
    expect(page.get_by_role("heading", name="Temporary chat", level=1)).to_be_visible()
    expect(page.get_by_label("Model: small")).to_be_visible()
    pick_model(page, "big")
    expect(page).to_have_url("/temporary?model=big")
    expect(page.locator(link)).to_be_hidden()


def test_a_saved_prompt_and_a_preview_in_a_temporary_chat(visit, admin, provider):
    admin.post("/prompts", {"command": "draw", "name": "A drawing", "content": "Draw {{thing}}"})
    page = visit(admin, "/temporary")
    box = page.get_by_label("Message", exact=True)
    box.press_sequentially("/dr")
    expect(page.get_by_role("option")).to_be_visible()
    page.keyboard.press("Enter")
    page.get_by_label("Thing").fill("a heron")
    page.keyboard.press("Enter")
    expect(box).to_have_value("Draw a heron")
    code = "```html\n<p id=a></p><script>a.textContent = origin</script>\n```"
    provider.will([code])
    page.keyboard.press("Enter")
    expect(page.locator(".reply [data-copy]")).to_be_visible()
    page.get_by_role("button", name="Preview").click()
    expect(page.frame_locator(".code iframe").locator("p")).to_have_text("null")
    expect(say(page, "More")).to_contain_text("fine")
    assert [message["content"] for message in provider.requests[-1]["messages"]] == ["Draw a heron", code, "More"]
    assert (page.evaluate("localStorage.length"), admin.api.get("/api/v1/chats/").json()) == (0, [])
