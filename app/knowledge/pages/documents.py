"""A knowledge base's page: its documents, adding and removing them, its search box, and opening a cited file."""

from contextlib import suppress

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts import me
from app.base.wiring import current
from app.engine.json_data import Json
from app.errors import NotFound, PenstockError
from app.files import file_response
from app.knowledge import access, archives
from app.knowledge.documents import Documents
from app.knowledge.search import Search
from app.settings import Settings

DOCUMENTS_A_PAGE = 100

blueprint = Blueprint("documents", __name__, url_prefix="/knowledge/<base_id>")
documents = current(Documents)
search = current(Search)
settings = current(Settings)


@blueprint.get("")
def page(base_id: str) -> str:
    return render_template("knowledge/base.html", **_listing(base_id))


@blueprint.get("/documents")
def listing(base_id: str) -> str:
    return render_template("knowledge/_documents.html", **_listing(base_id))


@blueprint.post("/documents")
def upload(base_id: str) -> Json:
    """One file or one zip. Answers with what could not be added."""
    access.to_write(me(), base_id)
    if (sent := request.files.get("file")) is None:
        raise PenstockError("Choose a file.")
    name, problems = request.form.get("path") or sent.filename or "", []
    if "/" in name and archives.is_clutter(name):
        return {"problems": []}
    is_zip, limits = name.lower().endswith(".zip"), (settings.max_upload_mb, settings.read_timeout)
    for path, content in archives.unpack(name, sent.stream, *limits) if is_zip else [(name, sent.stream)]:
        try:
            if isinstance(content, str):
                problems.append(content)
            else:
                documents.upload(me(), base_id, path, content)
        except PenstockError as error:
            problems.append(f"{path}: {error}" if "/" in path else str(error))
    return {"problems": problems}


@blueprint.post("/files/<file_id>/remove")
def remove(base_id: str, file_id: str) -> ResponseReturnValue:
    access.to_write(me(), base_id)
    with suppress(NotFound):  # It went in another tab, and this one's list is to catch up.
        documents.remove(base_id, file_id)
    return "", 204, {"HX-Trigger": "documents-changed"}


@blueprint.get("/files/<file_id>")
def open_file(base_id: str, file_id: str) -> Response:
    return file_response(documents.file(access.to_open_files_of(me(), base_id).id, file_id), "")


@blueprint.get("/search")
def find(base_id: str) -> str:
    query = request.args.get("q", "")
    found = search.find(me(), [access.to_read(me(), base_id).id], query, settings.rag_top_k)
    return render_template("knowledge/_found.html", found=found, query=query)


def _listing(base_id: str) -> Json:
    base, name = access.to_read(me(), base_id), request.args.get("name", "")
    return {
        "base": base,
        "may_write": access.may_write(me(), base),
        "counts": documents.counts([base_id])[base_id],
        "documents": documents.listed([base_id], name, 0, DOCUMENTS_A_PAGE),
        "most": DOCUMENTS_A_PAGE,
    }
