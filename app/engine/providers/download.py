"""Downloads one file from an address that an admin or a plugin gave. Plugin imports and
`compat` call it.
"""

import time
from urllib.parse import urljoin, urlsplit

from app.engine.providers import transport
from app.engine.stop import Stop
from app.errors import PenstockError, TooLarge

SECONDS = 30
REDIRECTS = 5


def download(url: str, limit: int, headers: dict[str, str] | None = None) -> tuple[bytes, str]:
    """Its content and its type. The headers are for this address alone, not for where it leads."""
    deadline = time.monotonic() + 2 * SECONDS
    for _ in range(REDIRECTS + 1):
        try:
            if urlsplit(url).scheme not in ("http", "https"):
                raise PenstockError("Enter an address that begins with http:// or https://.")
            with transport.exchange("GET", url, headers or {}, None, SECONDS, Stop()) as response:
                if location := response.redirect:
                    url, headers = urljoin(url, location), None
                    continue
                if response.status != 200:
                    raise PenstockError(f"The address answered {response.status} {response.reason}.")
                content = bytearray()
                while piece := response.read_some():
                    content += piece
                    if len(content) > limit:
                        raise TooLarge(f"The file at this address is larger than {limit >> 20} MB.")
                    if time.monotonic() > deadline:
                        raise PenstockError(f"The address took more than {2 * SECONDS} s.")
                return bytes(content), response.headers.get("content-type", "").partition(";")[0]
        except transport.TransportError as error:
            raise PenstockError(f"The address {error}.") from None
        except ValueError as error:
            raise PenstockError(f"The address cannot be asked: {error}.") from None
    raise PenstockError(f"The address redirects more than {REDIRECTS} times.")
