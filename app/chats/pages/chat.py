"""The routes of the chat page itself, its sidebar and its message box."""

from urllib.parse import urlencode

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts import me
from app.base.forms import checked
from app.base.web.responses import DRAWING_POLICY, embedded_page
from app.base.wiring import current
from app.chats.chats import PAGE_OF_CHATS, Chats
from app.chats.composer import offer
from app.chats.exchanges import Options
from app.chats.pages.view import composer_of, open_thread, returned_to, submitted_options
from app.engine.json_data import Json
from app.errors import PenstockError
from app.files import Files
from app.models import Catalog

blueprint = Blueprint("chats", __name__)
chats = current(Chats)
catalog = current(Catalog)
files = current(Files)


@blueprint.get("/")
@blueprint.get("/c/<chat_id>")
def page(chat_id: str | None = None) -> str:
    chat = chats.get(me(), chat_id) if chat_id else None
    thread = open_thread(chat) if chat else {}
    return render_template("chats/page.html", **(composer_of(chat) | thread))


@blueprint.get("/c/<chat_id>/thread")
def thread(chat_id: str) -> ResponseReturnValue:
    """A page that names its last message gets nothing if that is the chat's last too."""
    chat = chats.get(me(), chat_id)
    if chat.leaf_id and chat.leaf_id == request.args.get("unless"):
        return "", 204
    return render_template("chats/_messages.html", **open_thread(chat))


@blueprint.get("/chats")
def older() -> str:
    return render_template("chats/_list.html", before=request.args.get("before", type=float))


@blueprint.app_template_global()
def chat_list(before: float | None) -> Json:
    """For the sidebar of any page."""
    recent = chats.recent(me(), before)
    pinned = [] if before else chats.recent(me(), pinned=True)
    current_id = (request.view_args or {}).get("chat_id") or request.args.get("current")
    return {"recent": recent, "pinned": pinned, "current": current_id, "has_older": len(recent) == PAGE_OF_CHATS}


@blueprint.get("/diagrams")
def diagrams() -> ResponseReturnValue:
    """Mermaid reads what models write, so it runs in a frame that can reach nothing."""
    return render_template("chats/diagrams.html"), {"Content-Security-Policy": DRAWING_POLICY}


@blueprint.get("/preview")
def preview() -> Response:
    """An empty page in the sandbox of embeds, which becomes the code block that the chat page hands it."""
    return embedded_page(render_template("chats/preview.html"))


@blueprint.post("/options")
def set_options() -> ResponseReturnValue:
    """A chat that has no message yet is not stored: its choices travel with the first one."""
    options, chat_id = checked(Options, submitted_options(is_pick=True)), request.form.get("chat_id")
    chat = chats.get(me(), chat_id) if chat_id else None
    model = catalog.find_for(me(), options.model)
    switches = options.switches_of(chat)
    if chat:
        chats.set_options(me(), chat.id, model.id, switches)
    # A reload or Back brings a new chat's draft back, which must not then be addressed to the default model.
    query = {"model": model.id} | {name: request.form[name] for name in ("folder_id",) if name in request.form}
    headers = {} if chat else {"HX-Replace-Url": f"?{urlencode(query)}"}
    return render_template("chats/_picked.html", chat=chat, model=model, offer=offer(me(), model, switches)), headers


@blueprint.post("/attachments")
def attach() -> str:
    if (sent := request.files.get("file")) is None:
        raise PenstockError("Choose a file.")
    return render_template("chats/_attachment.html", file=files.upload(me(), sent.filename or "", sent.stream))


@blueprint.post("/attachments/<file_id>/remove")
def detach(file_id: str) -> ResponseReturnValue:
    files.discard(me(), file_id)
    return "", 204


@blueprint.get("/c/<chat_id>/returned")
def returned(chat_id: str) -> str:
    return render_template("chats/_returned.html", **returned_to(chats.get(me(), chat_id)))
