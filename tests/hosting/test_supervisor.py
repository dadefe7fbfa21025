"""A plugin in the server takes the worker down once at most."""

import contextlib
import os
import signal

import httpx
import launch
import psutil
import pytest

from tests.support import daemons
from tests.support.people import Person, connector, until
from tests.support.processes import has_ended, pid_of, pipe_that
from tests.support.server import serving_quickly, worker_of


@pytest.fixture
def start(stack, tmp_path):
    return lambda **more: stack.enter_context(serving_quickly(tmp_path / "data", **more))


@pytest.fixture
def first_admin(stack):
    limits = httpx.Limits(max_keepalive_connections=0)
    return lambda server: Person.first_admin(connector(stack, base_url=server.url, limits=limits))


def once_back(ask):
    def attempt():
        with contextlib.suppress(httpx.TransportError):
            return ask()

    return until(attempt, 60)


def test_two_crashes_in_quick_succession_move_both_plugins_and_admins_see_why(start, first_admin):
    admin = first_admin(server := start())
    lines = {"p": "import ctypes; ctypes.string_at(0)", "q": "os._exit(7)", "bystander": "pass"}
    for name, line in lines.items():
        admin.install(name, pipe_that(line))
    for name in "pq":
        with contextlib.suppress(httpx.TransportError):
            admin.ask(name, "go")
        assert once_back(lambda: admin.ask("bystander").text) == str(worker_of(server).pid)
    page = admin.read("/admin/plugins")
    assert "the server crashed (Segmentation fault) at line 8." in page and "exited with status 7 at line 8." in page
    assert "its process crashed" in admin.ask("p", "go").error
    admin.post("/admin/plugins/function/p/process", {"place": "process"})
    assert "the server crashed" not in admin.read("/admin/plugins")


def test_a_request_waits_for_the_worker_that_takes_over(start):
    worker = worker_of(server := start())
    worker.kill()
    until(lambda: has_ended(worker.pid))
    assert httpx.get(f"{server.url}/health", timeout=60, trust_env=False).json() == {"status": True}


@pytest.mark.parametrize(("isolation", "outcome"), [("auto", "now runs in its own"), ("none", "was switched off")])
def test_a_plugin_that_kills_the_worker_while_it_loads_cannot_keep_it_from_starting(
    start, first_admin, tmp_path, isolation, outcome
):
    admin, armed = first_admin(server := start(PLUGIN_ISOLATION=isolation)), tmp_path / "armed"
    admin.install("p", pipe_that("pass") + f"if os.path.exists({str(armed)!r}): os.kill(os.getpid(), 9)")
    armed.touch()
    worker_of(server).kill()
    once_back(lambda: outcome in (page := admin.read("/admin/plugins")) and "was killed while it loaded" in page)


def test_a_source_that_crashes_while_it_is_first_saved_does_so_once(start, first_admin):
    admin, form = first_admin(start()), {"id": "p", "name": "p", "content": "import os\nos.abort()\nclass Pipe: ..."}
    with pytest.raises(httpx.TransportError):
        admin.api.post("/api/v1/functions/create", json=form)
    assert "Its process crashed" in once_back(lambda: admin.api.post("/api/v1/functions/create", json=form).text)


def test_a_worker_that_cannot_reach_redis_is_tried_again(start, first_admin, capfd):
    with daemons.redis(port := launch.free_port()) as url:
        admin = first_admin(server := start(REDIS_URL=url))
    worker_of(server).kill()
    said = []
    until(lambda: said.append(capfd.readouterr().err) or "REDIS_URL cannot be used" in "".join(said), 60)
    with daemons.redis(port):
        assert once_back(lambda: admin.api.get("/ready").status_code) == 200


def test_no_process_outlives_a_server_that_is_killed(start, first_admin):
    admin = first_admin(server := start(PLUGIN_ISOLATION="all"))
    admin.install("p", pipe_that("os.system('setsid sleep 99 &')"))
    admin.ask("p", "go")
    family = [process.pid for process in psutil.Process(server.pid).children(recursive=True)]
    assert pid_of(admin) in family and len(family) >= 4
    os.kill(server.pid, signal.SIGKILL)
    until(lambda: all(map(has_ended, family)))


def test_when_workers_keep_dying_and_no_stack_names_a_plugin_all_plugins_move(start, first_admin, tmp_path):
    admin, armed = first_admin(server := start()), tmp_path / "armed"
    later = f"if os.path.exists({str(armed)!r}): __import__('threading').Timer(0.5, os.abort).start()"
    admin.install("p", pipe_that("pass") + later)
    armed.touch()
    worker_of(server).kill()
    once_back(lambda: "no single plugin could be blamed" in admin.read("/admin/plugins"))
