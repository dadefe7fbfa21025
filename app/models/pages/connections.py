"""The admin's Connections pages: the list, the form, Test and Delete."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.accounts import me
from app.base.forms import checked
from app.base.signals import Signals
from app.base.web.edits import merged_form, shown_in
from app.base.web.navigation import go_to
from app.base.web.routes import changes_nothing
from app.base.wiring import current
from app.engine.json_data import Json
from app.engine.providers.client import Provider
from app.engine.providers.dialects import DIALECTS, WIRE_FORMATS
from app.errors import InvalidFields
from app.models import dependents
from app.models.catalog import Catalog
from app.models.connections import ConnectionForm, Providers
from app.models.connections.form import HIDDEN_VALUE
from app.models.connections.probe import Finding, Report, probe
from app.models.connections.providers import is_from_environment, stored_address
from app.models.connections.store import Connections
from app.plugins import StoredPlugins
from app.settings import Settings

blueprint = Blueprint("connections", __name__, url_prefix="/admin/connections")
catalog = current(Catalog)
connections = current(Connections)
settings = current(Settings)
signals = current(Signals)


@blueprint.get("")
def index() -> str:
    snapshot = me().snapshot
    models, problems = catalog.survey(snapshot)
    served = {(model.origin.id, model.upstream_id) for model in models}

    def row(provider: Provider) -> Json:
        listed = catalog.listed_by(snapshot, provider)
        hidden = [model.id for model in listed if (provider.id, model.upstream_id) not in served]
        counts = {"count": len(listed) - len(hidden), "hidden": hidden, "problem": problems.get(provider.id)}
        return _facts(provider) | counts

    return render_template("models/connections/index.html", rows=[row(provider) for provider in snapshot[Providers]])


@blueprint.get("/new")
@blueprint.get("/<connection_id>")
def edit(connection_id: str | None = None) -> str:
    provider = _saved(connection_id)
    return _form("edit.html", provider, _inputs(provider) | {"guard_ids": provider.guard_ids}, {})


@blueprint.post("/new")
@blueprint.post("/<connection_id>")
def save(connection_id: str | None = None) -> ResponseReturnValue:
    provider, values = _saved(connection_id), _submitted()
    shown = shown_in(request.form, "guard_ids", list(provider.guard_ids) if values["guard_ids"] else [])
    try:
        if is_from_environment(provider) and "base_url" not in values:
            connections.set_guards(provider.id, values["guard_ids"], shown)
        else:
            merged = merged_form(_inputs(provider)) | {"guard_ids": values["guard_ids"]}
            connections.save(connection_id, checked(ConnectionForm, merged), shown)
    except InvalidFields as error:
        return _form("_form.html", _saved(connection_id), values, error.problems), 422
    return go_to(url_for(".index"), "The connection is saved.")


@blueprint.post("/new/test")
@blueprint.post("/<connection_id>/test")
@changes_nothing
def test(connection_id: str | None = None) -> str:
    """Tests the form as it is typed or, from the list, the connection as it is saved."""
    provider = _saved(connection_id)
    try:
        if "base_url" in request.form or not connection_id:
            form = checked(ConnectionForm, _submitted() | {"name": request.form.get("name") or "New"})
            provider = connections.draft(connection_id, form)
        provider.forget_lessons()
        report = probe(provider, request.form.get("test_model", ""), settings.model_list_timeout)
        if report.findings[0].kind == "success" and provider == _saved(connection_id):
            signals.service_called.send("connection", subject_id=provider.id, cause="")
    except InvalidFields as error:
        report = Report([Finding("error", " ".join(error.problems.values()))])
    return render_template("models/connections/_result.html", report=report, connection_id=connection_id or "new")


@blueprint.post("/<connection_id>/delete")
def delete(connection_id: str) -> ResponseReturnValue:
    connections.delete(connection_id)
    return go_to(url_for(".index"), "The connection is deleted.")


def _saved(connection_id: str | None) -> Provider:
    return connections.get(connection_id) if connection_id else Provider("", "", "")


def _inputs(provider: Provider) -> Json:
    texts = {name: getattr(provider, name) for name in ("name", "prefix", "dialect", "wire_format", "api_version")}
    texts |= {"base_url": stored_address(provider), "model_ids": "\n".join(provider.model_ids)}
    return texts | {"headers": "\n".join(f"{name}: {HIDDEN_VALUE}" for name, _ in provider.headers)}


def _submitted() -> Json:
    return request.form.to_dict() | {"guard_ids": request.form.getlist("guard_ids")}


def _facts(provider: Provider) -> Json:
    dialect, filters = provider.dialect_for(), _filters()
    return {
        "provider": provider,
        "address": stored_address(provider),
        "from_environment": is_from_environment(provider),
        "speaks": f"{dialect.title} · {WIRE_FORMATS[dialect.format]}",
        "guards": {guard_id: filters.get(guard_id) for guard_id in provider.guard_ids},
    }


def _filters() -> Json:
    return {stored.id: stored for stored in me().snapshot[StoredPlugins].values() if stored.type == "filter"}


def _form(template: str, provider: Provider, values: Mapping[str, Any], problems: dict[str, str]) -> str:
    snapshot = me().snapshot
    listed = [m.id for m in catalog.survey(snapshot)[0] if m.origin.id == provider.id] if provider.id else []
    page = {"values": values, "problems": problems, "dialects": DIALECTS, "wire_formats": WIRE_FORMATS}
    page |= {"filters": _filters(), "dependents": dependents.of_connection(snapshot, provider, listed)}
    return render_template(f"models/connections/{template}", **_facts(provider), **page, stored=_inputs(provider))
