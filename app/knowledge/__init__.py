"""Knowledge bases: the team's documents, their index, and searching them for a turn."""

from flask import Flask

from app.accounts import Accounts, SharedRecords
from app.audit import Recorder
from app.base.database.sessions import Database
from app.base.jobs import Jobs
from app.base.signals import Signals
from app.base.snapshot import Snapshots
from app.base.wiring import lookup, register
from app.files import Files
from app.knowledge import access, api
from app.knowledge.bases import BaseForm, Bases
from app.knowledge.documents import Documents
from app.knowledge.embeddings import api as embeddings_api
from app.knowledge.embeddings.embedders import Embedders
from app.knowledge.embeddings.indexing import EmbeddingIndexer
from app.knowledge.embeddings.search import EmbeddingSearch
from app.knowledge.folder_sync import FolderSync
from app.knowledge.for_turns import Knowledge
from app.knowledge.indexing import Indexer
from app.knowledge.pages import bases as base_pages
from app.knowledge.pages import documents as document_pages
from app.knowledge.pages import embeddings as embedding_pages
from app.knowledge.search import Search
from app.knowledge.tables import Document, KnowledgeBase, SavedBases
from app.models import ModelSettings
from app.plugins import Installs
from app.settings import Settings
from app.spending import Meter

__all__ = [
    "BaseForm",
    "Bases",
    "Document",
    "Documents",
    "Embedders",
    "EmbeddingIndexer",
    "FolderSync",
    "Indexer",
    "Knowledge",
    "KnowledgeBase",
    "SavedBases",
    "Search",
    "access",
    "install",
]


def install(app: Flask) -> None:
    settings, database, files = lookup(app, Settings), lookup(app, Database), lookup(app, Files)
    snapshots, jobs = lookup(app, Snapshots), lookup(app, Jobs)
    snapshots.add_part(SavedBases, SavedBases)
    embedders = Embedders(settings, lookup(app, Installs), lookup(app, Meter), lookup(app, Signals))
    embedding_indexer = EmbeddingIndexer(settings, database, snapshots, jobs, lookup(app, Accounts), embedders)
    indexer = Indexer(settings, database, jobs, files, embedding_indexer)
    documents, search = Documents(database, files, indexer), Search(database, EmbeddingSearch(database, embedders))
    bases = Bases(database, files, lookup(app, ModelSettings), lookup(app, Signals))
    register(
        app, embedders, embedding_indexer, indexer, documents, search, bases, Knowledge(settings, search, documents)
    )
    register(app, FolderSync(settings, lookup(app, Accounts), bases, documents, embedding_indexer))
    lookup(app, SharedRecords).add_kind(access.KIND, "Knowledge bases", access.shared_bases)
    lookup(app, Recorder).name_from("base_id", lambda base_id: snapshots.current()[SavedBases].get(base_id))
    for routes in (api, embeddings_api, base_pages, document_pages, embedding_pages):
        app.register_blueprint(routes.blueprint)
