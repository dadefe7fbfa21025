import contextlib
import re
from pathlib import Path

import httpx
import launch
from playwright.sync_api import expect

from tests.support.daemons import daemon, is_listening, program
from tests.support.pages import finished, say
from tests.support.people import PASSWORD
from tests.support.server import serving_quickly
from tests.support.sign_on import python_with_mock

DOCS = Path(__file__).parents[2] / "docs/hosting.md"


def start_nginx(stack, folder, port, upstream):
    """With the documented block, under /chat. Any other address answers 404."""
    block = re.search(r"location / \{.*?\}", DOCS.read_text(), re.S)[0]
    block = block.replace("location /", "location /chat").replace("http://127.0.0.1:8080", upstream)
    folders = "".join(f"{name}_temp_path {folder};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    site = f"server {{ listen 127.0.0.1:{port}; location / {{ return 404; }} {block} }}"
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {site} }}"
    )
    argv = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    stack.enter_context(daemon(argv, lambda: is_listening(port)))


def test_signing_on_and_chatting_behind_nginx_under_a_subpath(chromium, tmp_path, provider):
    with contextlib.ExitStack() as stack:
        mock = [python_with_mock(), "-m", "oidc_provider_mock", "--port", str(port := launch.free_port())]
        issuer = stack.enter_context(launch.running(mock, port, discovery := "/.well-known/openid-configuration")).url
        claims = {"name": "Guest", "email": "guest@example.com", "email_verified": True}
        httpx.put(f"{issuer}/users/guest", json=claims, trust_env=False).raise_for_status()
        address = f"http://127.0.0.1:{(port := launch.free_port())}/chat"
        settings = {"WEBUI_URL": address, "OPENAI_API_BASE_URL": provider.url, "ENABLE_PASSWORD_AUTH": "false"}
        settings |= {"WEBUI_ADMIN_EMAIL": "admin@example.com", "WEBUI_ADMIN_PASSWORD": PASSWORD}
        settings |= {"OPENID_PROVIDER_URL": issuer + discovery, "OAUTH_CLIENT_ID": "chat", "OAUTH_CLIENT_SECRET": "s"}
        settings |= {"ENABLE_OAUTH_SIGNUP": "true", "DEFAULT_USER_ROLE": "user"}
        start_nginx(stack, tmp_path, port, stack.enter_context(serving_quickly(tmp_path / "data", **settings)).url)

        page, failed = stack.enter_context(chromium.new_context()).new_page(), []
        # The mock's page asks another site for its style sheet.
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        page.on("pageerror", lambda error: failed.append(str(error)))
        page.on(
            "response", lambda answer: answer.status >= 400 and f":{port}/" in answer.url and failed.append(answer.url)
        )
        page.goto(address)
        page.get_by_role("link", name="Continue with SSO").click()
        page.get_by_placeholder("sub").fill("guest")
        page.keyboard.press("Enter")
        expect(page.get_by_text("What shall we work on, Guest?")).to_be_visible()
        page.locator("#composer input[type=file]").set_input_files(
            {"name": "a.txt", "mimeType": "text/plain", "buffer": b"soup"}
        )
        expect(page.get_by_label("Remove a.txt")).to_be_visible()
        expect(finished(say(page, "hello"))).to_contain_text("fine")
        expect(page).to_have_url(re.compile(rf"{address}/c/"))
        page.reload()
        expect(page.locator(".reply")).to_contain_text("fine")

        page.get_by_role("link", name="Settings").click()
        page.get_by_role("button", name="Make a key").dblclick(delay=100)
        expect(page.get_by_label("New key")).to_be_visible()
        page.reload()
        expect(page.locator("#keys .row")).to_have_count(1)
        page.get_by_role("button", name="Sign out").dblclick()
        expect(page).to_have_url(f"{address}/login")
        assert failed == []
