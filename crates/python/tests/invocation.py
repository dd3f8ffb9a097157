"""The installed command, firmware for it, and ways to interfere with work in progress."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

CHECKOUT = Path(__file__).resolve().parents[3]
COMMAND = Path(sys.executable).with_name("brownout")


def command(line: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [COMMAND, *shlex.split(line)], capture_output=True, text=True, check=False
    )


def printed(line: str) -> Any:
    """The command's JSON."""
    finished = command(f"{line} --format json")
    assert finished.stdout, finished.stderr
    return json.loads(finished.stdout)


def endless() -> Path:
    """Firmware that holds the watchdog and counts in 48 bits, so that no state comes again."""
    path = Path("endless.txt")
    path.write_text("@4400\nB2 40 80 5A 5C 01 14 53 05 63 06 63 FC 3F\n@FFFE\n00 44\nq\n")
    return path


def wait_until(condition: Callable[[], object]) -> None:
    """The limit is only there to end a test that has failed."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.005)


@contextlib.contextmanager
def ctrl_c_when(condition: Callable[[], object]) -> Iterator[None]:
    """The body has to end with the KeyboardInterrupt of a real SIGINT.

    A Python thread sends it, which it can only do if the body has released the GIL.
    """
    over = threading.Event()

    def press() -> None:
        wait_until(lambda: over.is_set() or condition())
        if not over.is_set():
            os.kill(os.getpid(), signal.SIGINT)

    presser = threading.Thread(target=press)
    presser.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        over.set()
        presser.join()


def journals() -> list[Path]:
    return list(Path("cache/brownout").glob("*"))


def kept(journal: Path) -> list[str]:
    """The keys of the whole records in a journal, in order."""
    lines = journal.read_text().splitlines()
    return [json.loads(line)[0] for line in lines if line.endswith("}]")]


def has_kept_some() -> bool:
    return any(len(kept(journal)) >= 3 for journal in journals())


@contextlib.contextmanager
def resuming(batches: int) -> Iterator[None]:
    """The body has to run each batch that the journal in the cache lacks, and no other."""
    [journal] = journals()
    before = kept(journal)
    assert 0 < len(before) < batches
    witness = Path("witness")
    witness.hardlink_to(journal)
    yield
    after = kept(witness)
    assert after[: len(before)] == before
    assert len(after) == len(set(after)) == batches
    assert not journals()
