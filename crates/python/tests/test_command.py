"""The command that the wheel installs."""

import importlib.metadata
import signal
import subprocess
import sys

from invocation import COMMAND, command, endless

import brownout


def test_the_module_is_the_command() -> None:
    arguments = [sys.executable, "-m", "brownout", "check", "example:counter"]
    module = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert (module.returncode, module.stdout) == (1, command("check example:counter").stdout)
    assert "anomaly[data]" in module.stdout


def test_there_is_one_version() -> None:
    assert brownout.__version__ == importlib.metadata.version("brownout")
    assert command("--version").stdout == f"brownout {brownout.__version__}\n"


def test_the_extras_are_not_imported() -> None:
    script = "import sys, brownout; print({'numpy', 'pandas', 'dask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_ctrl_c_ends_it_with_no_traceback() -> None:
    arguments = [COMMAND, "run", endless(), "--max-cycles", "1e15", "--verbose"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as running:
        assert running.stderr
        assert "endless.txt" in running.stderr.readline()
        running.send_signal(signal.SIGINT)
        assert "Traceback" not in running.stderr.read()
    assert running.returncode == -signal.SIGINT


def test_a_closed_pipe_ends_it_quietly() -> None:
    arguments = [COMMAND, "run", "example:crc", "--trace"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        assert running.stdout and running.stderr
        running.stdout.readline()
        running.stdout.close()
        assert running.stderr.read() == b""
    assert running.returncode == 0
