"""How long somebody's short reply takes on the page while another person does something heavy.

`python -m benchmarks.bystander`, or with the names of some cases. Each case has a new server.
"""

import contextlib
import io
import json
import os
import socket
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from PIL import Image

from benchmarks.common import penstock
from tests.support.people import Person
from tests.support.server import worker_of

Case = Callable[[Person, contextlib.ExitStack], object]
CITATION = "{'type': 'citation', 'data': {'source': {'name': str(n)}, 'document': ['x' * 1000], 'metadata': [{}]}}"


def reply_of(*lines: str, times: int = 1) -> Case:
    def case(person: Person, _: object) -> None:
        body = "".join(f"\n        {line}" for line in lines)
        person.install("p", f"class Pipe:\n    async def pipe(self, body, __event_emitter__):{body}")
        for _time in range(times):
            assert "Retry" in person.send(model="p").finish().html
        time.sleep(3 * (times > 1))

    return case


def text_of(expression: str) -> Case:
    return reply_of(f"yield {expression}", "await asyncio.sleep(2)")


def emitting(event: str, count: int) -> Case:
    return reply_of(f"for n in range({count}): await __event_emitter__({event}); await asyncio.sleep(0.02)")


def photos(person: Person, _: object) -> None:
    Image.frombytes("RGB", (2400, 1800), os.urandom(2400 * 1800 * 3)).save(photo := io.BytesIO(), "JPEG", quality=92)
    person.install("p", "class Pipe:\n    def pipe(self, body): return 'seen'")
    ids = [person.upload(f"{number}.jpg", photo.getvalue())["id"] for number in range(10)]
    reply = person.send(model="p", file_ids=ids).finish()
    for _time in range(30):
        reply = person.send("x", "p", after=reply).finish()


def connect(person: Person, stack: contextlib.ExitStack, request: str) -> socket.socket:
    address = ("127.0.0.1", urlsplit(str(person.api.base_url)).port or 0)
    (client := stack.enter_context(socket.create_connection(address))).sendall(request.encode())
    return client


def never_reading(person: Person, stack: contextlib.ExitStack) -> None:
    person.install("p", "class Pipe:\n    def pipe(self, body):\n        while True: yield 'word '")
    body = json.dumps({"model": "p", "stream": True, "messages": [{"role": "user", "content": "go"}]})
    head = f"Host: localhost\r\nAuthorization: Bearer {person.token}\r\nContent-Length: {len(body)}"
    connect(person, stack, f"POST /api/chat/completions HTTP/1.1\r\n{head}\r\n\r\n{body}")
    time.sleep(10)


def no_bodies(person: Person, stack: contextlib.ExitStack) -> None:
    for _ in range(900):
        connect(person, stack, "POST /api/v1/auths/signin HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
    time.sleep(3)


def reopening(person: Person, stack: contextlib.ExitStack) -> None:
    person.install(
        "p", "class Pipe:\n    async def pipe(self, body):\n        yield 'a'\n        await asyncio.sleep(99)"
    )
    reply, cookie = person.send(model="p"), person.browser.cookies["penstock"]
    for _ in range(900):
        request = f"GET {reply.url}/stream HTTP/1.1\r\nHost: localhost\r\nCookie: penstock={cookie}\r\n\r\n"
        with connect(person, stack, request) as client:
            client.recv(100)


def long_import(person: Person, _: object) -> None:
    messages = [{"id": f"m{n}", "role": ["user", "assistant"][n % 2], "content": f"text {n}"} for n in range(30_000)]
    export = json.dumps([{"id": "long", "title": "Long", "chat": {"messages": messages}}])
    person.post("/settings/import", files={"export": ("chats.json", export)}, timeout=600).raise_for_status()


CASES: dict[str, Case] = {
    "idle": lambda *_: time.sleep(3),
    "table": text_of(r"'|a|b|\n|-|-|\n' + '|one|two|\n' * 10_000"),
    "dollars": text_of(r"'$$a\n\n' * 4000"),
    "sparse-tables": text_of(r"('|a' * 250 + '|\n' + '|-' * 250 + '|\n' + 'a\n' * 250 + '\n') * 8"),
    "photos": photos,
    "never-reading": never_reading,
    "citations": emitting(CITATION, 300),
    "replacing": emitting(r"{'type': 'replace', 'data': {'content': 'Some *words* of text.\n\n' * 5 * n}}", 200),
    "reopening": reopening,
    "no-bodies": no_bodies,
    "import": long_import,
    "late-statuses": reply_of(
        "async def tick():",
        "    while not await asyncio.sleep(0.02):",
        "        await __event_emitter__({'type': 'status', 'data': {'description': str(time.time())}})",
        "self.tasks = [*getattr(self, 'tasks', []), asyncio.create_task(tick())]",
        "return 'done'",
        times=30,
    ),
}


def reply_seconds(person: Person) -> float:
    began = time.perf_counter()
    assert "Retry" in person.send("prose 20 0", "tokens").finish().html
    return time.perf_counter() - began


def measure(case: Case) -> dict[str, float]:
    with penstock() as (server, admin), ThreadPoolExecutor() as pool:
        bystander, worker, times = admin.add("Bystander"), worker_of(server), []
        reply_seconds(bystander), admin.sign_in()
        before = peak = worker.memory_info().rss
        with contextlib.ExitStack() as stack:
            work = pool.submit(case, admin, stack)
            while not work.done():
                times.append(reply_seconds(bystander))
                peak = max(peak, worker.memory_info().rss)
                time.sleep(0.1)
            work.result()
        time.sleep(15)
        figures = {"median_s": statistics.median(times), "worst_s": max(times), "peak_mb": (peak - before) / 2**20}
        return figures | {"kept_mb": (worker.memory_info().rss - before) / 2**20}


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        print(name, json.dumps({key: round(value, 2) for key, value in measure(CASES[name]).items()}), flush=True)
