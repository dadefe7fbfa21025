"""Unpacks a zip that is dropped into a knowledge base."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from app.engine.documents.workers import workers
from app.errors import PenstockError, TooLarge
from app.settings import MEGABYTE

MAX_FILES = 2000
MAX_UNPACKED_MB = 500
_CLUTTER = ("__MACOSX", "Thumbs.db", "desktop.ini")


def is_clutter(path: str) -> bool:
    """What operating systems and Office leave in a folder."""
    return any(part.startswith((".", "~$")) or part in _CLUTTER for part in _parts(path))


def unpack(name: str, stream: IO[bytes], max_file_mb: int, seconds: float) -> Iterator[tuple[str, IO[bytes] | str]]:
    """Each file's path, with its content or why there is none. `zipfile` reads no more than a file declares."""
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise PenstockError(f"“{name}” is damaged, or no zip file.") from None
    with archive:
        named = zip(archive.infolist(), _names(archive.infolist(), seconds), strict=True)
        members = {member: path for member, path in named if not (path.endswith(("/", "\\")) or is_clutter(path))}
        if not members:
            raise PenstockError(f"“{name}” holds no files.")
        if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_UNPACKED_MB * MEGABYTE:
            raise TooLarge(f"“{name}” unpacks to more than {MAX_FILES:,} files or {MAX_UNPACKED_MB} MB, the limit.")
        for member, path in zip(
            members, _unpacked_paths(name, [_parts(path) for path in members.values()]), strict=True
        ):
            yield path, _content(archive, member, path, max_file_mb)


def _parts(path: str) -> list[str]:
    return [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def _unpacked_paths(name: str, paths: list[list[str]]) -> list[str]:
    """Loose files get a folder of the zip's name, or those of two zips would replace each other."""
    is_one_folder = all(parts[1:] and parts[0] == paths[0][0] for parts in paths)
    folder = _parts(name)[:-1] if is_one_folder else _parts(name[: -len(".zip")])
    return ["/".join(folder + parts) for parts in paths]


def _names(members: list[zipfile.ZipInfo], seconds: float) -> list[str]:
    """Without saying so, macOS writes them in UTF-8, and Windows in the code page of its language."""
    unmarked = {
        member: member.filename.encode("cp437")
        for member in members
        if not member.flag_bits & 0x800 and member.filename == member.orig_filename
    }
    encoding = "utf-8"
    try:
        (sample := b"\n".join(unmarked.values())).decode()
    except UnicodeError:
        encoding = workers.call("reading.text.code_page_of", sample.hex(), seconds=seconds)
    return [unmarked.get(member, b"").decode(encoding, "replace") or member.filename for member in members]


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: str, max_mb: int) -> IO[bytes] | str:
    if member.flag_bits & 1:
        return f"“{path}” is locked with a password."
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks the other methods without a limit.
        return f"“{path}” is packed with an unusual method. Zip it again with Deflate."
    try:
        with archive.open(member) as file:
            return io.BytesIO(file.read(max_mb * MEGABYTE + 1))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        return f"“{path}” is damaged ({error})."
