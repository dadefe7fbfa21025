"""kill -9 at seeded moments, while people chat, save, index and install, and during a migration."""

import contextlib
import itertools
import os
import random
import re
import signal
import sqlite3
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import launch
import pytest

from tests.support import preloaded
from tests.support.index import Index, needing
from tests.support.people import PASSWORD, Person, connector, until
from tests.support.processes import has_ended
from tests.support.provider import SILENCE
from tests.support.server import serving_quickly, worker_of

RELEASED = Path(__file__).parents[1] / "store/releases/0001.zip"
COUNTER = """
    class Pipe:
        class Valves(BaseModel):
            number: int = 0
        def pipe(self, body):
            for number in range(int(body["messages"][-1]["content"].split()[0])):
                yield f"w{number} "
                time.sleep(0.01)
"""
EAR = """
    class Event:
        def event(self, event):
            if event["resource"] == "system.shutdown":
                with open(%r, "a") as heard: heard.write(event["event"] + " ")
"""


class Team:
    """Each method does one thing and, once that is acknowledged, returns how to see that it is still so."""

    def __init__(self, admin, index):
        self.admin, self.index, self.numbers, self.cut_texts = admin, index, itertools.count(1), []
        self.base = admin.knowledge({})

    def work(self, step, checks):
        with contextlib.suppress(httpx.TransportError):
            while True:
                step(next(self.numbers), checks.append)

    def chat(self, number, acknowledged, length=5):
        text, seen_to_end = f"{length} number {number}", []
        reply = self.admin.send(text, "counter")

        def check():
            (record,) = self.admin.get(f"{reply.chat}/export.json").json()
            if not (messages := record["chat"]["messages"]):
                assert not seen_to_end and f"{text}</textarea>" in self.admin.get(reply.chat).text
                return
            whole, kept = "".join(f"w{n} " for n in range(length)), messages[1]["content"]
            is_cut = "was interrupted" in reply.html
            assert (messages[0]["content"], messages[1]["done"]) == (text, True)
            assert whole.startswith(kept) and not seen_to_end if is_cut else kept == whole
            self.cut_texts += [kept] * is_cut

        acknowledged(check)
        seen_to_end += [operation for operation in reply.operations() if operation == ["done"]]

    def long_chat(self, number, acknowledged):
        self.chat(number, acknowledged, 2000)

    def save(self, number, acknowledged):
        self.admin.edit("counter", f"{COUNTER}    # save {number}").raise_for_status()
        acknowledged(lambda: self.assert_at_least(number, "", r"# save (\d+)"))
        self.admin.call("/api/v1/functions/id/counter/valves/update", {"number": number})
        acknowledged(lambda: self.assert_at_least(number, "/valves", r"(\d+)"))
        file = self.admin.upload("n.txt", b"%d" % number)
        acknowledged(lambda: self.assert_at_least(number, f"/../../../files/{file['id']}/content", r"^(\d+)$"))

    def index_file(self, number, acknowledged):
        file = {"file": (name := f"{number}.txt", f"{'filler words ' * 70}mark{number}x.\n\n".encode() * 5)}
        assert self.admin.post(f"/knowledge/{self.base}/documents", files=file).json()["problems"] == []

        def check():
            assert until(lambda: self.admin.search(self.base, f"mark{number}x", k=9), 60) == [name]

        acknowledged(check)
        time.sleep(0.1)

    def install(self, number, acknowledged):
        self.index.add(name := f"part{number}", f"{number}.0")
        self.admin.call("/api/v1/functions/create", {"id": name, "name": name, "content": needing(name, name)})
        self.admin.call(f"/api/v1/functions/id/{name}/toggle")

        def check():
            assert self.admin.ask(name).text == f"{number}.0"

        acknowledged(check)

    def assert_at_least(self, number, path, pattern):
        text = self.admin.api.get(os.path.normpath(f"/api/v1/functions/id/counter{path}")).text
        assert int(re.search(pattern, text)[1]) >= number


def has_partial_reply(data):
    with contextlib.closing(sqlite3.connect(data / "penstock.db")) as database:
        return database.execute(
            "SELECT 1 FROM message WHERE state IN ('pending', 'streaming') AND content LIKE '%w9 %'"
        ).fetchall()


