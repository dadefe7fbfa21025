import json
from datetime import date

import pytest
from markupsafe import Markup
from pydantic import SecretStr

from app.engine.json_data import from_json, plain_copy, to_json_bytes


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        ({"big": 2**80, "whole": 1.0, "pair": (1, "é")}, {"big": 2**80, "whole": 1.0, "pair": [1, "é"]}),
        ([float("nan"), float("inf")], [None, None]),
        (["\ud83d", float("nan")], ["\ud83d", None]),
        ({None: 1, 2: date(2026, 1, 2)}, {"null": 1, "2": "2026-01-02"}),
        ([SecretStr("key"), Markup("<b>"), {3}], ["**********", "<b>", [3]]),
    ],
)
def test_odd_values_become_strict_json_and_come_back_the_same(value, plain):
    wire = to_json_bytes(value)
    assert [repr(copy) for copy in (plain_copy(value), json.loads(wire), from_json(wire))] == [repr(plain)] * 3
