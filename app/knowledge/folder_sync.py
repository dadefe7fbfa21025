"""Brings a knowledge base in line with a folder on disk, for `penstock knowledge sync`."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from app.accounts import Accounts, Person
from app.base.forms import checked
from app.errors import Conflict, NotFound, PenstockError
from app.knowledge import access
from app.knowledge.archives import is_clutter
from app.knowledge.bases import BaseForm, Bases
from app.knowledge.documents import Documents, document_name
from app.knowledge.embeddings.indexing import EmbeddingIndexer
from app.knowledge.tables import KnowledgeBase
from app.settings import Settings

Outcome = tuple[Literal["added", "replaced", "removed", "failed"], str]


class FolderSync:
    def __init__(
        self, settings: Settings, accounts: Accounts, bases: Bases, documents: Documents, embeddings: EmbeddingIndexer
    ) -> None:
        self._settings, self._accounts, self._bases = settings, accounts, bases
        self._documents, self._embeddings = documents, embeddings
        # By name, each file's size and time at the last run, so that watching reads only what has changed.
        self._seen: dict[str, tuple[int, int]] | None = None

    def find_or_create(self, name: str, email: str | None) -> tuple[Person, KnowledgeBase]:
        """Among the bases that the person may edit, by name or id."""
        person = self._accounts.first_admin() if email is None else self._person_with(email)
        named = [base for base in access.readable(person) if name in (base.name, base.id)]
        if len(named) > 1:
            raise Conflict(f"Several knowledge bases are named “{name}”. Give an id: {', '.join(b.id for b in named)}.")
        if named:
            return person, access.to_write(person, named[0].id)
        return person, self._bases.create(person, checked(BaseForm, {"name": name}))

    def run(self, person: Person, base: KnowledgeBase, folder: Path) -> Iterator[Outcome]:
        paths = _files_in(folder)
        stamps = {name: (stat.st_size, stat.st_mtime_ns) for name, (_, stat) in paths.items()}
        if stamps == (seen := self._seen):
            return
        stored = self._documents.with_meta(base.id)
        if not paths and any(document.is_synced for document, _ in stored):
            raise PenstockError(f"{folder} is empty, perhaps because its drive is not mounted. Nothing was removed.")
        # One that waits may be left from a run that was killed, and nothing else would read it.
        hashes = {document.name: meta.get("sha256") for document, meta in stored if document.state != "waiting"}
        for name, (path, _) in paths.items():
            if stamps[name] != (seen or {}).get(name):
                yield from self._update(person, base, name, path, hashes)
        for document, _ in stored:
            if document.is_synced and document.name not in paths:
                self._documents.remove(base.id, document.file_id)
                yield "removed", document.name
        self._seen = stamps
        self._embeddings.wait(self._settings.install_timeout)

    def _update(
        self, person: Person, base: KnowledgeBase, name: str, path: Path, hashes: dict[str, str | None]
    ) -> Iterator[Outcome]:
        try:
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == hashes.get(name):
                    return
                file.seek(0)
                document = self._documents.upload(person, base.id, name, file, is_synced=True)
        except NotFound:
            raise
        except (PenstockError, OSError) as error:
            yield "failed", f"{name}: {error}"
        else:
            if document.state == "failed":
                yield "failed", f"{name}: {document.problem}"
            else:
                yield "replaced" if name in hashes else "added", name

    def _person_with(self, email: str) -> Person:
        user = self._accounts.find(email=email.strip().lower())
        if user is None or (person := self._accounts.person(user.id)) is None:
            raise NotFound(f"There is no active account with the email {email}.")
        return person


def _files_in(folder: Path) -> dict[str, tuple[Path, os.stat_result]]:
    """A folder that cannot be read is an error, or its files would count as deleted."""

    def refuse(error: OSError) -> None:
        raise error

    found = {}
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        for path in (Path(parent, name) for name in sorted(names) if not is_clutter(name)):
            if path.is_file():
                found[document_name(path.relative_to(folder).as_posix())] = path, path.stat()
    return found
