"""Asks the member before a tool runs, where an admin has chosen that."""

import json
from typing import Literal

from app.engine.json_data import Json
from app.engine.pipeline.output import events
from app.engine.pipeline.tools.source import ToolContext
from app.errors import Forbidden

ToolMode = Literal["on", "ask", "off"]


class Declined(Forbidden):
    # It is somebody's choice, and no failure for admins to look into.
    is_traced = True


async def require_approval(context: ToolContext, name: str, arguments: Json) -> None:
    shown = json.dumps(arguments, indent=2, ensure_ascii=False, default=str)
    data = {"title": f"Run {name}?", "arguments": shown, "verb": "Run"}
    answer = await context.outbox.ask(events.Question("form", data, asker="The model"))
    context.caller.stop.check()
    if answer is False:
        raise Declined("The user did not allow this call. Do not try it again unless they ask.")
