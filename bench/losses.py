"""Measure what a standard code's default decoder loses against float32 sum-product.

Each figure is the extra Eb/N0, in dB, for a frame error rate of 0.1 at the same number of
iterations: first from floats, and then from int8. The decoder is not told the scale of either.
"""

import argparse
import math
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from run import ROOT, parifold

TARGET = 0.1
# Each code, and an Eb/N0 near which sum-product reaches the target.
CODES = {
    "wifi:n=648,rate=1/2": 1.4,
    "wifi:n=1944,rate=5/6": 3.2,
    "wimax:n=576,rate=1/2": 1.4,
    "wimax:n=2304,rate=3/4a": 2.4,
    "nr-ldpc:bg=1,z=384": 0.2,
    "nr-ldpc:bg=1,z=384,rows=24": 0.8,
    "nr-ldpc:bg=1,z=384,rows=4": 3.9,
    "nr-ldpc:bg=2,z=64": 0.0,
    "nr-ldpc:bg=2,z=384,rows=20": 0.4,
    "dvb-s2:n=64800,rate=1/4": 0.4,
    "dvb-s2:n=64800,rate=2/5": 0.4,
    "dvb-s2:n=64800,rate=1/2": 0.8,
    "dvb-s2:n=64800,rate=9/10": 3.7,
    "dvb-s2x:n=32400,rate=1/5": 0.3,
    "dvb-s2x:n=16200,rate=8/15": 0.8,
    "dvb-t2:n=64800,rate=2/3": 1.7,
    "ccsds-ar4ja:k=1024,rate=1/2": 1.2,
    "ccsds-ar4ja:k=4096,rate=4/5": 2.7,
    "ccsds-c2": 3.5,
    "ccsds-tc:n=512": 1.7,
}


def threshold(program: Path, command: list[str], ebn0: float, k: int) -> float:
    """Where the error rate crosses the target, between two points a step apart."""
    frames, step = (300, 0.03) if k > 3000 else (3000, 0.1)

    def error_rate(at: float) -> float:
        result = parifold(program, *command, "--ebn0", f"{at:.3f}", "--frames", str(frames))
        return max(float(result["fer"]), 0.5 / frames)

    here = error_rate(ebn0)
    step = step if here > TARGET else -step
    while ((there := error_rate(ebn0 + step)) > TARGET) == (here > TARGET):
        ebn0, here = ebn0 + step, there
    return ebn0 + step * math.log(TARGET / here) / math.log(there / here)


def losses_of(program: Path, device: str, code: str) -> str:
    k = parifold(program, "info", code)["k"]
    on_device = [code, "--device", device]
    exact = ["simulate", *on_device, "--algorithm", "sum-product", "--precision", "f32"]
    best = threshold(program, exact, CODES[code], k)
    floats = threshold(program, ["simulate", *on_device], best + 0.15, k)
    integers = ["bench", *on_device, "--input-type", "i8", "--runs", "1"]
    unscaled = threshold(program, integers, floats, k)
    return f"{code:<30}{best:6.2f} dB {floats - best:6.2f} {unscaled - best:6.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "parifold")
    arguments = parser.parse_args()
    # On a GPU, most of a point's time goes to starting the program.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for line in pool.map(partial(losses_of, arguments.program, arguments.device), CODES):
            print(line, flush=True)


if __name__ == "__main__":
    main()
