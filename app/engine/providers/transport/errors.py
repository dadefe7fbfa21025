"""The failures of an HTTP exchange. Each message is a clause, to follow the name of who was asked."""

from app.errors import PenstockError


class TransportError(PenstockError):
    pass


class HungUp(TransportError):
    def __init__(self) -> None:
        super().__init__("hung up before the answer was complete")
