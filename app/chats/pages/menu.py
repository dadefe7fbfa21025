"""The routes of a chat's menu, of the archive and of search."""

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import GROUP, Accounts, Grants, me, read_chosen
from app.base.database.sessions import Database
from app.base.forms import checked
from app.base.web.navigation import go_to, home
from app.base.wiring import current
from app.chats.chats import GRANT_KIND, PAGE_OF_CHATS, ChatChanges, Chats
from app.chats.markdown_export import markdown_of
from app.chats.pages.view import download
from app.chats.records import ChatRecords
from app.chats.search import MOST_CHATS, search
from app.chats.shares import Shares
from app.chats.tables import Chat
from app.engine.json_data import to_json
from app.errors import Conflict, InvalidFields
from app.models import Catalog

blueprint = Blueprint("chat_menu", __name__)
accounts = current(Accounts)
chats = current(Chats)
shares = current(Shares)
chat_records = current(ChatRecords)
catalog = current(Catalog)
database = current(Database)

MOST_FOUND = 200


@blueprint.get("/c/<chat_id>/heading")
def heading(chat_id: str) -> str:
    """The title, the menu and the list of chats, which change together."""
    return render_template("chats/_changed.html", chat=chats.get(me(), chat_id))


@blueprint.get("/c/<chat_id>/<any(rename, prompt):dialog>")
def dialog(chat_id: str, dialog: str) -> str:
    return render_template(f"chats/_{dialog}.html", chat=chats.get(me(), chat_id))


@blueprint.post("/c/<chat_id>")
def change(chat_id: str) -> ResponseReturnValue:
    try:
        chats.change(me(), chat_id, checked(ChatChanges, request.form.to_dict()))
    except InvalidFields as error:
        # The dialog has one field, so its name would only be noise.
        raise InvalidFields({"": " ".join(error.problems.values())}) from None
    return "", 204, {"HX-Trigger": "chat-changed"}


@blueprint.get("/c/<chat_id>/share")
def share_dialog(chat_id: str) -> str:
    chat = chats.get(me(), chat_id)
    with database.read() as session:
        ticked = read_chosen(session, GRANT_KIND, chat.id)
    people = [user for user in accounts.all() if user.id != me().id and (user.is_active or user.id in ticked)]
    return render_template("chats/_share.html", chat=chat, people=people, ticked=ticked)


@blueprint.post("/c/<chat_id>/share")
def share(chat_id: str) -> ResponseReturnValue:
    form = request.form
    if "withdraw" in form:
        shares.withdraw(me(), chat_id)
    elif "only_audience" in form and not chats.get(me(), chat_id).share_id:
        raise Conflict("The link was withdrawn in another tab. Open Share again to make a new one.")
    else:
        known = {user.id for user in accounts.all()} | {GROUP + name for name in me().snapshot[Grants].groups}
        named = sorted(known.intersection(form.getlist("people")))
        # A form that names no audience never widens one.
        if (choice := form.get("audience")) is None and chats.get(me(), chat_id).is_share_limited:
            choice, named = "some", me().snapshot[Grants].chosen(GRANT_KIND, chat_id)
        shares.share(me(), chat_id, named if choice == "some" else None, moves_on="only_audience" not in form)
    return share_dialog(chat_id), {"HX-Trigger": "chat-changed"}


@blueprint.get("/c/<chat_id>/export.<any(md, json):suffix>")
def export(chat_id: str, suffix: str) -> Response:
    person, record = me(), chat_records.record(chats.get(me(), chat_id), reasoning_apart=True)
    if suffix == "json":
        text = to_json([record], ensure_ascii=False, indent=2)
    else:
        text = markdown_of(record, person.name, lambda model_id: catalog.name_of(person.snapshot, model_id))
    return download(text.encode(errors="replace"), record["title"], suffix)


@blueprint.post("/c/<chat_id>/delete")
def delete(chat_id: str) -> ResponseReturnValue:
    chats.delete(me(), chat_id)
    return go_to(home(), "The chat is deleted.")


@blueprint.get("/search")
def find() -> str:
    query, most = request.args.get("q", ""), min(request.args.get("most", MOST_CHATS, type=int), MOST_FOUND)
    hits = search(database, me(), query, max(most, 1))
    more = url_for(".find", q=query, most=most * 4, seen=most) if len(hits) == most < MOST_FOUND else None
    template = "chats/_hits.html" if "HX-Request" in request.headers else "chats/search.html"
    return render_template(template, hits=hits, query=query, more=more, is_cut=len(hits) == MOST_FOUND)


@blueprint.get("/shared")
def shared_with_me() -> str:
    return render_template("chats/received.html")


@blueprint.app_template_global()
def received_chats() -> list[tuple[Chat, str]]:
    return shares.received(me())


@blueprint.get("/archive")
def archive() -> str:
    archived = chats.recent(me(), request.args.get("before", type=float), archived=True)
    return render_template("chats/archive.html", chats=archived, has_more=len(archived) == PAGE_OF_CHATS)
