"""The `brownout` command, and `python -m brownout`."""

import signal
import sys

from brownout import _native


def main() -> int:
    """Behaves as the program that cargo builds, and returns its exit status."""
    # Python's handler would only be called once the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command_line(["brownout", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
