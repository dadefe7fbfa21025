"""The blinker signals through which a feature notifies higher features without importing them."""

from blinker import Signal
from msgspec import Struct

from app.engine.json_data import Json


class Announcement(Struct, frozen=True):
    """A change that has been stored, under Open WebUI's name for it, such as `chat.created`."""

    name: str
    # The profile of the person who made the change.
    actor: Json | None = None
    subject_id: str | None = None
    data: Json = {}
    # Left empty, it is the first part of the name.
    subject_type: str = ""


class Signals:
    """One set for each app. Receivers run on the sender's thread, and what they raise reaches the sender."""

    def __init__(self) -> None:
        # Sends an Announcement.
        self.announced = Signal()
        # Sends a user's id, after the commit.
        self.user_deactivated = Signal()
        # Sends a user's id and `session`, inside the transaction that deletes them.
        self.user_deleting = Signal()
        # Sends a user's id, `heir_id` and `session`, inside the transaction that gives their records to the heir.
        self.user_handing_over = Signal()
        # Sends the address of the account, if there is one, and the `reason`.
        self.sign_in_refused = Signal()
        # Sends a chat's id, while its messages are still there.
        self.chat_deleting = Signal()
        # Sends the session in which models get new ids, and those as `new_ids`, by old id.
        self.models_renaming = Signal()
        # Sends a person. Receivers return the API's records of their toolkits that are no plugins.
        self.toolkits_listing = Signal()
        # Sends "connection" or "embeddings", its `subject_id` and the `cause` of a failure, for a call with no trace.
        self.service_called = Signal()
        # Sends the id of a toolkit or a tool server that no model is to bring any more.
        self.toolkit_unbinding = Signal()

    def announce(
        self,
        name: str,
        actor: Json | None = None,
        subject_id: str | None = None,
        data: Json | None = None,
        subject_type: str = "",
    ) -> None:
        self.announced.send(Announcement(name, actor, subject_id, data or {}, subject_type))
