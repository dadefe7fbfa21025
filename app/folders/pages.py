"""The list of folders and a folder's own page, on both of which many chats can be moved or deleted at once."""

from contextlib import suppress

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import me
from app.base.database.sessions import Database
from app.base.forms import checked
from app.base.web.edits import merged_form
from app.base.web.navigation import go_to
from app.base.wiring import current
from app.chats import Chat, Chats
from app.engine.json_data import Json
from app.errors import InvalidFields, NotFound, PenstockError
from app.folders.cost import folder_cost
from app.folders.folders import FolderForm, Folders
from app.folders.tables import Folder
from app.knowledge import access
from app.models import Catalog

blueprint = Blueprint("folders", __name__)
catalog = current(Catalog)
chats = current(Chats)
database = current(Database)
folders = current(Folders)

PAGE_OF_CHATS = 100


@blueprint.get("/folders")
def index(problems: dict[str, str] | None = None) -> str:
    return render_template("folders/index.html", **_chat_list(), problems=problems or {})


@blueprint.post("/folders")
def create() -> ResponseReturnValue:
    try:
        folder = folders.save(me(), None, checked(FolderForm, {"name": request.form.get("name", "")}))
    except InvalidFields as error:
        return index(error.problems), 422
    return go_to(url_for(".page", folder_id=folder.id))


@blueprint.get("/folders/<folder_id>")
def page(folder_id: str, problems: dict[str, str] | None = None) -> str:
    folder = folders.get(me(), folder_id)
    shown = {
        "folder": folder,
        "cost": folder_cost(database, catalog, me().snapshot, folder),
        "bases": access.readable(me()),
    }
    return render_template("folders/folder.html", **shown, **_chat_list(folder_id=folder.id), problems=problems or {})


@blueprint.post("/folders/<folder_id>")
def save(folder_id: str) -> ResponseReturnValue:
    folder = folders.get(me(), folder_id)
    try:
        values = merged_form({name: getattr(folder, name) for name in FolderForm.model_fields})
        folders.save(me(), folder_id, checked(FolderForm, values))
    except InvalidFields as error:
        return page(folder_id, error.problems), 422
    return go_to(url_for(".page", folder_id=folder_id), "Saved.")


@blueprint.post("/folders/<folder_id>/delete")
def delete(folder_id: str) -> ResponseReturnValue:
    folders.delete(me(), folder_id)
    return go_to(url_for(".index"), "The folder is deleted. Its chats are kept.")


@blueprint.post("/chats/move")
def move_chats() -> ResponseReturnValue:
    return _done("Moved", folders.move(me(), _ticked(), request.form.get("to") or None))


@blueprint.post("/chats/delete")
def delete_chats() -> ResponseReturnValue:
    deleted = 0
    for chat_id in _ticked():
        with suppress(NotFound):
            chats.delete(me(), chat_id)
            deleted += 1
    return _done("Deleted", deleted)


@blueprint.get("/c/<chat_id>/folder")
def move_dialog(chat_id: str) -> str:
    return render_template("folders/_move.html", chat=chats.get(me(), chat_id))


@blueprint.post("/c/<chat_id>/folder")
def move_chat(chat_id: str) -> ResponseReturnValue:
    folders.move(me(), [chats.get(me(), chat_id).id], request.form.get("to") or None)
    return go_to(url_for("chats.page", chat_id=chat_id), "Moved.")


@blueprint.app_template_global()
def my_folders() -> list[Folder]:
    return folders.find(user_id=me().id)


@blueprint.app_template_global()
def folder_of(chat: Chat | None) -> Folder | None:
    """A chat that has no message yet is not stored, so its folder comes with the request."""
    return folders.of_chat(chat or Chat(user_id=me().id, folder_id=request.values.get("folder_id")))


def _chat_list(**values: str) -> Json:
    skip = min(max(request.args.get("skip", 0, type=int), 0), 10**9)
    found = chats.listed(me(), skip, PAGE_OF_CHATS + 1, **values)
    return {"chats": found[:PAGE_OF_CHATS], "next_skip": skip + PAGE_OF_CHATS if found[PAGE_OF_CHATS:] else None}


def _ticked() -> list[str]:
    if not 0 < len(chat_ids := request.form.getlist("chat_ids")) <= PAGE_OF_CHATS:
        raise PenstockError(f"Tick 1 to {PAGE_OF_CHATS} chats first.")
    return chat_ids


def _done(verb: str, count: int) -> ResponseReturnValue:
    shown = request.form.get("shown_folder")
    return go_to(
        url_for(".page", folder_id=shown) if shown else url_for(".index"), f"{verb} {count} chat{'s' * (count != 1)}."
    )
