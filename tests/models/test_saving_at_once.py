"""Two admins who work on one model at the same time."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.models import ModelSettings
from tests.support.forms import shown_on
from tests.support.people import words

pytestmark = pytest.mark.database

EDIT = "/admin/models/edit?id=helper"


@pytest.fixture
def other(admin):
    admin.set_model("helper", "big")
    return admin.add("Other", "admin")


def opened_form(person):
    return shown_on(person.get(EDIT).text) | {"name": "helper", "base_model_id": "big", "audience": "all"}


def test_forms_that_were_open_side_by_side_both_count_or_the_second_is_told(site, admin, other):
    form = opened_form(admin)
    admin.post(EDIT, form | {"system": "Be kind."}).raise_for_status()
    other.post(EDIT, form | {"temperature": "0.5"}).raise_for_status()
    assert "Somebody else has just changed this" in words(other.post(EDIT, form | {"system": "Be rude."}).text)
    assert site[ModelSettings].get("helper").params == {"system": "Be kind.", "temperature": 0.5}


def test_a_write_that_begins_while_another_is_under_way_is_kept(site, admin, other, monkeypatch):
    admin.install("f", "class Filter: ...", "-is_global")
    writes = [
        (admin, EDIT, opened_form(admin) | {"system": "Be kind."}),
        (other, "/admin/models/access?id=helper", {"on": "on"}),
        (admin.add("Third", "admin"), "/admin/plugins/function/f/models?model=helper", {"on": "on"}),
    ]
    # Each has read the settings before any of them writes.
    settings, all_have_read = site[ModelSettings], threading.Barrier(len(writes), timeout=15)
    with monkeypatch.context() as patch, ThreadPoolExecutor(len(writes)) as pool:
        patch.setattr(settings, "form_of", lambda id, read=settings.form_of: (read(id), all_have_read.wait())[0])
        list(pool.map(lambda write: write[0].post(*write[1:]).raise_for_status(), writes))
    now = settings.form_of("helper")
    assert (now["params"], now["audience"], now["meta"]["filterIds"]) == ({"system": "Be kind."}, [], ["f"])
