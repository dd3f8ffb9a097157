"""Each function returns what its command prints."""

import json
import logging
import shutil
from pathlib import Path

import pandas as pd
import pytest
from invocation import CHECKOUT, command, printed

import brownout

CALLS = [
    (
        "run example:journal --power random:2000..20000 --seed 3 --log journal",
        {"power": "random:2000..20000", "seed": 3, "log": "journal"},
    ),
    ("check example:counter --depth 2 --sram-as-fram", {"depth": 2, "sram_as_fram": True}),
    (
        "compare example:counter --strategy manual --strategy dino --runs 3",
        {"strategy": ["manual", "dino"], "runs": 3},
    ),
    ("analyze example:counter --function main", {"function": "main"}),
    ("size example:counter-repaired --power constant:100uW", {"power": "constant:100uW"}),
]


@pytest.mark.parametrize(("line", "options"), CALLS, ids=[line.split()[0] for line, _ in CALLS])
def test_a_result_is_the_commands_json(line: str, options: dict[str, object]) -> None:
    name, firmware, *_ = line.split()
    result = getattr(brownout, name)(firmware, **options)
    assert type(result) is dict
    assert json.dumps(result) == json.dumps(printed(line))


@pytest.mark.parametrize(
    ("name", "firmware", "limit", "status", "exit_status"),
    [
        ("run", "example:counter", 10**6, "ok", 0),
        ("run", "example:counter", 10, "inconclusive", 3),
        ("check", "example:counter-repaired", 10**6, "ok", 0),
        ("check", "example:counter", 10**6, "finding", 1),
        ("check", "example:counter", 10, "inconclusive", 3),
    ],
)
def test_the_status_is_the_exit_status_in_a_word(
    name: str, firmware: str, limit: int, status: str, exit_status: int
) -> None:
    assert command(f"{name} {firmware} --max-cycles {limit}").returncode == exit_status
    assert getattr(brownout, name)(firmware, max_cycles=limit)["status"] == status


def test_a_witness_shows_its_anomaly_again() -> None:
    [anomaly] = brownout.check("example:counter")["anomalies"]
    again = brownout.run("example:counter", power=anomaly["witness"])
    assert [found["variable"] for found in again["anomalies"]] == [anomaly["variable"]]


def test_rows_go_straight_into_pandas() -> None:
    rows = brownout.compare(
        "example:crc",
        strategy=["manual", "none"],
        power="every:5000",
        runs=2,
        sweep={"seed": range(1, 3)},
    )["rows"]
    assert list(pd.DataFrame(rows)["strategy"]) == ["manual", "none"] * 2
    table = pd.json_normalize(rows)
    assert list(table["sweep.seed"]) == [1, 1, 2, 2]
    # With no checkpoints it never ends, which leaves a gap and not a column of objects.
    assert table["overhead.mean"].dtype == float
    assert list(table["overhead.mean"].isna()) == [False, True] * 2


@pytest.mark.parametrize(("file", "format_"), [("a.html", None), ("a.out", "sarif")])
def test_output_writes_the_commands_file_as_well(file: str, format_: str | None) -> None:
    result = brownout.check("example:counter", output=Path(file), format=format_)
    assert result == brownout.check("example:counter")
    assert (
        Path(file).read_text()
        == command(f"check example:counter --format {format_ or 'html'}").stdout
    )


def test_firmware_can_be_the_paths_of_a_glob() -> None:
    for name in ["a.elf", "b.elf"]:
        shutil.copy(CHECKOUT / "tests/cases/elf/live_across_call.clang.elf", name)
    rows = brownout.compare(Path().glob("*.elf"), strategy="manual", runs=1)["rows"]
    assert sorted(row["firmware"] for row in rows) == ["a.elf", "b.elf"]


def test_warnings_go_to_pythons_logging(caplog: pytest.LogCaptureFixture) -> None:
    Path("cache").write_text("no folder")
    brownout.compare("example:counter", strategy="manual", runs=1)
    [(logger, level, message)] = caplog.record_tuples
    assert (logger, level) == ("brownout", logging.WARNING)
    assert "cannot resume if it is interrupted" in message
