"""The guide to a new strategy works from its first command to its last.

Its blocks mean what they do to tests/manual.rs, which follows the other guides.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from invocation import CHECKOUT, COMMAND


def follow(session):
    line, *expected = session.splitlines()
    if line.startswith("cd "):
        os.chdir(line.removeprefix("cd "))
        return
    path = f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path}
    done = subprocess.run(line, shell=True, text=True, env=env, stdout=subprocess.PIPE, check=False)
    output = done.stdout
    assert done.returncode == ("verdict: anomalies" in expected), output
    printed = iter(output.splitlines())
    for wanted in expected:
        assert wanted == "..." or wanted in printed, f"no {wanted!r} in\n{output}"


def edit(diff):
    heading, *lines = diff.splitlines()
    path = Path(heading.removeprefix("--- "))
    old, new = ("\n".join(it[1:] for it in lines if it[0] != left_out) for left_out in "+-")
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.skipif(not shutil.which("clang-19"), reason="needs clang-19 and ld.lld-19")
def test_the_guide_to_a_new_strategy_runs():
    page = (CHECKOUT / "docs/guides/strategy.md").read_text()
    for language, body in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "console":
            for session in f"\n{body}".split("\n$ ")[1:]:
                follow(session)
        elif language == "diff":
            edit(body)
        elif language == "python":
            assert body in Path("backoff.py").read_text()
    assert "<svg" in Path("figure.html").read_text()
    assert "backoff" in Path("table.tex").read_text()
