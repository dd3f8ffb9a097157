"""An emulator for batteryless MSP430 firmware.

Each function is a command of the `brownout` program, and returns what `--format json` prints.
Firmware is a path or "example:NAME". Options have the names of the config's keys, with underscores
for hyphens, and win over those of the TOML file that `config` names.

Bad input raises `Error`. Firmware that goes wrong raises nothing: look at the result.

>>> run("example:journal", power="random:2000..20000")["status"]
'finding'
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from brownout import _arguments, _help, _native, _options, _strategy
from brownout._native import Access, Device, Error, Program
from brownout._strategy import Decision, Strategy, Wants
from brownout._trace import trace

if TYPE_CHECKING:
    from distributed import Client

__all__ = [
    "Access",
    "Decision",
    "Device",
    "Error",
    "Program",
    "Strategy",
    "Wants",
    "analyze",
    "check",
    "compare",
    "run",
    "size",
    "trace",
]
__version__: str = _native.VERSION


def __dir__() -> list[str]:
    """What completion offers."""
    return [*__all__, "__version__"]


@_help.with_options
def run(
    firmware: _options.File | None = None,
    *,
    config: _options.File | None = None,
    **options: Unpack[_options.Run],
) -> dict[str, Any]:
    """Runs the firmware once, and compares the result with that on continuous power.

    The result's "status" is "ok", "finding" or "inconclusive".
    """
    return _call("run", firmware, config, options)


@_help.with_options
def check(
    firmware: _options.File | None = None,
    *,
    config: _options.File | None = None,
    **options: Unpack[_options.Check],
) -> dict[str, Any]:
    """Tries every point at which power can fail.

    The result's "status" is "ok", "finding" or "inconclusive". An inconclusive check may have no
    "anomalies", so that their absence proves nothing.
    """
    return _call("check", firmware, config, options)


@_help.with_options
def compare(
    firmware: _options.File | Iterable[_options.File] | None = None,
    *,
    config: _options.File | None = None,
    client: Client | None = None,
    **options: Unpack[_options.Compare],
) -> dict[str, Any]:
    """Runs each firmware under each strategy and supply, with many seeds.

    `pandas.json_normalize(result["rows"])` is the table. A row is sound if "correct" equals "runs",
    and what has no row is under "skipped". With a Dask `client`, its workers make the runs. After
    an interruption, the same call goes on where it stopped.
    """
    return _call("compare", firmware, config, options, client)


@_help.with_options
def analyze(
    firmware: _options.File | None = None,
    *,
    config: _options.File | None = None,
    **options: Unpack[_options.Analyze],
) -> dict[str, Any]:
    """Finds the control flow, the live registers and each checkpoint's size."""
    return _call("analyze", firmware, config, options)


@_help.with_options
def size(
    firmware: _options.File | None = None,
    *,
    config: _options.File | None = None,
    **options: Unpack[_options.Size],
) -> dict[str, Any]:
    """Finds the smallest capacitor or panel with which the firmware completes, or meets `require`.

    The result's "status" is "ok", "finding" or "inconclusive".
    """
    return _call("size", firmware, config, options)


def _call(
    command: str,
    firmware: object,
    config: _options.File | None,
    options: Mapping[str, object],
    client: Client | None = None,
) -> dict[str, Any]:
    if not isinstance(config, str | os.PathLike | None):
        raise Error("`config`: give the path of a TOML file; a dict of options goes in as **dict")
    strategy, recipes = _strategy.named(options.get("strategy"))
    keywords = json.dumps(_arguments.plain({"firmware": firmware, **options, "strategy": strategy}))
    if client is None:
        text = _native.call(command, config, keywords, recipes)
    else:
        try:
            from brownout import _cluster
        except ModuleNotFoundError as problem:
            raise Error(f"`client`: {problem}; install brownout[dask]") from None
        text = _cluster.compare(client, config, keywords, recipes)
    result: dict[str, Any] = json.loads(text)
    return result
