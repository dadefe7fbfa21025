import re

import pytest

from tests.support.forms import Form
from tests.support.people import until, words

FORM = "/admin/plugins/function/p/valves"
SOURCE = """
    import enum
    from pydantic import SecretStr
    class Size(enum.IntEnum):
        SMALL = 1
        LARGE = 2
    class Login(BaseModel):
        password: str = ""
    class Pipe:
        class Valves(BaseModel):
            name: str = "a"
            prompt: str = "\\nline one\\nline two"
            limit: int = Field(3, ge=1, le=9, description="How many")
            on: bool = True
            maybe: Optional[bool] = None
            note: Optional[str] = None
            mode: Literal["x", "y"] = "x"
            size: Size = Size.SMALL
            ports: list[int] = Field(default_factory=lambda: [80])
            tags: list[str] = Field(["t"], json_schema_extra={"input": {"type": "multiselect", "options": ["t", "u"]}})
            nested: dict[str, list[int]] = {}
            max_token: int = 5
            api_key: str = "default-from-environment"
            hidden: SecretStr = SecretStr("")
            pin: str = Field("", json_schema_extra={"input": {"type": "password"}})
            login: Login = Login()
        def pipe(self, body):
            if body["messages"][0]["content"] == "fail":
                raise OSError(f"cannot get /?key={self.valves.api_key}")
            return json.dumps(self.valves.model_dump(mode="json") | {"hidden": self.valves.hidden.get_secret_value()})
"""
SECRETS = {
    "api_key": "sk-secret-1",
    "hidden": "sk-secret-2",
    "pin": "sk-secret-3",
    "login": '{"password": "sk-secret-4"}',
}


@pytest.fixture(autouse=True)
def plugin(admin):
    admin.install("p", SOURCE)


def submit(person, url=FORM, **values):
    return person.post(url, {f"valve.{name}": value for name, value in values.items()})


def stored(admin):
    return admin.api.get("/api/v1/functions/id/p/valves").json()


def test_every_kind_of_field_reaches_the_plugin(admin):
    typed = {"name": "", "prompt": "a\r\nb", "limit": " 7 ", "on": "false", "maybe": "true", "note": "n", "mode": "y"}
    typed |= {"size": "2", "ports": "1\r\n\r\n2", "tags": ["", "t", "u"], "nested": '{"k": [1]}'}
    submit(admin, **typed).raise_for_status()
    seen = admin.ask("p").json()
    assert [seen[name] for name in typed] == ["", "a\nb", 7, False, True, "n", "y", 2, [1, 2], ["t", "u"], {"k": [1]}]


@pytest.mark.database
def test_only_what_was_changed_is_stored_and_reset_removes_it(admin):
    submit(
        admin,
        name="a",
        prompt="\r\nline one\r\nline two",
        limit="4",
        on=["false", "true"],
        maybe="",
        tags=["", "t"],
        ports="80",
    )
    assert stored(admin) == {"limit": 4}
    assert 'value="3"' in admin.post(f"{FORM}/reset?name=limit").text
    assert stored(admin) == {}


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [("limit", "10", "less than or equal to 9"), ("nested", "{", "not valid JSON"), ("ports", "1\nx", "valid integer")],
)
def test_an_error_stands_beside_its_field_and_nothing_changes(admin, name, text, problem):
    response = submit(admin, name="typed", **{name: text})
    about = re.search(rf'id="valve-{name}-about">(.*?)</div>', response.text, re.S)[1]
    assert (response.status_code, problem in about, 'value="typed"' in response.text, stored(admin)) == (
        422,
        True,
        True,
        {},
    )


