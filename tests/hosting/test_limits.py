import io
import subprocess
import sys
import zipfile

import psutil
import pytest

from tests.support.people import until
from tests.support.server import worker_of


@pytest.mark.skipif(sys.platform != "linux", reason="It caps a running process.")
def test_each_limit_refuses_under_a_cap_on_memory_and_time(start, first_admin):
    server = start()
    admin, worker = first_admin(server), worker_of(server)
    worker.rlimit(psutil.RLIMIT_DATA, (1500 << 20,) * 2)
    worker.rlimit(psutil.RLIMIT_CPU, (40, 40))
    admin.install("endless", "class Pipe:\n    def pipe(self, body):\n        while True: yield 'x' * 100_000")
    admin.install(
        "deep", "class Pipe:\n    def pipe(self, body): return '> ' * 100_000 + '[' * 100_000 + '<div>' * 20_000"
    )
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * (120 << 20))

    def created(source):
        return admin.api.post("/api/v1/functions/create", json={"id": "p", "name": "p", "content": source}).text

    answers = {
        "MAX_REQUEST_MB": admin.api.post("/api/chat/completions", content=b" " * (51 << 20)).text,
        "MAX_UPLOAD_MB": admin.api.post("/api/v1/files/", files={"file": ("a.txt", b"x" * (26 << 20))}).text,
        "unpacks to more than": str(admin.upload("a.docx", bomb.getvalue())["data"]),
        "MAX_SOURCE_MB": created("#" * (5 << 20)),
        "too many nested": created("x = " + "(" * 100_000),
        "recursion limit": admin.api.post("/api/chat/completions", content=b"[" * (40 << 20)).text,
        "MAX_REPLY_CHARS": admin.send(model="endless").finish().text[-200:],
    }
    assert {cause: text[:300] for cause, text in answers.items() if cause not in text} == {}
    assert ("Retry" in admin.send(model="deep").finish().html, admin.ask().text) == (True, "fine")


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "data").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], capture_output=True, check=False
    ).returncode:
        pytest.skip("This test mounts a small disk, which takes root.")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_is_named_and_nothing_is_lost(small_disk, start, first_admin, gate):
    admin = first_admin(start())
    admin.install("slow", f"class Pipe:\n    def pipe(self, body):\n        {gate.wait}\n        return 'late ' * 5000")
    earlier, running = admin.send("earlier").finish(), admin.send(model="slow")
    until(gate.reached.exists)
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(b"x" * (9 << 20))
    refusals = [
        admin.post("/messages", {"text": "more " * 5000, "model": "big"}),
        admin.api.post("/api/v1/files/", files={"file": ("a.txt", b"x" * 50_000)}),
        admin.edit("slow", "class Pipe: ..."),
    ]
    assert [(r.status_code, "disk is full" in r.text or "No space left" in r.text) for r in refusals] == [
        (503, True)
    ] * 3
    gate.open()
    running.wait_for("disk is full")
    assert (earlier.text, admin.ask().text) == ("fine", "fine")
    assert [admin.get(f"/admin/{page}").status_code for page in ("team", "traces", "usage")] == [200] * 3
    (small_disk / "filler").unlink()
    assert running.finish().text == ("late " * 5000).strip()
