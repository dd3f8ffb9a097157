"""Keyword arguments: their names, their values, and what is refused."""

import inspect
import itertools
import pickle
import subprocess
import sys
import typing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from invocation import command, printed

import brownout
from brownout import _native, _options


@pytest.mark.parametrize("name", ["run", "check", "compare", "analyze", "size"])
def test_types_signature_and_help_have_the_keys_of_the_command(name: str) -> None:
    keys = {key for key, _ in _native.keywords(name)}
    function = getattr(brownout, name)
    assert set(inspect.signature(function).parameters) - {"config", "client"} == keys
    keys.remove("firmware")
    assert all(f"\n    {key}: " in function.__doc__ for key in keys)
    assert set(typing.get_type_hints(getattr(_options, name.title()))) == keys


def test_a_type_checker_sees_wrong_options() -> None:
    Path("user.py").write_text(
        "import pathlib, brownout\n"
        "brownout.compare(pathlib.Path().glob('*'), max_cycles=1e9, sweep={'seed': range(3)})\n"
        "brownout.run('a.elf', powr='every:5')\n"
        "brownout.run('a.elf', strategy=['manual', 'dino'])\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", "--config-file=ini"]
    # Reading all of Dask would take long.
    Path("ini").write_text("[mypy]\n[mypy-distributed.*]\nfollow_imports = skip\n")
    found = subprocess.run([*mypy, "user.py"], capture_output=True, text=True, check=False).stdout
    errors = [line.split(": ")[0] for line in found.splitlines() if ": error:" in line]
    assert errors == ["user.py:3", "user.py:4"], found


def test_values_of_numpy_and_pandas_are_taken_as_pythons() -> None:
    result = brownout.run(
        "example:counter",
        strategy=np.str_("periodic"),
        seed=np.int64(3),
        period=np.float32(500),
        max_cycles=1e15,
        energy=np.True_,
        efficiency=np.float64(0.5),
        checkpoint_at=np.array([10, 20]),
        watch=pd.Series(["count"]),
        until=("main:2",),
        uart_input=b"go",
        device=None,
    )
    assert result == printed(
        "run example:counter --strategy periodic --seed 3 --period 500 --max-cycles 1e15 --energy "
        "--efficiency 0.5 --checkpoint-at 10 --checkpoint-at 20 --watch count --until main:2 "
        "--uart-input go"
    )


def test_nested_dicts_are_the_tables_of_a_config() -> None:
    Path("light.csv").write_text("0,1.0\n5,2.0\n")
    Path("a.toml").write_text(
        "inputs.'adc.3' = { csv = 'light.csv', time-unit = 'ms' }\nfail = [{ at = 'main' }]"
    )
    inputs = {"adc.3": {"csv": Path("light.csv"), "time_unit": "ms"}}
    result = brownout.run("example:adc-log", inputs=inputs, fail=[{"at": "main"}])
    assert result["failures"] == 1
    assert result == printed("run example:adc-log --config a.toml")


def test_keywords_win_over_a_config_and_keep_their_own_folder() -> None:
    Path("study").mkdir()
    Path("study/sun.csv").write_text("time (s),power (uW)\n0,100\n1,100\n")
    Path("sun.csv").write_text("time (s),power (uW)\n0,900\n1,900\n")
    config = Path("study/a.toml")
    config.write_text("firmware = 'example:counter'\nseed = 5\npower = 'trace:sun.csv'\ndepth = 2")
    inner = brownout.run(config=config, seed=6, power=None)
    assert inner == printed(f"run --config {config} --seed 6")
    outer = brownout.run(config=config, power="trace:sun.csv")
    assert (inner["config"]["seed"], outer["config"]["seed"]) == (6, 5)
    assert outer["time_seconds"]["total"] < inner["time_seconds"]["total"] / 5


def test_the_config_of_a_result_makes_it_again() -> None:
    result = brownout.compare("example:counter", strategy="manual", runs=2, off_time="1s")
    assert brownout.compare(**result["config"]) == result


@pytest.mark.parametrize(
    ("firmware", "options", "flags"),
    [
        ("absent.elf", {}, ""),
        ("example:crc", {"power": "every:0"}, "--power every:0"),
        ("example:crc", {"capacitor": 10}, "--capacitor 10"),
        ("example:crc", {"config": "absent.toml"}, "--config absent.toml"),
        ("example:crc", {"output": "a.csv"}, "--output a.csv"),
    ],
)
def test_bad_input_has_the_commands_message(firmware: str, options: Any, flags: str) -> None:
    with pytest.raises(brownout.Error) as raised:
        brownout.run(firmware, **options)
    assert command(f"run {firmware} {flags}").stderr == f"error: {raised.value}\n"
    assert type(pickle.loads(pickle.dumps(raised.value))) is brownout.Error


CIRCLE: list[object] = []
CIRCLE.append(CIRCLE)


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"max_cycle": 5}, "did you mean `max_cycles`"),
        ({"depth": 2}, "an option of `check`"),
        ({"trace": True}, "brownout run --trace"),
        ({"verbose": True}, "brownout run --verbose"),
        ({"format": "html"}, "name one with `output`"),
        ({"strategy": ["manual", "dino"]}, "only one value"),
        ({"seed": float("nan")}, "`seed`: nan is not a finite"),
        ({"seed": 10**5000}, "`seed`: .* 64 bits"),
        ({"seed": 1.5}, "--seed: .*whole number"),
        ({"seed": object()}, "`seed`: expected text or a number"),
        ({"watch": {"a", "b"}}, "`watch`: a set has no order"),
        ({"watch": CIRCLE}, "`watch`: it is nested"),
        ({"watch": itertools.repeat(None)}, "`watch`: it has more than"),
        ({"uart_input": b"\xff"}, "`uart_input`: .* not UTF-8"),
        ({"inputs": {"adc.3": {"valu": 1}}}, "`inputs`: .*valu"),
        ({"off_time": "1s", "off-time": "2s"}, "given twice"),
        ({"config": {"seed": 1}}, "`config`: give the path"),
        ({"client": None}, "no option `client`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_could_have_no_effect_or_a_wrong_one_is_refused(options: Any, phrase: str) -> None:
    with pytest.raises(brownout.Error, match=phrase):
        brownout.run("example:counter", **options)


def test_no_firmware_at_all_is_refused() -> None:
    with pytest.raises(brownout.Error, match="FIRMWARE is missing"):
        brownout.compare(Path().glob("*.elf"))


def test_an_array_is_a_trace() -> None:
    Path("sun.csv").write_text("time (s),power (uW)\n0,100\n0.25,300\n")
    expected = printed("run example:crc --power trace:sun.csv")["time_seconds"]
    watts = np.array([100, 300])
    for power in [
        brownout.trace(watts, period=0.25, unit="uW"),
        brownout.trace(watts, seconds=pd.Series([0, 0.25]), unit="uW"),
    ]:
        assert brownout.run("example:crc", power=power)["time_seconds"] == expected
    with pytest.raises(brownout.Error, match="2 values, and 1 times"):
        brownout.trace(watts, seconds=[0])


def test_a_count_can_be_required() -> None:
    result = brownout.run("example:beacon", for_="10.5s", require="packets>=11")
    assert (result["status"], result["counts"]["packets"]["total"]) == ("finding", 10)
