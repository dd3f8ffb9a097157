"""The code in docs/python.md runs."""

import re
import subprocess
import sys
from pathlib import Path

from invocation import CHECKOUT


def test_the_examples_that_need_no_slurm_run() -> None:
    page = (CHECKOUT / "docs/python.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    local = [block for block in blocks if "SLURM" not in block]
    Path("manual.py").write_text("".join(local) + '    print(len(shared["rows"]), "rows")')
    output = subprocess.check_output([sys.executable, "manual.py"], text=True)
    assert re.search(r"journal\.entries.* finding", output)
    assert re.search(r"5000 +20 ", output)
    assert re.search(r"[1-9]\d* rows", output)
