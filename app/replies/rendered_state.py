"""What browsers have been shown of a reply, and the operations that bring them up to date."""

import time
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from app.base.web.subpath import with_root
from app.chats import Message, ReplyFragments, fragment_key, is_prose, numbered
from app.engine.json_data import Json, storable
from app.engine.pipeline.output.answer import Answer, Part
from app.engine.pipeline.output.events import Question
from app.rendering.updates import GROWTH, Change, Effort

if TYPE_CHECKING:
    from app.rendering.live import LiveMarkdown

FEW_SOURCES = 10
SOURCES_A_SECOND = 20

Operation = list[Any]


class RenderedState:
    def __init__(self, fragments: ReplyFragments, message: Message) -> None:
        self._fragments, self._message = fragments, message
        self._html: dict[str, str] = {}
        self._prose: dict[str, tuple[LiveMarkdown, int]] = {}
        self._sources = 0
        self._shown_sources: list[Json] = []
        self._sources_shown_at = 0.0

    @property
    def needs_time(self) -> bool:
        return any(live.needs_time for live, _ in self._prose.values())

    def state(self) -> list[Operation]:
        operations: list[Operation] = [["layout", list(self._html)]]
        operations += [["html", key, html] for key, html in self._html.items()]
        return operations + [self._operation(key, live.state()) for key, (live, _) in self._prose.items()]

    def update(self, answer: Answer, dialogs: list[Question], *, only_text: bool, effort: Effort) -> list[Operation]:
        same_parts = all(fragment_key(part) in self._html for part in answer.parts[-1:])
        sources_are_due = self._are_sources_due(answer)
        self._shown_sources = answer.sources if sources_are_due else self._shown_sources
        self._sources_shown_at = time.monotonic() if sources_are_due else self._sources_shown_at
        is_same = only_text and same_parts and self._html and not sources_are_due
        operations = [] if is_same else self._redraw(answer, dialogs)
        for part in filter(is_prose, answer.parts):
            if change := self._grow(part, effort):
                operations.append(self._operation(fragment_key(part), change))
        return operations

    def end(self) -> None:
        """Nothing is added from now on, so the stored reply's HTML can be built on what was streamed."""
        self._fragments.streamed.update({(self._message.id, key): live for key, (live, _) in self._prose.items()})

    def _are_sources_due(self, answer: Answer) -> bool:
        """They go all together, so a long list goes again only when it has grown by a quarter, or after a while."""
        count, shown = len(answer.sources), len(self._shown_sources)
        is_old = time.monotonic() - self._sources_shown_at > shown / SOURCES_A_SECOND
        return count != shown and (count <= FEW_SOURCES or count >= shown * GROWTH or is_old)

    def _operation(self, key: str, change: Change) -> Operation:
        blocks = change.blocks and [with_root(block, self._fragments.root) for block in change.blocks]
        return ["prose", key, change.first, blocks, change.tail]

    def _redraw(self, answer: Answer, dialogs: list[Question]) -> list[Operation]:
        fragments, before = self._fragments, self._html
        self._sources = len(numbered(answer.sources))
        self._html = {
            "status": fragments.status(answer, running=True),
            **{fragment_key(part): fragments.part(self._message, part, running=True) for part in answer.parts},
            "extras": fragments.extras(replace(answer, sources=self._shown_sources)),
            **fragments.dialogs(self._message, dialogs),
        }
        self._prose = {key: value for key, value in self._prose.items() if key in self._html}
        layout: list[Operation] = [] if list(before) == list(self._html) else [["layout", list(self._html)]]
        return layout + [["html", key, html] for key, html in self._html.items() if before.get(key) != html]

    def _grow(self, part: Part, effort: Effort) -> Change | None:
        if (key := fragment_key(part)) not in self._prose:
            from app.rendering.live import LiveMarkdown

            self._prose[key] = LiveMarkdown(), 0
        live, seen = self._prose[key]
        if seen == len(part.pieces) and not (live.needs_time and effort == "unhurried"):
            return None
        self._prose[key] = live, len(part.pieces)
        return live.add(storable("".join(part.pieces[seen:])), effort=effort, sources=self._sources)
