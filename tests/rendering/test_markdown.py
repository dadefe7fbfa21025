import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.rendering.live import LiveMarkdown
from app.rendering.markdown import render
from tests.support.people import words


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<div hx-get="/x" data-fill="{}" id="text" style="top:0" class="toast" onclick="x()">a</div>',
        "[a](javascript:alert(1)) [b](data:text/html,x) <a href=' \x01DATA:text/html,x'>c</a>",
        "![a](https://example.com/leak) <img src=//example.com/a> <video src=https://example.com/a></video>",
        "![a](/admin/models?refresh) ![b](/cache/../admin) <img src='/cache/%2e%2e/admin'>",
        "<iframe src=/admin></iframe> <form action=/logout><button>x</button></form>",
    ],
)
def test_nothing_active_gets_through(text):
    tags = " ".join(re.findall(r"<[^>]*>", render(text)))
    assert not re.search(r"(?i)<(script|form|button)|hx-|data[-:]| id=|style=|onclick|toast|javascript:| src=", tags)


@pytest.mark.parametrize(
    "text", ["Use List<String> here", "<answer>42</answer>", "It costs $5 or $10", "See setup.py and [2]"]
)
def test_text_that_only_looks_like_markup_stays(text):
    assert words(render(text)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "<details>\n<summary>More</summary>\n**bold**\n</details>",
            r"<details>\s*<summary>More</summary>\s*<p><strong>bold",
        ),
        (
            '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> hm\n</details>',
            r'class="reasoning">.*<blockquote>',
        ),
        ("<think>a\n\n- b\n</think>\nanswer", r"<li>b</li>.*</details>\s*<p>answer"),
        ("`<think>`", r"<code>&lt;think&gt;</code>"),
        ("<video>\n/api/v1/files/a-1/content\n</video>", r'<video [^>]*src="/api/v1/files/a-1/content"'),
        ("Hear <audio>/cache/a.mp3</audio>", r'<audio [^>]*src="/cache/a.mp3"'),
        ("{{HTML_FILE_ID_a}}", r'<iframe src="/api/v1/files/a/content/html"[^>]* sandbox="allow-scripts'),
        ("{{VIDEO_FILE_ID_a}}", r'<video [^>]*src="/api/v1/files/a/content"'),
        ("- [x] done", r'class="task checked"'),
        ("| a |\n|--:|\n| 1 |", r'<td align="right">1'),
        (r"$a_1$ and \(b\) and \[c^2\]", r'math">a_1<.*math">b<.*<span class="math display">c\^2<'),
        ("[1] [1](https://example.com)", r'class="cite".*href="https://example.com"'),
    ],
)
def test_markup_that_plugins_count_on(text, expected):
    assert re.search(expected, render(text, sources=1), re.S)


def changes_of(live, piece, effort):
    yield live.add(piece, effort=effort)
    if live.needs_time:
        yield live.add("", effort="unhurried")


def shown(pieces, effort):
    live, blocks, tail, sent = LiveMarkdown(), [], "", 0
    for piece in pieces:
        for change in changes_of(live, piece, effort):
            if change.blocks is not None:
                blocks[change.first :], tail = change.blocks, ""
            tail += change.tail
            sent += len(change.tail) + sum(map(len, change.blocks or ()))
    assert (blocks, tail) == (live.state().blocks, live.state().tail)
    return "".join(blocks), sent


BLOCKS = [
    "# Title",
    "Some *words*\nand more",
    "1. a\n\n2. b",
    "```py\nx = 1\n\ny = 2\n```",
    "| a |\n|---|\n| 1 |",
    "> q",
    "So\n\\[\na\n=\n\nb\n\\]\nholds $$\na\n- b\n$$ here.",
    "1. a\n  - b\n2. c",
    "Steps:\n    - a\n    - b",
    "1. a\n- b\n- c\n2. d",
    "Boils.[^1][^why]\n\nMore.\n\n[^1]: Usually.\n[^why]: Heat.",
    "> [!TIP]\n> Save.",
    "A <think> tag, a <table> and </think> too.",
    "<think>\na\n\nb\n</think>",
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from(["Hello", "Hm.\n\nSo.\n\nYes.\n</think>", "[THINK]a\n\nb[/THINK]So"]),
    st.lists(st.sampled_from(BLOCKS), max_size=6),
    st.integers(1, 9),
)
def test_streamed_in_any_pieces_it_is_what_a_reload_shows(start, blocks, size):
    text = "\n\n".join([start, *blocks, "The end\nof it"])
    html, _ = shown([text[start : start + size] for start in range(0, len(text), size)], effort="eager")
    assert html.split() == render(text).split()


def streamed(text, size=3, sources=0):
    live = LiveMarkdown()
    for start in range(0, len(text), size):
        live.add(text[start : start + size], effort="eager", sources=sources)
    return live


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.lists(st.sampled_from([*BLOCKS, "See [a] and [1].", "[a]: /b", "a\r\nb", "\tcode"]), max_size=6),
    st.sampled_from(["\n", "\n\n"]),
    st.integers(1, 9),
)
def test_completing_what_was_streamed_gives_what_rendering_it_whole_does(blocks, between, size):
    text = between.join(["Hello", *blocks, "The end"])
    assert streamed(text[:-size], size).completed(text, 0) == render(text)


@pytest.mark.parametrize(
    ("finished", "sources"),
    [
        ("See [1] and [b].\n\nMore\nof it", 1),
        ("See it.\n\nMore\nof it", 0),
        ("See [1] and [b].\n\nMore\nof\n\n[b]: /c", 0),
    ],
)
def test_a_late_source_a_rewrite_and_a_definition_change_blocks_that_had_ended(finished, sources):
    assert streamed("See [1] and [b].\n\nMore\nof").completed(finished, sources) == render(finished, sources)


@pytest.mark.parametrize(
    ("start", "word"),
    [("```py\n", "x = 1\n"), ("| a |\n|---|\n", "| 1 |\n"), ("", "word "), ("", "- item\n\n"), ("<think>", "hm\n\n")],
)
def test_bytes_sent_grow_in_line_with_one_long_block(start, word):
    short, long = (shown([start, *[word] * count], effort="due")[1] for count in (300, 3000))
    assert long < 15 * short
