"""Opt-in: set TRANSFORMERS_COMMAND to the `transformers` program of an environment with transformers[serving]."""

import os

import launch
import pytest

COMMAND = os.environ.get("TRANSFORMERS_COMMAND")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILTER = """
    class Filter:
        toggle = True
        def inlet(self, body):
            body["messages"][-1]["content"] = "What is the capital of France?"
        def stream(self, event):
            for choice in event["choices"]:
                choice["delta"]["content"] = (choice["delta"].get("content") or "").upper()
            return event
"""


@pytest.mark.skipif(not COMMAND, reason="TRANSFORMERS_COMMAND is not set")
@pytest.mark.timeout(900)
def test_a_member_chats_with_a_real_model_through_a_filter(admin, member):
    port = launch.free_port()
    with launch.running([COMMAND, "serve", "--host", "127.0.0.1", "--port", str(port)], port, "/health") as server:
        admin.post(
            "/admin/connections/new", {"name": "Transformers", "base_url": f"{server.url}/v1", "model_ids": MODEL}
        )
        admin.set_model(MODEL, params={"max_tokens": 20, "temperature": 0})
        admin.install("geography", FILTER)
        assert "PARIS" in member.send("anything", MODEL, on=["function:geography"]).finish().text
