"""Converts the files of an imported question into ids of files that its writer owns. `rows.py` calls it."""

import base64
import binascii
import hashlib
import mimetypes
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from app.engine.json_data import Json, storable
from app.files import Files, image_type
from app.moving.reading.fields import derived_id
from app.moving.reading.old_chat import OldMessage


class Attachments(Struct):
    owner_id: str
    owned: set[str]
    # Where to keep what a chat holds inline. Without it, that is left out.
    files: Files | None
    dry_run: bool = False

    def ids_in(self, message: OldMessage, note: Callable[[str], None]) -> list[str]:
        parts = message.content if isinstance(message.content, list) else []
        images = [part["image_url"] for part in parts if isinstance(part, dict) and "image_url" in part]
        found = []
        for item in (item for item in (*message.files, *images) if isinstance(item, dict)):
            name = storable(str(item.get("name") or item.get("type") or "image"))[-200:]
            if file_id := self._named(item) or self._inline(item, name):
                found.append(file_id)
            else:
                note(f"the attachment “{name}” did not come with it.")
        return list(dict.fromkeys(found))

    def _named(self, item: Json) -> str | None:
        """Another person's file and one that does not exist are the same case."""
        in_address = str(item.get("url")).removesuffix("/content").rpartition("/")[2]
        return next((name for name in (str(item.get("id")), in_address) if name in self.owned), None)

    def _inline(self, item: Json, name: str) -> str | None:
        match item:
            case {"url": str(url)} if url.startswith("data:image/"):
                return self._image(url.partition(",")[2])
            case {"file": {"data": {"content": str(text)}}} | {"content": str(text)} if text:
                text = storable(text)
                name = f"{name.removesuffix('.txt')}.txt"
                return self._keep(name, text.encode(), "text/plain", {"status": "completed", "content": text})
        return None

    def _image(self, encoded: str) -> str | None:
        try:
            content = base64.b64decode(encoded.encode("ascii", "replace"))
        except binascii.Error:
            return None
        kind = image_type(content)
        return kind and self._keep(f"image{mimetypes.guess_extension(kind) or ''}", content, kind, {})

    def _keep(self, name: str, content: bytes, content_type: str, data: dict[str, Any]) -> str | None:
        if self.files is None:
            return None
        file_id = derived_id(self.owner_id, name, hashlib.sha256(content).hexdigest())
        if file_id not in self.owned and not self.dry_run:
            meta = {"content_type": content_type, "size": len(content), "is_image": content_type != "text/plain"}
            path = self.files.write(f"{file_id}_{name[-100:]}", content)
            self.files.add(self.owner_id, file_id, name, path, meta, data)
        self.owned.add(file_id)
        return file_id
