"""Opt-in: real servers in the browser. Needs `ollama` and `llama-server` on PATH, and SMOLLM2_DIR.

That is a folder with the files of HuggingFaceTB/SmolLM2-135M-Instruct. Ollama converts them for both servers. So small
a model calls a tool, or cites a source, only because its chat template shows it examples.
The citation needs the full Chromium, since the headless shell shows no PDF.
"""

import contextlib
import os
import re
import subprocess

import launch
import pytest
from playwright.sync_api import expect

from tests.support.daemons import program
from tests.support.documents import pdf_with
from tests.support.pages import finished, say

FOLDER = os.environ.get("SMOLLM2_DIR")
pytestmark = [pytest.mark.skipif(not FOLDER, reason="SMOLLM2_DIR is not set"), pytest.mark.timeout(600)]

EXAMPLES = "".join(
    f"<|im_start|>user\nWhat is the weather in {city}?<|im_end|>\n<|im_start|>assistant\n<tool_call>\n"
    f'{{"name": "weather", "arguments": {{"city": "{city}"}}}}\n</tool_call><|im_end|>\n'
    f"<|im_start|>tool\n{sky}<|im_end|>\n<|im_start|>assistant\nIt is {sky} in {city}.<|im_end|>\n"
    f"<|im_start|>user\nWhat is the capital of {land}?<|im_end|>\n<|im_start|>assistant\nIt is {city}.<|im_end|>\n"
    for city, sky, land in (("Rome", "sunny", "Italy"), ("Lima", "foggy", "Peru"), ("Cairo", "dusty", "Egypt"))
)
GO_TEMPLATE = """{{ if .Tools }}<|im_start|>system\nTools: {{ .Tools }}<|im_end|>\n{{ end }}EXAMPLES
{{- range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}
</tool_call>{{ end }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"""
# Like Gemma's and Mistral's, it refuses two questions in a row.
JINJA_TEMPLATE = """{% if tools %}<|im_start|>system\nTools: {{ tools | tojson }}<|im_end|>\n{% endif %}EXAMPLES
{%- for m in messages %}
{%- if not loop.first and m.role == messages[loop.index0 - 1].role == "user" %}
{{- raise_exception("Conversation roles must alternate") }}{% endif -%}
<|im_start|>{{ m.role }}\n{{ m.content or "" }}{% for call in m.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"""
CITING_EXAMPLES = "".join(
    f'<|im_start|>user\n<source name="[1] notes.pdf, page 7">\nThe {thing} is {value}.\n</source>\n\nWhat is the {thing}?'
    f"<|im_end|>\n<|im_start|>assistant\nThe {thing} is {value} [1].<|im_end|>\n"
    for thing, value in (("door code", "9911"), ("team mascot", "an otter"), ("printer name", "Inky"))
)
CITING_TEMPLATE = JINJA_TEMPLATE.replace("{% if tools %}", "{% if false %}").replace("EXAMPLES", CITING_EXAMPLES)
TOOLKIT = """
    class Tools:
        def weather(self, city: str):
            "The weather in a city."
            return "snowy"
"""
SPOILER = """
    class Filter:
        def request(self, body):
            if str(body["messages"][-1]["content"]).endswith("Fail."):
                body["seed"], body["grammar"] = "no number", "no grammar"
"""


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    home, port = tmp_path_factory.mktemp("ollama"), launch.free_port()
    environment = os.environ | {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    template = GO_TEMPLATE.replace("EXAMPLES", EXAMPLES)
    (home / "Modelfile").write_text(f'FROM {FOLDER}\nPARAMETER num_thread 1\nTEMPLATE """{template}"""')
    with launch.running([program("ollama"), "serve"], port, "/api/tags", env=environment) as server:
        subprocess.run([program("ollama"), "create", "smol"], cwd=home, env=environment, check=True)
        yield server, home


@contextlib.contextmanager
def llama_server(home, template=None):
    blobs = (home / ".ollama/models/blobs").iterdir()
    weights, port = next(blob for blob in blobs if blob.read_bytes()[:4] == b"GGUF"), launch.free_port()
    options = ["--alias", "smol:latest", "--threads", "1", "--ctx-size", "2048", "--port", str(port), "--jinja"]
    options += ["--model", str(weights), "--chat-template", template or JINJA_TEMPLATE.replace("EXAMPLES", EXAMPLES)]
    with launch.running([program("llama-server"), *options], port, "/health") as server:
        yield f"{server.url}/v1"


@pytest.mark.settings(OPENAI_API_BASE_URL="")
@pytest.mark.parametrize("name", ["Ollama", "llama.cpp"])
def test_a_tool_call_a_failed_reply_and_a_follow_up(visit, admin, ollama, name):
    admin.install("sky", TOOLKIT, kind="tools")
    admin.install("spoiler", SPOILER)
    admin.set_model("smol:latest", meta={"toolIds": ["sky"]}, params={"temperature": 0, "max_tokens": 60})
    with llama_server(ollama[1]) if name == "llama.cpp" else contextlib.nullcontext(ollama[0].url) as address:
        page = visit(admin, "/admin/connections/new")
        page.get_by_role("button", name=name, exact=True).click()
        page.get_by_label("Address", exact=True).fill(address)
        page.get_by_role("button", name="Test").click()
        expect(page.get_by_text("answers and streams")).to_be_visible(timeout=200_000)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("link", name=name)).to_be_visible()

        page.goto("/")
        for question, wanted in (
            ("What is the weather in Oslo?", ["Used weather", re.compile(r"snow\w+ in Oslo")]),
            ("Fail.", [f"Connection “{name}” answered"]),
            ("What is the capital of France?", ["Paris"]),
        ):
            reply = say(page, question)
            for text in wanted:
                expect(reply).to_contain_text(text, timeout=200_000)
            finished(reply)


@pytest.mark.settings(OPENAI_API_BASE_URL="")
def test_an_answer_from_a_pdf_with_a_citation_that_opens_its_page(visit, admin, ollama):
    pages = ["Contents", "The canteen opens at noon.", "The wifi password is kelp.", "Parking is free."]
    base = admin.knowledge({"guide.pdf": pdf_with("\f".join(pages))}, "Guide")
    with llama_server(ollama[1], CITING_TEMPLATE) as address:
        admin.post("/admin/connections/new", {"name": "Local", "base_url": address}).raise_for_status()
        admin.set_model("smol:latest", params={"temperature": 0, "max_tokens": 30})
        admin.post(f"/knowledge/{base}/bind?model=smol:latest", {"on": "on"}).raise_for_status()
        page = visit(admin)
        reply = say(page, "What is the wifi password?")
        expect(reply.locator(".prose")).to_contain_text("kelp", timeout=200_000)
        finished(reply).locator("a.cite").first.click()
        with page.context.expect_page() as opened:
            reply.locator(".source[open]").get_by_role("link", name="Open the file").click()
        expect(opened.value).to_have_url(re.compile(r"/files/[\w-]+#page=3$"))
