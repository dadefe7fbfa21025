"""`kill -9` during indexing loses nothing and doubles nothing."""

import contextlib
import io
import sqlite3
import zipfile

import launch

from tests.support.people import Person, connector, until
from tests.support.server import serving_quickly

COUNT = 40


def test_indexing_goes_on_after_a_crash(tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for number in range(COUNT):
            archive.writestr(f"{number}.txt", f"{'filler words ' * 70}mark{number}.\n\n" * 50)
    port = launch.free_port()
    with contextlib.ExitStack() as stack:
        with serving_quickly(tmp_path, port) as server:
            admin = Person.first_admin(connector(stack, base_url=server.url, headers={"Connection": "close"}))
            database = stack.enter_context(contextlib.closing(sqlite3.connect(tmp_path / "penstock.db")))

            def states():
                return dict(database.execute("SELECT state, count(*) FROM document GROUP BY state"))

            base = admin.knowledge({})
            admin.post(f"/knowledge/{base}/documents", files={"file": ("a.zip", packed.getvalue())}).raise_for_status()
            until(lambda: "indexed" in states())
        assert "waiting" in states()
        with serving_quickly(tmp_path, port):
            until(lambda: states() == {"indexed": COUNT}, 60)
            counts = database.execute("SELECT count(*) FROM passage GROUP BY document").fetchall()
            assert (counts, admin.search(base, f"mark{COUNT - 1}")) == ([(50,)] * COUNT, [f"a/{COUNT - 1}.txt"])
