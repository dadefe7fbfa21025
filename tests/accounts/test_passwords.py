from app.accounts import passwords
from tests.support.people import PASSWORD, Person
from tests.support.shortcuts import REAL_COSTS


def test_a_password_is_stored_as_argon2id_at_owasps_minimum(written, site, monkeypatch):
    monkeypatch.setattr(passwords, "_costs", REAL_COSTS)
    Person.first_admin(site.connect).sign_in()
    assert ("$argon2id$v=19$m=19456,t=2,p=1$" in written(), PASSWORD in written()) == (True, False)
