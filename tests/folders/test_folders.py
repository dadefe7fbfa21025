import pytest

from tests.support.snippets import result_of


@pytest.mark.database
def test_a_folder_gives_its_chats_a_prompt_and_knowledge_and_counts_them(admin, member, provider):
    base, closed = member.knowledge({"Leave.txt": "Thirty days of leave."}), admin.knowledge({})
    path = member.post("/folders", {"name": "Staff"}).headers["HX-Redirect"]
    folder_id, form = path.split("/")[-1], {"name": "Staff", "system_prompt": "Be formal."}
    assert member.post("/folders", {"name": "staff"}).status_code == 422
    assert member.post(path, form | {"knowledge_ids": closed}).status_code == 404
    member.post(path, form | {"knowledge_ids": base}).raise_for_status()

    def gets(person, **fields):
        provider.will(["fine", {"usage": {"prompt_tokens": 1200, "completion_tokens": 30}}])
        reply = person.send("How much leave?", **fields).finish()
        return reply, [text in str(provider.requests[-1]) for text in ("Be formal.", "Thirty days")]

    def is_refused(person):
        return "This folder is gone" in person.post("/messages", {"text": "Hi", "folder_id": folder_id}).text

    assert is_refused(admin)
    (inside, got), (outside, got_outside), (foreign, got_foreign) = (
        gets(member, folder_id=folder_id),
        gets(member),
        gets(admin),
    )
    assert (got, got_outside, got_foreign) == ([True, True], [False, False], [False, False])
    assert f'"knowledge:{base}" checked' in member.get(inside.chat).text
    member.post("/chats/move", {"chat_ids": [outside.chat_id, foreign.chat_id], "to": folder_id})
    member.post(f"{inside.url}/fork")
    assert "2 replies, 2,400 tokens in and 60 out. No price is known." in member.read(path)
    admin.post("/admin/usage/prices", {"model": "big", "input_price": 1000, "output_price": 10_000}).raise_for_status()
    assert "About $3.00 at today's prices." in member.read(path)

    member.post("/chats/delete", {"chat_ids": [outside.chat_id, foreign.chat_id]})
    member.post(f"{path}/delete")
    assert (member.get(outside.chat).status_code, admin.get(foreign.chat).status_code) == (404, 200)
    assert gets(member, after=inside, folder_id=folder_id)[1] == [False, False]
    assert is_refused(member)


def test_plugins_read_and_change_folders(admin):
    code = f"""
        from open_webui.models.chats import Chats
        from open_webui.models.folders import FolderForm, Folders, FolderUpdateForm
        me, chat = user["id"], {admin.send().finish().chat_id!r}
        made = await Folders.insert_new_folder(me, FolderForm(name="Old", data={{"system_prompt": "Be brief."}}))
        await Folders.update_folder_by_id_and_user_id(made.id, me, FolderUpdateForm(name="New one"))
        await Chats.update_chat_folder_id_by_id_and_user_id(chat, me, made.id)
        found = await Folders.get_folder_by_id_and_user_id(await Chats.get_chat_folder_id(chat, me), me)
        inside = [item.id == chat for item in await Chats.get_chats_by_folder_id_and_user_id(made.id, me)]
        named = len(await Folders.search_folders_by_names(me, ["new_one"]))
        await Folders.delete_folder_by_id_and_user_id(made.id, me)
        return [found.name, found.data["system_prompt"], inside, named, await Folders.get_folders_by_user_id(me)]
    """
    assert result_of(admin, code) == ["New one", "Be brief.", [True], 1, []]
