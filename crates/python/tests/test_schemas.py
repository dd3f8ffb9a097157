"""An independent validator holds the schemas against real files."""

import json
import tomllib
from functools import cache
from pathlib import Path

import pytest
from invocation import CHECKOUT, printed
from jsonschema import Draft202012Validator

RELEASED = CHECKOUT / "tests/released"


@cache
def validator(kind: str) -> Draft202012Validator:
    schema = printed(f"schema {kind}")
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def faults(kind: str, document: object) -> list[str]:
    return [fault.message for fault in validator(kind).iter_errors(document)]


def contents(path: Path) -> object:
    return (json.loads if path.suffix == ".json" else tomllib.loads)(path.read_text())


@pytest.mark.parametrize(
    ("kind", "pattern"),
    [
        ("config", "configs/experiments/*.toml"),
        ("config", "tests/released/*/*-*.toml"),
        ("device", "configs/devices/*.toml"),
        ("strategy", "configs/strategies/*.toml"),
        ("baseline", "tests/released/*/baseline.json"),
    ],
)
def test_each_file_fits_its_schema(kind: str, pattern: str) -> None:
    paths = list(CHECKOUT.glob(pattern))
    assert paths
    for path in paths:
        assert faults(kind, contents(path)) == [], path


@pytest.mark.parametrize("kind", ["run", "check", "compare", "analyze", "size"])
def test_each_result_fits_its_schema(kind: str) -> None:
    configs = list(RELEASED.glob(f"*/{kind}-*.toml"))
    assert configs
    for config in configs:
        result = printed(f"{kind} --config '{config}'")
        assert faults(kind, result) == [], config
        assert faults(kind, contents(config.with_suffix(".json"))) == [], config
        assert faults("config", {k: v for k, v in result["config"].items() if v is not None}) == []
        assert faults(kind, result | {"status": "fine"})


@pytest.mark.parametrize("config", [{"sed": 1}, {"sram-as-fram": 3}, {"inputs": "adc"}])
def test_a_mistake_in_a_config_does_not_fit(config: dict[str, object]) -> None:
    assert faults("config", config)


@pytest.mark.parametrize(
    ("line", "mistake"),
    [
        ("list devices", {"devices": [{"name": "fr5969"}]}),
        ("list strategies", {"strategies": "none"}),
        ("list examples", {"schema": 2}),
        ("list templates", {"templates": [{"name": 1, "summary": ""}]}),
        ("instrument example:counter", {"code": {"address": "0x4400", "bytes": 2}}),
        ("repair example:counter", {"added": 1}),
    ],
)
def test_what_the_other_commands_print_fits_its_schema(line: str, mistake: dict) -> None:
    kind, document = line.split()[0], printed(line)
    assert faults(kind, document) == []
    assert faults(kind, document | {"added_by_a_later_release": 1}) == []
    assert faults(kind, document | mistake)
