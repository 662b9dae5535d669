"""The conventions of the vectors in the test data's radio folder, and a channel for symbols."""

import hashlib
import json

import numpy as np
import pytest
from conftest import TEST_DATA

RADIO = TEST_DATA / "radio"


def load(name):
    if not RADIO.exists():
        pytest.skip(f"no test data at {TEST_DATA}; set PARIFOLD_TEST_DATA")
    return json.loads((RADIO / f"{name}.json").read_text())


def seeded_bytes(seed, count):
    values = np.empty(count, np.uint8)
    for i in range(count):
        seed = (1664525 * seed + 1013904223) % 2**32
        values[i] = seed >> 24
    return values


def seeded_bits(seed, count):
    return np.unpackbits(seeded_bytes(seed, (count + 7) // 8))[:count]


def from_hex(text):
    return np.unpackbits(np.frombuffer(bytes.fromhex(text), np.uint8))


def has_digest(values, digest):
    """A digest with a count of bits is of packed bits, and any other of a byte for each value."""
    values = np.ravel(values).astype(np.uint8)
    if "bits" in digest:
        assert len(values) == digest["bits"]
        values = np.packbits(values)
    return hashlib.sha256(values).hexdigest() == digest["sha256"]


def lfsr(start, taps, count):
    bits = [int(bit) for bit in start]
    for n in range(count - len(start)):
        bits.append(sum(bits[n + tap] for tap in taps) % 2)
    return np.array(bits, np.uint8)


def points_of(entry):
    return np.array(entry["points"]) @ [1, 1j] / entry.get("divide_by_sqrt_of", 1) ** 0.5


def labels_of(bits, width):
    return np.reshape(bits, (-1, width)).astype(int) @ (1 << np.arange(width)[::-1])


def s2_name(mode):
    return f"dvb-s2:modcod={mode['name']},n={mode['n']}"


def random_bits(*shape, seed=1):
    return np.random.default_rng(seed).integers(0, 2, shape, np.int8)


def random_packets(count, seed=1):
    packets = np.random.default_rng(seed).integers(0, 256, (count, 188), np.uint8)
    packets[:, 0] = 0x47
    packets[:, 1] &= 0x7F
    return packets


def with_noise(symbols, esn0, seed=1):
    """For symbols with a mean energy of 1."""
    noise = np.random.default_rng(seed).normal(size=(*np.shape(symbols), 2)) @ [1, 1j]
    return (symbols + noise * np.sqrt(10 ** (-esn0 / 10) / 2)).astype(np.complex64)


def as_integers(symbols, scale, dtype=np.int16):
    """I and Q in turn."""
    largest = np.iinfo(dtype).max
    return np.round(symbols.view(np.float32) * scale).clip(-largest, largest).astype(dtype)


def every_rotation(symbols):
    """Each quarter turn, with and without an inverted spectrum."""
    return [turn * own for own in (symbols, symbols.conj()) for turn in (1, 1j, -1, -1j)]
