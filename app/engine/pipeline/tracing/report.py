"""A finished trace as plain data of bounded size, with its secrets masked."""

import json
from collections.abc import Callable

from app.engine.json_data import Json
from app.engine.pipeline.tracing.diffs import diff_of
from app.engine.pipeline.tracing.trace import MAX_EXAMPLE_CHARS, Step, Trace

MAX_TEXT_CHARS = 200_000
MAX_TRACE_CHARS = 1_000_000

# The keys of a step that only the turn's own person may read.
CONTENT = ("diff", "input", "result", "printed", "whole_problems")

_CHANGING = ("inlet", "request", "stream", "outlet")


def report_of(trace: Trace, left_out: dict[str, str]) -> Json:
    room = MAX_TRACE_CHARS

    def kept(text: str) -> str:
        nonlocal room
        text, limit = trace.mask(text), max(min(room, MAX_TEXT_CHARS), 200)
        room -= min(len(text), limit)
        cut = f"\n[{len(text) - limit:,} characters are left out here.]\n"
        return text if len(text) <= limit else text[: limit // 2] + cut + text[-limit // 2 :]

    steps = [_step(step, trace, kept) for step in trace.steps]
    return {
        "id": trace.id,
        "seconds": trace.seconds,
        "steps": steps,
        "left_out": left_out,
        "is_private": trace.is_private,
        "recording": _recording(trace),
    }


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1000:.{0 if seconds >= 0.01 else 2}f} ms"


def without_content(report: Json) -> Json:
    steps = [{key: value for key, value in step.items() if key not in CONTENT} for step in report["steps"]]
    return report | {"steps": steps, "is_private": True, "recording": None}


def _recording(trace: Trace) -> Json | None:
    """What an example is made from. None if it is not kept, or too long."""
    calls = [step for step in trace.steps if step.kind == "tool" and step.plugin]
    size = len(trace.messages) + sum(map(len, trace.deltas)) + sum(len(step.before) for step in calls)
    if not trace.messages.startswith("[") or size > MAX_EXAMPLE_CHARS:
        return None
    try:
        messages, deltas = (json.loads(trace.mask(text)) for text in (trace.messages, f"[{','.join(trace.deltas)}]"))
    except ValueError:
        return None
    return {
        "model": trace.answered_by or trace.model_id,
        "messages": [{"role": item["role"], "content": item.get("content")} for item in messages],
        "answer": [delta for delta in deltas if delta and "tool_calls" not in delta],
        "calls": [
            {"toolkit": step.plugin.id, "name": step.label, "arguments": trace.mask(step.before)}
            for step in calls
            if step.plugin
        ],
        "button": next((step.label for step in trace.steps if step.kind == "action"), ""),
    }


def _step(step: Step, trace: Trace, kept: Callable[[str], str]) -> Json:
    start, plugin = step.start - trace.start, step.plugin
    is_draft = plugin is not None and plugin.live.key.is_draft
    report: Json = {
        "kind": step.kind,
        "name": " · ".join(filter(None, [plugin.name if plugin else "", "draft" * is_draft, kept(step.label)])),
        "plugin": list(plugin.live.key.published) if plugin else None,
        "start": start,
        "seconds": step.own_seconds(trace.start + trace.seconds),
        "calls": step.calls,
        "problems": [[kept(text) for text in problem[:2]] for problem in step.problems],
        "whole_problems": [[kept(text) for text in problem[2:]] for problem in step.problems if problem[2]],
        "printed": kept("".join(step.printed)),
    }
    if step.kind not in _CHANGING:
        return report | {"input": kept(step.before), "result": kept(step.after)}
    changes = diff_of(by_lines(step.before), by_lines(step.after)) if step.after or step.kind == "stream" else []
    return report | {"diff": kept("\n".join(changes)).splitlines()}


def by_lines(text: str) -> str:
    """JSON in which each line of a message is a line, so that a diff shows just that one."""
    return "\\\\".join(piece.replace("\\n", "\\n\n") for piece in text.split("\\\\"))
