"""Sweep sizes, rates, degrees, batches and input types, and mark each sudden rise in cost.

A cost is the time for one edge, or one trellis step, in one iteration. A case is a cliff if it
costs over twice as much as one beside it.
"""

import argparse
import math
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from run import GPU_BACK_ENDS, ROOT, parifold

CLIFF = 2
ITERATIONS = 8
EDGES_FOR_A_STEP = 8
MOST_INPUT_VALUES = 1 << 28


@dataclass(frozen=True)
class Effort:
    # A case counts with its best pass, so that a busy moment makes no cliff.
    passes: int
    # In a timed run.
    edges: float
    least_frames: int
    most_calls: int


ON_A_CPU = Effort(passes=4, edges=1e8, least_frames=16, most_calls=2000)
ON_A_GPU = Effort(passes=1, edges=2e9, least_frames=512, most_calls=50)


@dataclass(frozen=True)
class Regular:
    """A random matrix with 3 ones in each column. Without `z`, its circulants are large."""

    n: int
    check_degree: int = 6
    z: int | None = 1


@dataclass(frozen=True)
class Case:
    label: str
    code: str | Regular
    input_type: str = "i8"
    batch: int | None = None


def named(pattern: str, values: Iterable[object]) -> list[Case]:
    return [Case(str(value), pattern.format(value)) for value in values]


def all_sweeps() -> dict[str, list[Case]]:
    lifting = "2 3 4 5 7 8 11 15 16 18 24 32 36 52 64 72 104 128 144 208 256 288 384"
    turbo = "40 48 64 104 128 136 248 256 264 504 512 528 1008 1024 1056 1568 2048 2112 4096 6144"
    sweeps = {
        "nr-z": named("nr-ldpc:bg=1,z={}", lifting.split()),
        "nr-rows": named("nr-ldpc:bg=1,z=384,rows={}", (4, 5, 6, 8, 12, 16, 24, 32, 45, 46)),
        "wimax-n": named("wimax:n={},rate=1/2", range(576, 2305, 192)),
        "dvb-rate": named("dvb-s2:n=64800,rate={}", ("1/4", "2/5", "1/2", "2/3", "4/5", "9/10")),
        "turbo-k": named("lte-turbo:k={}", turbo.split()),
        "turbo-e": named("lte-turbo:k=6144,e={}", (6600, 7200, 8192, 12288, 18444, 36888)),
        "random-n": [Case(str(n), Regular(n)) for n in (100 * 2**i for i in range(12))],
        "cyclic-n": [Case(str(n), Regular(n, z=None)) for n in (12_000 * 2**i for i in range(8))],
        "random-degree": [
            Case(str(degree), Regular(degree * (24_000 // degree), degree))
            for degree in (4, 6, 8, 9, 12, 16, 17, 24, 32, 33, 64, 128, 129)
        ],
    }
    kinds: dict[str, str | Regular] = {
        "nr": "nr-ldpc:bg=1,z=384",
        "wimax": "wimax:n=576,rate=1/2",
        "turbo": "lte-turbo:k=6144",
        "short-turbo": "lte-turbo:k=40",
        "random": Regular(8000),
    }
    for kind, code in kinds.items():
        sweeps[f"{kind}-batch"] = [Case(str(2**i), code, batch=2**i) for i in range(9)]
        sweeps[f"{kind}-input"] = [Case(name, code, name) for name in ("i8", "i16", "f16", "f32")]
    return sweeps


def build_matrix(program: Path, matrix: Regular, folder: Path) -> str:
    own = Path(tempfile.mkdtemp(dir=folder))
    path, ensemble = own / "matrix.npz", own / "ensemble"
    ensemble.write_text(f"lambda: 3: 1\nrho: {matrix.check_degree}: 1\n")
    circulants = ["--z", str(matrix.z)] if matrix.z else []
    parifold(program, "make-code", str(ensemble), str(path), "--n", str(matrix.n), *circulants)
    return str(path)


def prepare(program: Path, folder: Path, case: Case) -> tuple[Case, dict[str, Any]]:
    """The case with a name or a file as its code, and that code's sizes."""
    if isinstance(case.code, Regular):
        case = replace(case, code=build_matrix(program, case.code, folder))
    return case, parifold(program, "info", str(case.code))


def effort_on(device: str) -> Effort:
    return ON_A_GPU if device.startswith(GPU_BACK_ENDS) else ON_A_CPU


def picoseconds_of(
    program: Path, device: str, case: Case, code: dict[str, Any]
) -> tuple[float, str]:
    """The cost of a case that has been prepared, and the kernel that had it."""
    is_turbo = str(case.code).startswith("lte")
    work = ITERATIONS * (2 * code["k"] if is_turbo else code["edges"])
    effort = effort_on(device)
    frames = effort.edges / work / (EDGES_FOR_A_STEP if is_turbo else 1)
    frames = min(max(frames, effort.least_frames), MOST_INPUT_VALUES / code["sent"])
    command = ["bench", str(case.code), "--device", device, "--input-type", case.input_type]
    command += ["--ebn0", "2", "--iterations", str(ITERATIONS), "--no-early-stop", "--runs", "3"]
    if case.batch:
        command += ["--batch", str(case.batch)]
        frames = min(frames, effort.most_calls * case.batch)
    if effort is ON_A_CPU:
        command += ["--threads", "1"]
    result = parifold(program, *command, "--frames", str(16 * math.ceil(frames / 16)))
    return 1e6 * ITERATIONS * result["iteration_us"] / work, result["kernel"]


def report(name: str, cases: list[Case], results: list[tuple[float, str]]) -> None:
    print(name)
    for index, (case, (cost, kernel)) in enumerate(zip(cases, results, strict=True)):
        ratio = cost / min(other for other, _ in results[max(index - 1, 0) : index + 2])
        mark = f"  CLIFF: {ratio:.1f} times" if ratio > CLIFF else ""
        print(f"{case.label:>10}{cost:10.4g} ps  {kernel}{mark}", flush=True)


def main() -> None:
    sweeps = all_sweeps()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="*", help=f"default: all of {', '.join(sweeps)}")
    parser.add_argument("--device", help="default: the best one")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "parifold")
    arguments = parser.parse_args()
    if unknown := set(arguments.sweeps) - sweeps.keys():
        parser.error(f"no sweep {min(unknown)}; there are {', '.join(sweeps)}")
    program = arguments.program
    device = arguments.device or parifold(program, "devices")["device"]
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.sweeps or sweeps:
            with ThreadPoolExecutor() as pool:
                cases = list(pool.map(partial(prepare, program, Path(folder)), sweeps[name]))
            passes = [
                [picoseconds_of(program, device, *case) for case in cases]
                for _ in range(effort_on(device).passes)
            ]
            report(name, sweeps[name], [min(results) for results in zip(*passes, strict=True)])


if __name__ == "__main__":
    main()
