import signal
import subprocess
import sys
import threading

import pytest
from sqlalchemy.exc import OperationalError

from app.base.database.sessions import Database
from app.base.jobs import MAX_ATTEMPTS, Jobs
from app.base.tables import Job
from app.errors import PenstockError
from tests.support.people import until

pytestmark = pytest.mark.database

KILLED_IN_A_JOB = """
import os, signal, sys
from flask import Flask
from app.base.database.schema import open_database
from app.base.jobs import Jobs
from app.settings import Settings

def work(payload, report):
    report("half way")
    os.kill(os.getpid(), signal.SIGKILL)

settings = Settings(data_dir=sys.argv[1])
jobs = Jobs(open_database(Flask("app"), settings), settings.folder("running"))
jobs.add_handler("double", work)
jobs.submit("double", "one", {"number": 21})
jobs.wait("one")
"""


def jobs_with(site, handler):
    """As another process of the site has them."""
    jobs = Jobs(site[Database], site.settings.folder("running"))
    jobs.add_handler("double", handler)
    return jobs


def double(payload, report):
    report("done")
    return {"number": payload["number"] * 2}


def row(site):
    """Without `Jobs.get`, which would take the job up by itself."""
    with site[Database].read() as session:
        return session.get_one(Job, "one")


def test_a_job_whose_process_was_killed_is_taken_up_at_the_next_start(site):
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_A_JOB, site.settings.data_dir], check=False)
    assert (killed.returncode, row(site).state) == (-signal.SIGKILL, "running")
    jobs_with(site, double).resume()
    until(lambda: row(site).has_ended)
    assert (row(site).state, row(site).result, row(site).progress) == ("done", {"number": 42}, ["half way", "done"])


def test_a_job_that_keeps_being_interrupted_is_given_up(site):
    with site[Database].write() as session:
        session.add(Job(id="one", kind="double", state="running", payload={"number": 1}, attempts=MAX_ATTEMPTS))
    job = jobs_with(site, double).wait("one", 15)
    assert (job.state, job.error, job.progress) == ("failed", f"It was interrupted {MAX_ATTEMPTS} times.", [])


def test_a_job_goes_on_when_the_database_is_back(site, monkeypatch):
    monkeypatch.setattr("app.base.jobs.HANDOVER_SECONDS", 0)
    failures = [OperationalError(None, None, OSError("Connection refused"))]

    def work(payload, report):
        if failures:
            raise failures.pop()
        return double(payload, report)

    jobs_with(site, work).submit("double", "one", {"number": 21})
    until(lambda: row(site).has_ended)
    assert (row(site).error, row(site).result) == ("", {"number": 42})


def test_a_running_job_is_not_run_beside_itself(site):
    runs, may_end = [], threading.Event()
    first, second = (jobs_with(site, lambda *_: (runs.append(1), may_end.wait(15), {})[-1]) for _ in range(2))
    first.submit("double", "one", {})
    until(lambda: runs)
    second.submit("double", "one", {})
    # A process runs its jobs in order, so it has looked at the first by the time that this one has ended.
    second.add_handler("double", double)
    second.submit("double", "two", {"number": 1})
    second.wait("two", 15)
    assert row(site).state == "running"
    may_end.set()
    assert (second.wait("one", 15).attempts, runs) == (1, [1])


@pytest.mark.parametrize(
    ("error", "told"),
    [(PenstockError("No room."), "No room."), (KeyError("private"), "Penstock could not finish it (KeyError).")],
)
def test_a_failed_job_says_why_and_can_run_anew(site, error, told):
    def work(payload, report):
        if not payload:
            raise error
        return double(payload, report)

    jobs = jobs_with(site, work)
    jobs.submit("double", "one", {})
    assert jobs.wait("one", 15).error == told
    jobs.submit("double", "one", {"number": 2})
    assert (jobs.wait("one", 15).result, row(site).error) == ({"number": 4}, "")
