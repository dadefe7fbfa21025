"""Versions, resending, rewriting, deleting, forking, sharing and getting a chat out."""

import io
import re
import uuid

import docx
import pytest

from tests.support.people import PageReply


def said(person, chat_id):
    return [message["content"] for message in person.api.get(f"/api/v1/chats/{chat_id}").json()["chat"]["messages"]]


def ask(person, provider, text, after=None, **fields):
    provider.will([text.upper()])
    return person.send(text, after=after, **fields).finish()


def question_of(reply):
    messages = reply.person.api.get(f"/api/v1/chats/{reply.chat_id}").json()["chat"]["history"]["messages"]
    return f"{reply.chat}/m/{messages[reply.id]['parentId']}"


def answered(person, path, **form):
    return PageReply.at_end_of(person, person.post(path, {"model": "big"} | form)).finish()


@pytest.mark.database
def test_versions_other_tabs_and_lost_responses(admin, provider):
    own_id, file_id = str(uuid.uuid4()), admin.upload("a.txt", b"attached")["id"]
    first = ask(admin, provider, "a", message_id=own_id, file_ids=file_id)
    assert admin.send("a", message_id=own_id, file_ids=file_id).id == first.id
    answered(admin, f"{first.url}/retry")
    admin.post(f"{first.url}/choose")
    later = ask(admin, provider, "b", message_id=own_id)
    assert said(admin, own_id) == ["a", "A", "b", "B"]

    question = question_of(first)
    assert file_id in admin.get(f"{question}/edit").text
    edited = answered(admin, f"{question}/edit", text="c", version_id=str(uuid.uuid4()), lists_files="1")
    assert "attached" not in str(provider.prompt)
    stale = admin.post("/messages", {"chat_id": own_id, "text": "d", "model": "big", "after": later.id})
    assert (stale.status_code, "another tab" in stale.text, said(admin, own_id)) == (409, True, ["c", "fine"])
    assert admin.get(f"{first.chat}/thread?unless={edited.id}").status_code == 204
    admin.post(f"{question}/choose")
    assert said(admin, own_id) == ["a", "A", "b", "B"]


@pytest.mark.database
def test_rewriting_deleting_and_forking(admin, provider):
    file_id = admin.upload("a.txt", b"attached")["id"]
    one = ask(admin, provider, "a")
    two = ask(admin, provider, "b", one, file_ids=file_id)
    three = ask(admin, provider, "c", one)
    admin.post(f"{one.url}/rewrite", {"text": "walrus"})
    assert (one.text, "walrus" in admin.read("/search?q=walrus")) == ("walrus This reply was edited by hand.", True)
    fork = admin.post(f"{two.url}/fork").headers["HX-Redirect"]
    assert said(admin, fork.split("/")[-1]) == ["a", "walrus", "b", "B"]

    admin.post(f"{question_of(two)}/delete")
    assert said(admin, one.chat_id) == ["a", "walrus", "c", "C"]
    assert admin.api.get(f"/api/v1/files/{file_id}").is_success
    admin.post(f"{answered(admin, f'{three.url}/retry').url}/delete")
    admin.post(f"{one.url}/delete")
    assert said(admin, one.chat_id) == ["c", "C"]
    admin.post(f"{three.url}/delete")
    assert [chat["title"] for chat in admin.api.get("/api/v1/chats/?page=1").json()] == ["a (fork)"]


def test_a_named_share_is_continued_as_a_copy(admin, member, provider):
    file_id, other = admin.upload("a.txt", b"attached")["id"], admin.add("Other", "admin")
    reply = ask(admin, provider, "a", file_ids=file_id, system_prompt="my own rule")
    group = admin.call("/api/v1/groups/create", {"name": "Finance"})["id"]
    admin.call(f"/api/v1/groups/id/{group}/users/add", {"user_ids": [member.id]})
    assert admin.post(f"{reply.chat}/share", {"audience": "some"}).status_code == 400
    shared = admin.post(f"{reply.chat}/share", {"audience": "some", "people": f"group:{group}"})
    link = re.search(r"/s/[\w-]+", shared.text)[0]
    ask(admin, provider, "later", reply)
    admin.post(f"{reply.chat}/share", {"only_audience": "1"})
    refused = other.get(link), other.get(f"{link}/files/{file_id}/content"), other.post(f"{link}/continue")
    assert ([response.status_code for response in refused], link in member.get("/shared").text) == ([404] * 3, True)

    copy = PageReply(member, member.post(f"{link}/continue").headers["HX-Redirect"] + "/m/any")
    admin.post(f"{reply.chat}/share", {"audience": "some", "people": other.id})
    admin.post(f"/admin/team/{other.id}/active").raise_for_status()
    assert f'value="{other.id}" checked' in admin.get(f"{reply.chat}/share").text
    admin.post(f"{reply.chat}/share", {"withdraw": "1"})
    assert admin.post(f"{reply.chat}/share", {"only_audience": "1", "audience": "all"}).status_code == 409
    admin.post(f"{reply.chat}/delete")
    ask(member, provider, "b", copy)
    sent = str(provider.requests[-1])
    assert (said(member, copy.chat_id), "attached" in sent, "my own rule" in sent) == (
        ["a", "A", "b", "B"],
        True,
        False,
    )


def test_what_leaves_a_chat_is_the_answer_alone(admin, provider):
    answer = "# Plan\n\n1. **Bold** [link](https://example.com)\n   - inner\n\n| a |\n|---|\n| `b` |\n\n1. again\x0b"
    provider.will([f"<think>walrus</think>{answer}"])
    reply = admin.send("hello").finish()
    assert said(admin, reply.chat_id)[1] == answer
    texts = admin.get(f"{reply.chat}/export.md").text, re.search(r'data-copy="([^"]*)', reply.html)[1]
    assert [("Plan" in text, "walrus" in text) for text in texts] == [(True, False)] * 2
    assert "Nothing found" in admin.read("/search?q=walrus")
    document = docx.Document(io.BytesIO(admin.get(f"{reply.url}/reply.docx").content))
    assert [(item.style.name, item.text) for item in document.paragraphs if item.text] == [
        ("Heading 1", "Plan"),
        ("List Number", "Bold link"),
        ("List Bullet 2", "inner"),
        ("List Number", "again"),
    ]
    assert (document.paragraphs[1].runs[0].bold, document.tables[0].cell(1, 0).text) == (True, "b")
