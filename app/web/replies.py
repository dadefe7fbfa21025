"""One message of a chat: following it, asking again, and what its plugins put into it."""

import json

from flask import Blueprint, Response, current_app, render_template, request
from flask.typing import ResponseReturnValue

from app.errors import NotFound, PenstockError
from app.http.context import board, me, services, visit
from app.http.responses import embedded_page, event_stream
from app.pipeline.answer import Answer
from app.pipeline.events import Question
from app.replies.reply import frame_of
from app.services.exchanges import Options
from app.services.forms import checked
from app.web.chat_view import submitted_options, thread_of

blueprint = Blueprint("replies", __name__, url_prefix="/c/<chat_id>/m/<message_id>")


@blueprint.get("")
def show(chat_id: str, message_id: str) -> str:
    message = services.chats.message(me(), chat_id, message_id)
    return render_template(
        "chat/_messages.html", **thread_of(services.chats.get(me(), chat_id), message.id, 1), appended=True
    )


@blueprint.get("/earlier")
def earlier(chat_id: str, message_id: str) -> str:
    message = services.chats.message(me(), chat_id, message_id)
    return render_template("chat/_messages.html", **thread_of(services.chats.get(me(), chat_id), message.parent_id))


@blueprint.get("/stream")
def stream(chat_id: str, message_id: str) -> Response:
    if (reply := board.find(me(), chat_id, message_id)) is None:
        services.chats.message(me(), chat_id, message_id)
        return event_stream(iter([frame_of([["done"]])]))
    followers = board.followers
    followers.take()
    response = event_stream(reply.follow(request.args.get("tab")))
    response.call_on_close(followers.give_back)
    return response


@blueprint.post("/retry")
def retry(chat_id: str, message_id: str) -> str:
    services.chats.message(me(), chat_id, message_id)
    exchange = board.retry(me(), chat_id, message_id, checked(Options, submitted_options()), visit())
    return render_template("chat/_messages.html", **thread_of(exchange.chat, exchange.reply.id))


@blueprint.post("/choose")
def choose(chat_id: str, message_id: str) -> str:
    services.chats.choose_version(me(), chat_id, message_id)
    chat = services.chats.get(me(), chat_id)
    return render_template("chat/_messages.html", **thread_of(chat, chat.leaf_id))


@blueprint.post("/actions")
def act(chat_id: str, message_id: str) -> ResponseReturnValue:
    board.act(me(), chat_id, message_id, request.args.get("id", ""), request.form.get("session_id"), visit())
    return "", 204, {"HX-Trigger": "reply-resumed"}


@blueprint.get("/embeds/<int:part_id>")
def embed(chat_id: str, message_id: str, part_id: int) -> Response:
    message, reply = services.chats.message(me(), chat_id, message_id), board.find(me(), chat_id, message_id)
    answer = reply.answer if reply and reply.ended_at is None else Answer.from_json(message.answer)
    for part in answer.of_kind("embed"):
        if part.id == part_id:
            return embedded_page(part.text)
    raise NotFound("There is no such embed.")


@blueprint.post("/questions/<question_id>")
def answer(chat_id: str, message_id: str, question_id: str) -> ResponseReturnValue:
    reply = board.find(me(), chat_id, message_id)
    if reply is None or (question := reply.question(question_id)) is None:
        raise NotFound("This question is no longer open.")
    question.settle(_answer_to(question))
    return "", 204


@blueprint.get("/questions/<question_id>")
def script(chat_id: str, message_id: str, question_id: str) -> Response:
    """A plugin's script, once. It has an address of its own because pages run no inline script."""
    reply = board.find(me(), chat_id, message_id)
    if reply is None or (question := reply.take_script(question_id)) is None:
        raise NotFound("This script has run already.")
    source = f"document.currentScript.run = async () => {{\n{question.data['code']}\n}};"
    return current_app.response_class(
        source.encode(errors="replace"), mimetype="text/javascript", headers={"Cache-Control": "no-store"}
    )


def _answer_to(question: Question) -> object:
    if question.kind == "execute":
        try:
            return json.loads(request.form.get("result", "null"))
        except (ValueError, RecursionError):
            raise PenstockError("The script's result is not JSON.") from None
    if "cancel" in request.form:
        return False
    return True if question.kind == "confirmation" else request.form.get("value", "").replace("\r\n", "\n")
