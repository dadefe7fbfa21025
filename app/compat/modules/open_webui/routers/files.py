from typing import Any

from app.compat.bridge import person_of, services
from app.compat.lacking import names_of

from ..models.files import FileModel, model_of
from ..models.files import Files as Files


def upload_file_handler(
    request: Any = None,
    file: Any = None,
    metadata: object = None,
    process: bool = True,
    process_in_background: bool = False,
    user: Any = None,
    **_: object,
) -> FileModel:
    content_type = getattr(file, "content_type", None)
    stored = services().files.upload(
        person_of(user), file.filename or "", file.file, read_text=process, content_type=content_type, limited=False
    )
    if metadata:
        services().files.amend(stored.id, meta={"data": metadata})
    return model_of(stored)


upload_file = upload_file_handler


def get_file_content_by_id(id: str, user: Any = None, **_: object) -> Any:
    from starlette.responses import FileResponse

    file = services().files.get(person_of(user), id)
    return FileResponse(services().files.path_of(file), media_type=file.meta.get("content_type"), filename=file.name)


__getattr__, __dir__ = names_of(__name__)
