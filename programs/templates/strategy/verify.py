"""Checks the strategy on the short workload, with any number of power failures at any cycle."""

import sys

import brownout
from backoff import Backoff

result = brownout.check("short.elf", device="fr5994", strategy=Backoff())
for anomaly in result["anomalies"]:
    print(f"{anomaly['kind']} anomaly in {anomaly['variable']}, with power {anomaly['witness']}")
for reason in result["inconclusive"]:
    print(reason)
print("verdict:", result["verdict"])
sys.exit(result["verdict"] != "clean")
