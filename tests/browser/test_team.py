import httpx
from playwright.sync_api import expect

from tests.support.pages import finished, pick_model, say
from tests.support.people import PASSWORD


def manage(page, name, label, confirms=False):
    page.get_by_label(f"Manage {name}").click()
    page.get_by_role("button", name=label, exact=True).click()
    if confirms:
        page.locator("#confirm .primary").click()


def test_from_an_invitation_to_a_deactivation(visit, admin, server, provider):
    team = visit(admin, "/admin/team")
    team.get_by_role("button", name="Invite a member").click()
    page = visit(None, link := team.get_by_label("Invitation link").input_value())
    for label, text in (("Name", "Guest"), ("Email", "guest@example.com"), ("Password", PASSWORD)):
        page.get_by_label(label).fill(text)
    page.get_by_role("button", name="Join").click()
    provider.will(["fine", {"usage": {"prompt_tokens": 1500, "completion_tokens": 7}}])
    finished(say(page, "hello"))
    expect(visit(None, link).get_by_role("main")).to_contain_text("has been used")

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("New password").fill("another password")
    page.get_by_role("button", name="Change password").click()
    expect(page.locator(".toast")).to_contain_text("password is changed")
    page.get_by_role("button", name="Make a key").click()
    key = page.get_by_label("New key").input_value()
    page.reload()
    assert key not in page.content()

    def status_with_key():
        return httpx.get(
            f"{server.url}/v1/models", headers={"Authorization": f"Bearer {key}"}, trust_env=False
        ).status_code

    assert status_with_key() == 200
    team.get_by_role("link", name="Usage").click()
    expect(team.locator("tbody td")).to_have_text(["Guest", "big", "1", "1,500", "7", "No price"])
    team.get_by_role("link", name="Team").click()
    manage(team, "Guest", "Deactivate", confirms=True)
    expect(team.locator(".rows").first).to_contain_text("Deactivated")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("Sign in")
    assert status_with_key() == 401


def test_roles_a_reset_link_and_a_model_for_chosen_people(visit, admin):
    chosen, other = admin.add("Chosen"), admin.add("Other")
    page = visit(admin, "/admin/models/edit?id=small")
    page.get_by_label("Admins, and the people ticked here").check()
    page.get_by_label("Chosen").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Chosen people")).to_be_checked()
    assert (chosen.models(), other.models()) == (["big", "small"], ["big"])
    page.get_by_label("Chosen people").click()
    with page.expect_response("**/access?id=small"):
        page.locator("#confirm .primary").click()
    assert other.models() == ["big", "small"]
    with page.expect_response("**/access?id=small"):
        page.get_by_label("Chosen people").click()
    assert (chosen.models(), other.models()) == (["big", "small"], ["big"])

    page.goto("/admin/team")
    manage(page, "Admin", "Make a member")
    expect(page.locator(".toast.error")).to_contain_text("last admin")
    manage(page, "Other", "Make an admin", confirms=True)
    expect(page.locator(".toast.success")).to_have_text("The role is changed.")
    assert other.models() == ["big", "small"]

    manage(page, "Chosen", "Reset password")
    theirs = visit(None, page.get_by_label("Reset link").input_value())
    theirs.get_by_label("New password").fill("a fresh password")
    theirs.keyboard.press("Enter")
    expect(theirs.get_by_text("What shall we work on, Chosen?")).to_be_visible()
    assert chosen.api.get("/api/models").status_code == 401


def test_pages_keep_what_was_picked_or_typed_and_show_what_holds(visit, admin):
    admin.install("mask", "class Filter:\n    def __init__(self): self.toggle = True")
    page = visit(admin)
    pick_model(page, "small")
    expect(page).to_have_url("/?model=small")
    page.reload()
    page.locator(".chip label").click()
    page.goto("/admin/models")
    page.go_back()
    expect(page.get_by_label("Model: small")).to_be_visible()
    # The browser must not tick it again, since the message would go without it.
    expect(page.locator(".chip input")).not_to_be_checked()
    page.goto("/admin/models")
    page.get_by_label("New models are for").select_option("admins")
    expect(page.locator("#models [role=switch]:checked")).to_have_count(2)

    prompt = admin.post("/prompts", {"command": "a", "name": "A", "content": "old"}).headers["HX-Redirect"]
    page = visit(admin, prompt)
    page.get_by_label("Prompt", exact=True).fill("An hour's work")
    admin.post(f"{prompt}/delete").raise_for_status()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".toast.error")).to_have_text("There is no such prompt.")
    expect(page.get_by_label("Prompt", exact=True)).to_have_value("An hour's work")
