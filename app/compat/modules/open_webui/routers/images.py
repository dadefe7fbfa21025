import io
import mimetypes
from typing import Any

from app.compat.bridge import person_of, services
from app.compat.lacking import names_of
from app.compat.records import Record
from app.plain import Json
from app.services import images
from app.threads import off_loop

from ..models.files import FileModel, model_of


class CreateImageForm(Record):
    prompt: str
    model: str | None = None
    size: str | None = None
    n: int = 1


GenerateImageForm = CreateImageForm


def get_image_data(data: str, headers: dict[str, str] | None = None, **_: object) -> tuple[bytes, str]:
    return images.read(data, headers)


load_b64_image_data = load_url_image_data = get_image_data


def upload_image(
    request: Any, image_data: bytes, content_type: str, metadata: object = None, user: Any = None, **_: object
) -> tuple[FileModel, str]:
    name = f"generated-image{mimetypes.guess_extension(content_type) or '.png'}"
    file = services().files.upload(
        person_of(user), name, io.BytesIO(image_data), read_text=False, content_type=content_type, limited=False
    )
    return model_of(file), services().files.link(file)["url"]


async def image_generations(request: Any, form_data: CreateImageForm, user: Any = None, **_: object) -> list[Json]:
    def generate() -> list[Json]:
        wanted = form_data.model_dump(include={"prompt", "model", "size", "n"}, exclude_none=True)
        made = images.generate(services().settings, wanted)
        return [{"url": upload_image(request, *image, user=user)[1]} for image in made]

    return await off_loop(generate)


__getattr__, __dir__ = names_of(__name__)
