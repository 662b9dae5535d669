"""The LDPC plug-in inside OpenAirInterface's own simulators.

PARIFOLD_OAI_BUILD names a CMake build folder of OpenAirInterface, with nr_ulschsim or nr_ulsim.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import CMAKE_PREFIX, ROOT


@pytest.fixture(scope="module")
def simulate(tmp_path_factory):
    """Runs a simulator with the library of the given suffix, and returns its output."""
    if "PARIFOLD_OAI_BUILD" not in os.environ:
        pytest.skip("PARIFOLD_OAI_BUILD does not name a build of OpenAirInterface")
    host = Path(os.environ["PARIFOLD_OAI_BUILD"]).resolve()
    (tree,) = re.findall(
        "CMAKE_HOME_DIRECTORY:INTERNAL=(.*)", (host / "CMakeCache.txt").read_text()
    )
    plugins = tmp_path_factory.mktemp("plugins")
    paths = [f"-DOAI_SOURCE_DIR={tree}", CMAKE_PREFIX]
    subprocess.check_call(["cmake", ROOT / "tests/adapters/oai_compare", "-B", plugins, *paths])
    subprocess.check_call(["cmake", "--build", plugins])

    def run(command, suffix, **settings):
        name, *arguments = command.split()
        if not (host / name).exists():
            pytest.skip(f"{host} has no {name}")
        choice = ["--loader.ldpc.shlibversion", suffix] if suffix else []
        settings |= {"LD_LIBRARY_PATH": f"{plugins}:{host}", "OAI_RNGSEED": "1"}
        # A simulator's status is not 0 if it has lost a block.
        result = subprocess.run(
            [host / name, *arguments, *choice],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=False,
        )
        return result.stdout + result.stderr

    return run


@pytest.mark.parametrize(
    "grant",
    [
        "-m 0 -r 1",
        "-m 0 -r 106",
        "-m 0 -r 50 -q 2",
        "-m 2 -r 5",
        "-m 2 -r 273",
        "-m 5 -r 51",
        "-m 10 -r 7",
        "-m 15 -r 106 -W 2 -y 2 -z 2",
        "-m 19 -r 273",
        "-m 28 -r 3",
        "-m 28 -r 273",
        "-m 27 -r 273 -q 1",
    ],
)
def test_sent_bits_and_harq_sums_are_those_of_the_hosts_library(simulate, grant):
    output = simulate(f"nr_ulschsim -R 273 {grant} -n 3 -s 10 -S 10.05", "_compare")
    assert re.search(r"compare: 8 encodings and [1-9]\d* HARQ buffers are equal", output), output
    assert "BLER 0.000000 (false positive 0.000000)" in output


@pytest.mark.parametrize(("mcs", "snr"), [(2, -4.5), (9, 2.0), (16, 2.0), (28, 6.0)])
def test_it_loses_no_more_blocks_than_the_hosts_decoder(simulate, mcs, snr):
    command = f"nr_ulschsim -m {mcs} -r 106 -n 100 -s {snr} -S {snr + 0.05}"
    pattern = r", BLER ([\d.]+) \(false positive 0.000000\)"
    (theirs,), (ours,) = (re.findall(pattern, simulate(command, s)) for s in ("", "_parifold"))
    assert float(ours) <= min(float(theirs), 0.1)


@pytest.mark.parametrize("link", ["-m 9 -s 0 -S 0.05", "-m 28 -M 1 -s 12 -S 12.05"])
def test_it_needs_no_more_harq_rounds_than_the_hosts_decoder(simulate, link):
    def failures_by_round(suffix):
        output = simulate(f"nr_ulsim -r 106 -n 30 {link}", suffix)
        (rounds,) = re.findall(r"n_errors \((.*?)\) .* false_positive 0/", output)
        return [int(count) for count in re.findall(r"(\d+)/", rounds)]

    theirs, ours = failures_by_round(""), failures_by_round("_parifold")
    assert ours[0] == 30
    assert ours[2] == 0
    assert all(our <= their for our, their in zip(ours, theirs, strict=True))


def test_a_bad_setting_stops_the_host_with_its_cause(simulate):
    output = simulate("nr_ulschsim", "_parifold", PARIFOLD_OAI_THREADS="many")
    assert "parifold: nrLDPC_coding_init: PARIFOLD_OAI_THREADS must be a number" in output
    assert "BLER" not in output
