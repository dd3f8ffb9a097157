"""Ctrl-C ends the work, and a comparison goes on afterwards."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil
import pytest
from invocation import ctrl_c_when, endless, has_kept_some, resuming, wait_until

import brownout

STUDY: dict[str, Any] = {"strategy": ["manual", "ratchet", "dino"], "runs": 60, "jobs": 2}
BATCHES = 30


def threads() -> set[int]:
    return {thread.id for thread in psutil.Process().threads()}


def at_work(seconds: float = 0.3) -> Callable[[], bool]:
    """Whether this process has used that much CPU time from now."""
    start = time.process_time()
    return lambda: time.process_time() - start > seconds


def large() -> Path:
    """Firmware of 100,000 instructions, half of them branches."""
    path = Path("large.txt")
    code = "14 53 01 24 " * 4 + "\n"
    path.write_text(f"@4400\n80 01 00 00\n@FFFE\n00 44\n@10000\n{code * 12_500}FF 3F FF 3F\nq\n")
    return path


LONG: dict[str, Callable[..., object]] = {
    "run": lambda **more: brownout.run(endless(), **more),
    "run with failures": lambda **more: brownout.run(
        endless(), strategy="quickrecall", power="constant:100uW", **more
    ),
    "check's first run": lambda **more: brownout.check(endless(), **more),
    "check's search": lambda **more: brownout.check(
        "example:sort", strategy="mementos", budget=1e15, **more
    ),
    "compare's first run": lambda **more: brownout.compare(endless(), jobs=3, **more),
    "compare's batches": lambda **more: brownout.compare(
        "example:crc", strategy="manual", runs=1e6, jobs=3, **more
    ),
    "size": lambda **more: brownout.size(endless(), power="constant:100uW", **more),
    "analyze": lambda max_cycles, **more: brownout.analyze(large(), strategy="ratchet", **more),
}


@pytest.mark.parametrize("work", LONG)
def test_ctrl_c_stops_every_thread_quietly(work: str, capfd: pytest.CaptureFixture[str]) -> None:
    before = threads()
    with ctrl_c_when(at_work()):
        LONG[work](max_cycles=1e15, output="result.json")
    wait_until(lambda: threads() <= before)
    assert not Path("result.json").exists()
    assert capfd.readouterr() == ("", "")
    assert brownout.run("example:counter")["outcome"] == "completed"


def test_ctrl_c_leaves_the_calls_of_other_threads_alone() -> None:
    with ThreadPoolExecutor() as pool:
        other = pool.submit(brownout.compare, "example:crc", **STUDY)
        with ctrl_c_when(has_kept_some):
            brownout.run(endless(), max_cycles=1e15)
        assert [row["correct"] for row in other.result()["rows"]] == [60] * 3


@pytest.fixture(scope="module")
def whole(tmp_path_factory: pytest.TempPathFactory) -> str:
    journal = tmp_path_factory.mktemp("whole") / "journal"
    return json.dumps(brownout.compare("example:crc", journal=journal, **STUDY))


def test_an_interrupted_comparison_resumes(whole: str) -> None:
    with ctrl_c_when(has_kept_some):
        brownout.compare("example:crc", **STUDY)
    with resuming(BATCHES):
        assert json.dumps(brownout.compare("example:crc", **STUDY)) == whole


def test_a_killed_comparison_resumes(whole: str) -> None:
    script = f"import brownout; brownout.compare('example:crc', **{STUDY})"
    with subprocess.Popen([sys.executable, "-c", script]) as running:
        wait_until(has_kept_some)
        running.kill()
    with resuming(BATCHES):
        assert json.dumps(brownout.compare("example:crc", **STUDY)) == whole
