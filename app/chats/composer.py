"""What the message box shows: its model, and that model's toggle filters, toolkits and user
valves.
"""

from msgspec import Struct

from app.accounts import Person
from app.engine.json_data import Json
from app.models import Absence, Catalog, Model, ModelOwners, ModelSetting, SavedModels, access, preferred
from app.plugins import StoredPlugin, icon_of


class Choice(Struct, frozen=True):
    plugin: access.Toolkit
    on: bool

    @property
    def key(self) -> str:
        return f"{self.plugin.kind}:{self.plugin.id}"

    @property
    def icon(self) -> str | None:
        return icon_of(self.plugin) if isinstance(self.plugin, StoredPlugin) else None


class ComposerOptions(Struct, frozen=True):
    filters: list[Choice]
    toolkits: list[Choice]
    # Plugins that have no switch here, but have user valves.
    adjustable: list[StoredPlugin]
    # For the choices that other features add to the box.
    model_id: str
    switches: Json


class ChosenModel(Struct, frozen=True):
    """The model that the message box is set to. It stays so while that model is missing."""

    id: str
    name: str
    connection_id: str
    absence: Absence | None
    # None if it takes an admin to bring the model back.
    options: ComposerOptions | None

    @property
    def notice(self) -> str:
        if self.absence is None:
            return ""
        name = self.name.removesuffix(" (deleted)")
        advice = (
            "Try again later, or choose another model." if self.absence.cause == "down" else "Choose another model."
        )
        return f"“{name}” is not available. {self.absence.text or 'It was deleted, or never existed here.'} {advice}"


def choose_model(
    catalog: Catalog, person: Person, model_id: str, switches: Json
) -> tuple[ChosenModel | None, list[Model]]:
    """The model for a chat that is on `model_id`, or on none yet, and all that can be picked."""
    snapshot, models = person.snapshot, catalog.usable(person)
    if not (model_id := model_id or _for_new_chat(catalog, person, models)):
        return None, models
    absence = catalog.why_missing(person, model_id)
    if not absence and all(model.id != model_id for model in models):
        models = catalog.usable(person)  # Its connection has just come back.
    if model := next((model for model in models if model.id == model_id), None):
        return ChosenModel(model_id, model.name, model.origin.id, absence, offer(person, model, switches)), models
    is_down, setting = absence and absence.cause == "down", snapshot[SavedModels].get(model_id)
    options = _options(person, setting, None, switches) if is_down else None
    name, connection_id = catalog.name_of(snapshot, model_id), snapshot[ModelOwners].connection_of(model_id)
    return ChosenModel(model_id, name, connection_id, absence, options), models


def offer(person: Person, model: Model, switches: Json) -> ComposerOptions:
    return _options(person, model.setting, model.pipe, switches)


def _for_new_chat(catalog: Catalog, person: Person, models: list[Model]) -> str:
    """The team's default, also while it is down. Without one, any model that works, or else any that is down."""

    def is_down(model_id: str) -> bool:
        return bool(model_id and (absence := catalog.why_missing(person, model_id)) and absence.cause == "down")

    default_id, model = person.snapshot.site.get("default_model", ""), preferred(person, models, None)
    if model and (model.id == default_id or not is_down(default_id)):
        return model.id
    snapshot = person.snapshot
    known = [name for name, owner in snapshot[ModelOwners].items() if not owner.is_parked]
    mine = [name for name in known if access.may_use_model(person, snapshot[SavedModels].get(name))]
    return next(filter(is_down, [default_id, *mine[:1]]), "")


def _options(
    person: Person, setting: ModelSetting | None, pipe: StoredPlugin | None, switches: Json
) -> ComposerOptions:
    def choice(stored: access.Toolkit, default_list: str) -> Choice:
        default = stored.id in access.listed(setting, default_list)
        return Choice(stored, bool(switches.get(f"{stored.kind}:{stored.id}", default)))

    filters = [stored for stored in access.filters_on(person.snapshot, setting, person.id) if stored.is_active]
    fixed = [pipe, *(f for f in filters if not access.is_toggle(f)), *access.actions_on(person.snapshot, setting)]
    return ComposerOptions(
        [choice(stored, "defaultFilterIds") for stored in filters if access.is_toggle(stored)],
        [choice(stored, "toolIds") for stored in access.toolkits_for(person, setting)],
        [stored for stored in fixed if stored and stored.traits["has_user_valves"]],
        setting.id if setting else "",
        switches,
    )
