from playwright.sync_api import expect

from tests.support import office
from tests.support.documents import pdf_with
from tests.support.pages import finished, say


def test_a_converted_photo_shows_and_each_file_says_what_was_not_read(tmp_path, visit, admin):
    page = visit(admin, "/")
    files = {"fax.tif": office.picture("TIFF"), "budget.xlsx": office.budget(), "pay.pdf": pdf_with("x", "pw")}
    page.locator("#file-picker").set_input_files(
        [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    )
    notice = page.locator("#composer-notice")
    expect(notice).to_contain_text("“budget.xlsx”: Its hidden or filtered")
    expect(notice).to_contain_text("“pay.pdf”: it is encrypted")
    expect(page.locator("#attachments img")).to_have_js_property("naturalWidth", 40)
    with page.expect_response("**/remove"):
        page.get_by_role("button", name="Remove pay.pdf").click()
    assert sorted(path.name.partition("_")[2] for path in (tmp_path / "data/uploads").iterdir()) == [
        "budget.xlsx",
        "fax.tif",
    ]
    expect(notice).not_to_contain_text("pay.pdf")
    expect(notice).to_contain_text("budget.xlsx")
    page.get_by_label("Message", exact=True).press("Enter")
    finished(page.locator(".reply"))
    expect(page.locator(".question .thumbnail")).to_have_js_property("naturalWidth", 40)
    assert "hidden or filtered" in page.locator(".question .unreadable").get_attribute("title")


def test_a_message_is_not_sent_without_the_file_that_is_still_uploading(visit, admin, provider):
    page, held = visit(admin, "/"), []
    page.route("**/attachments", lambda route: held.append(route))
    with page.expect_request("**/attachments"):
        page.locator("#file-picker").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"soup"})
    reply = say(page, "hello")
    expect(page.get_by_role("alert")).to_have_text("Wait for the upload to finish.")
    held[0].continue_()
    expect(page.get_by_label("Remove a.txt")).to_be_visible()
    page.keyboard.press("Enter")
    finished(reply)
    assert "soup" in str(provider.prompt) and "hello" in str(provider.prompt)
