import pytest

from app.workbench import trials
from tests.support import shortcuts
from tests.support.people import source_of, words
from tests.support.processes import has_ended

SHOUT = """
    class Filter:
        class Valves(BaseModel):
            api_key: str = ""
            end: str = ""
        def inlet(self, body):
            print(self.valves.api_key)
            body["messages"][-1]["content"] = body["messages"][-1]["content"].%s() + self.valves.end
"""


def tried(admin, source, **form):
    return words(
        admin.post("/admin/plugins/try", {"content": source_of(source), "message": "Hello"} | form)
        .raise_for_status()
        .text
    )


def test_a_new_plugin_is_not_tried_with_the_valves_of_the_one_that_has_its_id(admin):
    admin.install("f", SHOUT % "lower")
    admin.call("/api/v1/functions/id/f/valves/update", {"end": "theirs"})
    text = tried(admin, SHOUT % "upper", id="f", is_new="on")
    assert ("HELLO" in text, "theirs" in text, "Keep as an example" in text) == (True, False, False)


def test_the_unsaved_source_runs_with_its_saved_valves_on_a_real_model(admin, provider):
    admin.install("f", SHOUT % "lower")
    admin.call("/api/v1/functions/id/f/valves/update", {"api_key": "sk-very-secret", "end": "!"})
    admin.post(
        "/admin/connections/new",
        {"name": "Stored", "base_url": provider.url, "prefix": "stored", "api_key": "sk-of-provider"},
    )
    admin.set_model("preset", "stored.big", params={"system": "Be kind."})
    text = tried(admin, SHOUT % "upper", id="f", model="preset")
    assert [message["content"] for message in provider.requests[0]["messages"]] == ["Be kind.", "HELLO!"]
    assert ("fine inlet f Changed Printed" in text, "very-secret" in text, provider.keys[-1]) == (
        True,
        False,
        "Bearer sk-of-provider",
    )
    admin.ask(prompt="Hello")
    assert provider.prompt == "hello!"


def test_a_trial_can_import_what_the_server_can(admin, tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "_start", shortcuts.REAL_TRIAL_START)
    (tmp_path / "house_rules.py").write_text("MOTTO = 'Be brief'")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "Be brief" in tried(admin, "from house_rules import MOTTO\nclass Pipe:\n    def pipe(self): return MOTTO")


@pytest.mark.settings(trial_timeout=3)
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero (line 6)"),
        ("while True: pass", " s. (line 6)"),
        ("while True: time.sleep(0.01); yield 'x'", "cut off after 3 s (TRIAL_TIMEOUT)"),
        ("__import__('re').match('(a+)+$', 'a' * 99 + 'b')", "cut off after 3 s (TRIAL_TIMEOUT)"),
        ("while True: print('x' * 1000)", "printed more than 1 MB"),
        ("while True: __import__('os').write(1, b'x' * 1000)", "printed more than 1 MB"),
        ("bytearray(20 << 30)", "MemoryError"),
        ("__import__('os')._exit(3)", "Its process ended: exit status 3"),
    ],
)
def test_a_trial_is_cut_off_with_its_cause_and_live_chats_go_on(admin, monkeypatch, body, cause):
    started, start = [], trials._start
    monkeypatch.setattr(trials, "_start", lambda *given: started.append(start(*given)) or started[0])
    text = tried(admin, f"class Pipe:\n    def pipe(self, body):\n        {body}")
    assert (cause in text, len(text) < 200_000, admin.ask().text) == (True, True, "fine"), text[:500]
    assert has_ended(started[0].pid)


def test_a_source_that_does_not_load_gives_its_line(admin):
    assert "Line 4: ModuleNotFoundError" in tried(admin, "import nothing_of_this_name\nclass Pipe: ...")
    assert "Line 4: SyntaxError" in tried(admin, "class Pipe(")


def test_the_guards_of_the_models_connection_take_part(admin, provider):
    admin.install(
        "guard", "class Filter:\n    def request(self, body): body['messages'][-1]['content'] += '!'", "-is_global"
    )
    form = {"name": "Guarded", "base_url": provider.url, "prefix": "guarded", "guard_ids": "guard"}
    admin.post("/admin/connections/new", form).raise_for_status()
    tried(admin, SHOUT % "upper", model="guarded.big")
    assert provider.prompt == "HELLO!"
