"""Saves what admins set for models: presets, access, plugins and the default. Pages and the API
call it.
"""

import time
from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import Audience, Person, read_audience, store_audience
from app.base.database.sessions import Database
from app.base.forms import Name, checked
from app.base.signals import Signals
from app.base.snapshot import Snapshots
from app.base.tables import Setting
from app.engine.json_data import Json
from app.errors import InvalidFields, NotFound
from app.models.access import BINDINGS, audience_for, listed
from app.models.catalog import Catalog
from app.models.dependents import forget_models
from app.models.listed import Model
from app.models.tables import FALLBACK_KEY, FORMER_NAME, ModelOwners, ModelSetting, SavedModels
from app.plugins import StoredPlugin

SiteSetting = Literal["default_model", "title_model", "new_models"]
ModelId = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256)]


class ModelMeta(BaseModel, defer_build=True):
    model_config = ConfigDict(extra="allow")
    description: str | None = None
    filterIds: list[str] | None = None
    defaultFilterIds: list[str] | None = None
    actionIds: list[str] | None = None
    toolIds: list[str] | None = None
    fallbackId: str | None = None
    contextTokens: int | None = Field(None, ge=500)


class ModelParams(BaseModel, defer_build=True):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)
    system: str | None = None
    temperature: float | None = Field(None, ge=0)
    top_p: float | None = Field(None, ge=0, le=1)
    max_tokens: int | None = None

    @field_validator("max_tokens")
    @classmethod
    def _check_max_tokens(cls, count: int | None) -> int | None:
        """To Ollama, -1 is no limit and -2 is the rest of the window."""
        if count is not None and count < 1 and count not in (-1, -2):
            raise ValueError("Enter a number of tokens from 1 up, or leave it empty.")
        return count

    @model_validator(mode="after")
    def _check_other_counts(self) -> Self:
        for name in ("max_completion_tokens", "max_output_tokens", "num_ctx"):
            if isinstance(count := getattr(self, name, None), int | float) and count < 1:
                raise ValueError(f"For {name}, enter a number of tokens from 1 up, or leave it out.")
        return self


class ModelForm(BaseModel, defer_build=True):
    id: ModelId
    name: Name
    base_model_id: ModelId | None = None
    meta: ModelMeta = ModelMeta()
    params: ModelParams = ModelParams()
    is_active: bool = True
    audience: Audience = None


