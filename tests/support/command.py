"""The `penstock` command, as people type it."""

import os
import subprocess
import sys

PENSTOCK = [sys.executable, "-c", "from app.cli import main; main()"]


def penstock(*arguments, input=None, cwd=None, **environment):
    """The exit status, and all that it printed."""
    environment = os.environ | {"DATABASE_URL": ""} | {name: str(value) for name, value in environment.items()}
    result = subprocess.run(
        [*PENSTOCK, *map(str, arguments)],
        input=input,
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "Traceback (most" not in result.stderr, result.stderr
    return result.returncode, result.stdout + result.stderr
