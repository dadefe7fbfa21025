import pytest

from tests.support.people import until

PIPE = "class Pipe:\n    def pipe(self, body): return %r\n"


@pytest.mark.database
def test_plugins_follow_their_files(site, admin, tmp_path):
    file = tmp_path / "greeter.py"
    file.write_text(PIPE % "one")
    (tmp_path / "test_greeter.py").write_text("raise SystemExit")
    site.settings.plugins_dir = tmp_path
    site.restart()
    until(lambda: admin.post("/admin/plugins/function/greeter/everyone").is_success)
    assert admin.ask("greeter").text == "one"

    file.write_text(PIPE % "second")
    until(lambda: admin.ask("greeter").text == "second")
    file.write_text("class Pipe(")
    until(lambda: "greeter.py in PLUGINS_DIR is not in use" in admin.read("/admin/plugins"))
    site.restart()
    assert admin.ask("greeter").text == "second"

    assert " readonly>" in admin.get("/admin/plugins/function/greeter").text
    assert "comes from greeter.py" in admin.edit("greeter", PIPE % "edited").text
    assert "test_greeter" not in admin.read("/admin/plugins")
    file.unlink()
    until(lambda: "greeter" not in admin.models())
    file.write_text(PIPE % "back")
    until(lambda: admin.ask("greeter").text == "back")


@pytest.fixture
def folder(site, admin, tmp_path):
    (folder := tmp_path / "plugins").mkdir()
    (folder / "_words.py").write_text(
        "from dataclasses import dataclass\n@dataclass\nclass Word:\n    text: str = 'one'\n"
    )
    (folder / "_shared.py").write_text("import _words\ndef word(): return _words.Word().text")
    for name in "ab":
        (folder / f"{name}.py").write_text(
            "class Pipe:\n    def pipe(self, body):\n        from _shared import word\n        return word()"
        )
    site.settings.plugins_dir = folder
    site.restart()
    for name in "ab":
        until(lambda name=name: admin.post(f"/admin/plugins/function/{name}/everyone").is_success)
    return folder


def test_plugins_follow_the_helpers_that_they_share(site, admin, folder):
    assert [admin.ask(name).text for name in "ab"] == ["one", "one"]
    (folder / "_words.py").write_text("class Word: text = 'second'")
    until(lambda: [admin.ask(name).text for name in "ab"] == ["second", "second"])
    (folder / "_words.py").write_text("class Word(")
    until(lambda: "In _words.py: Line 1: SyntaxError" in admin.read("/admin/plugins"))
    (folder / "_words.py").unlink()
    until(lambda: "_words.py, which it imports, is not beside it" in admin.read("/admin/plugins"))
    site.restart()
    assert admin.ask("a").text == "second"


def test_a_change_can_wait_and_serve_admins_meanwhile(site, admin, member, folder):
    page = "/admin/plugins/function/a"
    admin.post(f"{page}/switch/holds_changes", {"on": "on"})
    (folder / "a.py").write_text(PIPE % "second")
    until(lambda: admin.ask("a").text == "second")
    site.restart()
    assert (member.ask("a").text, "A change to a.py is waiting" in admin.read(page)) == ("one", True)
    assert "Change that file instead" in admin.post(page, {"name": "a", "content": PIPE % "other", "version": 1}).text
    admin.post(page, {"name": "a", "content": PIPE % "second", "version": 1}).raise_for_status()
    assert (member.ask("a").text, "is waiting" in admin.read(page)) == ("second", False)

    (folder / "a.py").write_text(PIPE % "a typo")
    until(lambda: "is waiting" in admin.read(page))
    (folder / "a.py").write_text(PIPE % "second")
    until(lambda: "is waiting" not in admin.read(page))

    (folder / "a.py").unlink()
    until(lambda: "a" not in admin.models())
    (folder / "a.py").write_text(PIPE % "unread")
    until(lambda: admin.ask("a").text == "unread")
    assert (member.ask("a").text, "A change to a.py is waiting" in admin.read(page)) == ("second", True)
