"""The page's path: send, follow the reply as HTML, and fetch it as stored. An argument adds that many filters."""

import asyncio
import re
import statistics
import sys
import time

import aiohttp
import bench
import psutil

from benchmarks.common import penstock, show
from benchmarks.writer import KINDS
from tests.support.server import worker_of

PEOPLE, WORDS, GAP_MS = 100, 1000, 20


async def chat(session: aiohttp.ClientSession, text: str) -> tuple[float, int, int]:
    """Seconds, updates and bytes."""
    start, updates, size = time.perf_counter(), 0, 0
    async with session.post("/messages", data={"text": text, "model": "tokens"}) as response:
        url = re.findall(r'data-url="([^"]+)"', await response.text())[-1]
    async with session.get(f"{url}/stream") as response:
        async for data in response.content.iter_any():
            updates, size = updates + (b'"prose"' in data), size + len(data)
    async with session.get(url) as response:
        stored = await response.read()
    if b"Retry" not in stored or b'role="alert"' in stored:
        raise RuntimeError(stored[-500:])
    return time.perf_counter() - start, updates, size + len(stored)


async def crowd(session: aiohttp.ClientSession) -> dict[str, float]:
    async def person(number: int) -> tuple[float, int, int]:
        await asyncio.sleep(number / PEOPLE)
        return await chat(session, f"prose {WORDS} {GAP_MS}")

    people, waits = asyncio.gather(*map(person, range(PEOPLE))), []
    while not people.done():
        start = time.perf_counter()
        async with session.get("/health"):
            waits.append(time.perf_counter() - start)
        await asyncio.sleep(0.1)
    results = people.result()
    return {
        "p95_slowdown": round(
            statistics.quantiles([seconds for seconds, *_ in results], n=20)[-1] / (WORDS * GAP_MS / 1000), 2
        ),
        "fewest_updates_a_second": round(min(updates / seconds for seconds, updates, _ in results), 1),
        "slowest_health_seconds": round(max(waits), 3),
    }


async def growth(session: aiohttp.ClientSession, worker: psutil.Process, kind: str) -> dict[str, object]:
    """At 500 words a second. Growth of 1.0 is in line with the length."""
    cpu, sizes = [], []
    for words in (2000, 20_000):
        before = sum(worker.cpu_times()[:2])
        sizes.append((await chat(session, f"{kind} {words} 2"))[2])
        cpu.append(round(sum(worker.cpu_times()[:2]) - before, 2))
    return {
        "cpu_seconds": cpu,
        "cpu_growth": round(cpu[1] / cpu[0] / 10, 2),
        "bytes": sizes,
        "bytes_growth": round(sizes[1] / sizes[0] / 10, 2),
    }


async def main(filters: int) -> None:
    with penstock() as (server, admin):
        for number in range(filters):
            admin.install(f"f{number}", bench.FILTER % ("async " if number < 2 else ""))
        browser = admin.add("Member").sign_in()
        headers = {"Cookie": f"penstock={browser.cookies['penstock']}", "X-CSRFToken": browser.headers["X-CSRFToken"]}
        async with aiohttp.ClientSession(
            server.url, headers=headers, connector=aiohttp.TCPConnector(limit=0), raise_for_status=True
        ) as session:
            await chat(session, "prose 200 0")
            show({"crowd": await crowd(session)})
            show({kind: await growth(session, worker_of(server), kind) for kind in KINDS})


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 0))
