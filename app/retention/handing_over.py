"""Gives one person's chats, files and knowledge bases to another. Other features listen for the signal themselves."""

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from app.chats import Chat, Message
from app.engine.documents.terms import owner_term
from app.files import File
from app.knowledge import KnowledgeBase
from app.ratings.ratings import sign_ratings


def hand_over(user_id: str, heir_id: str, session: Session) -> None:
    sign_ratings(session, user_id)
    # Search finds a chat by a term that stands for its owner.
    old, new, own = owner_term(user_id), owner_term(heir_id), select(Chat.id).filter_by(user_id=user_id)
    execute = session.connection().execute
    execute(update(Message).where(Message.chat_id.in_(own)).values(terms=func.replace(Message.terms, old, new)))
    handed = {"user_id": heir_id, "pinned": False, "terms": func.replace(Chat.terms, old, new)}
    execute(update(Chat).filter_by(user_id=user_id).values(handed))
    execute(update(File).filter_by(user_id=user_id).values(user_id=heir_id))
    for base in session.scalars(select(KnowledgeBase).filter_by(user_id=user_id)):
        base.user_id = heir_id
