"""Penstock as its own process, as people run it."""

import os
import sys

import launch


def serving(data_dir, port=None, **environment):
    port = port or launch.free_port()
    argv = [sys.executable, "-c", "from app.cli import main; main()", "serve", "--port", str(port)]
    return launch.running(argv, port, "/health", env=os.environ | {"DATA_DIR": str(data_dir)} | environment)
