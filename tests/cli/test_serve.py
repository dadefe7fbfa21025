import os
import socket
import subprocess
import sys
from pathlib import Path

import launch
import pytest

from tests.support.command import penstock

ROOT = Path(__file__).parents[2]


def failure_of(tmp_path, port, **environment):
    argv, environment = (
        [sys.executable, "app.py", "serve", "--port", str(port)],
        os.environ | {"DATA_DIR": str(tmp_path)} | environment,
    )
    result = subprocess.run(argv, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=60, check=False)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
    return result.stderr


def test_a_port_in_use_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        assert "Address already in use" in failure_of(tmp_path, taken.getsockname()[1])


@pytest.mark.parametrize("name", ["PLUGIN_TIMEOUT", "WEBUI_ADMIN_EMAIL"])
def test_a_wrong_setting_is_named(tmp_path, name):
    assert f"Error: {name}: " in failure_of(tmp_path, launch.free_port(), **{name: "soon"})


def test_a_mistyped_address_or_an_unusable_folder_gets_one_line(tmp_path):
    (tmp_path / "blocked/serving.lock").mkdir(parents=True)
    (tmp_path / "file").touch()
    cases = {
        "DATABASE_URL: Give an address such as": {"DATABASE_URL": "sqlite:///chat.db"},
        "DATABASE_URL: Write it as": {"DATABASE_URL": "postgresql://me:hunter2@127.0.0.1:port/chat"},
        "REDIS_URL: Write it as": {"REDIS_URL": "redis://:hunter2@127.0.0.1:port"},
        "Set PACKAGES_DIR": {"PACKAGES_DIR": tmp_path / "file"},
        "serving.lock": {"DATA_DIR": tmp_path / "blocked"},
    }
    for cause, wrong in cases.items():
        status, output = penstock("serve", "--port", launch.free_port(), **{"DATA_DIR": tmp_path / "data"} | wrong)
        assert (status, cause in output, "hunter2" in output) == (1, True, False), output


def test_a_folder_that_another_account_left_behind_does_not_stop_the_start(site):
    # Root can open any file, but not this.
    (site.settings.folder("running") / "left/lock").mkdir(parents=True)
    site.restart()
    assert site.connect().get("/ready").status_code == 200


@pytest.mark.settings(provider_timeout=99_999_999_999, shutdown_timeout="inf")
def test_a_huge_time_limit_is_a_week(site, admin):
    assert (admin.ask().text, site.settings.shutdown_timeout) == ("fine", 7 * 86400)


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "penstock.db").write_text("something else" * 99)
    assert "penstock.db cannot be opened" in failure_of(tmp_path, launch.free_port())


def test_what_the_start_does_not_need_is_not_imported():
    later = {"fastapi", "starlette", "requests", "aiohttp", "httpx", "loguru", "markdown_it", "packaging"}
    later |= {"argon2", "nh3", "wtforms"}
    code = f"import sys, app.cli.worker, app.factory; print(sorted({later} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "[]"
