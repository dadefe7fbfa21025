"""Saves a plugin's source for `Plugins`: installs its packages, loads and checks it, and keeps the version."""

import time
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel
from sqlalchemy import delete, select
from sqlalchemy.orm import Session, undefer

from app.accounts import Audience, store_audience
from app.base.database.sessions import Database
from app.base.forms import Name
from app.engine.json_data import Json
from app.engine.runtime.errors import LoadError
from app.engine.runtime.lease import PluginLease
from app.engine.runtime.loaded import Key, Kind
from app.engine.runtime.packages.needs import Needs, needs_of
from app.engine.runtime.source import checks, syntax
from app.engine.runtime.source.manifest import read_manifest
from app.errors import Conflict, InvalidFields, NotFound, PenstockError, TooLarge
from app.plugins.host import PluginHost
from app.plugins.installs import Installs
from app.plugins.tables import PluginHealth, PluginVersion, StoredPlugin, key_of
from app.settings import MEGABYTE, Settings

MAX_ID_CHARS = 64


def _identifier(text: str) -> str:
    if not text.isidentifier() or len(text) > MAX_ID_CHARS:
        raise ValueError(f"Use up to {MAX_ID_CHARS} letters, digits and underscores, and do not begin with a digit.")
    return text.lower()


def id_from(words: str) -> str:
    slug = "_".join("".join(c if f"_{c}".isidentifier() else " " for c in words.lower()).split())[: MAX_ID_CHARS - 1]
    return slug if slug.isidentifier() or not slug else f"_{slug}"


class PluginForm(BaseModel, defer_build=True):
    id: Annotated[str, AfterValidator(_identifier)]
    name: Name
    content: str
    meta: Json = {}
    # The version that the edit began from. Without one, the save overwrites whatever is there.
    version: int | None = None
    # The install that has just run for this source, so that it need not run again.
    install_id: str | None = None
    # Whether to keep the version that is there if a package that this one adds cannot be installed.
    needs_its_packages: bool = False
    # Whether its examples are run first, and whether a result that has changed refuses the save or is stored.
    examples: Literal["skip", "check", "accept"] = "skip"


class EditConflict(Conflict):
    def __init__(self, newest: PluginVersion) -> None:
        super().__init__(f"{newest.author} saved version {newest.number} while you were editing.")
        self.version = newest.number


class MissingPackages(Conflict):
    pass


class ExamplesChanged(Conflict):
    def __init__(self, changes: list[tuple[str, list[str]]]) -> None:
        super().__init__(f"It changes the result of {len(changes)} example{'s' * (len(changes) > 1)}.")
        # Each example's name and diff.
        self.changes = changes


