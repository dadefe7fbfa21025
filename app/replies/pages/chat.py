"""Sending a message in a chat, and stopping its reply."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import me
from app.base.forms import checked
from app.base.tables import new_id
from app.base.wiring import current
from app.chats import Chats, Draft, composer_of, open_thread, submitted_options, thread_of
from app.engine.json_data import Json
from app.errors import Conflict
from app.folders import Folders
from app.models import Catalog, ModelOwners
from app.replies.active import ActiveReplies
from app.replies.temporary import SWITCHES, TemporaryDraft
from app.turns import client_request

blueprint = Blueprint("sending", __name__)
replies = current(ActiveReplies)
chats = current(Chats)
catalog = current(Catalog)
folders = current(Folders)


@blueprint.post("/messages")
def send() -> ResponseReturnValue:
    draft, chat_id = checked(Draft, _submitted_message()), request.form.get("chat_id") or None
    if not chat_id and draft.folder_id and not folders.find(id=draft.folder_id, user_id=me().id):
        raise Conflict("This folder is gone, with its prompt and knowledge. Reload the page to send without them.")
    with replies.send(me(), chat_id, draft, client_request()) as exchanges:
        chat = exchanges[0].chat if exchanges else chats.get(me(), chat_id or draft.message_id)
        # Another tab may have added to the chat since this one last heard of it. Replies side by side are drawn anew.
        in_step = bool(exchanges) and (draft.after or None) == exchanges[0].question.parent_id
        in_step = in_step and "compared" not in request.form
        thread = thread_of(chat, chat.leaf_id, 2) if in_step else open_thread(chat)
    headers = {"HX-Replace-Url": url_for("chats.page", chat_id=chat.id)} | (
        {} if in_step else {"HX-Reswap": "innerHTML"}
    )
    return render_template("chats/_sent.html", **thread, next_id=new_id(), appended=in_step), headers


@blueprint.get("/temporary")
def temporary_page() -> str:
    return render_template("chats/page.html", **composer_of(None, SWITCHES), is_temporary=True)


@blueprint.post("/temporary")
def send_temporary() -> str:
    own = {name: request.form.get(name, "") for name in ("chat_key", "earlier")}
    draft = checked(TemporaryDraft, _submitted_message() | own | {"message_id": new_id()})
    exchange = replies.send_temporary(me(), draft, client_request())
    model_name = catalog.name_of(me().snapshot, draft.model)
    return render_template("chats/_temporary.html", message=exchange.question, reply=exchange.reply, name=model_name)


@blueprint.post("/c/<chat_id>/stop")
def stop(chat_id: str) -> ResponseReturnValue:
    replies.stop(id=chats.get(me(), chat_id).id)
    return "", 204


def _submitted_message() -> Json:
    form, owners = request.form, me().snapshot[ModelOwners]
    # Each is a connection's id and the id that its model had when the page was drawn.
    others = [value.partition(" ") for value in form.getlist("beside")]
    return submitted_options() | {
        "text": form.get("text", ""),
        "system_prompt": form.get("system_prompt", ""),
        "file_ids": form.getlist("file_ids"),
        "message_id": form.get("message_id") or new_id(),
        "folder_id": form.get("folder_id") or None,
        "after": form.get("after"),
        "other_models": [owners.current_id(model_id, connection_id) for connection_id, _, model_id in others],
    }
