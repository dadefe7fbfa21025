import pytest

from app.prompts.variables import Variable, variables_in


def test_variables_in_open_webuis_form():
    text = '{{a_b}} {{ tone | select:options=["x: y", "z"]:default="z":required }} {{a_b | textarea:placeholder="p:q"}} {{n | type=number}} {"k": {{}}}'
    assert variables_in(text) == [
        Variable("a_b", "textarea", "A b", placeholder="p:q"),
        Variable("tone", "select", "Tone", "z", is_required=True, options=["x: y", "z"]),
        Variable("n", "number", "N"),
    ]


@pytest.mark.database
def test_a_prompt_is_private_then_shared_and_filled_in(admin, member):
    form = {"command": "/Mail", "name": "A mail", "content": "To {{who}} from {{USER_NAME}}, {{who}} {{tone}}"}
    path = member.post("/prompts", form).headers["HX-Redirect"]
    assert [member.post("/prompts", form | {"command": name}).status_code for name in ("mail", "a b")] == [422, 422]
    assert (admin.read("/prompts/picker"), member.read("/prompts/picker")) == ("", "/mail A mail")

    member.post(f"{path}/share?principal={admin.id}", {"permission": "read"})
    assert admin.read(f"{path}/use") == "A mail Who Tone Insert Cancel"
    filled = admin.post(f"{path}/use", {"value-0": "{{tone}}", "value-1": "<b>"}).text
    assert '"To {{tone}} from Admin, {{tone}} &lt;b&gt;"' in filled
    forms = ({"asked": ["who", "tone"]}, {"asked": ["tone", "who"]})
    assert [admin.post(f"{path}/use", opened).status_code for opened in forms] == [200, 409]
    assert [admin.post(path + action, form).status_code for action in ("", "/share", "/delete")] == [403] * 3
    member.post(f"{path}/share?principal=", {"permission": "write"})
    admin.post(path, form | {"name": "Changed"}).raise_for_status()
    assert member.read("/prompts/picker") == "/mail Changed"
    member.post(f"{path}/delete")
    assert admin.read("/prompts/picker") == ""
