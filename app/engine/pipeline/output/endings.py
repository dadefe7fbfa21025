"""The events that carry a whole answer. Every turn and every action ends with Refused or Done."""

from app.engine.pipeline.output.answer import Answer
from app.engine.pipeline.output.events import Event
from app.errors import PenstockError


class Done(Event):
    answer: Answer
    stopped: bool


class Refused(Event):
    """The message never reached a model, or the action failed. There is no error if the sender stopped it."""

    answer: Answer
    error: PenstockError | None


class Released(Event):
    """After Done: a held reply that was stopped has passed its outlets after all."""

    answer: Answer
