"""A form of a page, filled in and sent as a browser would, without one."""

import html
import re
from collections import defaultdict
from dataclasses import dataclass
from html.parser import HTMLParser


def shown_on(page):
    """The hidden inputs that say what each input first showed."""
    return {name: html.unescape(value) for name, value in re.findall(r'name="(shown\.\w+)" value="([^"]*)"', page)}


@dataclass
class Control:
    name: str
    type: str
    value: str
    is_on: bool = True


class Form(HTMLParser):
    def __init__(self, person, css_class):
        super().__init__()
        self._person, self._class, self._is_inside, self._name, self._text = person, css_class, False, None, None
        self.controls = []

    @classmethod
    def at(cls, person, path, css_class):
        form = cls(person, css_class)
        form.feed(person.get(path).raise_for_status().text)
        return form

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        if tag == "form" and self._class in has.get("class", "").split():
            self._is_inside, self.url = True, has["hx-post"]
        elif self._is_inside and tag == "input":
            is_on = has.get("type") != "checkbox" or "checked" in has
            self.controls.append(Control(has["name"], has.get("type", "text"), has.get("value") or "", is_on))
        elif self._is_inside and tag == "textarea":
            self.controls.append(text := Control(has["name"], tag, ""))
            self._text = text
        elif self._is_inside and tag == "select":
            self._name = has["name"]
        elif self._is_inside and tag == "option":
            self.controls.append(Control(self._name, tag, has["value"] or "", "selected" in has))

    def handle_data(self, data):
        if self._text:
            self._text.value += data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._is_inside, self._text = self._is_inside and tag != "form", None

    def enter(self, name, texts):
        """Type the one text, or tick or pick those with these values. A value that is not on offer is an error."""
        named = [control for control in self.controls if control.name == name]
        assert named[-1].type not in ("checkbox", "option") or set(texts) <= {control.value for control in named}
        for control in named:
            if control.type in ("checkbox", "option"):
                control.is_on = control.value in texts
            elif control.type != "hidden":
                (control.value,) = texts

    def values(self):
        sent = defaultdict(list)
        for control in self.controls:
            sent[control.name] += [control.value.replace("\n", "\r\n")] * control.is_on
        return sent

    def submit(self):
        return self._person.post(self.url, self.values())
