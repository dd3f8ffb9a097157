#!/usr/bin/env python3
"""Prints expected.h: each workload's answer, by a library or by another algorithm than its own."""

import binascii
import cmath
import math
import textwrap
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice, product

Constants = dict[str, int | str]


def xorshift(x: int) -> int:
    x ^= (x << 7) & 0xFFFF
    x ^= x >> 9
    return x ^ (x << 8) & 0xFFFF


def noise() -> Iterator[int]:
    state = 0xACE1
    while True:
        state = xorshift(state)
        yield state


def digest(values: Iterable[int]) -> int:
    so_far = 0
    for value in values:
        so_far = ((so_far << 3 | so_far >> 13) + value) & 0xFFFF
    return so_far


def array(values: Iterable[int | str]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def crc() -> Constants:
    message = bytes(word & 0xFF for word in islice(noise(), 256))
    return {"CRC_32": zlib.crc32(message), "CRC_16": binascii.crc_hqx(message, 0xFFFF)}


def rsa() -> Constants:
    def limbs(number: int) -> str:
        return array(f"{number >> shift & 0xFFFF:#06x}" for shift in range(0, 64, 16))

    modulus = (2**32 - 5) * (2**31 - 1)
    message = int.from_bytes(b"harvest", "big")
    return {
        "RSA_MODULUS": limbs(modulus),
        "RSA_RADIX_SQUARED": limbs(2**128 % modulus),
        "RSA_NEGATED_INVERSE": pow(-modulus, -1, 2**16),
        "RSA_MESSAGE": limbs(message),
        "RSA_CIPHERTEXT": limbs(pow(message, 65537, modulus)),
    }


def fft() -> Constants:
    signal = [(word & 0x3FFF) - 0x2000 for word in islice(noise(), 64)]
    spectrum = [
        sum(x * cmath.exp(-1j * math.tau * k * n / 64) for n, x in enumerate(signal)) / 64
        for k in range(64)
    ]
    return {
        "FFT_SINE": array(round(2**14 * math.sin(math.tau * n / 64)) for n in range(48)),
        "FFT_SPECTRUM": array(array([round(z.real), round(z.imag)]) for z in spectrum),
    }


def bitcount() -> Constants:
    return {"BITCOUNT_TOTAL": sum(word.bit_count() for word in islice(noise(), 256))}


def cuckoo() -> Constants:
    def mix(key: int) -> int:
        return (xorshift(key) + xorshift(xorshift(key))) & 0xFFFF

    def identity(key: int) -> tuple[int, int]:
        """Two keys collide when they have the same fingerprint and pair of buckets."""
        fingerprint, bucket = mix(key) >> 8 | 1, mix(key) % 128
        return fingerprint, min(bucket, bucket ^ mix(fingerprint) % 128)

    keys = noise()
    held = {identity(key) for key in islice(keys, 192)}
    return {"CUCKOO_FALSE_POSITIVES": sum(identity(key) in held for key in islice(keys, 512))}


def activity() -> Constants:
    sensor = noise()

    def observe(moving: int) -> tuple[int, int]:
        mask = 63 if moving else 7
        magnitudes = [
            math.isqrt(sum(((next(sensor) & mask) + gravity) ** 2 for gravity in (0, 0, 64)))
            for _ in range(4)
        ]
        mean = sum(magnitudes) // 4
        return mean, sum(abs(magnitude - mean) for magnitude in magnitudes)

    model = [observe(i & 1) for i in range(16)]
    neighbours, recognised = [], 0
    for _ in range(48):
        moving = next(sensor) & 1
        mean, spread = observe(moving)
        apart = [abs(mean - m) + abs(spread - s) for m, s in model]
        neighbours.append(apart.index(min(apart)))
        recognised += neighbours[-1] & 1 == moving
    return {"ACTIVITY_DIGEST": digest(neighbours), "ACTIVITY_RECOGNISED": recognised}


def lzw() -> Constants:
    dictionary = {str(level): level for level in range(4)}
    codes, prefix, level = [], "", "0"
    for drawn in islice(noise(), 1024):
        level = level if drawn & 0x0300 else str(drawn % 4)
        if prefix + level not in dictionary:
            codes.append(dictionary[prefix])
            if len(dictionary) < 256:
                dictionary[prefix + level] = len(dictionary)
            prefix = ""
        prefix += level
    codes.append(dictionary[prefix])
    return {"LZW_LENGTH": len(codes), "LZW_DIGEST": digest(codes)}


def dijkstra() -> Constants:
    """By Floyd and Warshall's algorithm."""
    nodes = range(32)
    weighted = zip(product(nodes, nodes), noise(), strict=False)
    distance = {edge: word & 0xFF | 1 for edge, word in weighted}
    distance.update({(node, node): 0 for node in nodes})
    for via, start, end in product(nodes, repeat=3):
        distance[start, end] = min(distance[start, end], distance[start, via] + distance[via, end])
    return {"DIJKSTRA_DIGEST": digest(distance[pair] for pair in product(range(4), nodes))}


def sort() -> Constants:
    return {"SORT_DIGEST": digest(sorted(islice(noise(), 256)))}


def main() -> None:
    print("/* Printed by expected.py. */")
    for workload in (crc, rsa, fft, bitcount, cuckoo, activity, lzw, dijkstra, sort):
        for name, value in workload().items():
            text = f"{value:#x}u" if isinstance(value, int) else value
            lines = textwrap.wrap(f"#define {name} {text}", 96, subsequent_indent="    ")
            print(" \\\n".join(lines))


if __name__ == "__main__":
    main()
