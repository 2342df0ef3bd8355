import pytest
from driving import CHROMIUM, Visitor, chromium, serving
from public import require


@pytest.fixture(scope="session")
def server():
    require(CHROMIUM, "Chromium is not installed.")
    with serving() as (address, _), chromium() as browser:
        yield browser, address


@pytest.fixture
def visit(server):
    """Open a path as a new visitor. Afterwards, no script has failed and no request has left the server."""
    visitors = []

    def opened(path="", **screen):
        visitors.append(Visitor(*server, **screen))
        return visitors[-1].open(path)

    yield opened
    for visitor in visitors:
        visitor.page.close()
        assert visitor.errors == []
        assert visitor.requests
        assert [url for url in visitor.requests if not url.startswith((server[1], "blob:", "data:"))] == []
