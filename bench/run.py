"""Run the benchmark's rows, and print each speed beside its error rate.

The file of peers maps a row's name to {"name": ..., "command": ...}. The command runs in a shell,
and the last word that it prints is the peer's speed on one core, in Mb/s.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workloads import GENERATED, ROWS, Row, Target

ROOT = Path(__file__).resolve().parent.parent
TEST_DATA = Path(os.environ.get("PARIFOLD_TEST_DATA", ROOT.parent / "shared"))
GPU_BACK_ENDS = ("cuda", "opencl")
PEER_RUNS = 5
# A run on a GPU is at least this much input, which is many times its cache.
GPU_INPUT_BYTES = 1 << 30
# Where the error rate needs more than this, the other frames are not timed.
MOST_INPUT_BYTES = 20 << 30
# For each sent bit. The rows of symbols have at least four bits in one.
BYTES_OF = {"f32": 4, "i8": 1, "cf32": 2}
# A run that measures one call's time makes this many, each with frames of its own.
CALLS = 200


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    target: Target | None = None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("rows", nargs="*", help="default: each row that has a target on the device")
    parser.add_argument("--device", help="default: the best one")
    parser.add_argument("--matrices", type=Path, default=TEST_DATA / "matrices")
    parser.add_argument("--peers", type=Path, help="a JSON file of peers' commands")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "parifold")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - {row.name for row in ROWS}:
        parser.error(f"no row {min(unknown)}; there are {', '.join(row.name for row in ROWS)}")
    return arguments


def parifold(program: Path, *arguments: str, statuses: tuple[int, ...] = (0,)) -> dict[str, Any]:
    """The first line of a command's JSON."""
    run = subprocess.run([program, *arguments, "--json"], stdout=subprocess.PIPE, check=False)
    if run.returncode not in statuses:
        sys.exit(run.returncode)
    result: dict[str, Any] = json.loads(run.stdout.splitlines()[0])
    return result


def matrix_of(row: Row, matrices: Path) -> Path:
    if row.code not in GENERATED:
        return matrices / row.code if row.origin else Path(row.code)
    path = ROOT / "build" / "matrices" / f"{row.code}.alist"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        generator = ROOT / "bench" / "make_long_code.py"
        subprocess.run([sys.executable, generator, row.code, draft], check=True)
        draft.rename(path)
    return path


def peer_mbps(command: str) -> float:
    return statistics.median(
        float(subprocess.check_output(command, shell=True).split()[-1]) for _ in range(PEER_RUNS)
    )


def has_target(row: Row, back_end: str) -> bool:
    on_cuda = row.cuda or row.cuda_call or row.share_of_llrs or row.call_over_llrs
    return bool({"cuda": on_cuda, "opencl": row.opencl}.get(back_end, row.cpu or row.one_core))


def figures_of(row: Row, result: dict[str, Any], peer: dict[str, str] | None) -> list[Figure]:
    key = "frame_gbps" if row.whole_frame else "info_gbps"
    if result["device"].startswith(GPU_BACK_ENDS):
        on_cuda = result["device"].startswith("cuda")
        on_device, from_host = (row.cuda, row.cuda_host) if on_cuda else (row.opencl, None)
        return [
            Figure("on the device", result[key], "Gb/s", on_device),
            Figure("pinned host memory", result[f"host_{key}"], "Gb/s", from_host),
            Figure("pageable memory", result[f"pageable_{key}"], "Gb/s"),
        ]
    if row.input_type == "cf32":
        symbols = 1000 * result[key] / result["k"] * result["symbols"]
        return [Figure("one core", symbols, "M symbols/s", row.one_core)]
    ours = Figure("one core", 1000 * result[key], "Mb/s", row.one_core)
    if peer is None:
        return [ours]
    theirs = Figure(peer["name"], peer_mbps(peer["command"]), "Mb/s")
    return [ours, theirs, Figure("ratio", ours.value / theirs.value, "x", row.cpu)]


