"""A pipe that is an async generator, on each host: `python -m benchmarks.async_pipe "penstock serve" PATH/peer`."""

import asyncio
import sys
import tempfile

import aiohttp
import launch
from bench import Bench
from host import Host

from benchmarks.common import show

PIPE = """
    class Pipe:
        async def pipe(self, body):
            count, gap_ms = map(int, body["messages"][-1]["content"].split())
            start = time.monotonic()
            for number in range(count):
                await asyncio.sleep(max(start + number * gap_ms / 1000 - time.monotonic(), 0))
                yield f"w{number} "
"""


class PipeBench(Bench):
    async def ask(self, count: int, gap_ms: int = 0, model: str = "generator") -> tuple[float, float]:
        return await super().ask(count, gap_ms, model)


async def measure(server: launch.Server) -> dict[str, object]:
    host = Host.admin(server.url)
    host.install("generator", PIPE)
    headers = {"Authorization": f"Bearer {host.token}"}
    async with aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=0)) as session:
        bench = PipeBench(session, f"{server.url}/api/chat/completions", server.pid)
        await bench.ask(10)
        figures = {
            name: await getattr(bench, name)()
            for name in ("first_word_ms", "turns_per_second", "burst_words_per_second")
        }
        return figures | {"crowd_200": await bench.crowd(200)}


def main(commands: list[str]) -> None:
    with launch.provider() as provider:
        for command in commands:
            with tempfile.TemporaryDirectory() as folder, launch.host(provider, folder, command) as server:
                show({command: asyncio.run(measure(server))})


if __name__ == "__main__":
    main(sys.argv[1:])
