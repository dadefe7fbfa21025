"""Runs examples against a source, and says what has changed. Saving and `penstock check` call it."""

from codecs import BOM_UTF8
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from app.engine.json_data import to_json
from app.engine.pipeline.output.answer import Answer
from app.engine.pipeline.tracing.diffs import diff_of
from app.engine.pipeline.tracing.report import by_lines
from app.engine.runtime.errors import LoadError
from app.errors import InvalidFields, PenstockError
from app.settings import Settings
from app.workbench.trial_data import Example, Outcome, Trial
from app.workbench.trials import run_trial

MAX_RESULT_CHARS = 200_000

_FILE = TypeAdapter(list[Example], config={"defer_build": True})


def replay(settings: Settings, trial: Trial) -> list[Example]:
    """The trial's examples, each with the result that it has now. Raises if the source does not load."""
    outcome = run_trial(settings, trial)
    if outcome.has_load_error:
        raise LoadError(outcome.error)
    # If the process died or was cut off, that is the result of all that it did not finish.
    results = outcome.results + [[f"Error: {outcome.error}"]] * len(trial.examples)
    return [old.model_copy(update={"result": result}) for old, result in zip(trial.examples, results, strict=False)]


def changes(before: list[Example], after: list[Example]) -> list[tuple[str, list[str]]]:
    """The name and the diff of each example whose result differs."""
    pairs = zip(before, after, strict=True)
    return [(old.name, diff) for old, new in pairs if (diff := diff_of("\n".join(old.result), "\n".join(new.result)))]


def to_file(examples: list[Example]) -> bytes:
    return _FILE.dump_json(examples, indent=2, exclude_defaults=True) + b"\n"


def read_file(path: Path) -> list[Example]:
    try:
        return _FILE.validate_json(path.read_bytes().removeprefix(BOM_UTF8))
    except ValidationError as error:
        raise PenstockError(f"{path.name} is no list of examples: {InvalidFields.of(error)}") from None


def result_of(outcome: Outcome) -> str:
    """All that a plugin made of one turn. The trial process calls it."""
    answer = Answer.from_json(outcome.answer)
    shown: dict[str, object] = {
        name: outcome.answer[name] for name in ("statuses", "sources", "files", "follow_ups") if name in outcome.answer
    }
    shown |= {
        f"{kind}s": [part.text for part in parts] for kind in ("reasoning", "embed") if (parts := answer.of_kind(kind))
    }
    sections = {
        "The model got": "" if outcome.type == "pipe" else by_lines(outcome.request),
        "The reply": outcome.text,
        "Shown with it": by_lines(to_json(shown, indent=2, ensure_ascii=False)) if shown else "",
        "Error": outcome.error,
    }
    return "\n".join(f"{title}:\n{text}" for title, text in sections.items() if text)[:MAX_RESULT_CHARS]
