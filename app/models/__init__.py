"""Connections, the catalog of models, presets, and who may use which model with which plugins."""

from functools import partial

from flask import Flask

from app.accounts import SharedRecords
from app.audit import Recorder
from app.base.database.sessions import Database
from app.base.signals import Signals
from app.base.snapshot import Snapshots
from app.base.vault import Vault
from app.base.wiring import lookup, register
from app.models import access, api
from app.models.absence import Absence
from app.models.access import audience_for, is_open_through_model, may_use_model, toolkits_for
from app.models.catalog import Catalog
from app.models.connections import ConnectionForm, Providers
from app.models.connections.api_configs import config_at, environment_providers, provider_of
from app.models.connections.providers import row_of
from app.models.connections.store import Connections
from app.models.listed import Model, ModelLists
from app.models.model_settings import ModelForm, ModelSettings, preferred
from app.models.owners import OwnerRecorder
from app.models.pages import bindings
from app.models.pages import connections as connection_pages
from app.models.pages import models as model_pages
from app.models.records import action_buttons, record_of, setting_record
from app.models.shared_records import shared_filters, shared_models, shared_toolkits
from app.models.tables import Connection, ModelOwners, ModelSetting, SavedModels
from app.plugins import FILTER_GRANTS, PluginHost, Valves
from app.settings import Settings
from app.tool_servers import SignIns

__all__ = [
    "Absence",
    "Catalog",
    "Connection",
    "ConnectionForm",
    "Connections",
    "Model",
    "ModelForm",
    "ModelOwners",
    "ModelSetting",
    "ModelSettings",
    "Providers",
    "SavedModels",
    "action_buttons",
    "audience_for",
    "config_at",
    "install",
    "is_open_through_model",
    "may_use_model",
    "preferred",
    "provider_of",
    "record_of",
    "row_of",
    "setting_record",
    "toolkits_for",
]


def install(app: Flask) -> None:
    settings, database, vault = lookup(app, Settings), lookup(app, Database), lookup(app, Vault)
    snapshots, signals, limit = lookup(app, Snapshots), lookup(app, Signals), settings.model_list_timeout
    from_environment = environment_providers(settings)
    snapshots.add_part(SavedModels, SavedModels)
    snapshots.add_part(ModelOwners, ModelOwners)
    snapshots.add_part(Providers, lambda session: Providers(session, vault, from_environment))
    catalog = Catalog(ModelLists(lookup(app, PluginHost), limit), OwnerRecorder(database, snapshots), snapshots, limit)
    register(app, catalog, ModelSettings(database, snapshots, catalog, signals))
    register(app, Connections(database, vault, snapshots, catalog, signals, from_environment))
    lookup(app, Valves).is_open_through_model = access.is_open_through_model
    lookup(app, SignIns).may_use = access.may_use_toolkit
    lookup(app, Valves).layers_of = access.valve_layers
    lookup(app, Recorder).name_from("connection_id", lambda wanted: snapshots.current()[Providers].by_id.get(wanted))
    shared = lookup(app, SharedRecords)
    shared.add_kind("model", "Models", partial(shared_models, catalog))
    shared.add_kind("tool", "Toolkits", shared_toolkits)
    shared.add_kind(FILTER_GRANTS, "Filters", shared_filters)
    for routes in (api, model_pages, connection_pages, bindings):
        app.register_blueprint(routes.blueprint)
