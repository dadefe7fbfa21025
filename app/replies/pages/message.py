"""One message of a chat: following it, changing it, asking again, and what its plugins put into it."""

from flask import Blueprint, Response, current_app, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import me
from app.base.forms import checked
from app.base.tables import new_id
from app.base.web.navigation import go_to
from app.base.web.responses import EventStream, embedded_page
from app.base.wiring import current
from app.chats import UNFINISHED, Chats, Draft, Message, Options, open_thread, submitted_options, thread_of
from app.engine.pipeline.output.answer import Answer
from app.errors import NotFound
from app.files import Files
from app.replies.active import ActiveReplies
from app.replies.reply import frame_of
from app.replies.temporary import PREFIX, unstored_message
from app.turns import client_request

blueprint = Blueprint("replies", __name__, url_prefix="/c/<chat_id>/m/<message_id>")
chats = current(Chats)
files = current(Files)
replies = current(ActiveReplies)


@blueprint.get("")
def show(chat_id: str, message_id: str) -> str:
    thread = thread_of(chats.get(me(), chat_id), message_id, 1)
    if not thread["thread"].messages:
        raise NotFound("There is no such message.")
    return render_template("chats/_messages.html", **thread, appended=True, is_alone=True)


@blueprint.get("/earlier")
def earlier(chat_id: str, message_id: str) -> str:
    message = chats.message(me(), chat_id, message_id)
    return render_template("chats/_messages.html", **thread_of(chats.get(me(), chat_id), message.parent_id))


@blueprint.get("/stream")
def stream(chat_id: str, message_id: str) -> Response:
    message = _message(chat_id, message_id)
    if (reply := replies.find(message)) is None:
        # A reply whose process has ended is about to be marked. An empty stream makes the browser ask again.
        is_orphan = message.state in UNFINISHED or message.is_acting
        return EventStream(iter([b"retry: 1000\n\n" if is_orphan else frame_of([["done"]])]))
    followers, user_id = replies.followers, me().id
    followers.take(user_id)
    response = EventStream(reply.follow(request.args.get("tab")))
    response.call_on_close(lambda: followers.give_back(user_id))
    return response


@blueprint.get("/edit")
def edit_form(chat_id: str, message_id: str) -> str:
    message = chats.message(me(), chat_id, message_id)
    attached = files.existing(me().id, message.file_ids)
    return render_template("chats/_edit.html", message=message, attached=attached, next_id=new_id())


@blueprint.post("/edit")
def edit(chat_id: str, message_id: str) -> str:
    chats.message(me(), chat_id, message_id)
    fields = {"text": request.form.get("text", ""), "message_id": request.form.get("version_id"), "edit_of": message_id}
    kept = {"file_ids": request.form.getlist("file_ids")} if "lists_files" in request.form else {}
    with replies.send(me(), chat_id, checked(Draft, submitted_options() | fields | kept), client_request()):
        return render_template("chats/_messages.html", **open_thread(chats.get(me(), chat_id)))


@blueprint.post("/retry")
def retry(chat_id: str, message_id: str) -> str:
    chats.message(me(), chat_id, message_id)
    replies.retry(me(), chat_id, message_id, checked(Options, submitted_options()), client_request())
    return render_template("chats/_messages.html", **open_thread(chats.get(me(), chat_id)))


@blueprint.post("/choose")
def choose(chat_id: str, message_id: str) -> str:
    chats.choose_version(me(), chat_id, message_id)
    return render_template("chats/_messages.html", **open_thread(chats.get(me(), chat_id)))


@blueprint.post("/keep")
def keep(chat_id: str, message_id: str) -> ResponseReturnValue:
    """One of the replies that stand side by side. The page is loaded anew, since the message box changes model."""
    chats.choose_version(me(), chat_id, message_id)
    return go_to(url_for("chats.page", chat_id=chat_id))


@blueprint.post("/stop")
def stop(chat_id: str, message_id: str) -> ResponseReturnValue:
    if reply := replies.find(_message(chat_id, message_id)):
        reply.stop()
    return "", 204


@blueprint.post("/actions")
def act(chat_id: str, message_id: str) -> ResponseReturnValue:
    replies.act(me(), chat_id, message_id, request.args.get("id", ""), request.form.get("session_id"), client_request())
    return "", 204, {"HX-Trigger": "reply-resumed"}


@blueprint.get("/embeds/<int:part_id>")
def embed(chat_id: str, message_id: str, part_id: int) -> Response:
    reply = replies.find(_message(chat_id, message_id))
    # The stored message is read afterwards, since the reply may end in between.
    html = reply and reply.embed(part_id)
    if not (html := html or Answer.from_json(_message(chat_id, message_id).answer).embed(part_id)):
        raise NotFound("There is no such embed.")
    return embedded_page(html)


@blueprint.post("/questions/<question_id>")
def answer(chat_id: str, message_id: str, question_id: str) -> ResponseReturnValue:
    reply = replies.find(_message(chat_id, message_id))
    if not (reply and reply.settle(question_id, request.form.to_dict())):
        raise NotFound("This question is no longer open.")
    return "", 204


@blueprint.get("/questions/<question_id>")
def script(chat_id: str, message_id: str, question_id: str) -> Response:
    """A plugin's script, once. It has an address of its own because pages run no inline script."""
    reply = replies.find(_message(chat_id, message_id))
    if reply is None or (code := reply.take_script(question_id)) is None:
        raise NotFound("This script has run already.")
    source = f"document.currentScript.run = async () => {{\n{code}\n}};"
    return current_app.response_class(
        source.encode(errors="replace"), mimetype="text/javascript", headers={"Cache-Control": "no-store"}
    )


def _message(chat_id: str, message_id: str) -> Message:
    """Of a stored or a temporary chat."""
    return (unstored_message if chat_id.startswith(PREFIX) else chats.message)(me(), chat_id, message_id)
