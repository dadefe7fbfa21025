"""How many replies are running, and what that means for the interpreter's lock.

A thread that waits for the lock wakes once every switch interval to ask for it. With hundreds waiting, the asking
takes more time than the work, so in a crowd the interval is longer.
"""

import sys
import threading

CROWD = 32
CROWDED_INTERVAL = 0.05

_usual_interval = sys.getswitchinterval()
_lock = threading.Lock()
size = 0


def change(step: int) -> None:
    global size
    with _lock:
        size += step
        sys.setswitchinterval(CROWDED_INTERVAL if size > CROWD else _usual_interval)
