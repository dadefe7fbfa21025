import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.engine.runtime.source.manifest import read_manifest
from app.plugins.pages import editor
from tests.support.people import until

PIPE = "class Pipe:\n    def pipe(self, body): return %s\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1\nclass Pipe(:\n", "Line 2: SyntaxError"),
        ("class Pipe:\n    def __init__(self):\n        1 / 0\n", "Line 3: ZeroDivisionError: division by zero"),
        ("import sys\nsys.exit(2)\n", "Line 2: it called sys.exit(2)"),
        ("from threading import Event\n", "No class named Pipe"),
        ("return 1\n", "Line 1: SyntaxError"),
        ("x = " + "-" * 100_000 + "1", "nested too deeply"),
        ("x = '\0'", "null bytes"),
    ],
    ids=range(7),
)
def test_a_load_error_gives_its_line_and_cause(admin, source, cause):
    response = admin.api.post("/api/v1/functions/create", json={"id": "p", "name": "p", "content": source})
    assert (response.status_code, cause in response.json()["detail"]) == (400, True), response.text


def test_own_thread_moves_plain_code_to_the_plugins_thread(admin):
    admin.install("p", "import threading\n" + PIPE % "threading.current_thread().name", "own_thread")
    assert admin.ask("p").text == "function_p"


@pytest.mark.parametrize(
    ("head", "warning"),
    [
        ('"""\nrequirments: a\n"""', "“requirments” is not read"),
        ('"""\n依赖: a\n"""', "“依赖” is not read"),
        ('"""\n---\nrequirements:\n  - a\n---\n"""', "not YAML"),
        ("# ---\n# title: A\n# ---\n", "block is not read"),
        ('"""\nrequired_open_webui_version: 0.13.0\n"""', "asks for Open WebUI 0.13.0"),
    ],
)
def test_frontmatter_that_cannot_be_read_as_meant(head, warning):
    assert [warning in text for text in read_manifest(head).warnings] == [True]


def test_the_page_warns_and_links_only_web_addresses(admin):
    head = '"""\nauthor: A\nauthor_url: javascript:alert(1)\ngit_url: https://example.com/r\n"""\n'
    admin.post(
        "/admin/plugins/new",
        {"id": "p", "name": "p", "content": head + "class Pipe:\n    def pipe(self, body, user): ..."},
    )
    page = admin.get("/admin/plugins/function/p").text
    assert ('href="javascript' in page, 'href="https://example.com/r"' in page, "parameter “user”" in page) == (
        False,
        True,
        True,
    )


def test_a_helper_named_request_is_no_hook(admin):
    admin.install("f", "class Filter:\n    def request(self, url, body): raise OSError")
    assert admin.ask().text == "fine"


def test_a_failed_edit_gives_the_module_back(admin):
    admin.install("p", "import sys\nNAME = 'old'\n" + PIPE % "sys.modules['function_p'].NAME")
    assert admin.edit("p", "NAME = 'new'\nraise OSError").status_code == 400
    assert admin.ask("p").text == "old"


def test_a_running_turn_keeps_its_version_which_then_unloads(admin, gate):
    def threads():
        return [thread for thread in threading.enumerate() if thread.name == "function_versioned"]

    admin.install(
        "versioned",
        f"class Pipe:\n    async def pipe(self, body):\n        {gate.wait}\n        await asyncio.sleep(0.01)\n        return 'old'",
    )
    with ThreadPoolExecutor() as pool:
        running = pool.submit(admin.ask, "versioned")
        until(gate.reached.exists)
        admin.edit("versioned", PIPE % "'new'")
        assert (admin.ask("versioned").text, len(threads())) == ("new", 2)
        gate.open()
        assert running.result().text == "old"
    until(lambda: len(threads()) == 1)


def test_plugins_have_the_secret_key_and_nothing_of_flask(site, admin):
    admin.install("p", "import os, flask\n" + PIPE % "f\"{os.environ['WEBUI_SECRET_KEY']} {flask.has_app_context()}\"")
    assert admin.ask("p").text == f"{(site.settings.data_dir / 'secret_key').read_text()} False"


def test_the_request_of_a_pages_turn_has_a_token_that_works(site, admin, member):
    admin.install(
        "p",
        'class Pipe:\n    def pipe(self, body, __request__): return f"`{__request__.state.token.credentials}` {__request__.cookies}"',
    )
    token, cookies = member.send(model="p").finish().text.split()
    assert (
        site.connect().get("/api/v1/auths/", headers={"Authorization": f"Bearer {token}"}).json()["name"],
        cookies,
    ) == ("Member", "{}")


@pytest.mark.parametrize("name", editor.STARTERS)
def test_starters_save_as_their_type_without_warnings(admin, name):
    page = admin.post("/admin/plugins/new", {"content": editor.starters()[name]}).headers["HX-Redirect"]
    admin.post(f"{page}/everyone")
    html = admin.get(page).text
    assert (f'"badge">{name.capitalize()}<' in html, "notice warning" in html, admin.ask().text) == (
        True,
        False,
        "fine",
    )


def test_a_hook_gets_its_payload_by_name_wherever_that_stands(admin):
    source = """
        import functools
        def named(hook):
            @functools.wraps(hook)
            def wrapper(self, **arguments):
                return hook(self, **arguments)
            return wrapper
        class Filter:
            @named
            def inlet(self, body):
                return body
            def request(self, __user__, body):
                return body
            def stream(self, *, event):
                for choice in event["choices"]:
                    choice["delta"]["content"] = (choice["delta"].get("content") or "").upper()
                return event
    """
    admin.install("odd", source)
    assert admin.ask().text == "FINE"
