import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, WIFI, counts_of, json_lines, parifold, refusal

# Open MPI's own guards, which tests in a container have to lift.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}
# MPI libraries leak, and take their own locks in either order. UCX hooks calls that sanitizers do.
SANITIZED = {
    "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0",
    "TSAN_OPTIONS": os.environ.get("TSAN_OPTIONS", "") + ":detect_deadlocks=0",
    "UCX_MEM_EVENTS": "no",
}


@pytest.fixture(params=["mpirun.openmpi", "mpirun.mpich"])
def mpirun(request):
    if not shutil.which(request.param):
        pytest.skip(f"no {request.param} here")

    def run(*groups, status=0):
        """Each group is a number of ranks, and their arguments."""
        command = [request.param]
        for ranks, *arguments in groups:
            command += ["-n", ranks, PROGRAM, "simulate", *arguments, "--json", ":"]
        done = subprocess.run(
            [*map(str, command[:-1])],
            env=os.environ | OPEN_MPI | (SANITIZED if "PARIFOLD_SANITIZED" in os.environ else {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    return run


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_three_ranks_count_what_one_does(mpirun, device):
    if not any(d["device"].startswith(device) and d["available"] for d in json_lines("devices")):
        pytest.skip(f"no {device} here")
    sweep = (WIFI, "--ebn0", "1,1.5,3", "--iterations", 10, "--frames", 5000, "--device", device)
    files = ("--results", "results.csv", "--save-failures", "failed")
    mpirun((3, *sweep, "--errors", 20, *files))
    shared, _ = mpirun((3, *sweep, "--errors", 150, *files))
    alone = json_lines("simulate", *sweep, "--errors", 150)
    assert [*map(counts_of, shared)] == [*map(counts_of, alone)]
    assert len(shared[1]["rank_frames"]) == 3
    assert all(sum(point["rank_frames"][rank] for point in shared) for rank in range(3))

    saved = list(csv.DictReader(Path("results.csv").read_text().splitlines()))
    assert [int(row["frames"]) for row in saved] == [point["frames"] for point in alone]
    assert len(list(Path("failed").glob("*.f32"))) == sum(point["frame_errors"] for point in alone)


def test_what_goes_wrong_on_any_rank_is_said_once(mpirun):
    point = (WIFI, "--ebn0", 1)
    for others, status, message in [
        (("--seed", 2), 2, "rank 1 has seed '2', but rank 0 has '1'"),
        (("--results", "own.csv"), 2, "rank 1 has results 'own.csv', but rank 0 has ''"),
        (("--device", "cuda:99"), 3, "rank 1: cuda:99 is not available"),
    ]:
        _, said = mpirun((1, *point), (2, *point, *others), status=status)
        assert message in said
        assert said.count("parifold: ") == 1


def test_a_rank_without_mpi_does_not_run_alone():
    launched = os.environ | {"OMPI_COMM_WORLD_SIZE": "2", "PARIFOLD_MPI_LIBRARY": "libnone.so"}
    assert "libnone.so cannot be loaded" in refusal("simulate", WIFI, "--ebn0", 1, env=launched)


def test_tasks_that_are_no_ranks_run_by_themselves():
    point = ("simulate", WIFI, "--ebn0", 1, "--frames", 5)
    tasks = os.environ | {"SLURM_STEP_NUM_TASKS": "4"}
    assert b"srun --mpi=pmix" in parifold(*point, env=tasks).stderr
    tasks |= {"PMI_SIZE": "4", "PARIFOLD_MPI_LIBRARY": "none"}
    assert parifold(*point, env=tasks).stderr == b""
