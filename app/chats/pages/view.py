"""Gathers what the chat's templates show, and reads the message box's options. The chat's
routes call it.
"""

import io

from flask import Response, request, send_file
from pydantic import TypeAdapter, ValidationError

from app.accounts import me
from app.base.tables import new_id
from app.base.wiring import current
from app.chats.chats import PAGE_OF_MESSAGES, WHOLE_BRANCH, Chats
from app.chats.composer import choose_model
from app.chats.fragments import ReplyFragments
from app.chats.tables import Chat
from app.engine.json_data import Json
from app.errors import NotFound, PenstockError
from app.files import Files
from app.models import Catalog, ModelOwners, SavedModels, action_buttons, may_use_model

chats = current(Chats)
files = current(Files)
catalog = current(Catalog)

fragments = current(ReplyFragments)
_SWITCHES = TypeAdapter(dict[str, bool], config={"defer_build": True})
_TYPES = {
    "json": "application/json",
    "md": "text/markdown",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}


def thread_of(chat: Chat, last_id: str | None, most: int | None = None) -> Json:
    person, thread = me(), chats.thread(chat, last_id, most)
    file_ids = [file_id for message in thread.messages for file_id in message.file_ids]
    model_ids = {message.model_id for message in (*thread.messages, *thread.compared)}
    return {
        "chat": chat,
        "thread": thread,
        "fragments": fragments,
        "files": {file.id: file for file in files.existing(chat.user_id, file_ids)},
        "actions": {
            name: action_buttons(person.snapshot, person.snapshot[SavedModels].get(name)) for name in model_ids
        },
        "model_names": {name: catalog.name_of(person.snapshot, name) for name in model_ids},
    }


def open_thread(chat: Chat) -> Json:
    """The end of the open branch, from far enough back to show all that the page showed, or that a search has found."""
    found, above = request.args.get("at"), request.values.get("above")
    depth = chats.depth_of(chat, found) if found else 0
    # The page names the message above its first, or none if it shows the chat from its start.
    shown = WHOLE_BRANCH if above == "" else chats.depth_of(chat, above) - 1 if above else 0
    most = max(depth + 1, shown, PAGE_OF_MESSAGES)
    return thread_of(chat, chat.leaf_id, most) | {"found": found, "found_depth": depth}


def download(content: bytes, title: str, suffix: str) -> Response:
    name = "-".join("".join(c if c.isalnum() else " " for c in title)[:80].split()) or "chat"
    return send_file(io.BytesIO(content), _TYPES[suffix], as_attachment=True, download_name=f"{name}.{suffix}")


def composer_of(chat: Chat | None, first_switches: Json | None = None) -> Json:
    wanted, switches = (chat.model_id, chat.switches) if chat else (request.args.get("model", ""), first_switches or {})
    model, models = choose_model(catalog, me(), wanted, switches)
    problems = [] if model else list(catalog.survey(me().snapshot)[1].values())
    shown = {"chat": chat, "models": models, "model": model, "offer": model and model.options, "problems": problems}
    return returned_to(chat) | shown | {"switches": switches}


def returned_to(chat: Chat | None) -> Json:
    returned = chat.returned if chat else {}
    return {
        "returned": returned,
        "attached": files.existing(me().id, returned.get("file_ids", [])),
        "next_id": new_id(),
    }


def submitted_options(*, is_pick: bool = False) -> Json:
    try:
        switches = _SWITCHES.validate_json(request.form.get("switches") or "{}")
    except ValidationError:
        raise PenstockError("The chat's switches could not be read. Reload the page.") from None
    sent = {"session_id": request.form.get("session_id"), "has_all_switches": "has_all_switches" in request.form}
    return sent | {"model": _submitted_model(is_pick), "switches": switches}


def _submitted_model(is_pick: bool) -> str:
    """The model that the page showed, even if its id has gone to another connection's model since."""
    person, form, owners = me(), request.form, me().snapshot[ModelOwners]
    chat_id = (request.view_args or {}).get("chat_id") or form.get("chat_id")
    own_id = chats.get(person, chat_id).model_id if chat_id else ""
    connection_id = form.get("connection_id", "" if is_pick else owners.connection_of(own_id))
    model_id = owners.current_id(form.get("model") or own_id, connection_id)
    if own_id and model_id == own_id and not may_use_model(person, person.snapshot[SavedModels].get(own_id)):
        raise NotFound(f"“{catalog.name_of(person.snapshot, own_id)}” is not open to you. Choose another model.")
    return model_id
