"""Compares the strategy with published ones, and writes the figure and its table."""

import brownout
from backoff import Backoff

for output in ["figure.html", "table.tex"]:
    result = brownout.compare(
        "histogram.elf",
        device="fr5994",
        strategy=[Backoff(), "chinchilla", "ratchet", "clank"],
        power=["poisson:2000", "poisson:5000", "poisson:20000"],
        runs=5,
        output=output,
    )

for row in result["rows"]:
    overhead = f"{row['overhead']['mean']:.0%}" if row["overhead"] else "-"
    print(f"{row['power']:14} {row['strategy']:11} {row['correct']}/{row['runs']} {overhead:>5}")
