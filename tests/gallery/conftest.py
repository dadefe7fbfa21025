import pytest

from app.services.gallery import source_of


@pytest.fixture
def add(admin):
    """Add a plugin of the gallery as it ships, and turn it on for everyone."""

    def add(name, kind="function", **valves):
        admin.call(f"/api/v1/{kind}s/create", {"id": name, "name": name, "content": source_of(name)})
        if valves:
            admin.call(f"/api/v1/{kind}s/id/{name}/valves/update", valves)
        admin.post(f"/admin/plugins/{kind}/{name}/everyone").raise_for_status()

    return add
