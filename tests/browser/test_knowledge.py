from playwright.sync_api import expect

from tests.support.documents import pdf_with
from tests.support.pages import finished


def test_from_a_folder_to_a_citation_that_opens_its_page(visit, admin, provider, tmp_path):
    (folder := tmp_path / "hr").mkdir()
    (folder / "leave.pdf").write_bytes(pdf_with("Contents\fEverybody gets thirty days of leave"))
    (folder / "locked.pdf").write_bytes(pdf_with("x", "pw"))
    page = visit(admin.add("Member"), "/knowledge")
    page.get_by_label("Name").fill("Staff handbook")
    page.get_by_role("button", name="Create").dblclick()
    page.locator("#pick-folder").set_input_files(folder)
    expect(page.locator("#documents")).to_contain_text("1 ready, 1 could not be read")
    page.get_by_label("Search this knowledge base").fill("how much leave?")
    expect(page.locator("#found .card").first).to_contain_text("hr/leave.pdf, page 2")

    page.locator("#pick-files").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"much leave"})
    expect(page.locator("#documents")).to_contain_text("2 ready")
    page.get_by_label("Search this knowledge base").press("Enter")
    expect(page.locator("#found")).to_contain_text("a.txt")
    page.get_by_label("Remove a.txt").click()
    # The list is refreshed while the question is open, as it is each second while files are read.
    page.locator("#documents").evaluate("list => (list.dataset.old = '', htmx.trigger('body', 'documents-changed'))")
    expect(page.locator("#documents[data-old]")).to_have_count(0)
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.locator("main")).not_to_contain_text("a.txt")

    expect(by_name := page.get_by_label("Find a document by name")).to_be_hidden()
    notes = [{"name": f"{number}.txt", "mimeType": "text/plain", "buffer": b"x"} for number in range(13)]
    page.locator("#pick-files").set_input_files(notes)
    expect(by_name).to_be_visible()
    expect(page.locator("#uploading")).to_be_empty()

    page.get_by_role("link", name="New chat").click()
    page.wait_for_load_state()
    box = page.get_by_label("Message", exact=True)
    box.press_sequentially("How much leave? #hand")
    expect(page.get_by_role("option")).to_have_text(["Staff handbook"])
    provider.will(["Thirty days [1]."])
    page.keyboard.press("Enter")
    expect(box).to_have_value("How much leave? ")
    page.keyboard.press("Enter")
    finished(page.locator(".reply")).locator("a.cite").click()
    expect(page.locator(".source[open]")).to_contain_text("Everybody gets thirty days of leave")
    assert page.get_by_role("link", name="Open the file").first.get_attribute("href").endswith("#page=2")

    page.reload()
    page.get_by_role("switch", name="Staff handbook").click()
    expect(page.locator(".chip:visible")).to_have_count(0)
