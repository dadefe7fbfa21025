"""Every page, light and dark, wide and narrow: `uv run python scripts/screenshots.py FOLDER [PAGE…]`."""

import contextlib
import itertools
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests/acceptance")]

from tests.support import daemons, showcase  # noqa: E402
from tests.support.pages import QUIET, drawn  # noqa: E402
from tests.support.people import Person, connector  # noqa: E402
from tests.support.provider import Provider  # noqa: E402
from tests.support.server import serving  # noqa: E402

SIZES = {"wide": {"width": 1280, "height": 860}, "narrow": {"width": 375, "height": 760}}


def main(folder: str, *wanted: str) -> None:
    with contextlib.ExitStack() as stack:
        provider, data = stack.enter_context(Provider()), stack.enter_context(tempfile.TemporaryDirectory())
        server = stack.enter_context(serving(data, OPENAI_API_BASE_URL=provider.url, OPENAI_API_BASE_URLS=provider.url))
        admin = Person.first_admin(connector(stack, base_url=server.url))
        pages = showcase.fill(admin, provider)
        admin.get("/")  # Takes the notices that filling has left.
        browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=daemons.chromium(), args=QUIET)
        for theme, size in itertools.product(("light", "dark"), SIZES):
            page = browser.new_page(
                base_url=server.url, color_scheme=theme, viewport=SIZES[size], reduced_motion="reduce"
            )
            page.context.add_cookies(
                [{"name": "penstock", "value": admin.browser.cookies["penstock"], "url": server.url}]
            )
            for name in wanted or pages:
                page.goto(pages[name])
                drawn(page)
                page.screenshot(path=f"{folder}/{name}-{theme}-{size}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
