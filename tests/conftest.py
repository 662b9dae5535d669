import json
import os
import signal
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import scipy.io

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("PARIFOLD_PROGRAM", ROOT / "build" / "parifold")).resolve()
TEST_DATA = Path(os.environ.get("PARIFOLD_TEST_DATA", ROOT.parent / "shared")).resolve()
# The program lies in a build folder, or in the bin folder of an installation.
CMAKE_PREFIX = f"-DCMAKE_PREFIX_PATH={PROGRAM.parent};{PROGRAM.parents[1]}"
WIFI = ROOT / "examples" / "wifi_648.alist"
# Python cannot load a sanitized library, nor can a program that is built without the sanitizer.
NEED_A_PLAIN_BUILD = ["adapters", "python", "test_installed.py", "test_manual.py"]
collect_ignore = NEED_A_PLAIN_BUILD if "PARIFOLD_SANITIZED" in os.environ else []
# A run in the background starts with Ctrl-C ignored, and its tests would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


def parifold(*arguments, status=0, stdin=b"", **options):
    run = subprocess.run(
        [PROGRAM, *map(str, arguments)], input=stdin, capture_output=True, check=False, **options
    )
    assert run.returncode in np.atleast_1d(status), run.stderr.decode()
    return run


def json_lines(*arguments, **options):
    return [
        json.loads(line) for line in parifold(*arguments, "--json", **options).stdout.splitlines()
    ]


def counts_of(point):
    keys = "frames frame_errors bit_errors undetected most_errors above_tolerance tolerance"
    keys += " least_iterations mean_iterations most_iterations"
    return {key: point[key] for key in keys.split()}


def refusal(*arguments, status=2, **options):
    """The one line that a failing command prints."""
    (line,) = parifold(*arguments, status=status, **options).stderr.decode().splitlines()
    return line


def read(path, *options):
    """The matrix that the command finds in a file."""
    parifold("convert", path, "read.mtx", *options)
    return scipy.io.mmread("read.mtx", spmatrix=False).toarray()


def read_padded_alist(path):
    """H from a zero-padded alist in standard order, without the product's reader."""
    lines = [line.split() for line in Path(path).read_text().splitlines() if line[0] != "#"]
    n, m = map(int, lines[0])
    return n, [[int(v) - 1 for v in row if v != "0"] for row in lines[4 + n : 4 + n + m]]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _without_opencl_in_tests_of_files(request, monkeypatch, tmp_path):
    """They run the command thousands of times, and loading PoCL would take most of each run."""
    if request.path.parent.name == "files" and "device" not in request.fixturenames:
        monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))


@pytest.fixture
def test_data():
    if not (TEST_DATA / "recordings").exists():
        pytest.skip(f"no test data at {TEST_DATA}; set PARIFOLD_TEST_DATA")
    return TEST_DATA


@cache
def listed_devices():
    return [device["device"] for device in json_lines("devices")]


@pytest.fixture(params=["reference", "cpu", "cuda:0", "opencl:0"])
def device(request):
    if request.param not in listed_devices():
        pytest.skip(f"no {request.param} here")
    return request.param


class Link:
    """Messages through the example code and AWGN, with the LLRs in llrs.f32."""

    sigma = 0.65

    def __init__(self):
        random = np.random.default_rng(1)
        self.messages = random.integers(0, 2, (21, 324), dtype=np.uint8)
        self.messages.tofile("messages.u8")
        parifold("encode", WIFI, "messages.u8", "sent.u8")
        self.sent = np.fromfile("sent.u8", np.uint8).reshape(21, 648)
        self.samples = 1.0 - 2.0 * self.sent + random.normal(0, self.sigma, self.sent.shape)
        self.llrs = (2 * self.samples / self.sigma**2).astype(np.float32)
        self.llrs.tofile("llrs.f32")


@pytest.fixture
def link():
    return Link()
