"""The one thread that renders and saves all replies in progress."""

import logging
import threading
import time

from app.replies.reply import Reply
from app.services.exchanges import Exchanges

FRAME_SECONDS = 1 / 20
SAVE_SECONDS = 1

log = logging.getLogger(__name__)


class Painter:
    def __init__(self, exchanges: Exchanges) -> None:
        self._exchanges = exchanges
        self._due: set[Reply] = set()
        self._unsaved: set[Reply] = set()
        self._failing: set[Reply] = set()
        self._woken = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="penstock-painter", daemon=True)
        self._thread.start()

    def wake(self, reply: Reply) -> None:
        if reply not in self._due:
            self._due.add(reply)
            self._woken.set()

    def close(self) -> None:
        self._closed = True
        self._woken.set()
        self._thread.join()

    def _run(self) -> None:
        worked, saved_at = 0.0, time.monotonic()
        while not self._closed:
            self._woken.wait(SAVE_SECONDS if self._unsaved or self._failing else None)
            self._woken.clear()
            began = time.monotonic()
            for _ in range(len(self._due)):
                self._paint(self._due.pop(), has_time=worked < FRAME_SECONDS / 2)
            if began - saved_at >= SAVE_SECONDS or self._closed:
                saved_at = began
                self._save()
                for reply in list(self._failing):
                    self._paint(reply, has_time=False)
            worked = time.monotonic() - began
            # Resting as long as it worked leaves the turns at least half of the interpreter.
            time.sleep(max(FRAME_SECONDS - worked, worked))

    def _paint(self, reply: Reply, has_time: bool) -> None:
        try:
            reply.paint(has_time)
        except Exception as error:
            if reply not in self._failing:
                log.exception("A reply could not be shown or saved")
                reply.warn(f"This reply could not be saved ({getattr(error, 'orig', error)}). Penstock keeps trying.")
            self._failing.add(reply)
        else:
            self._failing.discard(reply)
            self._unsaved.add(reply)

    def _save(self) -> None:
        replies = [reply for reply in self._unsaved if reply.unsaved]
        self._unsaved.clear()
        for reply in replies:
            reply.unsaved = False
        try:
            if replies:
                self._exchanges.save_partial([(reply.message, reply.answer) for reply in replies])
        except Exception:
            log.exception("Replies in progress could not be saved")
