"""Turns a model's settings into the inputs of its form, and back. `pages/models.py` calls it."""

import json
import re

from werkzeug.datastructures import MultiDict

from app.base.forms import checked
from app.base.web.edits import merge_edit, shown_in
from app.engine.json_data import Json
from app.errors import InvalidFields
from app.models.access import BINDINGS
from app.models.model_settings import ModelMeta, ModelParams
from app.models.tables import FALLBACK_KEY, WINDOW_KEY

Inputs = dict[str, list[str]]
_OWN_PARAMS = (*ModelParams.model_fields, "function_calling", "reasoning_effort", "num_ctx", "keep_alive")
_LISTS = (*BINDINGS.values(), "defaultFilterIds")


def inputs_of(values: Json) -> Inputs:
    """By input name, the texts that the form shows for a ModelForm's values."""
    meta, params, audience = values["meta"], values["params"], values["audience"]
    more = {key: value for key, value in params.items() if key not in _OWN_PARAMS}
    texts = {key: values.get(key) for key in ("name", "base_model_id")} | {key: params.get(key) for key in _OWN_PARAMS}
    texts |= {"description": meta.get("description"), "audience": "all" if audience is None else "some"}
    texts |= {key: meta.get(key) for key in (FALLBACK_KEY, WINDOW_KEY)}
    texts["more"] = json.dumps(more, indent=2, ensure_ascii=False) if more else ""
    inputs = {name: ["" if value is None else str(value)] for name, value in texts.items()}
    return inputs | {key: meta.get(key) or [] for key in _LISTS} | {"people": audience or []}


def merge_inputs(stored: Inputs, form: MultiDict[str, str]) -> tuple[Inputs, dict[str, str]]:
    """The stored inputs with those that this form changed, and the conflicts with somebody else's changes."""
    merged: Inputs = {}
    conflicts: dict[str, str] = {}
    for name, now in stored.items():
        submitted = [text.replace("\r\n", "\n") for text in form.getlist(name)]
        submitted = submitted if name in (*_LISTS, "people") else submitted[:1] or [""]
        try:
            merged[name] = merge_edit(name, shown_in(form, name, now), submitted, now)
        except InvalidFields as conflict:
            merged[name] = submitted
            conflicts |= conflict.problems
    return merged, conflicts


def with_inputs(values: Json, inputs: Inputs) -> Json:
    """A ModelForm's values, with all that the form has an input for replaced."""
    text = {name: texts[0] for name, texts in inputs.items() if texts}
    own = {key: text[key] for key in _OWN_PARAMS if text[key].strip()}
    own |= _ollama_params(own)
    meta = values["meta"] | {key: text[key] or None for key in ("description", FALLBACK_KEY, WINDOW_KEY)}
    meta |= {key: inputs[key] for key in _LISTS}
    changed = {
        "name": text["name"],
        "meta": checked(ModelMeta, meta),
        "params": checked(ModelParams, _more_params(text["more"]) | own),
    }
    changed["audience"] = inputs["people"] if text["audience"] == "some" else None
    return values | changed | ({} if values["base_model_id"] is None else {"base_model_id": text["base_model_id"]})


def _more_params(text: str) -> Json:
    try:
        params = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise InvalidFields({"more": f"This is not valid JSON: {error}"}) from None
    if not isinstance(params, dict):
        raise InvalidFields({"more": 'Write a JSON object, such as {"seed": 7}.'})
    return params


def _ollama_params(typed: dict[str, str]) -> Json:
    params: Json = {}
    if (size := typed.get("num_ctx")) is not None:
        if not re.fullmatch(r"[1-9][0-9]{0,8}", size.strip()):
            raise InvalidFields({"num_ctx": "Enter a whole number of tokens, such as 16384."})
        params["num_ctx"] = int(size)
    if (duration := typed.get("keep_alive")) is not None:
        if not re.fullmatch(r"-?([0-9]+|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)", duration.strip()):
            raise InvalidFields({"keep_alive": "Enter a time such as 30m or 2h, or -1 for ever."})
        params["keep_alive"] = duration.strip()
    return params
