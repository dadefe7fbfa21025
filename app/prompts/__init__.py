"""Saved prompts, which `/` in the message box lists. They may have variables, and may be shared."""

from flask import Flask

from app.accounts import SharedRecords
from app.audit import Recorder
from app.base.database.sessions import Database
from app.base.signals import Signals
from app.base.wiring import lookup, register
from app.prompts import pages
from app.prompts.prompts import KIND, Prompts
from app.prompts.tables import SavedPrompt

__all__ = ["KIND", "Prompts", "SavedPrompt", "install"]


def install(app: Flask) -> None:
    register(app, prompts := Prompts(lookup(app, Database), lookup(app, Signals)))
    lookup(app, SharedRecords).add_kind(KIND, "Saved prompts", prompts.shared_records)
    lookup(app, Recorder).name_from("prompt_id", prompts.find)
    app.register_blueprint(pages.blueprint)
