from sqlalchemy.exc import OperationalError

from app.base.snapshot import Snapshots
from app.factory import end_replies
from app.replies import ActiveReplies


def test_replies_are_ended_also_while_the_database_is_away(site, monkeypatch):
    def refuse():
        raise OperationalError(None, None, OSError("Connection refused"))

    with monkeypatch.context() as patch:
        patch.setattr(site[Snapshots], "current", refuse)
        end_replies(site.app)
    assert site[ActiveReplies].is_closed
