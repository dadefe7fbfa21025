"""What one reply or chat may cost. `benchmarks/bystander.py` times the same cases."""

import io
import json
import threading

import pytest
from PIL import Image

from app.chats import history
from app.engine.pipeline.output import events
from app.engine.pipeline.output.answer import KEPT_SOURCES, Answer
from app.moving.chats import rows
from app.rendering import live, markdown
from tests.support.people import until
from tests.support.provider import SILENCE


def test_a_long_block_is_rendered_beside_the_other_replies(admin, provider, monkeypatch):
    render, is_reached, may_go_on = live.LiveMarkdown._render, threading.Event(), threading.Event()

    def slow_if_long(self, sources):
        if self._tail_chars > markdown.QUICK_CHARS:
            is_reached.set()
            may_go_on.wait(60)
        return render(self, sources)

    monkeypatch.setattr(live.LiveMarkdown, "_render", slow_if_long)
    provider.will(["|a|b|\n|-|-|\n" + "|one|two|\n" * 500, SILENCE], ["**short** one", SILENCE])
    heavy = admin.send()
    until(is_reached.is_set)
    light = admin.send()
    light.wait_for("<strong>short")
    may_go_on.set()
    heavy.wait_for("<td>two")
    heavy.stop(), light.stop()


def test_the_blocks_that_were_streamed_are_not_parsed_again_for_the_stored_reply(admin, provider, monkeypatch):
    provider.will(["The **first** block.\n\nThe second\nblock.", SILENCE])
    reply = admin.send()
    reply.wait_for("<strong>first")
    reply.stop()
    parse, parsed = markdown.parse, []
    monkeypatch.setattr(markdown, "parse", lambda text, env: parsed.append(text) or parse(text, env))
    assert ("<strong>first" in reply.html, parsed) == (True, ["The second\nblock."])


def test_little_text_makes_no_huge_table_and_a_mention_of_base64_lifts_no_limit(monkeypatch):
    sparse = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "a\n" * 250
    assert ("<td" in markdown.render(sparse), markdown.render("|a|b|c|\n|-|-|-|\n|x|").count("<td")) == (False, 3)
    monkeypatch.setattr(markdown, "MAX_MARKDOWN_CHARS", 100)
    assert "<em>" not in markdown.render("*a* " * 50 + ";base64,")
    assert "<img" in markdown.render(f"![a](data:image/png;base64,{'A' * 200})")


def test_replacing_with_more_keeps_the_part_and_sources_have_a_limit():
    answer = Answer()
    for text in ("one", "one two"):
        answer.apply(events.Text(text, replace=True))
    assert [(part.id, part.pieces) for part in answer.parts] == [(1, ["one", " two"])]
    answer.apply(events.Text("other", replace=True))
    for _ in range(KEPT_SOURCES + 5):
        answer.apply(events.Source({}))
    assert (answer.text, len(answer.sources), len(answer.notes)) == ("other", KEPT_SOURCES, 1)


def test_past_a_chats_limit_the_oldest_images_are_left_out(admin, provider, monkeypatch):
    monkeypatch.setattr(history, "MAX_IMAGE_MB", 1e-6)
    Image.new("RGB", (8, 8)).save(image := io.BytesIO(), "PNG")
    reply = None
    for text in ("", "second"):
        reply = admin.send(text, after=reply, file_ids=[admin.upload("a.png", image.getvalue())["id"]]).finish()
    first, _, second = (message["content"] for message in provider.requests[-1]["messages"])
    assert (first, "image_url" in str(second), "One was left out" in reply.text) == ("(An image.)", True, True)


@pytest.mark.database
def test_an_import_that_broke_off_between_batches_is_done_again(admin, monkeypatch):
    messages = [{"id": f"m{n}", "role": ["user", "assistant"][n % 2], "content": f"text {n}"} for n in range(60)]
    export = {"export": ("chats.json", json.dumps([{"id": "long", "title": "Long", "chat": {"messages": messages}}]))}

    def break_off(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rows, "time", type("time", (), {"monotonic": float, "sleep": break_off}))
        admin.post("/settings/import", files=export)
    admin.post("/settings/import", files=export).raise_for_status()
    (chat,) = admin.api.get("/api/v1/chats/").json()
    assert len(admin.get(f"/c/{chat['id']}/export.json").json()[0]["chat"]["messages"]) == 60
