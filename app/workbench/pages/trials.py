"""The route behind “Try it” in the editor, which runs the unsaved source and shows the outcome."""

import json
from typing import get_args

from flask import Blueprint, Response, render_template, request

from app.accounts import me
from app.base.web.responses import embedded_page
from app.base.web.routes import changes_nothing
from app.base.wiring import current
from app.chats import Message, ReplyFragments, fragment_key
from app.chats.fragments import is_address
from app.engine.json_data import Json
from app.engine.pipeline.output.answer import Answer
from app.engine.runtime.loaded import Key, Kind
from app.errors import PenstockError, TooLarge
from app.plugins import Plugins, StoredPlugin, StoredPlugins, ValveField, ValvesView, fields_of, id_from, values_from
from app.settings import Settings
from app.workbench.trial_data import MAX_MESSAGES, Outcome
from app.workbench.trial_setup import TrialSetup
from app.workbench.trials import run_trial

blueprint = Blueprint("trials", __name__, url_prefix="/admin/plugins")
plugins = current(Plugins)
settings = current(Settings)
fragments, trial_setup = current(ReplyFragments), current(TrialSetup)


@blueprint.post("/try")
@changes_nothing
def run() -> str:
    form, source, saved = request.form, request.form["content"].replace("\r\n", "\n"), None
    try:
        key = Key(plugins.sources.kind_of(source), id_from(form.get("id", "")) or "unsaved")
        if "is_new" in form and plugins.find(key):
            # The valves and examples under that id are another plugin's.
            key = Key(key.kind, "unsaved")
        saved, others = (
            plugins.find(key),
            [Key(kind, id) for kind in get_args(Kind) for id in form.getlist(f"with.{kind}")],
        )
        trial = trial_setup.trial_of(me(), key, form.get("name") or key.id, source, form.get("model", ""), others)
        trial.messages = [text.replace("\r\n", "\n") for text in form.getlist("message") if text] or [""]
        if len(trial.messages) > MAX_MESSAGES:
            raise TooLarge(f"A trial takes up to {MAX_MESSAGES} messages.")
        trial.button = form.get("button", "")
        if "tool" in form:
            tool = json.loads(form["tool"])
            trial.tool, trial.arguments = tool["name"], _arguments(tool)
        outcome = run_trial(settings, trial)
    except (PenstockError, json.JSONDecodeError) as error:
        outcome = Outcome(error=str(error), line=getattr(error, "line", None))
    turns = [(turn, *_shown(turn)) for turn in (*outcome.earlier, outcome)]
    return render_template("workbench/_outcome.html", outcome=outcome, turns=turns, saved=saved)


@blueprint.post("/try/embed")
@changes_nothing
def embed() -> Response:
    return embedded_page(request.form["html"])


def _shown(outcome: Outcome) -> tuple[list[str], list[str]]:
    """The reply as HTML, and the embeds that have no address."""
    parts = [part for part in Answer.from_json(outcome.answer).of_kind("embed") if not is_address(part.text)]
    whole, apart = fragments.whole(Message(answer=outcome.answer)), set(map(fragment_key, parts))
    return [html for name, html in whole.items() if html and name not in apart], [part.text for part in parts]


@blueprint.app_template_global()
def tool_fields(tool: Json) -> list[ValveField]:
    return fields_of(ValvesView(tool["parameters"], {}, {}, {}))


@blueprint.app_template_global()
def trial_companions() -> list[StoredPlugin]:
    return [stored for stored in me().snapshot[StoredPlugins].values() if stored.type in ("filter", "toolkit")]


def _arguments(tool: Json) -> Json:
    fields, required = tool_fields(tool), tool["parameters"]["required"]
    left_off = {field.name: False for field in fields if field.control == "switch" and field.name in required}
    return left_off | values_from(fields, {}, request.form)
