"""Measure what demapping loses, and what the CCSDS turbo code's default decoder loses.

Each figure is the extra Es/N0, in dB, for a frame error rate of 0.1. Demapping is compared with
exact LLRs from NumPy, on the same symbols. The turbo decoder is compared with the reference's
log-MAP, which is given true LLRs.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from crossing import crossing
from losses import TARGET, from_bytes, from_floats
from modulation import demap

from parifold import Code, Decoder, Encoder, InputWarning, constellation

# Each code, and an Es/N0 near which it reaches the target.
MODES = {
    "nr:mcs=2,prbs=12": -4.1,
    "nr:mcs=13,prbs=6": 6.2,
    "nr:mcs=22,prbs=4": 13.5,
    "nr:mcs=24,prbs=3,table=qam256": 22.2,
    "nr:mcs=24,prbs=3,table=qam1024": 27.7,
    "lte:mcs=20,prbs=6,g=4968": 10.5,
    "dvb-s2:modcod=8psk-3/5,n=16200": 5.6,
    "dvb-s2:modcod=16apsk-3/4,n=16200": 10.1,
    "dvb-s2:modcod=32apsk-3/4,n=16200": 12.7,
    "dvb-s2:modcod=256apsk-29/45-l": 16.7,
}
# Each code, and such an Eb/N0.
TURBO = {
    "ccsds-turbo:k=1784,rate=1/2": 1.0,
    "ccsds-turbo:k=1784,rate=1/6": -0.2,
    "ccsds-turbo:k=3568,rate=1/3": 0.3,
    "ccsds-turbo:k=8920,rate=1/4": 0.0,
}


def exact(code: Code, symbols: Any, noise: float) -> dict[str, Any]:
    points = constellation(code.modulation or "").astype(complex)
    llrs = demap(symbols.ravel(), np.ones(symbols.size), points, noise)
    return {"values": llrs.reshape(len(symbols), -1)}


INPUTS: dict[str, Callable[[Code, Any, float], dict[str, Any]]] = {
    "exact": exact,
    "noise given": lambda _, symbols, noise: {"values": symbols, "noise": noise},
    "estimated": lambda _, symbols, __: {"values": symbols},
    "gain too": lambda _, symbols, __: {"values": 13 * symbols},
}


def error_rate(decoder: Decoder, kind: str, esn0: float) -> float:
    code, random = decoder.code, np.random.default_rng(1)
    frames = max(100, 4_000_000 // code.sent)
    messages = random.integers(0, 2, (frames, code.k), np.int8)
    noise = 10 ** (-esn0 / 10)
    draws = random.standard_normal((frames, 2 * code.symbols), np.float32).view(np.complex64)
    symbols = Encoder(code).encode(messages, symbols=True) + (noise / 2) ** 0.5 * draws
    bits = decoder.decode(**INPUTS[kind](code, symbols, noise)).bits
    return max(float((bits != messages).any(-1).mean()), 0.5 / frames)


def demapping_losses(name: str, device: str) -> str:
    decoder = Decoder(name, device=device)
    best, *others = (
        crossing(partial(error_rate, decoder, kind), TARGET, MODES[name], 0.05) for kind in INPUTS
    )
    return f"{name:<36}{best:6.2f} dB" + "".join(f"{level - best:13.3f}" for level in others)


def turbo_losses(name: str, device: str) -> str:
    def level(rate: Callable[[Decoder, float, int], float], decoder: Decoder) -> float:
        return crossing(lambda at: max(rate(decoder, at, 300), 0.001), TARGET, TURBO[name], 0.07)

    best = level(from_floats, Decoder(name, device="reference", algorithm="log-map"))
    losses = [
        level(rate, Decoder(name, device=device)) - best for rate in (from_floats, from_bytes)
    ]
    return f"{name:<36}{best:6.2f} dB" + "".join(f"{loss:13.3f}" for loss in losses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    device = parser.parse_args().device
    warnings.simplefilter("ignore", InputWarning)
    for columns, names, losses in (
        (list(INPUTS)[1:], MODES, demapping_losses),
        (["floats", "int8"], TURBO, turbo_losses),
    ):
        print(" " * 45 + "".join(f"{column:>13}" for column in columns))
        for name in names:
            print(losses(name, device), flush=True)


if __name__ == "__main__":
    main()