@pytest.mark.database
def test_a_secret_is_never_sent_back_and_survives_a_form_without_it(written, site, admin):
    pages = [
        submit(admin, **SECRETS),
        submit(admin, limit="0", pin="sk-secret-5"),
        submit(admin, limit="2", api_key=""),
        admin.get(FORM),
    ]
    assert [page.status_code for page in pages] == [200, 422, 200, 200]
    assert not any(re.search("sk-secret|default-from", page.text) for page in pages)
    assert (words(pages[-1].text).count("Saved · Replace · Clear"), 'value="5"' in pages[-1].text) == (4, True)
    site.restart()
    seen = admin.ask("p").json()
    assert [seen["api_key"], seen["hidden"], seen["pin"], seen["login"]["password"]] == [
        f"sk-secret-{n}" for n in "1234"
    ]
    # Each Fernet token begins so.
    assert ("gAAAAA" in written(), "sk-secret" in written()) == (True, False)


def test_a_secret_in_an_error_is_masked(admin, caplog):
    submit(admin, **SECRETS)
    error = admin.ask("p", "fail").error
    until(lambda: "cannot get /?key= …" in admin.read("/admin/plugins"))
    assert ("cannot get /?key=" in error, "sk-secret" in error + caplog.text) == (True, False)


def test_a_user_valve_that_no_longer_fits_falls_back_and_is_shown_to_its_owner(admin, member):
    source = "class Pipe:\n    class UserValves(BaseModel):\n        a: int = Field(1, le=%d)\n        b: int = 1\n"
    source += "    def pipe(self, body, __user__): return str(__user__['valves'])"
    admin.edit("p", source % 9)
    submit(member, "/valves/function/p", a="9", b="2").raise_for_status()
    admin.edit("p", source % 5)
    form = member.get("/valves/function/p").text
    assert (member.ask("p").text, "saved value is not in use" in form, 'value="9"' in form) == ("a=1 b=2", True, True)


def test_a_value_outlives_an_edit_that_removes_its_field(admin):
    submit(admin, limit="4")
    admin.edit("p", "class Pipe:\n    class Valves(BaseModel):\n        name: str = ''")
    submit(admin, name="b")
    admin.edit("p", SOURCE)
    assert admin.ask("p").json()["limit"] == 4


def test_what_init_passed_counts_only_without_a_default(admin):
    source = """
        class Pipe:
            class Valves(BaseModel):
                a: str
                b: str = "default"
            def __init__(self): self.valves = self.Valves(a="init", b="init")
            def pipe(self, body): return str(self.valves)
    """
    admin.edit("p", source)
    assert admin.ask("p").text == "a='init' b='default'"


def test_a_task_that_outlives_its_turn_reads_the_saved_values(admin):
    source = """
        class Pipe:
            seen = None
            class Valves(BaseModel):
                name: str = "a"
            async def watch(self):
                while True:
                    await asyncio.sleep(0.01)
                    self.seen = self.valves.name
            async def pipe(self, body):
                if not hasattr(self, "task"):
                    self.valves.name = "private"
                    self.task = asyncio.create_task(self.watch())
                return self.seen
    """
    admin.edit("p", source)
    until(lambda: admin.ask("p").text == "a")
    submit(admin, name="b")
    until(lambda: admin.ask("p").text == "b")


RANGE = """
    from pydantic import model_validator
    class Pipe:
        class Valves(BaseModel):
            low: float = 1
            high: float = 10
            api_key: str = ""
            @model_validator(mode="after")
            def in_order(self):
                assert %s, "low is over high"
                return self
        def pipe(self, body): return f"{self.valves.low:g} {self.valves.high:g} {self.valves.api_key}"
"""


def test_a_reset_is_refused_where_a_save_would_be(admin):
    admin.edit("p", RANGE % "self.low <= self.high")
    submit(admin, low="20", high="30", api_key="key").raise_for_status()
    refusal = admin.post(f"{FORM}/reset?name=high")
    assert (refusal.status_code, "low is over high" in refusal.text, admin.ask("p").text) == (422, True, "20 30 key")
    assert [admin.post(f"{FORM}/reset?name={name}").status_code for name in ("low", "high")] == [200, 200]


