import pytest
from hypothesis import HealthCheck, settings
from public import require

from gainly.core.host.machine import n_cores
from gainly.core.learners.warmup import compile_all
from gainly.core.server.storage import Storage

MOST_PROCESSES = 4

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """Use the cores for whole folders, unless -n says otherwise. A file's tests share one process."""
    if config.pluginmanager.hasplugin("xdist") and not hasattr(config, "workerinput"):
        if config.option.numprocesses is None and not any(".py" in word for word in config.args):
            config.option.numprocesses = min(n_cores(), MOST_PROCESSES)
        if config.option.numprocesses:
            config.option.dist = "loadfile"
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Compile once, or every process would do it."""
    if not hasattr(session.config, "workerinput"):
        compile_all()


@pytest.fixture(scope="session")
def server():
    from driving import CHROMIUM, chromium, serving  # Only tests in the browser need Playwright.

    require(CHROMIUM, "Chromium is not installed.")
    with serving() as (address, _), chromium() as browser:
        yield browser, address


@pytest.fixture
def visit(server):
    """Open a path as a new visitor. Afterwards, no script has failed and no request has left the server."""
    from driving import Visitor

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


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    """Score a table with a model's PMML, in both scorers."""
    from predictors import pmml_scorers  # It loads the databases' drivers, which few tests need.

    with pmml_scorers(tmp_path_factory.mktemp("pmml")) as score:
        yield score


@pytest.fixture
def storage(tmp_path):
    return Storage(tmp_path / "stored")
