def test_it_asks_for_each_persons_style_only_where_its_chip_is_on(add, admin, member, provider):
    add("reply_style")
    member.call("/api/v1/functions/id/reply_style/valves/user/update", {"length": "thorough", "language": "Welsh"})
    for who, on in ((member, ["function:reply_style"]), (admin, ["function:reply_style"]), (member, [])):
        who.send(on=on).finish()
    assert [request["messages"][0]["content"] for request in provider.requests] == [
        "Answer in depth, with examples. Keep your tone plain. Write in Welsh.",
        "Answer in a few sentences at most. Keep your tone plain.",
        "hello",
    ]