def call_us(program: Path, command: list[str], size: int) -> float:
    calls = parifold(program, *command, "--batch", str(size), "--frames", str(CALLS * size))
    return float(calls["call_us"])


def report(row: Row, result: dict[str, Any], figures: list[Figure]) -> bool:
    """Print a row, and return whether it keeps its error rate and reaches its musts."""
    low, high = row.fer
    counts = low <= float(result["fer"]) <= high
    print(
        f"{row.name}  {result['options']}\n    {result['device']} ({result['kernel']}): "
        f"{result['frame_errors']} of {result['frames']} frames wrong, FER {result['fer']:.3g} "
        f"({'within' if counts else 'OUTSIDE'} {low:.3g} to {high:.3g}), "
        f"{result['mean_iterations']:.1f} iterations"
    )
    reached = counts
    for figure in figures:
        line = f"    {figure.what:<20}{figure.value:8.2f} {figure.unit:<5}"
        if target := figure.target:
            met = counts and target.met_by(figure.value)
            reached &= met
            line += f" must {target.must:g}, goal {target.goal:g}: {'met' if met else 'MISSED'}"
        print(line.rstrip(), flush=True)
    return reached


def main() -> int:
    arguments = parse_arguments()
    program = arguments.program
    device = arguments.device or parifold(program, "devices")["device"]
    back_end = device.partition(":")[0]
    on_gpu = back_end in GPU_BACK_ENDS
    # The targets for one core are for AVX2, which is what the peers have.
    os.environ.setdefault("PARIFOLD_CPU_INSTRUCTIONS", "avx2")
    peers = json.loads(arguments.peers.read_text()) if arguments.peers else {}
    names = arguments.rows or [row.name for row in ROWS if has_target(row, back_end)]

    all_reached = True
    for row in (row for row in ROWS if row.name in names):
        matrix = matrix_of(row, arguments.matrices)
        if row.origin and not matrix.exists():
            print(f"{row.name}  skipped: put {row.origin} at {matrix}")
            all_reached &= row.name not in arguments.rows
            continue
        options = row.faster_on.get(back_end, row.options)
        command = ["bench", str(matrix), *options.split(), "--device", device]
        from_llrs = [*command, "--input-type", "i8"]
        command += ["--input-type", row.input_type, "--variances", row.variances]
        info = parifold(program, "info", str(matrix))
        frames = row.frames
        if on_gpu:
            frame_bytes = BYTES_OF[row.input_type] * info["sent"]
            fits = frames * frame_bytes <= MOST_INPUT_BYTES
            frames = max(frames if fits else 0, GPU_INPUT_BYTES // frame_bytes)
        else:
            command += ["--threads", "1"]
        counts = ["--frames", str(frames), "--counted-frames", str(row.frames)]
        result = info | parifold(program, *command, *counts) | {"options": options}
        figures = figures_of(row, result, peers.get(row.name))
        if back_end == "cuda" and row.cuda_call:
            time = call_us(program, command, row.call_frames)
            figures.append(Figure(f"a call of {row.call_frames}", time, "us", row.cuda_call))
        if back_end == "cuda" and row.share_of_llrs:
            speed = parifold(program, *from_llrs, *counts)["info_gbps"]
            figures.append(Figure("from int8 LLRs", speed, "Gb/s"))
            figures.append(Figure("share", result["info_gbps"] / speed, "", row.share_of_llrs))
        if back_end == "cuda" and row.call_over_llrs:
            time, other = call_us(program, command, 1), call_us(program, from_llrs, 1)
            figures += [Figure("a call of 1", time, "us"), Figure("from int8 LLRs", other, "us")]
            figures.append(Figure("difference", time - other, "us", row.call_over_llrs))
        all_reached &= report(row, result, figures)
    return 0 if all_reached else 1


if __name__ == "__main__":
    sys.exit(main())