def test_no_write_puts_the_values_of_a_model_out_of_use(admin):
    admin.edit("p", RANGE % "self.low <= self.high")
    submit(admin, high="30").raise_for_status()
    submit(admin, f"{FORM}?model=p", low="20").raise_for_status()
    by_api = admin.api.post("/api/v1/functions/id/p/valves/update", json={})
    for refusal in (submit(admin, high="15"), admin.post(f"{FORM}/reset?name=high"), by_api):
        assert "On p, which has values of its own" in refusal.text
    assert stored(admin) == {"high": 30}


def test_a_new_rule_sets_aside_only_the_values_that_break_it(admin):
    admin.edit("p", RANGE % "True")
    submit(admin, low="40", high="30", api_key="key").raise_for_status()
    admin.edit("p", RANGE % "self.low <= self.high")
    assert (admin.ask("p").text, admin.read(FORM).count("not in use")) == ("1 30 key", 1)


@pytest.mark.parametrize("text", ["inf", "-Infinity", "nan", "1e999"])
def test_a_number_must_be_finite(admin, text):
    admin.edit("p", RANGE % "True")
    assert ("finite number" in submit(admin, low=text).text, stored(admin)) == (True, {})


def test_the_api_takes_null_for_the_default_unless_the_form_has_emptied_the_valve(admin):
    admin.edit(
        "p",
        "class Pipe:\n    class Valves(BaseModel):\n        n: Optional[int] = 5\n    def pipe(self, body): return str(self.valves)",
    )
    admin.call("/api/v1/functions/id/p/valves/update", {"n": None})
    assert admin.ask("p").text == "n=5"
    submit(admin, n="")
    admin.call("/api/v1/functions/id/p/valves/update", stored(admin))
    assert admin.ask("p").text == "n=None"


def test_a_value_whose_options_cannot_be_listed_is_not_called_unused(admin):
    source = """
        class Pipe:
            class Valves(BaseModel):
                pick: str = Field("a", json_schema_extra={"input": {"type": "select", "options": "listed"}})
                @classmethod
                def listed(cls): raise OSError("away")
            def pipe(self, body): return self.valves.pick
    """
    admin.edit("p", source)
    page = words(submit(admin, pick="b").text)
    assert ("could not be listed" in page, "not in use" in page, admin.ask("p").text) == (True, False, "b")


def test_a_valve_whose_type_has_changed_is_shown_and_saved_as_its_new_type(admin):
    source = "class Pipe:\n    class Valves(BaseModel): %s\n    def pipe(self, body): return str(self.valves)"
    admin.edit("p", source % "a: str = ''; b: str = ''; c: str = ''; d: int = 0; e: list[str] = []")
    admin.call("/api/v1/functions/id/p/valves/update", {"a": "false", "b": "abc", "c": "x", "d": 2, "e": ["v"]})
    admin.edit("p", source % "a: bool = True; b: bool = False; c: list[str] = []; d: str = ''; e: Literal['u'] = 'u'")
    form = Form.at(admin, FORM, "valves")
    assert [form.values()[f"valve.{name}"] for name in "abe"] == [["false"], ["false"], ['["v"]']]
    form.enter("valve.e", ["u"])
    form.submit().raise_for_status()
    assert admin.ask("p").text == "a=False b=False c=['x'] d='2' e='u'"


def test_a_new_preset_gets_none_of_the_values_of_a_deleted_one(admin, provider):
    source = "class Filter:\n    class Valves(BaseModel): by: str = 'default'\n"
    admin.install("f", source + "    def inlet(self, body): body['by'] = self.valves.by")
    admin.set_model("helper", "big")
    for model in ("big", "helper"):
        admin.post(f"/admin/plugins/function/f/valves?model={model}", {"valve.by": model}).raise_for_status()
    admin.call("/api/v1/models/model/delete", {"id": "helper"})
    admin.set_model("helper", "big")
    admin.ask("helper")
    assert provider.requests[-1]["by"] == "big"
