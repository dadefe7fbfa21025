"""Penstock as its own process, as people run it."""

import os

import launch
import psutil

from tests.support.command import PENSTOCK


def serving(data_dir, port=None, arguments=(), **environment):
    port = port or launch.free_port()
    argv = [*PENSTOCK, "serve", "--port", str(port), *arguments]
    return launch.running(
        argv, port, "/health", env=os.environ | {"DATA_DIR": str(data_dir), "DATABASE_URL": ""} | environment
    )


def worker_of(server):
    """Where Python spawns instead of forking, the server has a second child."""
    children = psutil.Process(server.pid).children()
    (worker,) = (child for child in children if "resource_tracker" not in " ".join(child.cmdline()))
    return worker
