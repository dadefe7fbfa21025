"""The scripted provider, with other words. The last message is "KIND COUNT GAP_MS"."""

import itertools
import re
import sys
from typing import Any

import provider
from aiohttp import web

PROSE = """## A heading for this part

Some **bold** words, some `code` and a [link](https://example.com), in a paragraph that goes on for about as long as
those of a model do. It has a second sentence with *emphasis*, and a third that says little more.

- The first of three points
- The second, which is longer than the first
- The last

```python
def total(rows):
    return sum(row.price * row.count for row in rows)
```

| Name | Size |
|---|---|
| one | 1 |
| two | 2 |

"""
# What each kind begins with, and what it repeats.
KINDS = {
    "prose": ("", PROSE),
    "code": ("```python\n", "total = add(total, row[7])  # so far\n"),
    "table": ("| Name | Size | Note |\n|---|---|---|\n", "| a **name** | 1,200 | some `note` |\n"),
}


def plan(body: dict[str, Any]) -> tuple[list[dict[str, str]], float]:
    kind, count, gap_ms = body["messages"][-1]["content"].split()
    start, repeated = (re.findall(r"\S+\s*", text) for text in KINDS[kind])
    words = itertools.islice(itertools.chain(start, itertools.cycle(repeated)), int(count))
    return [{"content": word} for word in words], float(gap_ms) / 1000


if __name__ == "__main__":
    provider.plan = plan
    app = web.Application(client_max_size=64 << 20)
    app.add_routes([web.get("/v1/models", provider.models), web.post("/v1/chat/completions", provider.completions)])
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), backlog=2048, print=None, access_log=None)
