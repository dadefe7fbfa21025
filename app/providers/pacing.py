"""In a crowd of streams, each reads a little less often and gets several words at a time.

Waking a thread costs more than handling a word does. Hundreds of threads that wake for every word spend their time
waiting for the interpreter, and new turns cannot begin.
"""

import http.client
import io
import time
from typing import Any

from app import crowd

RESTS_A_SECOND = 1600
LONGEST_REST_SECONDS = 0.15
# Time to catch up after a rest, since TLS hands over one record at a time however many are waiting.
AWAKE_SECONDS = 0.02
# The headers and the first words are never held up.
PROMPT_READS = 3


class PacedResponse(http.client.HTTPResponse):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fp = io.BufferedReader(_PacedSocket(self.fp.detach()), 65536)


class _PacedSocket(io.RawIOBase):
    def __init__(self, raw: Any) -> None:
        self._raw = raw
        self._reads = 0
        self._woke_at = 0.0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._reads += 1
        if crowd.size > crowd.CROWD and self._reads > PROMPT_READS and time.monotonic() - self._woke_at > AWAKE_SECONDS:
            time.sleep(min(crowd.size / RESTS_A_SECOND, LONGEST_REST_SECONDS))
            self._woke_at = time.monotonic()
        count: int | None = self._raw.readinto(buffer)
        return count

    def close(self) -> None:
        self._raw.close()
        super().close()
