import launch
import pytest
from host import Host


def pytest_configure(config):
    config.addinivalue_line("markers", "beyond: Open WebUI 0.12.4 fails this; it passes every unmarked case")


@pytest.fixture(scope="session")
def admin(tmp_path_factory):
    with launch.provider() as provider, launch.host(provider, tmp_path_factory.mktemp("data")) as server:
        account = Host.admin(server.url)
        yield account
        account.http.close()


@pytest.fixture
def host(admin):
    yield admin
    admin.clean()


@pytest.fixture(scope="session")
def member(admin):
    account = admin.add_user("Member")
    yield account
    account.http.close()


@pytest.fixture(params=[True, False], ids=["stream", "whole"])
def stream(request):
    return request.param
