"""Decode each mode of DVB-S2 and S2X at the Es/N0 where its standard promises no errors.

The decoder has its defaults, and exact LLRs. The status is 1 if a mode loses a frame in 100. The
modes and their constellations are read from radio/ in the folder PARIFOLD_TEST_DATA.
"""

import argparse
import json
import multiprocessing
import sys
import warnings
from functools import cache, partial
from typing import Any

import numpy as np
from modulation import Floats, Link
from numpy.typing import NDArray
from run import TEST_DATA

from parifold import Decoder, Encoder, InputWarning

Mode = dict[str, Any]
FRAMES_AT_ONCE = 20
NOT_VL_SNR = {"shortened": 0, "period": 1, "punctured": 0}


@cache
def table(name: str) -> Any:
    return json.loads((TEST_DATA / "radio" / f"dvb_s2_{name}.json").read_text())[name]


def received(mode: Mode, words: NDArray[np.int8], esn0: float, seed: int) -> Floats:
    """The LLRs of whole codewords. VL-SNR's shortened bits are known, and its punctured ones 0."""
    cuts = mode.get("vlsnr", NOT_VL_SNR)
    is_sent = np.arange(mode["n"]) >= cuts["shortened"]
    is_sent[cuts["shortened"] + mode["n_bch"] + cuts["period"] * np.arange(cuts["punctured"])] = 0
    bits = np.pad(words[:, is_sent], ((0, 0), (0, mode.get("zeros_before_interleaver", 0))))
    points = np.array(table("constellations")[mode["constellation"]]["points"]) @ [1, 1j]
    link = Link(points, columns=tuple(mode["columns"] or ()))
    # Sending each bit twice is as good as doubling its energy.
    sent = link.llrs(bits, esn0 + 10 * np.log10(mode.get("spreading", 1)), seed)
    llrs = np.zeros(words.shape, np.float32)
    llrs[:, : cuts["shortened"]] = np.inf
    llrs[:, is_sent] = sent[:, : is_sent.sum()]
    return llrs


def try_mode(arguments: argparse.Namespace, mode: Mode) -> tuple[str, bool]:
    warnings.simplefilter("ignore", InputWarning)
    name, esn0 = f"{mode['ldpc']},bch=1", mode["ideal_esn0_db"] - arguments.below
    decoder = Decoder(name, device=arguments.device, algorithm=arguments.algorithm, threads=1)
    encoder = Encoder(decoder.code, threads=1)
    lost = iterations = 0
    for first in range(0, arguments.frames, FRAMES_AT_ONCE):
        shape = min(FRAMES_AT_ONCE, arguments.frames - first), decoder.code.k
        messages = np.random.default_rng([1, first]).integers(0, 2, shape, np.int8)
        messages[:, : decoder.code.k - mode["k_bch"]] = 0
        result = decoder.decode(received(mode, encoder.encode(messages), esn0, seed=first))
        lost += int((~result.ok | (result.bits != messages).any(1)).sum())
        iterations += int(result.iterations.sum())
    met = 100 * lost < arguments.frames
    return (
        f"{mode['name']:<18}{mode['n']:>6}{esn0:7.2f} dB{lost:5} of {arguments.frames} lost,"
        f"{iterations / arguments.frames:5.1f} iterations{'' if met else '  MISSED'}"
    ), met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--frames", type=int, default=400, help="for each mode")
    parser.add_argument("--below", type=float, default=0, help="lower each Es/N0 by so many dB")
    parser.add_argument("--only", default="", help="the modes whose names start with this")
    arguments = parser.parse_args()
    modes = [
        mode
        for mode in table("modcods")
        if mode.get("ideal_esn0_db") is not None and mode["name"].startswith(arguments.only)
    ]
    missed = 0
    # Demapping takes longer than a GPU's decoding.
    with multiprocessing.get_context("spawn").Pool() as pool:
        for line, met in pool.imap(partial(try_mode, arguments), modes):
            print(line, flush=True)
            missed += not met
    print(f"{missed} of {len(modes)} modes lose a frame in 100")
    return 0 if missed == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
