"""Against a stand-in on loopback that plays the events of the Messages API."""

import json

import pytest

from tests.support.provider import HANG_UP, Provider, Whole

MODEL = "anthropic.claude-test"


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": index}


def text(*pieces):
    return block(0, {"type": "text", "text": ""}, *({"type": "text_delta", "text": piece} for piece in pieces))


def wire(*events):
    return [f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n".encode() for event in events]


def message(*events, stop="end_turn"):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 5, "cache_creation_input_tokens": None, "output_tokens": 1}
    end = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"input_tokens": None, "output_tokens": 7}}
    return wire(
        {"type": "message_start", "message": {"usage": usage}}, {"type": "ping"}, *events, end, {"type": "message_stop"}
    )


@pytest.fixture
def claude(add):
    with Provider() as server:
        server.listing = Whole({"data": [{"id": "claude-test", "display_name": "Claude Test"}], "has_more": False})
        add("anthropic", api_key="test-key", base_url=server.url.removesuffix("/v1"))
        yield server


def test_a_request_is_translated_and_so_is_its_answer(claude, admin, stream):
    claude.will(message(*text("A dot", "\u2028and é"), stop="max_tokens"))
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "assistant", "content": ""},
        {"role": "user", "content": [{"type": "text", "text": "What?"}, image]},
    ]
    reply = admin.ask(MODEL, stream=stream, messages=messages, stop="END", temperature=0, seed=3)
    last = reply.frames[-1]
    assert (reply.text, last["choices"][0]["finish_reason"]) == ("A dot\u2028and é", "length")
    assert last["usage"] == {"prompt_tokens": 15, "completion_tokens": 7, "total_tokens": 22}
    picture = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    assert claude.requests == [
        {
            "model": "claude-test",
            "max_tokens": 16000,
            "system": [{"type": "text", "text": "Be brief."}],
            "messages": [{"role": "user", "content": [{"type": "text", "text": "What?"}, picture]}],
            "stop_sequences": ["END"],
            "temperature": 0,
            "stream": True,
        }
    ]
    assert {(path.partition("?")[0], sent["x-api-key"], sent["anthropic-version"]) for path, sent in claude.heads} == {
        (path, "test-key", "2023-06-01") for path in ("/v1/models", "/v1/messages")
    }


def test_a_tool_loop_gets_its_signed_thoughts_back(claude, add, admin):
    add("calculator", "tool")
    thought = {"type": "thinking", "thinking": "A product.", "signature": "signed"}
    use = {"type": "tool_use", "id": "toolu_1", "name": "calculate", "input": {"expression": "6*7"}}
    thinking = {"type": "thinking_delta", "thinking": "A product."}, {"type": "signature_delta", "signature": "signed"}
    pieces = ({"type": "input_json_delta", "partial_json": piece} for piece in ("", '{"expres', 'sion": "6*7"}'))
    first = [*block(0, {"type": "thinking", "thinking": ""}, *thinking), *block(1, use | {"input": {}}, *pieces)]
    claude.will(message(*first, stop="tool_use"), message(*text("It is 42.")), message(*text("Yes.")))
    reply = admin.send(model=MODEL, on=["tool:calculator"]).finish()
    assert "A product." in reply.text and reply.text.endswith("It is 42.")
    offered = {tool["name"]: tool["input_schema"] for tool in claude.requests[0]["tools"]}
    assert offered["calculate"]["required"] == ["expression"]
    assert claude.requests[1]["messages"][1:] == [
        {"role": "assistant", "content": [thought, use]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "42"}]},
    ]
    admin.send("Sure?", MODEL, after=reply).finish()
    assert claude.requests[2]["messages"][1] == {"role": "assistant", "content": [use]}


def test_a_failure_names_its_cause(claude, admin):
    for answer, kept, cause in [
        (Whole({"type": "error", "error": {"message": "invalid x-api-key"}}, 401), "", "invalid x-api-key"),
        (wire(*text("half"), {"type": "error", "error": {"message": "Overloaded"}}), "half", "Overloaded"),
        ([*wire(*text("half")), b"", HANG_UP], "half", "ended before it was complete"),
    ]:
        claude.will(answer)
        reply = admin.ask(MODEL)
        assert (reply.text, cause in reply.error) == (kept, True)


def test_without_a_key_it_asks_nobody_and_admins_see_why(add, admin):
    with Provider() as server:
        add("anthropic", base_url=server.url)
        assert (admin.models(), server.heads) == (["big", "small"], [])
    assert "enter the API key" in admin.read("/admin/models")
