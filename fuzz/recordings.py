"""Writes small Shepherd and Bonito files into a folder, as seeds. usage: recordings.py FOLDER

They come from h5py, as real ones do. Its default format has no checksums, so a mutated file gets
further into the reader than one from the Rust writer that the tests use.
"""

import io
import sys
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

INDEX = np.arange(24)
# The period is 10 ms, and there is one gap.
TICKS = (INDEX + 3 * (INDEX > 15)) * 10_000_000
STORAGE = [
    {},
    {"chunks": (8,), "maxshape": (None,)},
    {"chunks": (16,), "compression": "lzf", "shuffle": True},
    {"chunks": (24,), "compression": "gzip", "fletcher32": True},
]


def shepherd(datatype: str) -> Callable[[h5py.File, dict[str, object]], None]:
    def write(file: h5py.File, storage: dict[str, object]) -> None:
        file.attrs["mode"] = "harvester"
        data = file.create_group("data")
        data.attrs.update(datatype=datatype, window_samples=6)
        for name, raw, gain in [
            ("time", (TICKS + 1_700_000_000 * 10**9).astype("u8"), 1e-9),
            ("voltage", (INDEX % 6 * 500).astype("u4"), 1e-3),
            ("current", (500 - INDEX % 6 * 100).astype("u4"), 1e-6),
        ]:
            data.create_dataset(name, data=raw, **storage).attrs.update(gain=gain, offset=0.0)

    return write


def bonito(file: h5py.File, storage: dict[str, object]) -> None:
    file.create_dataset("time", data=TICKS / 1e9, **storage)
    file.create_dataset("data/node0", data=INDEX * 1e-4, **storage)
    file.create_dataset("data/node1", data=INDEX.astype("f4") / 1000, **storage)


# With each layout, the last bytes that choose options under which the target accepts it.
LAYOUTS = [
    (shepherd("ivsample"), b"\x00\x48"),
    (shepherd("ivcurve"), b"\x03\x50"),
    (shepherd("isc_voc"), b"\x04\x41"),
    (bonito, b"\x20\x60"),
]

for layout, (write, choices) in enumerate(LAYOUTS):
    for index, storage in enumerate(STORAGE):
        for version, choice in zip(["earliest", ("v110", "v110")], choices, strict=True):
            buffer = io.BytesIO()
            with h5py.File(buffer, "w", libver=version) as file:
                write(file, storage)
            seed = Path(sys.argv[1], f"seed-{layout}-{index}-{choice}")
            seed.write_bytes(buffer.getvalue() + bytes([choice]))
