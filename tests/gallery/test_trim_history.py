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


def test_whole_exchanges_go_and_the_instructions_and_the_question_stay(add, admin, provider):
    add("trim_history")
    for exchanges, characters, first_kept in [(2, 200, 1), (1, 200, 3), (0, 200, 8), (2, 130, 3), (2, 100, 8)]:
        valves = {"max_exchanges": exchanges, "max_characters": characters}
        admin.call("/api/v1/functions/id/trim_history/valves/update", valves)
        admin.ask(messages=CHAT)
        assert provider.requests[-1]["messages"] == [CHAT[0], *CHAT[first_kept:]], valves


def test_the_chat_keeps_everything_and_the_reply_says_what_was_sent(add, admin, provider):
    add("trim_history", max_exchanges=1)
    reply = None
    for text in ("alpha", "beta", "gamma"):
        reply = admin.send(text, after=reply).finish()
    assert [message["content"] for message in provider.requests[-1]["messages"]] == ["beta", "fine", "gamma"]
    assert "Earlier exchanges sent to the model: 1 of 2" in reply.text
    assert admin.read(reply.chat).count("fine") == 3
