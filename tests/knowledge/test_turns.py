"""A model answers from a knowledge base, with sources."""

import json
import re

from tests.support.documents import pdf_with
from tests.support.provider import Whole, call

REPORT = pdf_with("Contents\fRevenue in 2022 was 5 million\fRevenue in 2023 was 7 million\fStaff in 2023 was 40")


def test_passages_are_numbered_as_the_page_numbers_them_and_link_to_their_page(admin, provider):
    cited = "{'type': 'citation', 'data': {'source': {'name': 'Earlier'}, 'document': ['x']}}"
    admin.install(
        "f", f"class Filter:\n    async def inlet(self, body, __event_emitter__): await __event_emitter__({cited})"
    )
    base = admin.knowledge({"report.pdf": REPORT, "<b>.txt": "<script>staff</script>"})
    provider.will(["Forty [2]."])
    reply = admin.send("Staff in 2023?", on=[f"knowledge:{base}"]).finish()
    assert provider.prompt.startswith('<source name="[2] report.pdf, page 4">\nStaff in 2023 was 40\n</source>')
    assert reply.text.startswith("Forty 2 . 1 Earlier x 2 report.pdf, page 4 Open the file Staff in 2023 was 40")
    link = re.search(r'href="(/knowledge/[^"]+)#page=4"', reply.html)[1]
    assert (admin.get(link).content, "<script>" in reply.html, "<b>" in reply.html) == (REPORT, False, False)


def test_a_follow_up_finds_its_passage_and_so_does_a_new_topic(admin, provider, site):
    site.settings.rag_top_k = 2
    base = admin.knowledge({"report.pdf": REPORT, "years.txt": "And in 2023", "wifi.txt": "The wifi password is kelp"})
    reply = admin.send("What was the revenue, in million?", on=[f"knowledge:{base}"]).finish()
    reply = admin.send("and in 2023?", after=reply).finish()
    assert "7 million" in provider.prompt
    admin.send("wifi?", after=reply).finish()
    assert "kelp" in provider.prompt


def test_a_preset_opens_its_knowledge_through_that_preset_only(admin, member, provider):
    base = admin.knowledge({"menu.txt": "lentil soup"})
    admin.set_model("cook", "big")
    admin.post(f"/knowledge/{base}/bind?model=cook", {"on": "on"}).raise_for_status()
    link = member.ask("cook", "soup?").frames[-1]["sources"][0]["metadata"][0]["url"]
    assert ("lentil" in provider.prompt, member.get(link).text) == (True, "lentil soup")
    member.send("soup?", on=[f"knowledge:{base}"]).finish()
    named = member.ask("big", "soup?", files=[{"type": "collection", "id": base}])
    assert (provider.prompt, named.status, member.get(f"/knowledge/{base}").status_code) == ("soup?", 404, 404)
    admin.post(f"/knowledge/{base}/bind?model=cook").raise_for_status()
    assert member.get(link).status_code == 404


def test_a_model_searches_lists_and_reads_on(admin, provider):
    base = admin.knowledge({"report.pdf": REPORT})
    asked = [
        ("search_knowledge", {"query": "staff"}),
        ("list_documents", {}),
        ("read_document", {"name": "report", "passage": 3}),
    ]
    provider.will(*([call(name, arguments)] for name, arguments in asked), [call("read_document", {"name": "none"})])
    admin.ask(prompt="Hello", files=[{"type": "collection", "id": base}])
    staff = "[1] report.pdf, page 4 (passage 4)\nStaff in 2023 was 40"
    assert [m["content"] for m in provider.requests[-1]["messages"] if m["role"] == "tool"] == [
        staff,
        "report.pdf (4 passages)",
        f"[2] report.pdf, page 3 (passage 3)\nRevenue in 2023 was 7 million\n\n{staff}\n\nThis is its end.",
        "Error: There is no document “none”. list_documents gives their names.",
    ]


def test_a_model_that_takes_no_tools_still_answers(admin, provider):
    provider.will(Whole({"error": {"message": "gemma does not support tools"}}, 400))
    reply = admin.ask(prompt="soup?", files=[{"type": "collection", "id": admin.knowledge({"a.txt": "lentil soup"})}])
    assert (reply.text, ["tools" in request for request in provider.requests], "lentil" in provider.prompt) == (
        "fine",
        [True, False],
        True,
    )


def test_a_file_handler_takes_over(admin, provider):
    admin.install(
        "f",
        "class Filter:\n    file_handler = True\n    def inlet(self, body): body['seen'] = body['files'][0]['name']",
    )
    admin.send("soup?", on=[f"knowledge:{admin.knowledge({'a.txt': 'lentil soup'})}"]).finish()
    assert (
        provider.requests[0]["seen"],
        "lentil" in json.dumps(provider.requests),
        "tools" in provider.requests[0],
    ) == ("Office", False, False)


def test_a_chat_says_that_its_base_is_gone_and_goes_on(admin, provider):
    base = admin.knowledge({"a.txt": "lentil soup"})
    reply = admin.send("soup?", on=[f"knowledge:{base}"]).finish()
    admin.post(f"/knowledge/{base}/delete")
    assert "Knowledge base is gone" in admin.read(reply.chat)
    answer = admin.send("soup?", after=reply).finish().text
    assert (answer.startswith("fine A knowledge base of this chat was not searched"), provider.prompt) == (
        True,
        "soup?",
    )


def test_a_cited_file_stays_its_bases_and_does_not_go_with_the_chat(site, admin, member):
    base = admin.knowledge({"pay.txt": "lentil soup"})
    reply = admin.send("soup?", on=[f"knowledge:{base}"]).finish()
    file_id = re.search(rf"/knowledge/{base}/files/([\w-]+)", reply.html)[1]
    link = re.search(r"/s/[\w-]+", admin.post(f"{reply.chat}/share").text)[0]
    status = member.get(f"{link}/files/{file_id}/content").status_code
    member.post(f"{link}/continue").raise_for_status()
    admin.post(f"/knowledge/{base}/delete").raise_for_status()
    assert (status, list(site.settings.folder("uploads").iterdir())) == (404, [])
