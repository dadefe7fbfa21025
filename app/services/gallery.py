"""The plugins that ship with Penstock: examples to add, and starters for the editor."""

from importlib import resources

from app.plugins.live import Key
from app.plugins.manifest import read_manifest
from app.services.plugin_sources import PluginForm
from app.services.plugins import Plugins
from app.services.snapshot import Person

EXAMPLES = ("echo", "reply_style")
STARTERS = ("pipe", "filter", "action", "toolkit", "event")


def source_of(name: str) -> str:
    return resources.files("app").joinpath(f"gallery/{name}.py").read_text("utf-8")


def starters() -> dict[str, str]:
    return {name: source_of(f"starters/{name}") for name in STARTERS}


def add_examples(plugins: Plugins, admin: Person) -> None:
    for name in EXAMPLES:
        key, source = Key("function", name), source_of(name)
        if plugins.find(key) is None:
            plugins.create(
                admin, key.kind, PluginForm(id=name, name=read_manifest(source).values["title"], content=source), None
            )
        # The id may be taken by something of the admin's own, which is theirs to switch on.
        if plugins.get(key).source == source:
            plugins.turn_on_for_everyone(admin, key)
