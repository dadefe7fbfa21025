"""What the routes that save a source share: the editor, Import and the gallery.

A save can take several requests: an install may come first, and a refusal may offer to go on. What the admin has chosen
on the way travels in the form field `choices`, as a query string.
"""

import hashlib
from urllib.parse import parse_qsl

from flask import render_template, request
from flask.typing import ResponseReturnValue

from app.base.wiring import current
from app.engine.json_data import Json
from app.engine.runtime.loaded import Key
from app.errors import Conflict, InvalidFields
from app.plugins.installs import Installs
from app.plugins.plugins import Plugins
from app.plugins.sources import EditConflict, ExamplesChanged, MissingPackages, PluginForm

plugins = current(Plugins)
installs = current(Installs)


class StaleEditor(Conflict):
    def __init__(self, message: str, **seen: str) -> None:
        super().__init__(message)
        # What the form would say if it had been opened now.
        self.seen = seen


def choices() -> dict[str, str]:
    return dict(parse_qsl(["", *request.form.getlist("choices")][-1]))


def safeguards(source: str) -> Json:
    """The values of a PluginForm that keep a working version from being replaced unasked."""
    is_accepted = choices().get("accepted") == _short_digest(source)
    return {"needs_its_packages": "anyway" not in choices(), "examples": "accept" if is_accepted else "check"}


def installing(key: Key, form: PluginForm) -> ResponseReturnValue | None:
    """If the source needs packages, begin to install them and show how that goes. A plain form waits instead."""
    if form.install_id or "HX-Request" not in request.headers:
        return None
    if (install_id := plugins.sources.begin_install(key, form.content)) is None:
        return None
    progress = installs.progress(install_id)
    progress.warnings = None
    return render_template("plugins/_install.html", progress=progress, choices=choices()), 202


def refusal(error: Exception, source: str = "") -> Json:
    """What `plugins/_problems.html` shows of an error, with the button that goes on all the same, if there is one."""
    shown: Json = {"problems": error.problems if isinstance(error, InvalidFields) else {"content": str(error)}}
    if isinstance(error, EditConflict):
        shown |= {"is_conflict": True, "go_on": ("Save mine over it", choices() | {"version": error.version})}
    elif isinstance(error, StaleEditor):
        shown["go_on"] = "Save mine over it", choices() | error.seen
    elif isinstance(error, MissingPackages):
        shown["go_on"] = "Save anyway", choices() | {"anyway": "on"}
    elif isinstance(error, ExamplesChanged):
        # For this source alone: after another edit its changes are shown anew.
        accepted = choices() | {"accepted": _short_digest(source)}
        shown |= {"changes": error.changes, "go_on": ("Accept the changes and save", accepted)}
    return shown | {"line": getattr(error, "line", None)}


def _short_digest(source: str) -> str:
    return hashlib.sha256(source.encode(errors="replace")).hexdigest()[:16]
