"""Measure the decoding of detector error models, on shots that Stim samples.

The models are 12 rounds of the [[144,12,12]] bivariate bicycle code of Bravyi and others, with
its Z detectors, under uniform circuit noise of 0.003 and 0.004.
"""

import argparse
import gzip
import json
import statistics
import time
from pathlib import Path

import numpy as np
import stim

from parifold import Decoder

MODELS = Path(__file__).parent / "models"
# Each row's model, and enough shots for 200 logical errors.
ROWS = {"Q1": ("gross_p003.dem.gz", 700_000), "Q2": ("gross_p004.dem.gz", 70_000)}
RUNS = 5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", choices=ROWS)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--osd", type=int)
    parser.add_argument("--shots", type=int, help=f"in all {RUNS} runs together")
    parser.add_argument("--save", type=Path, help="a folder for the shots, for another decoder")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    for row in arguments.rows:
        file, shots = ROWS[row]
        model = stim.DetectorErrorModel(gzip.decompress((MODELS / file).read_bytes()).decode())
        sampler = model.compile_sampler(seed=1)
        events, flips, _ = sampler.sample(arguments.shots or shots, bit_packed=True)
        if arguments.save:
            np.savez(arguments.save / f"{row}.npz", events=events, flips=flips)
        options = {key: vars(arguments)[key] for key in ("device", "threads", "algorithm", "osd")}
        decoder = Decoder(model, **options)
        decoder.decode(events[:1000], packed="little")

        speeds, results = [], []
        for part in np.array_split(events, RUNS):
            start = time.perf_counter()
            results.append(decoder.decode(part, packed="little"))
            speeds.append(len(part) / (time.perf_counter() - start))
        predicted, ok, iterations = map(np.concatenate, zip(*results, strict=True))
        point = {
            "row": row,
            "device": decoder.device,
            "shots": len(events),
            "logical_errors": int((predicted != flips).any(axis=1).sum()),
            "not_ok": int((~ok).sum()),
            "mean_iterations": round(iterations.mean(), 1),
            "shots_per_second": round(statistics.median(speeds)),
        }
        print(json.dumps(point), flush=True)


if __name__ == "__main__":
    main()
