"""The `penstock` command without the tunings that the variable WITHOUT names. `tuning.py` runs it."""

import os
import sys

from app.cli import main, server
from app.engine import switch_interval
from app.engine.providers.transport import response

# At import, so that it holds in a worker however that is started.
WITHOUT = os.environ["WITHOUT"].split(",")
if "pauses" in WITHOUT:
    response.MANY_TURNS = sys.maxsize
if "switch-interval" in WITHOUT:
    switch_interval.INTERVAL_FOR_EACH = 0
if "yielding" in WITHOUT:
    switch_interval.yield_if_alone = lambda: None
if "batch-scheduling" in WITHOUT:
    server._schedule_as_batch = lambda: None

if __name__ == "__main__":
    main()
