import re


def test_a_reply_becomes_a_file_of_its_reader(add, admin, member, provider):
    add("save_reply")
    provider.will(["# Café plan\n\n- ../beans"], ["a later reply"])
    reply = member.send().finish()
    member.send(after=reply).finish()
    member.post(f"{reply.url}/actions?id=save_reply").raise_for_status()
    address = re.search(r'href="([^"]+)" download="café-plan-beans.md"', reply.finish().html)[1]
    assert member.get(address).content.decode() == "# Café plan\n\n- ../beans\n"
    assert admin.add("Other").get(address).status_code == 404
