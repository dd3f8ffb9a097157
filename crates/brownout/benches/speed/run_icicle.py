"""Runs 64 KiB of MSP430 memory in Icicle up to an address, and prints the CPU time that took."""

import sys
import time
from pathlib import Path

import icicle  # type: ignore[import-not-found]


def main(image: Path, end: int) -> None:
    """Prints what went wrong instead, unless the workload exits with 0."""
    memory = image.read_bytes()
    machine = icicle.Icicle("msp430", jit=True)
    machine.mem_map(0, len(memory), icicle.MemoryProtection.ExecuteReadWrite)
    machine.mem_write(0, memory)
    machine.pc = int.from_bytes(memory[-2:], "little")
    machine.icount_limit = 10**9
    began = time.process_time()
    status = machine.run_until(end)
    seconds = time.process_time() - began
    code = machine.reg_read("R12")
    print(seconds if (machine.pc, code) == (end, 0) else f"{status}, with {code} in r12")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
