"""A comparison on a Dask cluster.

A plugin takes the files to each worker once, also to those that join later. A task only names its
batches. Dask places the tasks, and repeats those of a worker that dies.
"""

from __future__ import annotations

import contextlib
import math
import uuid
from collections.abc import Iterator

from distributed import Client, Future, Reschedule, Worker, WorkerPlugin, as_completed, get_worker

from brownout import _native, _options
from brownout._native import Error
from brownout._strategy import Recipe

# Past this a task has several batches, since each task costs the scheduler time and memory.
MAX_TASKS = 20_000


class Bundle(WorkerPlugin):
    """The options, the files and the user's strategies of one comparison."""

    def __init__(self, manifest: str, files: list[bytes], recipes: list[Recipe]) -> None:
        self.manifest = manifest
        self.files = files
        self.recipes = recipes

    def setup(self, worker: Worker) -> None:
        self.runner = _native.Runner(self.manifest, self.files, self.recipes)

    def teardown(self, worker: Worker) -> None:
        # Dask itself cannot stop a task that has begun.
        self.runner.stop()


def compare(
    client: object, config: _options.File | None, keywords: str, recipes: list[Recipe]
) -> str:
    """The result, in JSON."""
    if not isinstance(client, Client) or client.asynchronous:
        raise Error("`client`: give a synchronous distributed.Client, as in Client(cluster)")
    collector = _native.Collector(config, keywords, recipes)
    if missing := collector.missing():
        check_workers(client)
        length = math.ceil(len(missing) / MAX_TASKS)
        tasks = [missing[at : at + length] for at in range(0, len(missing), length)]
        with submitted(client, Bundle(*collector.bundle(), recipes), tasks) as futures:
            collect(client, futures, collector)
    return collector.finish()


def collect(client: Client, futures: list[Future[str]], collector: _native.Collector) -> None:
    """Keeps the records of each task as they arrive."""
    arrivals = as_completed(futures, loop=client.loop, with_results=True, raise_errors=False)
    for future, records in arrivals:
        # For a task that has failed, this raises its error.
        collector.add(records if isinstance(records, str) else future.result())
        # Otherwise Dask would compute them again if the worker that holds them dies.
        future.release()


@contextlib.contextmanager
def submitted(
    client: Client, bundle: Bundle, tasks: list[list[int]]
) -> Iterator[list[Future[str]]]:
    """The futures of `tasks`. Afterwards the cluster holds nothing of them."""
    name = f"brownout-{uuid.uuid4().hex}"
    futures: list[Future[str]] = []
    try:
        client.register_plugin(bundle, name=name)
        keys = [(name, index) for index in range(len(tasks))]
        futures = client.map(run_batches, tasks, key=keys, bundle=name, build=_native.BUILD)
        yield futures
    finally:
        # A worker or the scheduler that has gone must not hide the result, or why there is none.
        with contextlib.suppress(Exception):
            client.cancel(futures)
        with contextlib.suppress(Exception):
            client.unregister_worker_plugin(name)


def run_batches(batches: list[int], bundle: str, build: str) -> str:
    """A task. Its worker may have joined since the workers were checked."""
    worker = get_worker()
    if build != _native.BUILD:
        raise mismatch(worker.address, f"brownout {_native.BUILD}", build)
    plugin = worker.plugins.get(bundle)
    try:
        records = plugin.runner.run(batches) if isinstance(plugin, Bundle) else None
    except Error as problem:
        raise Error(f"the worker {worker.address}: {problem}") from None
    if records is None:
        # The worker is closing, or the client has cancelled the task.
        raise Reschedule
    return records


def check_workers(client: Client) -> None:
    """Refuses a cluster whose workers would not make the same runs as this process."""

    # A local function is sent as code, so it also runs where brownout is missing.
    def installed() -> str:
        try:
            from brownout._native import BUILD
        except ImportError:
            return "no brownout"
        return f"brownout {BUILD}"

    for address, found in client.run(installed, on_error="ignore").items():
        if found != installed():
            raise mismatch(address, found, _native.BUILD)


def mismatch(address: str, found: str, build: str) -> Error:
    return Error(
        f"the worker {address} has {found}, and the client has brownout {build}; "
        "install the same wheel on both"
    )
