import pytest
from hypothesis import HealthCheck, settings

from gainly.core.learners.warmup import compile_all
from gainly.core.support.machine import n_cores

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
