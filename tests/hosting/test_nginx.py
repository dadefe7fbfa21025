import re
import ssl
import subprocess
from pathlib import Path

import launch

from tests.support.daemons import daemon, is_listening, program
from tests.support.people import PASSWORD, Person, connector
from tests.support.provider import SILENCE

DOCS = Path(__file__).parents[2] / "docs/hosting.md"


def test_the_documented_configuration_carries_sign_in_streams_uploads_and_links(start, stack, tmp_path, provider):
    nginx, port = program("nginx"), launch.free_port()
    account = {"email": "admin@example.com", "password": PASSWORD}
    server = start(
        WEBUI_SESSION_COOKIE_SECURE="true", WEBUI_ADMIN_EMAIL=account["email"], WEBUI_ADMIN_PASSWORD=PASSWORD
    )
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    site = re.search(r"```nginx\n(.*?)```", DOCS.read_text(), re.S)[1]
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "http://127.0.0.1:8080": server.url,
        "/etc/letsencrypt/live/chat.example.com": tmp_path,
    }.items():
        assert theirs in site
        site = site.replace(theirs, str(ours))
    folders = "".join(f"{name}_temp_path {tmp_path};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {site} }}"
    )
    stack.enter_context(daemon([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], lambda: is_listening(port)))

    address = f"https://127.0.0.1:{port}"
    connect = connector(stack, base_url=address, verify=ssl.create_default_context(cafile=tmp_path / "fullchain.pem"))
    admin = Person(connect, connect().post("/api/v1/auths/signin", json=account).json())
    assert [cookie.secure for cookie in admin.sign_in().cookies.jar] == [True]
    provider.will(["Not buffered", SILENCE])
    reply = admin.send(file_ids=admin.upload("big.bin", b"\0" * (20 << 20))["id"])
    reply.wait_for("Not buffered")
    assert f'value="{address}/s/' in admin.post(f"{reply.stop().chat}/share").text
    assert f'value="{address}/join/' in admin.post("/admin/team/invitations").text
    assert connect().get("/settings").headers["Location"] == "/login?next=/settings"
