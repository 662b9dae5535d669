"""Measure key reconciliation, with both parties in one process.

`measure` prints a line of JSON for each point of the named cases, or of all.
`draw` reads those lines from standard input, and saves the two plots in a folder.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parifold.reconcile import Receiver, Sender

Point = dict[str, Any]
ERROR_RATES = 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1
SNRS = 0.01, 0.015, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5
RUNS = 5
# A window of samples has at most so many, or so much information.
WINDOW_SAMPLES, WINDOW_INFORMATION = 2**26, 2**22


def entropy(p: Any) -> Any:
    return -p * np.log2(p) - (1 - p) * np.log2(1 - p)


def exchange(own: Any, other: Any, warm: bool = False, **options: Any) -> tuple[Receiver, Point]:
    """With `warm`, an untimed exchange builds the codes first."""
    if warm:
        exchange(own, other, **options)
    start = time.perf_counter()
    sender, receiver = Sender(own, **options), Receiver(other, **options)
    message: bytes | None = sender.start()
    while message is not None:
        message = sender.step(receiver.step(message))
    keys = sender.key, receiver.key
    seconds = time.perf_counter() - start
    if not np.array_equal(*keys):
        sys.exit("the keys differ")
    names = "device", "round_trips", "frames", "dropped_frames"
    return receiver, {name: getattr(receiver, name) for name in names} | {"seconds": seconds}


def of_bits(rates: NDArray[np.float64], seed: int, **options: Any) -> Point:
    random = np.random.default_rng(seed)
    key = random.integers(0, 2, rates.size, np.uint8)
    own, other = key, key ^ (random.random(rates.size) < rates)
    if options.get("packed"):
        own, other = np.packbits(own), np.packbits(other)
    receiver, point = exchange(own, other, **options)
    leaked = receiver.leaked_bits + rates.size - receiver.kept_values
    speed = rates.size / point.pop("seconds") / 1e6
    return point | {"qber": options["qber"], "f": leaked / entropy(rates).sum(), "mbps": speed}


def of_samples(snr: float, seed: int, **options: Any) -> Point:
    capacity = np.log2(1 + snr) / 2
    count = WINDOW_SAMPLES
    while count * capacity > WINDOW_INFORMATION:
        count //= 2
    random = np.random.default_rng(seed)
    sent = random.standard_normal(count, np.float32)
    measured = sent * np.float32(snr**0.5) + random.standard_normal(count, np.float32)
    receiver, point = exchange(measured, sent, snr=snr, **options)
    secret = receiver.key.size - receiver.leaked_bits
    speed = count / point.pop("seconds") / 1e6
    return point | {"snr": snr, "yield": secret / (count * capacity), "million_samples": speed}


def drifting(**options: Any) -> Iterator[Point]:
    rates = np.interp(np.linspace(0, 2, 3_141_592), [0, 1, 2], [0.015, 0.06, 0.015])
    return (of_bits(rates, seed, qber=0.0375, **options) for seed in range(5))


def steady(qbers: tuple[float, ...], **options: Any) -> Iterator[Point]:
    return (of_bits(np.full(2**24, p), seed, qber=p, **options) for seed, p in enumerate(qbers))


def gaussian(snrs: tuple[float, ...], **options: Any) -> Iterator[Point]:
    return (of_samples(snr, seed, **options) for seed, snr in enumerate(snrs))


CASES: dict[str, Callable[..., Iterator[Point]]] = {
    "K1": drifting,
    "K2": lambda **options: steady(ERROR_RATES, **options),
    "K2-one-way": lambda **options: steady(ERROR_RATES, one_way=True, **options),
    "K2-speed": lambda **options: steady((0.03,) * RUNS, warm=True, packed=True, **options),
    "K2-speed-unpacked": lambda **options: steady((0.03,) * RUNS, warm=True, **options),
    "V1": lambda **options: gaussian(SNRS, **options),
    "V1-one-way": lambda **options: gaussian(SNRS[::3], one_way=True, **options),
    "V1-speed": lambda **options: gaussian((0.03,) * RUNS, warm=True, **options),
}


def draw(folder: Path) -> None:
    from matplotlib.figure import Figure

    points = [json.loads(line) for line in sys.stdin]
    for name, case, x, y, labels in [
        (
            "key-leak.png",
            "K2",
            "qber",
            "f",
            {"xlabel": "error rate", "ylabel": "leak over limit, f"},
        ),
        ("key-yield.png", "V1", "snr", "yield", {"xlabel": "SNR", "ylabel": "yield"}),
    ]:
        figure = Figure(figsize=(7, 3.6), layout="constrained")
        axes = figure.subplots()
        for suffix, label, marker in ("", "by default", "o"), ("-one-way", "one way", "s"):
            own = [(point[x], point[y]) for point in points if point["case"] == case + suffix]
            axes.plot(*zip(*own, strict=True), marker=marker, label=label)
        axes.axhline(1, color="black", linestyle=":", label="Shannon's limit")
        axes.set(xscale="log" if x == "snr" else "linear", **labels)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3, which="both")
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
        figure.savefig(folder / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    measuring = commands.add_parser("measure")
    measuring.add_argument("cases", nargs="*", help=", ".join(CASES))
    measuring.add_argument("--device", default="auto")
    measuring.add_argument("--threads", type=int, default=0)
    commands.add_parser("draw").add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "draw":
        draw(arguments.folder)
        return
    for case in arguments.cases or CASES:
        for point in CASES[case](device=arguments.device, threads=arguments.threads):
            print(json.dumps({"case": case} | point), flush=True)


if __name__ == "__main__":
    main()