class PluginSources:
    def __init__(self, database: Database, host: PluginHost, installs: Installs, settings: Settings) -> None:
        self._database, self._host, self._installs, self._settings = database, host, installs, settings

    def kind_of(self, source: str) -> Kind:
        self._check_size(source)
        return "tool" if syntax.defines_only_a_toolkit(syntax.parse(source)) else "function"

    def begin_install(self, key: Key, source: str) -> str | None:
        return self._installs.begin(key, self._needs(source))

    def save(self, stored: StoredPlugin, form: PluginForm, author: str, audience: Audience) -> None:
        """`stored` is the plugin as it was read, or one that is not in the store yet."""
        key, needs, manifest = key_of(stored), self._needs(form.content), read_manifest(form.content)
        # Before the source runs, and again where it counts: a load can take long.
        with self._database.read() as session:
            _row_for(session, stored, form)
        install_warnings = self._install(key, needs, form.install_id)
        warnings = needs.warnings + install_warnings
        try:
            with self._host.registry.candidate(key, form.content) as live:
                if stored.is_required and live.type != "filter":
                    raise PenstockError("A required filter must stay a Filter. Switch “Required” off first.")
                if key.is_draft and "event" in (stored.type, live.type):
                    raise PenstockError("An Event plugin hears of the whole site, so it cannot be a draft.")
                if (
                    form.needs_its_packages
                    and stored.version
                    and install_warnings
                    and self._adds_missing(stored, needs)
                ):
                    raise MissingPackages(" ".join([*install_warnings, f"Version {stored.version} stays in use."]))
                _, traits = self._host.check(PluginLease(live, form.name), stored.sealed_valves)
                warnings += findings_in(form.content)
                with self._database.write() as session:
                    row = _row_for(session, stored, form)
                    row.name, row.type, row.traits, row.file_name = form.name, live.type, traits, stored.file_name
                    row.base_version = stored.base_version
                    row.source, row.digest, row.needs, row.warnings = form.content, live.digest, needs.entries, warnings
                    description = form.meta.get("description") or manifest.values.get("description")
                    row.meta = form.meta | {"manifest": manifest.values, "description": description}
                    # Mending a plugin that Penstock switched off brings it back, so that a guard leaves no gap.
                    row.is_active = row.is_active or row.load_error is not None
                    row.load_error = row.last_error = None
                    self._host.placement.note_in(row)
                    add_version(session, row, author, audience)
        except LoadError as error:
            raise _explained(error, manifest.warnings + warnings) from error.__cause__
        self._host.forget_errors(key)

    def versions(self, key: Key) -> list[PluginVersion]:
        with self._database.read() as session:
            query = select(PluginVersion).filter_by(kind=key.kind, plugin_id=key.id)
            return list(session.scalars(query.order_by(PluginVersion.number.desc())))

    def version(self, key: Key, number: int) -> PluginVersion:
        with self._database.read() as session:
            if found := session.get(PluginVersion, (*key, number), options=[undefer(PluginVersion.source)]):
                return found
        raise NotFound("There is no such version.")

    def _install(self, key: Key, needs: Needs, install_id: str | None) -> list[str]:
        if install_id and (warnings := self._installs.progress(install_id).warnings) is not None:
            return warnings
        return self._installs.attempt(key, needs, again=True)

    def _adds_missing(self, stored: StoredPlugin, needs: Needs) -> bool:
        return bool(set(self._installs.missing(key_of(stored), needs)) - set(stored.needs))

    def _needs(self, source: str) -> Needs:
        self._check_size(source)
        return needs_of(source)

    def _check_size(self, source: str) -> None:
        if len(source) > (limit := self._settings.max_source_mb) * MEGABYTE:
            raise TooLarge(f"A plugin's source may be at most {limit} MB (MAX_SOURCE_MB).")


def findings_in(source: str) -> list[str]:
    """The warnings that need no load. Raises if Python cannot compile it."""
    syntax.compile_tree(syntax.parse(source), "<plugin>")
    return [*read_manifest(source).warnings, *checks.check(source)]


def add_version(session: Session, row: StoredPlugin, author: str, audience: Audience) -> None:
    """The audience counts for a toolkit's first version. A function reaches whoever may use its models."""
    if not row.version:
        store_audience(session, row.kind, row.id, audience if row.kind == "tool" else None)
    row.version, row.updated_at = (row.version or 0) + 1, time.time()
    session.add(row)
    session.flush()
    of_it = {"kind": row.kind, "plugin_id": row.id}
    session.add(PluginVersion(**of_it, number=row.version, name=row.name, source=row.source, author=author))
    session.execute(delete(PluginHealth).filter_by(**of_it))


def _row_for(session: Session, stored: StoredPlugin, form: PluginForm) -> StoredPlugin:
    row = session.get(StoredPlugin, key_of(stored))
    if row is None and stored.version:
        raise NotFound(f"The plugin “{stored.id}” has been deleted.")
    if row and not stored.version:
        raise InvalidFields({"id": f"The id “{form.id}” is taken."})
    if row and form.version not in (None, row.version):
        raise EditConflict(session.get_one(PluginVersion, (row.kind, row.id, row.version)))
    return row or stored


def _explained(error: LoadError, warnings: list[str]) -> LoadError:
    """What went wrong with its packages is the likely cause of a failed import."""
    cause = error.__cause__
    if not isinstance(cause, ImportError) or "Penstock" in str(cause):
        return error
    hint = ["Name its package in the frontmatter's “requirements”."] if isinstance(cause, ModuleNotFoundError) else []
    error.args = (" ".join([f"{str(error).rstrip('.?!')}.", *(warnings or hint)]),)
    return error
