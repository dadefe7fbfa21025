import pytest

FILTER = "class Filter:\n    def inlet(self, body): return body"


@pytest.mark.database
def test_admins_see_the_rated_exchange_by_model_and_by_the_version_that_ran(admin, member):
    admin.install("style", FILTER)
    old = member.send("walrus", after=member.send("private").finish()).finish()
    admin.edit("style", f"{FILTER}  # changed").raise_for_status()
    new = member.send("heron", "small").finish()
    assert "shares this reply and your message before it with the admins" in member.read(f"{old.url}/rating")
    member.post(f"{old.url}/rating", {"is_good": "true"})
    member.post(f"{old.url}/rating", {"is_good": "false", "comment": "Too short"})
    member.post(f"{new.url}/rating", {"is_good": "true"})
    member.post(f"{old.url}/rewrite", {"text": "rewritten"})

    page = admin.read("/admin/ratings")
    counts = ("big 0 1 0%", "small 1 0 100%", "style, version 1 0 1 0%", "style, version 2 1 0 100%")
    assert [text for text in (*counts, "Too short", "walrus", "heron") if text not in page] == []
    assert ("private" in page, "rewritten" in page, 'aria-pressed="true"' in old.html) == (False, False, True)
    assert "heron" not in admin.read("/admin/ratings?plugin=function:style&version=1")
    member.post(f"{old.url}/rating", {"withdraw": "1"})
    admin.post(f"/admin/team/{member.id}/hand-over", {"heir": admin.id}).raise_for_status()
    assert admin.read("/admin/ratings").count("it was rated by Member.") == 1
    admin.post(f"{new.chat}/delete")
    assert "No ratings yet" in admin.read("/admin/ratings")
