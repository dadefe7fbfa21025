"""What `live.py` is told and gives back at each update. Importing this does not load the Markdown parser."""

from typing import Literal

from msgspec import Struct

# What is long is rendered again once it has grown by this factor.
GROWTH = 1.25

# How much time there is: to render a short block on every update, only when it is due, or for plain text alone. A long
# block waits for "unhurried", which is for a thread that no other reply needs.
Effort = Literal["eager", "due", "none", "unhurried"]


class Change(Struct):
    """Blocks that replace those from `first` on, if any, and then plain text to add."""

    first: int
    blocks: list[str] | None
    tail: str
