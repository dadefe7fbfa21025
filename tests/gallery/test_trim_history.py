import pytest

CALL = {"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}}
CHAT = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": "first"},
    {"role": "assistant", "content": "one"},
    {"role": "user", "content": "second"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "x" * 100},
    {"role": "user", "content": [{"type": "text", "text": "The tools' images:"}]},
    {"role": "assistant", "content": "two"},
    {"role": "user", "content": "third " * 100},
]


@pytest.mark.parametrize(
    ("valves", "first_kept"),
    [
        ({}, 1),
        ({"max_exchanges": 1}, 3),
        ({"max_exchanges": 0}, 8),
        ({"max_characters": 130}, 3),
        ({"max_characters": 100}, 8),
    ],
)
def test_whole_exchanges_go_and_the_instructions_and_the_question_stay(add, admin, provider, valves, first_kept):
    add("trim_history", **valves)
    admin.ask(messages=CHAT)
    assert provider.requests[0]["messages"] == [CHAT[0], *CHAT[first_kept:]]


def test_the_chat_keeps_everything_and_the_reply_says_what_was_sent(add, admin, provider):
    add("trim_history", max_exchanges=1)
    reply = None
    for text in ("alpha", "beta", "gamma"):
        reply = admin.send(text, after=reply).finish()
    assert [message["content"] for message in provider.requests[-1]["messages"]] == ["beta", "fine", "gamma"]
    assert "Earlier exchanges sent to the model: 1 of 2" in reply.text
    assert admin.read(reply.chat).count("fine") == 3