class ModelSettings:
    def __init__(self, database: Database, snapshots: Snapshots, catalog: Catalog, signals: Signals) -> None:
        self._database, self._snapshots, self._catalog, self._signals = database, snapshots, catalog, signals
        signals.toolkit_unbinding.connect(self._unbind_toolkit)

    def get(self, model_id: str) -> ModelSetting:
        if (setting := self._snapshots.current()[SavedModels].get(model_id)) is None:
            raise NotFound(f"There are no settings for a model “{model_id}”.")
        return setting

    def save(self, admin: Person | None, form: ModelForm, *, new: bool = False) -> ModelSetting:
        """In place of all earlier settings. Without an admin, a plugin saves."""
        snapshot = self._snapshots.current()
        known = self._catalog.survey(snapshot)[0] if new and form.base_model_id else []
        shadows = form.base_model_id and form.id in {*snapshot[ModelOwners], *(model.id for model in known)}

        def form_for(_session: Session, row: ModelSetting | None) -> ModelForm:
            if new and (row or shadows):
                raise InvalidFields({"id": f"The id “{form.id}” is taken."})
            return form

        return self._store(admin, form.id, form_for)

    def change(self, admin: Person, model_id: str, edit: Callable[[Json], Json]) -> ModelSetting:
        """`edit` makes a ModelForm's values from the stored ones, inside the transaction, so that no write is lost."""
        was_stored, before = model_id in self._snapshots.current()[SavedModels], self.form_of(model_id)

        def form_for(session: Session, row: ModelSetting | None) -> ModelForm:
            if was_stored and row is None:
                raise NotFound(f"The model “{model_id}” has been deleted.")
            now = _values_of(row, read_audience(session, "model", model_id)) if row else before
            return checked(ModelForm, edit(now) | {"id": model_id})

        return self._store(admin, model_id, form_for)

    def form_of(self, model_id: str) -> Json:
        snapshot = self._snapshots.current()
        if setting := snapshot[SavedModels].get(model_id):
            return _values_of(setting, audience_for(snapshot, setting))
        return ModelForm(id=model_id, name=self._catalog.find(snapshot, model_id).name[:200]).model_dump(
            exclude={"meta", "params"}
        ) | {"meta": {}, "params": {}, "audience": audience_for(snapshot, None)}

    def bind(self, admin: Person, stored: StoredPlugin, model_id: str, on: bool) -> None:
        if stored.type not in BINDINGS:
            raise NotFound("Only filters, actions and toolkits can be bound to a model.")

        def edit(values: Json) -> Json:
            key = BINDINGS[stored.type]
            others = [plugin_id for plugin_id in values["meta"].get(key, []) if plugin_id != stored.id]
            return values | {"meta": values["meta"] | {key: others + [stored.id] * on}}

        self.change(admin, model_id, edit)

    def delete(self, admin: Person, model_id: str) -> None:
        setting = self.get(model_id)
        with self._database.write() as session:
            session.delete(session.get_one(ModelSetting, model_id))
            store_audience(session, "model", model_id, [])
            if setting.base_model_id:
                session.merge(Setting(key=FORMER_NAME + model_id, value=setting.name))
                forget_models(session, model_id.__eq__)
        self._signals.announce("model.deleted", admin.profile, model_id, {"name": setting.name})

    def set_for_site(self, key: SiteSetting, value: str) -> None:
        if value and key != "new_models":
            self._catalog.find(self._snapshots.current(), value)
        with self._database.write() as session:
            session.merge(Setting(key=key, value=value))

    def _unbind_toolkit(self, toolkit_id: str) -> None:
        """Or else the next toolkit with that id would be open to all who use those models."""
        with self._database.write() as session:
            for row in session.scalars(select(ModelSetting)):
                if toolkit_id in (bound := listed(row, "toolIds")):
                    row.meta = row.meta | {"toolIds": [other for other in bound if other != toolkit_id]}

    def _store(
        self, admin: Person | None, model_id: str, form_for: Callable[[Session, ModelSetting | None], ModelForm]
    ) -> ModelSetting:
        with self._database.write() as session:
            row = session.get(ModelSetting, model_id)
            form, operation = form_for(session, row), "updated" if row else "created"
            base = session.get(ModelSetting, form.base_model_id) if form.base_model_id else None
            if form.base_model_id == model_id or (base and base.base_model_id):
                raise InvalidFields(
                    {"base_model_id": "A preset's base must be a provider's model or a pipe, not a preset."}
                )
            if form.meta.fallbackId == model_id:
                raise InvalidFields({FALLBACK_KEY: "A model cannot be its own fallback."})
            row = row or ModelSetting(id=model_id, user_id=admin and admin.id)
            row.name, row.base_model_id, row.is_active = form.name, form.base_model_id, form.is_active
            row.meta, row.params = form.meta.model_dump(exclude_none=True), form.params.model_dump(exclude_none=True)
            row.updated_at = time.time()
            session.add(row)
            store_audience(session, "model", model_id, form.audience)
        self._signals.announce(f"model.{operation}", admin.profile if admin else None, row.id, {"name": row.name})
        return row


def _values_of(setting: ModelSetting, audience: Audience) -> Json:
    return {name: audience if name == "audience" else getattr(setting, name) for name in ModelForm.model_fields}


def preferred(person: Person, models: list[Model], wanted: str | None) -> Model | None:
    """The wanted model if this person has it, else the team's default, else any."""
    by_id = {model.id: model for model in models}
    return (
        by_id.get(wanted or "") or by_id.get(person.snapshot.site.get("default_model", "")) or next(iter(models), None)
    )
