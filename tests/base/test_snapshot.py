import pytest

from app import close_app, create_app
from app.base.database.sessions import Database
from app.base.snapshot import Snapshots
from app.base.tables import Setting
from app.base.wiring import lookup
from app.errors import Conflict


@pytest.mark.database
def test_a_change_by_a_command_counts_from_its_commit_and_a_refused_one_never(site):
    command = create_app(site.settings, serving=False)
    database, current = lookup(command, Database), site[Snapshots].current
    before = current()
    with pytest.raises(Conflict), database.write() as session:
        session.add(Setting(key="colour", value="red"))
        session.flush()
        raise Conflict("No.")
    assert current() is before
    with database.write() as session:
        session.add(Setting(key="colour", value="teal"))
        session.flush()
        assert current() is before
    assert current().site["colour"] == "teal"
    close_app(command)
