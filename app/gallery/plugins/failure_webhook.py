"""
title: Failure webhook
description: Posts to Slack, Mattermost or Discord when a connection or a plugin keeps failing, and when it works again.
version: 1.1
"""

from typing import Any

import requests
from pydantic import BaseModel, Field


class Event:
    class Valves(BaseModel):
        webhook_url: str = Field(
            "",
            description="An incoming webhook. For Discord, add /slack to its address.",
            json_schema_extra={"input": {"type": "password"}},
        )

    def __init__(self) -> None:
        self.valves = self.Valves()

    def event(self, event: dict[str, Any]) -> None:
        if event["resource"] != "outage" or not self.valves.webhook_url:
            return
        facts = event["data"]
        if event["operation"] == "started":
            text = f"Penstock is failing, {facts['count']} times in a row: {facts['cause']}"
            text += f" ({facts['reference']})" if facts["reference"] else ""
        else:
            text = f"Penstock works again, after {facts['count']} times: {facts['cause']}"
        # A provider's words must not become a link or call the whole channel.
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("@", "@\u200b")
        try:
            requests.post(self.valves.webhook_url, json={"text": text}, timeout=10).raise_for_status()
        except requests.RequestException as error:
            # Its own message would hold the secret part of the address.
            status = error.response.status_code if error.response is not None else type(error).__name__
            raise Exception(f"The webhook did not take the message ({status}).") from None
