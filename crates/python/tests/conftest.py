"""What every test begins with: an empty folder, an empty cache, and a Ctrl-C that works."""

import signal
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def surroundings(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # A shell makes its background jobs ignore it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
