"""Memory, threads and open files over twice 10,000 turns, a tenth on the page, and twice 200 reloads of two plugins.

The first half also fills caches and pools.
"""

from concurrent.futures import ThreadPoolExecutor

import bench

from benchmarks.common import penstock, show
from tests.support.server import worker_of

ROUNDS, TURNS, RELOADS = 20, 1000, 20
PIPE = """
    BALLAST = bytearray(b"x" * 1_000_000)
    class Pipe:
        async def pipe(self, body):
            for number in range(20):
                yield f"w{number} "
"""


def main() -> None:
    with penstock() as (server, admin), ThreadPoolExecutor(8) as pool:
        sources, worker, rows = {"f": bench.FILTER % "async ", "p": PIPE}, worker_of(server), []
        for name, source in sources.items():
            admin.install(name, source)

        def turn(number: int) -> None:
            model = "p" if number % 3 else "tokens"
            reply = admin.ask(model, "prose 20 0") if number % 10 else admin.send("prose 20 0", model).finish()
            if len(reply.text) < 60:
                raise RuntimeError(reply.text)

        def note(turns: int) -> None:
            figures = {
                "memory_mb": worker.memory_info().rss >> 20,
                "threads": worker.num_threads(),
                "files": worker.num_fds(),
            }
            rows.append(f"{turns:>6} turns: {figures}")

        for number in range(ROUNDS):
            for reload in range(RELOADS):
                for name, source in sources.items():
                    admin.edit(name, f"{source}    # {number} {reload}").raise_for_status()
                list(pool.map(turn, range(TURNS // RELOADS)))
            note((number + 1) * TURNS)
    show(rows)


if __name__ == "__main__":
    main()
