"""An answer as keyed pieces of HTML, from the same templates for a stored reply and a streaming one."""

import functools
import json
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, cast
from weakref import WeakValueDictionary

from jinja2 import Environment
from markupsafe import Markup

from app.base.web.subpath import with_root
from app.chats.exchanges import Exchanges
from app.chats.tables import Message
from app.engine import threads
from app.engine.json_data import Json, storable
from app.engine.pipeline.output.answer import Answer, Part
from app.engine.pipeline.output.events import Question
from app.engine.pipeline.output.sources import numbered
from app.engine.switch_interval import long_work

if TYPE_CHECKING:
    from app.rendering.live import LiveMarkdown

# Raise this when rendering changes, and stored replies are rendered again.
RENDERER = 3
SHOWN_RESULT_CHARS = 20_000


class ReplyFragments:
    def __init__(self, templates: Environment, exchanges: Exchanges) -> None:
        self._templates, self._exchanges = templates, exchanges
        self.root = str(templates.globals["root"])
        # Stored HTML has the address of the icons, which changes with the subpath and with each release.
        self._version = [RENDERER, cast(Callable[[str], str], templates.globals["static"])("")]
        # By message id and fragment key, the prose of replies that have just ended.
        self.streamed: WeakValueDictionary[tuple[str, str], LiveMarkdown] = WeakValueDictionary()

    def stored(self, message: Message) -> Json:
        cached = message.html
        if cached.get("renderer") != self._version:
            cached = {"renderer": self._version, "slots": list(self.whole(message).items())}
            threads.spawn(functools.partial(self._exchanges.cache_html, message, cached))
        return {key: Markup(html) for key, html in cached["slots"]}

    def status(self, answer: Answer, running: bool) -> str:
        shown = [status for status in answer.statuses if not status.get("hidden")]
        hidden = not shown or answer.statuses[-1].get("hidden")
        return "" if hidden else self._macro("status", shown, running and not shown[-1].get("done"))

    def part(self, message: Message, part: Part, prose: str = "", running: bool = False) -> str:
        if part.kind == "tool":
            result = part.data.get("result")
            return self._macro("tool", part.data, _pretty(part.data["arguments"]), result and _pretty(result), running)
        if part.kind == "embed":
            return self._macro("embed", part.text if is_address(part.text) else f"{path_of(message)}/embeds/{part.id}")
        return self._macro(part.kind, Markup(prose))

    def extras(self, answer: Answer) -> str:
        return self._macro("extras", answer, numbered(answer.sources))

    def dialogs(self, message: Message, questions: list[Question]) -> dict[str, str]:
        from app.rendering import markdown

        return {
            f"dialog-{item.id}": self._macro(
                "dialog",
                item,
                Markup(markdown.render(str(item.data.get("message") or ""))),
                f"{path_of(message)}/questions/{item.id}",
            )
            for item in questions
        }

    def whole(self, message: Message) -> dict[str, str]:
        from app.rendering import markdown

        answer = Answer.from_json(message.answer)
        count = len(numbered(answer.sources))

        def html_of(part: Part) -> str:
            live = self.streamed.get((message.id, fragment_key(part)))
            return (live.completed if live else markdown.render)(part.text, count)

        with long_work() if len(answer.text) > markdown.QUICK_CHARS else nullcontext():
            prose = {part: html_of(part) for part in filter(is_prose, answer.parts)}
        parts = {fragment_key(part): self.part(message, part, prose.get(part, "")) for part in answer.parts}
        return {"status": self.status(answer, running=False), **parts, "extras": self.extras(answer)}

    def _macro(self, name: str, *arguments: Any) -> str:
        macro = getattr(self._templates.get_template("chats/_fragments.html").module, name)
        return with_root(storable(str(macro(*arguments)).strip()), self.root)


def fragment_key(part: Part) -> str:
    return f"{part.kind}-{part.id}"


def is_prose(part: Part) -> bool:
    return part.kind in ("text", "reasoning")


def is_address(embed: str) -> bool:
    return embed.startswith(("http://", "https://", "/")) and not any(character in embed for character in " \n<")


def path_of(message: Message) -> str:
    return f"/c/{message.chat_id}/m/{message.id}"


def _pretty(text: str) -> str:
    if len(text) > SHOWN_RESULT_CHARS:
        return f"{text[:SHOWN_RESULT_CHARS]}\n… and {len(text) - SHOWN_RESULT_CHARS:,} more characters"
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return json.dumps(value, indent=2, ensure_ascii=False) if isinstance(value, dict | list) else text
