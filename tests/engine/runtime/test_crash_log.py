"""Which plugin the stacks of a dead or frozen process blame."""

import pytest

from app.engine.runtime.crash_log import plugin_frames, without_repeats


def stacks(*modules):
    return "".join(
        f'Stack (most recent call first):\n  File "/run/{name}-x1.py", line {line} in pipe\n'
        for name, line in (module.split(":") for module in modules)
    )


@pytest.mark.parametrize(
    ("samples", "blamed"),
    [
        (["threading:1", "function_busy:8"], [("function_busy", 8)]),
        (["function_busy:8", "threading:1"], [("function_busy", 8)]),
        (["function_busy:8", "function_busy:9", "function_waiting:3"], [("function_busy", 9)]),
        (["markdown:1", "markdown:2", "function_waiting:3"], []),
    ],
)
def test_a_freeze_is_blamed_on_what_most_samples_show(samples, blamed):
    assert plugin_frames(stacks(*samples), was_frozen=True) == blamed


def test_a_crash_is_blamed_on_the_last_stack_whatever_was_slow_before():
    assert plugin_frames(stacks("function_slow:8", "function_slow:8", "tool_crashing:3")) == [("tool_crashing", 3)]


def test_the_log_gets_each_stack_once():
    assert without_repeats(stacks("a:1", "b:2", "a:1")) == stacks("a:1", "b:2")
