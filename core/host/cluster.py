"""Run tasks on a Dask cluster, and say what is wrong if it cannot run them.

joblib's back end for Dask is not used, because it waits for ever if the workers go away during a study.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, TypeVar

from gainly.core.i18n.messages import msg
from gainly.core.support.errors import GainlyError

Result = TypeVar("Result")
_WAIT_SECONDS = 10


def _check_cluster(client: Any, address: str) -> None:
    """Raise an error unless the cluster has a worker, and Gainly is installed throughout it."""
    try:
        client.wait_for_workers(1, timeout=_WAIT_SECONDS)
    except TimeoutError as error:
        raise GainlyError(
            msg("The Dask scheduler at {address} has no workers. Start at least one.", address=address)
        ) from error
    versions = client.run(version, "gainly", on_error="return")
    for worker, spec in client.run(find_spec, "gainly").items():
        if spec is None:
            versions[worker] = None
    is_on_scheduler = client.run_on_scheduler(find_spec, "gainly") is not None
    versions[address] = client.run_on_scheduler(version, "gainly") if is_on_scheduler else None
    lacking = [place for place, installed in versions.items() if installed != version("gainly")]
    if lacking:
        raise GainlyError(
            msg(
                "Gainly {version} is not installed at {places}. "
                "Install it on the scheduler and every worker.",
                version=version("gainly"),
                places=lacking,
            )
        )


def _wait_for_result(future: Any, client: Any, address: str) -> Any:
    while not future.done():
        with suppress(TimeoutError):
            return future.result(timeout=_WAIT_SECONDS)
        _check_cluster(client, address)  # Without workers, a task would wait for ever.
    return future.result()


def run_on_cluster(
    address: str, work: Callable[..., Result], tasks: Iterable[tuple[object, ...]]
) -> Iterator[Result]:
    """Run the tasks on a Dask cluster, and yield the results in the order of the tasks."""
    try:
        from distributed import Client
    except ImportError as error:
        raise GainlyError(
            msg("A scheduler needs Dask. Install Gainly with its extra: gainly[dask].")
        ) from error
    try:
        client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        problem = msg(
            "No Dask scheduler answers at {address} ({reason}). Check the address.",
            address=address,
            reason=str(error),
        )
        raise GainlyError(problem) from error
    with client:
        try:
            _check_cluster(client, address)
            running = deque[Any]()
            most_running = 2 * sum(client.nthreads().values())
            for task in tasks:
                running.append(client.submit(_run_pickled_task, work, pickle.dumps(task), pure=False))
                if len(running) > most_running:
                    yield _wait_for_result(running.popleft(), client, address)
            yield from (_wait_for_result(future, client, address) for future in running)
        except (GainlyError, MemoryError):
            raise
        except Exception as error:  # Dask has many kinds, for workers that die and connections that break.
            raise GainlyError(msg("The Dask cluster failed ({reason}).", reason=repr(error))) from error


def _run_pickled_task(work: Callable[..., Result], task: bytes) -> Result:
    """Run a pickled task. Pickling keeps Dask from taking a table apart in search of further tasks."""
    return work(*pickle.loads(task))
