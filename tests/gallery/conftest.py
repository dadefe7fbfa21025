import pytest


@pytest.fixture
def add(admin):
    """Add a plugin of the gallery with its button, and turn it on for everyone."""

    def add(name, kind="function", **valves):
        assert "HX-Redirect" in admin.post(f"/admin/plugins/gallery/{name}").headers
        if valves:
            admin.call(f"/api/v1/{kind}s/id/{name}/valves/update", valves)
        admin.post(f"/admin/plugins/{kind}/{name}/everyone").raise_for_status()

    return add
