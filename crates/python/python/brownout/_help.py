"""Shows each function's options to `help`, and to completion in a notebook."""

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

from brownout import _native

Function = TypeVar("Function", bound=Callable[..., object])

# The command line's help for these speaks of standard output.
OWN_HELP = {
    "output": "Also write the report to this file",
    "format": "The format of that file, if its extension does not tell",
}


def with_options(function: Function) -> Function:
    """Spells out `**options` in the signature and the docstring of the function of a command."""
    *named, _ = inspect.signature(function).parameters.values()
    parameters = [parameter.replace(annotation=parameter.empty) for parameter in named]
    lines = [inspect.getdoc(function) or "", "", "Options:"]
    for name, text in _native.keywords(function.__name__):
        if name != "firmware":
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None))
            line = f"{name}: {OWN_HELP.get(name, text)}"
            lines += textwrap.wrap(line, 88, initial_indent=" " * 4, subsequent_indent=" " * 8)
    vars(function)["__signature__"] = inspect.Signature(parameters)
    function.__doc__ = "\n".join(lines)
    return function
