"""What each setting of the scheduling is worth: Penstock without it, over with all."""

import asyncio
import math
import shlex
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from unittest.mock import patch

import aiohttp
import bench
import launch
from host import Host

from app.engine.providers import transport
from app.engine.providers.client import Provider
from app.engine.stop import Stop, Stopped
from tests.support import provider as scripted

RUNS = 3
TUNINGS = ("pauses", "switch-interval", "yielding", "batch-scheduling")
SILENCE_SECONDS = 5


def main() -> None:
    with launch.provider() as provider:
        runs = [{without: figures_of(provider, without) for without in ("", *TUNINGS)} for _ in range(RUNS)]
    print(f"| Without | {' | '.join(TUNINGS)} |")
    for name in runs[0][""]:
        columns = ([run[without][name] / run[""][name] for run in runs] for without in TUNINGS)
        cells = (f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})" for ratios in columns)
        print(f"| {name} | {' | '.join(cells)} |")
    print(f"Stop frees a silent provider after {seconds_to_stop():.3f} s.")
    with patch.object(transport, "shut", lambda sock: None):
        print(f"Without shutting the socket: {seconds_to_stop():.3f} s, with a time limit of {SILENCE_SECONDS} s.")


def figures_of(provider: launch.Server, without: str) -> dict[str, float]:
    command = f"env WITHOUT={without} {shlex.quote(sys.executable)} -m benchmarks.untuned serve"
    with tempfile.TemporaryDirectory() as data_dir, launch.host(provider, data_dir, command) as server:
        host = Host.admin(server.url)
        for number in range(5):
            host.install(f"f{number}", bench.FILTER % ("async " if number < 2 else ""), everywhere=True)
        try:
            return asyncio.run(measure(server, host))
        except aiohttp.ClientError:
            if without != "switch-interval":
                raise
            # Without it, the worker can freeze and be replaced.
            return defaultdict(lambda: math.inf)


async def measure(server: launch.Server, host: Host) -> dict[str, float]:
    headers = {"Authorization": f"Bearer {host.token}"}
    async with aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=0)) as session:
        client = bench.Bench(session, f"{server.url}/api/chat/completions", server.pid)
        await client.ask(10)
        first_word, before = await client.first_word_ms(), client.cpu()
        await client.burst_words_per_second()
        alone, crowd = client.cpu() - before, await client.crowd(500)
        turns = await client.turns_per_second()
    return {
        "First word, alone": first_word,
        "Time for a turn, with 16 clients": 1 / turns,
        "One stream, CPU a word": alone,
        "500 streams, CPU a word": crowd["cpu_us_per_word"],
        "500 streams, first word": crowd["p95_first_word_ms"],
        "500 streams, slowdown": crowd["p95_slowdown"],
    }


def seconds_to_stop() -> float:
    """From Stop until the call has ended, while the provider has not yet sent its headers."""
    stop, stopped_at = Stop(), []

    def press_stop() -> None:
        server.silent.wait()
        stopped_at.append(time.perf_counter())
        stop.set()

    with scripted.Provider() as server:
        server.will(scripted.SILENCE)
        threading.Thread(target=press_stop).start()
        with suppress(Stopped):
            list(Provider("", "Silent", server.url).complete({"model": "big", "messages": []}, SILENCE_SECONDS, stop))
        return time.perf_counter() - stopped_at[0]


if __name__ == "__main__":
    main()
