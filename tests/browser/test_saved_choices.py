from playwright.sync_api import expect


def test_a_choice_that_could_not_be_saved_goes_back_to_the_saved_one(visit, admin):
    def saving(change):
        with page.expect_response(lambda response: response.request.method == "POST"):
            change()
        expect(page.locator(".htmx-request")).to_have_count(0)

    page = visit(admin, f"/knowledge/{admin.knowledge({})}/settings")
    everyone = page.get_by_role("combobox").first
    saving(lambda: everyone.select_option("read"))
    page.context.set_offline(True)
    everyone.select_option("none")
    expect(page.get_by_text("Penstock cannot be reached")).to_be_visible()
    expect(everyone).to_have_value("read")

    page.context.set_offline(False)
    page.goto("/admin/models")
    defaults = page.get_by_role("radio", name="Default")
    saving(defaults.last.click)
    page.context.set_offline(True)
    defaults.first.click()
    expect(page.get_by_text("Penstock cannot be reached")).to_be_visible()
    expect(defaults.last).to_be_checked()
