"""`compare` on a real cluster of processes, on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from distributed import Client, LocalCluster, Scheduler, Worker, WorkerPlugin
from invocation import CHECKOUT, ctrl_c_when, endless, has_kept_some, resuming, wait_until

import brownout
from brownout import _cluster, _native

STUDY: dict[str, Any] = {"strategy": ["manual", "ratchet", "dino"], "runs": 60}
BATCHES = 30


@pytest.fixture(scope="module")
def client() -> Iterator[Client]:
    # With no address, the scheduler would serve its metrics on every interface.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=scheduler,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def whole(tmp_path_factory: pytest.TempPathFactory) -> str:
    journal = tmp_path_factory.mktemp("whole") / "journal"
    return json.dumps(brownout.compare("example:crc", journal=journal, **STUDY))


def busy_threads(client: Client) -> int:
    return sum(client.run(lambda dask_worker: len(dask_worker.active_threads)).values())


def tasks(client: Client) -> int:
    return int(client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))


def shipments(client: Client) -> list[str]:
    """Those that the scheduler or a worker still holds."""

    def of_scheduler(dask_scheduler: Scheduler) -> list[str]:
        return list(dask_scheduler.worker_plugins)

    held = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    held = [*held, client.run_on_scheduler(of_scheduler)]
    return [name for names in held for name in names if name.startswith("brownout")]


def count_shipments(dask_worker: Worker) -> None:
    setup = _cluster.Bundle.setup
    vars(dask_worker)["shipments"] = received = []

    def counting(bundle: _cluster.Bundle, worker: Worker) -> None:
        received.append(len(bundle.files))
        setup(bundle, worker)

    _cluster.Bundle.setup = counting


def test_workers_that_have_other_files_are_sent_the_clients_once(client: Client) -> None:
    Path("study").mkdir()
    shutil.copy(CHECKOUT / "programs/elf/adc-log.elf", "study/app.elf")
    shutil.copy(CHECKOUT / "configs/devices/fr5994.toml", "study/part.toml")
    shutil.copy(CHECKOUT / "configs/strategies/ratchet.toml", "mine.toml")
    Path("study/light.csv").write_text("time (s),volts (V)\n0,1.0\n0.1,2.0\n")
    Path("study/a.toml").write_text(
        "firmware = 'app.elf'\ndevice = 'part.toml'\ninputs.'adc.3'.csv = 'light.csv'"
    )
    for microwatts in [100, 300]:
        Path(f"{microwatts}.csv").write_text(f"time (s),power (uW)\n0,{microwatts}\n1,50\n")
    # The paths are relative, and where the workers are some lead nowhere and the rest to rubbish.
    elsewhere = Path("elsewhere").absolute()
    elsewhere.mkdir()
    for name in ["mine.toml", "100.csv"]:
        (elsewhere / name).write_text("rubbish")
    client.run(os.chdir, elsewhere)
    client.run(count_shipments)
    options: dict[str, Any] = {
        "config": "study/a.toml",
        "strategy": ["manual", Path("mine.toml")],
        "sweep": {"power": ["trace:100.csv", "trace:300.csv"]},
        "capacitor": "1uF",
        "runs": 3,
    }

    there = brownout.compare(client=client, output="there.csv", **options)
    assert json.dumps(there) == json.dumps(brownout.compare(output="here.csv", **options))
    assert Path("there.csv").read_bytes() == Path("here.csv").read_bytes()
    assert len({row["seconds"]["mean"] for row in there["rows"]}) == 4
    assert list(client.run(lambda dask_worker: dask_worker.shipments).values()) == [[6], [6]]
    assert not shipments(client)


def test_tasks_of_several_batches_give_the_same_table(
    client: Client, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(_cluster, "MAX_TASKS", 4)
    options: dict[str, Any] = {"strategy": ["manual", "dino"], "runs": 7}
    there = brownout.compare("example:counter", client=client, **options)
    assert there == brownout.compare("example:counter", **options)


def test_ctrl_c_cancels_the_tasks_and_stops_those_that_have_begun(client: Client) -> None:
    with ctrl_c_when(lambda: busy_threads(client) == 4):
        brownout.compare(endless(), client=client, max_cycles=1e15)
    wait_until(lambda: busy_threads(client) == 0 and tasks(client) == 0)
    assert not shipments(client)


def test_an_interrupted_comparison_resumes_without_the_cluster(client: Client, whole: str) -> None:
    with ctrl_c_when(has_kept_some):
        brownout.compare("example:crc", client=client, **STUDY)
    with resuming(BATCHES):
        assert json.dumps(brownout.compare("example:crc", **STUDY)) == whole


def pretend(build: str) -> None:
    _native.BUILD = build


@pytest.mark.parametrize("has_joined_late", [False, True])
def test_a_worker_with_another_version_is_refused(
    client: Client, monkeypatch: pytest.MonkeyPatch, has_joined_late: bool
) -> None:
    addresses = list(client.nthreads())
    if has_joined_late:
        monkeypatch.setattr(_cluster, "check_workers", lambda client: None)
    client.run(pretend, "0.0.1", workers=addresses if has_joined_late else addresses[:1])
    try:
        with pytest.raises(brownout.Error, match=r"the worker tcp:.* has brownout 0\.0\.1, and"):
            brownout.compare("example:counter", client=client, strategy="manual", runs=1)
    finally:
        client.run(pretend, _native.BUILD)


def test_what_does_not_go_with_a_client_is_refused(client: Client) -> None:
    with pytest.raises(brownout.Error, match="`jobs` has no effect"):
        brownout.compare("example:crc", client=client, jobs=2)
    with pytest.raises(brownout.Error, match=r"Client\(cluster\)"):
        brownout.compare("example:crc", client=client.cluster)


class Killer(WorkerPlugin):
    """Kills one process as it begins its third task."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.begun = 0

    def transition(self, key: object, start: str, finish: str, **kwargs: object) -> None:
        self.begun += finish == "executing"
        if self.begun == 3 and os.getpid() == self.pid:
            os.kill(self.pid, signal.SIGKILL)


def test_a_worker_killed_in_mid_run_changes_nothing(client: Client, whole: str) -> None:
    victim = min(client.run(os.getpid).values())
    client.register_plugin(Killer(victim))
    assert json.dumps(brownout.compare("example:crc", client=client, **STUDY)) == whole
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()


# It is the last, since a client that is killed leaves its bundle behind.
def test_a_killed_client_resumes_on_the_cluster(client: Client, whole: str) -> None:
    script = (
        "import brownout, distributed\n"
        f"client = distributed.Client({client.scheduler.address!r})\n"
        f"brownout.compare('example:crc', client=client, **{STUDY})"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as running:
        wait_until(has_kept_some)
        running.kill()
    with resuming(BATCHES):
        assert json.dumps(brownout.compare("example:crc", client=client, **STUDY)) == whole


def test_a_strategy_of_the_users_runs_on_the_workers(client):
    class Timer(brownout.Strategy):
        choices = {"peripherals": "saved"}
        period = 1000

        def on_timer(self, device):
            return 1 / self.divisor

    timer = Timer()
    timer.divisor = 1
    rows = brownout.compare("example:crc", strategy=[timer, "periodic"], client=client)["rows"]
    assert rows[0]["overhead"] == rows[1]["overhead"]
    timer.divisor = 0
    with pytest.raises(ZeroDivisionError):
        brownout.compare("example:crc", strategy=timer, client=client)
