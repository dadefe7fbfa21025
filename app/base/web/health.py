"""/health and /ready, for load balancers and containers. They check that the database answers."""

from flask import Blueprint

from app.base.database.sessions import Database
from app.base.web.routes import public
from app.base.wiring import current
from app.engine import threads
from app.engine.json_data import Json
from app.errors import Unavailable

WAIT_SECONDS = 5

blueprint = Blueprint("health", __name__)
database = current(Database)


@blueprint.get("/health")
@blueprint.get("/ready")
@public
def health() -> Json:
    try:
        # No setting of the driver ends the wait for a server that is frozen.
        threads.submit(database.revision).result(WAIT_SECONDS)
    except TimeoutError:
        raise Unavailable(f"The database has not answered for {WAIT_SECONDS} s.") from None
    return {"status": True}
