from flask import Blueprint

from app.http.context import services
from app.http.gate import public
from app.plain import Json

blueprint = Blueprint("health", __name__)


@blueprint.get("/health")
@public
def health() -> Json:
    services.database.revision()
    return {"status": True}
