import contextlib

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import daemons
from tests.support.pages import QUIET
from tests.support.people import Person, connector
from tests.support.server import serving_quickly

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def chromium():
    path = daemons.chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def server(request, tmp_path, provider, database_url):
    marker = request.node.get_closest_marker("settings")
    environment = {"OPENAI_API_BASE_URL": provider.url, "DATABASE_URL": database_url} | (
        marker.kwargs if marker else {}
    )
    with serving_quickly(tmp_path / "data", **environment) as running:
        yield running


@pytest.fixture
def admin(server):
    with contextlib.ExitStack() as stack:
        yield Person.first_admin(connector(stack, base_url=server.url))


@pytest.fixture
def visit(chromium, server):
    """Opens a page in a browser of its own. A script error or a breach of the page's policy fails the test."""
    contexts, errors = [], []

    def visit(person=None, path="/", **options):
        context = chromium.new_context(
            base_url=server.url, permissions=["clipboard-read", "clipboard-write"], **options
        )
        contexts.append(context)
        context.set_default_timeout(15_000)
        context.on("weberror", lambda failure: errors.append(str(failure.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        if person:
            context.add_cookies(
                [{"name": "penstock", "value": person.sign_in().cookies["penstock"], "url": server.url}]
            )
        page = context.new_page()
        page.goto(path)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not errors
