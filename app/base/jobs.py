"""Background jobs: work that has a row with its state and progress, and is taken up again after a crash.

The process that runs a job holds a lock on a file for it. So a job that has not ended, and whose lock is free, needs
running. Each process runs one job of a kind at a time, and has no thread while there is none.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import delete, select
from sqlalchemy.exc import OperationalError

from app.base.database.sessions import Database
from app.base.tables import Job
from app.engine import threads
from app.engine.json_data import Json
from app.errors import NotFound, PenstockError

MAX_ATTEMPTS = 3
KEPT_LINES = 200
KEPT_DAYS = 7
POLL_SECONDS = 0.05
HANDOVER_SECONDS = 5
_HAS_ENDED = Job.state.in_(("done", "failed"))

# Gets the payload and a function that reports a line of progress, and returns the result. It may be run twice.
Handler = Callable[[Json, Callable[[str], None]], Json]

log = logging.getLogger(__name__)


class Jobs:
    def __init__(self, database: Database, lock_folder: Path) -> None:
        self._database, self._lock_folder = database, lock_folder
        self._handlers: dict[str, Handler] = {}
        # By kind, the ids that this process is to run. The first one is running.
        self._queues: dict[str, list[str]] = {}
        self._lock = threading.Lock()

    def add_handler(self, kind: str, handler: Handler) -> None:
        self._handlers[kind] = handler

    def submit(self, kind: str, job_id: str, payload: Json, *, again: bool = False) -> None:
        """A job with this id that has ended runs anew, and with `again` also one that is running, once it has ended.

        An id is a plain word.
        """
        with self._database.write() as session:
            if (job := session.get(Job, job_id)) is None or job.has_ended or (again and job.state == "running"):
                fresh = Job(id=job_id, kind=kind, state="waiting", payload=payload, attempts=0)
                fresh.progress, fresh.result, fresh.error, fresh.updated_at = [], {}, "", time.time()
                session.merge(fresh)
        self._enqueue(kind, job_id)

    def get(self, job_id: str) -> Job:
        with self._database.read() as session:
            if (job := session.get(Job, job_id)) is None:
                raise NotFound("There is no such job.")
        if not job.has_ended:
            # Its process may have died.
            self._enqueue(job.kind, job.id)
        return job

    def wait(self, job_id: str, timeout: float | None = None) -> Job:
        began = time.monotonic()
        while not (job := self.get(job_id)).has_ended:
            if timeout is not None and time.monotonic() - began > timeout:
                raise TimeoutError
            time.sleep(POLL_SECONDS)
        return job

    def resume(self, *, has_other_workers: bool = False) -> None:
        """Take up what ended processes left, and forget old jobs."""
        with self._database.write() as session:
            session.execute(delete(Job).where(_HAS_ENDED, Job.updated_at < time.time() - KEPT_DAYS * 86400))
        self._take_up()
        if has_other_workers:
            threads.spawn(self._watch)

    def close(self) -> None:
        """Start no more. What has not ended waits for the next start."""
        self._handlers = {}

    @property
    def is_closed(self) -> bool:
        """A long job asks this between its steps."""
        return not self._handlers

    def _watch(self) -> None:
        while not self.is_closed:
            with suppress(OperationalError):
                self._take_up()
            time.sleep(HANDOVER_SECONDS)

    def _take_up(self) -> None:
        with self._database.read() as session:
            left = session.execute(select(Job.kind, Job.id).where(~_HAS_ENDED).order_by(Job.created_at)).all()
        for kind, job_id in left:
            self._enqueue(kind, job_id)

    def _enqueue(self, kind: str, job_id: str) -> None:
        with self._lock:
            if kind not in self._queues:
                self._queues[kind] = [job_id]
                threads.spawn(partial(self._run_queue, kind))
            elif job_id not in self._queues[kind][1:]:
                # Also if it is the first: that run may have ended already.
                self._queues[kind].append(job_id)

    def _run_queue(self, kind: str) -> None:
        queue = self._queues[kind]
        while True:
            try:
                if handler := self._handlers.get(kind):
                    with suppress(Timeout), FileLock(self._lock_folder / f"job-{queue[0]}.lock", blocking=False):
                        self._run(handler, queue[0])
            except OperationalError as error:
                log.error("Job %s waits for the database: %s", queue[0], error.orig)
                time.sleep(HANDOVER_SECONDS)
                continue
            except Exception:
                log.exception("The state of job %s could not be stored", queue[0])
            with self._lock:
                del queue[0]
                if not queue:
                    del self._queues[kind]
                    return

    def _run(self, handler: Handler, job_id: str) -> None:
        with self._database.write() as session:
            if (job := session.get(Job, job_id)) is None or job.has_ended:
                return
            job.state, job.attempts = "running", job.attempts + 1
        try:
            if job.attempts > MAX_ATTEMPTS:
                raise PenstockError(f"It was interrupted {MAX_ATTEMPTS} times.")
            result, error = handler(job.payload, partial(self._report, job_id)), ""
        except (PenstockError, OSError) as failure:
            result, error = {}, str(failure)
        except OperationalError:
            raise
        except Exception as failure:
            log.exception("Job %s failed", job_id)
            result, error = {}, f"Penstock could not finish it ({type(failure).__name__})."
        with self._database.write() as session:
            if (job := session.get_one(Job, job_id)).state == "waiting":
                # It was submitted again meanwhile, perhaps by a process that could not get its lock.
                self._enqueue(job.kind, job_id)
            else:
                job.state, job.result, job.error = "failed" if error else "done", result, error
            job.updated_at = time.time()

    def _report(self, job_id: str, line: str) -> None:
        with suppress(OperationalError), self._database.write() as session:
            job = session.get_one(Job, job_id)
            job.progress = [*job.progress, line][-KEPT_LINES:]