def check_integrity(data):
    with contextlib.closing(sqlite3.connect(data / "penstock.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []


@pytest.mark.timeout(3600)
def test_nothing_that_was_acknowledged_is_lost(stack, tmp_path, pytestconfig):
    moments, port, data, checks, team = random.Random(0), launch.free_port(), tmp_path / "data", [], None
    last = pytestconfig.getoption("kills")
    index, pool = stack.enter_context(Index(tmp_path / "index")), stack.enter_context(ThreadPoolExecutor(5))
    for kills in range(last + 1):
        with serving_quickly(
            data, port, PIP_OPTIONS=index.options, PIP_FIND_LINKS="", GLOBAL_LOG_LEVEL="ERROR"
        ) as server:
            if team is None:
                limits = httpx.Limits(max_keepalive_connections=0)
                team = Team(Person.first_admin(connector(stack, base_url=server.url, limits=limits)), index)
                team.admin.install("counter", COUNTER)
            while checks:
                checks.pop()()
            check_integrity(data)
            if kills == last:
                with contextlib.closing(sqlite3.connect(data / "penstock.db")) as database:
                    assert set(database.execute("SELECT count(*) FROM passage GROUP BY document")) == {(5,)}
                break
            steps = (team.chat, team.long_chat, team.save, team.index_file, team.install)
            working = [pool.submit(team.work, step, checks) for step in steps]
            # However slow the machine is, one kill comes after a part of a reply has been saved.
            until(lambda first=kills == 0: not first or has_partial_reply(data), 60)
            time.sleep(0.02 + 1.8 * moments.random() ** 2)
        for worker in working:
            worker.result()
    assert any(team.cut_texts), "no reply was cut after some of it had been saved"


def is_being_written(database):
    try:
        database.executescript("BEGIN IMMEDIATE; ROLLBACK")
    except sqlite3.OperationalError:
        return True


@pytest.mark.timeout(3600)
def test_a_migration_that_was_cut_off_has_changed_nothing(stack, tmp_path, pytestconfig):
    moments, cut = random.Random(0), 0
    for number in itertools.count():
        with zipfile.ZipFile(RELEASED) as archive:
            archive.extractall(data := tmp_path / str(number))
        argv, environment = ["penstock", "serve", "--port", launch.free_port()], {"DATA_DIR": data, "DATABASE_URL": ""}
        with contextlib.closing(sqlite3.connect(data / "penstock.db", timeout=0)) as database:
            database.execute("PRAGMA journal_mode = WAL")
            before = database.serialize()
            with preloaded.Process(argv, os.environ | environment, sys.stderr, sys.stderr):
                until(lambda: is_being_written(database) or version_of(database) != "0001", 60)
                time.sleep(0.3 * moments.random() ** 2)
            database.execute("PRAGMA busy_timeout = 15000")
            if version_of(database) == "0001":
                cut += 1
                assert database.serialize() == before
        check_integrity(data)
        if cut > pytestconfig.getoption("kills") // 10:
            break
    with serving_quickly(data) as server:
        connect, account = connector(stack, base_url=server.url), {"email": "member@example.com", "password": PASSWORD}
        member = Person(connect, connect().post("/api/v1/auths/signin", json=account).json())
        assert "notes.txt: the" in member.read("/search?q=the")


def version_of(database):
    with contextlib.suppress(sqlite3.OperationalError):
        return database.execute("SELECT version_num FROM alembic_version").fetchall()[0][0]


def test_sigterm_lets_replies_finish_up_to_the_limit(start, first_admin, stack, provider, tmp_path):
    server = start(SHUTDOWN_TIMEOUT="4")
    admin = first_admin(server)
    admin.install("counter", COUNTER)
    provider.will(["So far", SILENCE])
    endless = admin.send()
    endless.wait_for("So far")
    short = admin.send("100", "counter")
    short.wait_for("w0")
    admin.install("ear", EAR % str(heard := tmp_path / "heard"))
    follower = endless.operations()
    next(follower)
    os.kill(server.pid, signal.SIGTERM)
    assert ["done"] not in list(follower)
    until(lambda: has_ended(server.pid), 30)
    short.person = endless.person = admin.at(connector(stack, base_url=start().url))
    assert (short.text.endswith("w99"), "interrupted" in short.html) == (True, False)
    assert (endless.text, "interrupted" in endless.html) == ("So far", True)
    assert "system.shutdown.started system.shutdown.completed" in heard.read_text()


FORKER = """
    import multiprocessing, signal, threading
    class Pipe:
        def pipe(self, body):
            if body["messages"][-1]["content"] == "stop":
                signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
                return "stopping"
            child = multiprocessing.get_context("fork").Process(target=signal.raise_signal, args=[signal.SIGTERM])
            child.start()
            child.join()
            return "forked"
"""


def test_sigterm_ends_a_worker_whichever_thread_takes_it_but_not_from_a_plugins_fork(start, first_admin, tmp_path):
    server = start(PLUGIN_ISOLATION="auto")
    admin, worker = first_admin(server), worker_of(server)
    admin.install("forker", FORKER)
    admin.install("ear", EAR % str(heard := tmp_path / "heard"))
    assert [admin.send(model="forker").finish().text for _ in range(2)] == ["forked", "forked"]
    assert not heard.exists()
    assert admin.ask("forker", "stop").text == "stopping"
    until(lambda: has_ended(worker.pid), 20)
    assert heard.read_text() == "system.shutdown.started system.shutdown.completed "
