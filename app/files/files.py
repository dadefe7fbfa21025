"""Stores uploaded files on disk and in the database. Chats, turns and the file routes reach them by owner."""

import hashlib
import mimetypes
import os
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sqlalchemy import bindparam, delete, insert, select, update
from sqlalchemy.orm import Session

from app.accounts import Person
from app.base.database.sessions import Database, after_commit
from app.base.signals import Signals
from app.base.tables import new_id
from app.engine import threads
from app.engine.documents.workers import WorkerFailed, workers
from app.engine.json_data import Json, plain_copy, storable
from app.engine.pipeline.messages import last_of, with_images
from app.errors import Busy, NotFound, PenstockError, TooLarge, Unavailable
from app.files.images import ImageCopies, image_type, is_for_plugins
from app.files.tables import File
from app.settings import MEGABYTE, Settings

MAX_FILES_A_MESSAGE = 50
_FROM_READING = ("error", "places", "warning", "scanned_pages")
_INSERT = insert(File)
_OWN = select(File).filter_by(user_id=bindparam("owner_id")).where(File.id.in_(bindparam("ids")))

# Gets a person's id, and gives the ids of their files that it uses, each with who would keep the file without them.
FileUser = Callable[[Session, str], Mapping[str, str]]


class Files:
    def __init__(self, database: Database, settings: Settings, signals: Signals) -> None:
        self._database, self._settings, self._signals = database, settings, signals
        self._root, self.images = settings.folder(), ImageCopies(settings)
        self._users: list[FileUser] = []
        signals.user_deleting.connect(self._delete_all_of)

    def add_user(self, user: FileUser) -> None:
        """For each feature that keeps files, so that deleting one of its records leaves the files of the others."""
        self._users.append(user)

    def upload(
        self,
        person: Person,
        name: str,
        stream: IO[bytes],
        *,
        read_text: bool = True,
        content_type: str | None = None,
        limited: bool = True,
    ) -> File:
        """A file without text is kept, since a plugin may know what to do with it. Its `data` says why it has none."""
        name, limit = storable(re.split(r"[/\\]", name)[-1]).strip()[-200:] or "file", self._settings.max_upload_mb
        content = stream.read(limit * MEGABYTE + 1 if limited else -1)
        if limited and len(content) > limit * MEGABYTE:
            raise TooLarge(f"“{name}” is larger than {limit} MB, the limit for a file (MAX_UPLOAD_MB).")
        if not content:
            raise PenstockError(f"“{name}” is empty.")
        file_id, image = new_id(), image_type(content)
        meta = {"content_type": image or content_type, "size": len(content), "is_image": image is not None}
        meta["sha256"] = hashlib.sha256(content).hexdigest()
        with self._writing(f"{file_id}_{name[-100:]}", content) as path:
            if not read_text:
                data = {}
            elif image:
                data = self.images.prepare(file_id, name, path)
                meta["is_image"] = "error" not in data
            else:
                data = text_data(name, path, self._settings.read_timeout)
        file = self.add(person.id, file_id, name, path, meta, data)
        facts = {"filename": name, "content_type": file.meta["content_type"]}
        self._signals.announce("file.uploaded", person.profile, file_id, facts)
        return file

    def read_text(self, file: File) -> Json:
        """Reads it anew, and stores and returns its `data`."""
        data = text_data(file.name, self.path_of(file), self._settings.read_timeout)
        with self._database.write() as session:
            if row := session.get(File, file.id):
                row.data = {key: value for key, value in row.data.items() if key not in _FROM_READING} | data
        return data

    def write(self, name: str, content: bytes) -> Path:
        with self._writing(name, content) as path:
            return path

    @contextmanager
    def _writing(self, name: str, content: bytes) -> Iterator[Path]:
        """The block can read the file while that is on its way to the disk. If either fails, the file is removed."""
        path = self._settings.folder("uploads") / re.sub(r"[^\w.-]|^\.", "_", name, flags=re.A)
        try:
            with path.open("wb") as file:
                file.write(content)
                file.flush()
                on_disk = threads.submit(lambda: os.fsync(file.fileno()))
                try:
                    yield path
                finally:
                    on_disk.result()
        except OSError as error:
            path.unlink(missing_ok=True)
            raise Unavailable(f"The file could not be stored: {error.strerror}.") from None
        except Busy:
            path.unlink()
            raise

    def add(self, owner_id: str, file_id: str, name: str, path: Path, meta: Json, data: Json) -> File:
        """Record a file that is on the disk already."""
        content_type = meta.get("content_type") or mimetypes.guess_type(name)[0] or "application/octet-stream"
        meta = {"name": name} | plain_copy(meta) | {"content_type": content_type}
        path = path.relative_to(self._root) if path.is_relative_to(self._root) else path
        row: Json = dict.fromkeys(("created_at", "updated_at"), time.time()) | {"id": file_id, "user_id": owner_id}
        row |= {"name": name, "path": str(path), "meta": meta, "data": plain_copy(data)}
        with self._database.write() as session:
            session.connection().execute(_INSERT, row)
        return File(**row)

    def amend(self, file_id: str, *, data: Json | None = None, meta: Json | None = None) -> None:
        with self._database.write() as session:
            if file := session.get(File, file_id):
                file.data, file.meta = file.data | plain_copy(data or {}), file.meta | plain_copy(meta or {})

    def find(self, **values: str) -> list[File]:
        """Whoever owns them, so this is for plugins, which are trusted."""
        with self._database.read() as session:
            return list(session.scalars(select(File).filter_by(**values)))

    def get(self, person: Person, file_id: str) -> File:
        if not (found := self.existing(person.id, [file_id])):
            raise NotFound("There is no such file.")
        return found[0]

    def existing(self, owner_id: str, file_ids: list[str]) -> list[File]:
        if not file_ids:
            return []
        with self._database.read() as session:
            found = {file.id: file for file in session.scalars(_OWN, {"owner_id": owner_id, "ids": file_ids})}
        return [found[file_id] for file_id in dict.fromkeys(file_ids) if file_id in found]

    def remove(self, file: File, actor: Json | None) -> None:
        with self._database.write() as session:
            session.delete(session.get_one(File, file.id))
        self.path_of(file).unlink(missing_ok=True)
        self.images.delete(file.id)
        self._signals.announce("file.deleted", actor, file.id, {"filename": file.name})

    def path_of(self, file: File) -> Path:
        return self._root / file.path

    def record(self, file: File) -> Json:
        times = {"created_at": int(file.created_at), "updated_at": int(file.updated_at)}
        names = {"id": file.id, "user_id": file.user_id, "filename": file.name, "path": str(self.path_of(file))}
        return names | times | {"meta": plain_copy(file.meta), "data": {"content": ""} | file.data}

    def attachment(self, file: File) -> Json:
        """An item of `__files__`."""
        facts = {"size": file.meta.get("size"), "content_type": file.meta.get("content_type")}
        return {
            "type": "file",
            "id": file.id,
            "name": file.name,
            "url": f"/api/v1/files/{file.id}",
            "file": self.record(file),
        } | facts

    def link(self, file: File) -> Json:
        """An item of a reply's `files`."""
        kind = "image" if str(file.meta.get("content_type")).startswith("image/") else "file"
        return {"type": kind, "id": file.id, "name": file.name, "url": f"/api/v1/files/{file.id}/content"}

    def resolve_client_files(self, person: Person, body: Json) -> None:
        """Rebuild a client's `files`, so that no plugin is handed a path or an id that the client made up."""
        if len(body["files"]) > MAX_FILES_A_MESSAGE:
            raise TooLarge(f"A request may name at most {MAX_FILES_A_MESSAGE} files.")
        attachments, images = [], []
        for item in body["files"]:
            match item:
                case {"content": str(), **rest} if "id" not in rest or not self.find(id=str(rest["id"])):
                    attachments.append(
                        {key: str(item.get(key) or "text") for key in ("type", "name")} | {"content": item["content"]}
                    )
                case {"id": str(file_id)} | {"file": {"id": str(file_id)}}:
                    file = self.get(person, file_id)
                    if file.meta.get("is_image"):
                        images += self.images.data_urls(file)
                    if is_for_plugins(file):
                        asked = {"context": "full"} if item.get("context") == "full" else {}
                        attachments.append(self.attachment(file) | asked)
                case _:
                    raise PenstockError("files: each needs the “id” of an upload, or its text as “content”.")
        body["files"] = attachments
        if images and (message := last_of("user", body["messages"])):
            message["content"] = with_images(message.get("content"), images)

    def discard(self, person: Person, file_id: str) -> None:
        """An upload that was not wanted after all. It stays if a message or a knowledge base has it."""
        file = self.get(person, file_id)
        with self._database.write() as session:
            self.delete_unused(session, person.id, [file.id])

    def delete_unused(self, session: Session, owner_id: str, file_ids: Collection[str]) -> None:
        """Of this person's files. Call it in the transaction that deletes the record which had them."""
        if file_ids:
            session.flush()
            unused = set(file_ids) - set(self._keepers(session, owner_id))
            self._delete(session, {name: path for name, path in _paths(session, owner_id).items() if name in unused})

    def _delete_all_of(self, user_id: str, session: Session) -> None:
        for file_id, keeper_id in self._keepers(session, user_id).items():
            if keeper_id != user_id:
                session.execute(update(File).filter_by(id=file_id, user_id=user_id).values(user_id=keeper_id))
        self._delete(session, _paths(session, user_id))

    def _keepers(self, session: Session, owner_id: str) -> dict[str, str]:
        uses = [use for user in self._users for use in user(session, owner_id).items()]
        return dict(sorted(uses, key=lambda use: use[1] != owner_id))

    def _delete(self, session: Session, paths: dict[str, str]) -> None:
        for file_id in paths:
            session.execute(delete(File).filter_by(id=file_id))

        def unlink() -> None:
            for file_id, path in paths.items():
                (self._root / path).unlink(missing_ok=True)
                self.images.delete(file_id)

        after_commit(session, unlink)


def _paths(session: Session, owner_id: str) -> dict[str, str]:
    return dict(session.execute(select(File.id, File.path).filter_by(user_id=owner_id)).all())


def text_data(name: str, path: Path, seconds: float) -> Json:
    """A file's `data`: its text, or why it has none."""
    try:
        data: Json = workers.call("reading.read_file", name, str(path), seconds=seconds)
    except WorkerFailed as error:
        return {"status": "failed", "error": f"The model cannot read “{name}”: {error}."}
    if data["content"]:
        return {"status": "completed"} | data
    scan = f"“{name}” is a scan: it has no text. A model that takes images can read it, but it cannot be searched."
    return {"status": "failed", "error": scan, "scanned_pages": data["scanned_pages"]}
