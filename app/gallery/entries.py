"""Lists the plugins that ship with Penstock and adds the two examples, for the gallery's routes."""

from importlib import resources

from msgspec import Struct

from app.accounts import Person
from app.engine.runtime.loaded import Key
from app.engine.runtime.source import syntax
from app.engine.runtime.source.manifest import read_manifest
from app.errors import NotFound
from app.plugins import PluginForm, Plugins

EXAMPLES = ("echo", "reply_style")


class Entry(Struct):
    key: Key
    type: str
    form: PluginForm
    manifest: dict[str, str]


def source_of(name: str) -> str:
    return resources.files("app.gallery.plugins").joinpath(f"{name}.py").read_text("utf-8")


def entries() -> list[Entry]:
    return sorted(map(entry, _names()), key=lambda item: (item.type, item.form.name))


def entry(name: str) -> Entry:
    if name not in _names():
        raise NotFound("The gallery has no such plugin.")
    source = source_of(name)
    manifest, defined = read_manifest(source).values, {getattr(node, "name", "") for node in syntax.parse(source).body}
    plugin_type = next((found.lower() for found in syntax.FUNCTION_CLASSES if found in defined), "toolkit")
    form = PluginForm(id=name, name=manifest["title"], content=source)
    return Entry(Key("tool" if plugin_type == "toolkit" else "function", name), plugin_type, form, manifest)


def add_examples(plugins: Plugins, admin: Person) -> None:
    for example in map(entry, EXAMPLES):
        if plugins.find(example.key) is None:
            plugins.create(admin, example.key.kind, example.form, None)
        # The id may be taken by something of the admin's own, which is theirs to switch on.
        if plugins.get(example.key).source == example.form.content:
            plugins.turn_on_for_everyone(admin, example.key)


def _names() -> list[str]:
    files = (file.name for file in resources.files("app.gallery.plugins").iterdir())
    return [name.removesuffix(".py") for name in files if name.endswith(".py") and not name.startswith("_")]
