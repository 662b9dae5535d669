import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, WIFI, json_lines, parifold, refusal

FILES = {
    "cut.f32": bytes(2592 * 2 + 100),
    "empty.f32": b"",
    "short.txt": b"# one\n1 2 3\n",
    "word.txt": b"1.5\n2.5\nabc\n",
    "ends.txt": b"1.5\n2.5\n",
    "gap.csv": b"1,,2\n",
    "cell.csv": b"#DIV/0!,1,2\n",
    "two.u8": bytes(700) + b"\2" + bytes(595),
    "three.bin": bytes(41 * 3),
    "fake.npy": bytes(200),
}

FAULTS = [
    ("none.f32", 2, "none.f32: cannot open: No such file"),
    ("cut.f32", 2, "cut.f32: 5284 bytes is not a whole number of frames of 2592 bytes"),
    ("empty.f32", 2, "empty.f32: there are no frames"),
    ("short.txt", 2, "short.txt: line 2: 3 values, but each line must hold whole frames of 648"),
    ("word.txt", 2, "word.txt: line 3: 'abc' is not a number"),
    ("ends.txt", 2, "ends.txt: line 2: the file ends after 2 of the 648 values of frame 0"),
    ("gap.csv", 2, "gap.csv: line 1: field 2 is empty"),
    ("cell.csv", 2, "cell.csv: line 1: '#DIV/0!' is not a number"),
    ("fake.npy", 2, "fake.npy: not a .npy file"),
    ("turned.npy", 2, "turned.npy: an array of shape (648, 21) does not hold frames of 648"),
    ("cut.npy", 2, "cut.npy: 21 frames take 54432 bytes, but the file has 51840"),
    ("complex.npy", 2, "for symbols, give --modulation"),
    ("two.u8 --crossover 0.1", 2, "two.u8: frame 1, position 52: 2 is not a bit"),
    ("two.u8", 2, "two.u8: 'u8' is not a type for soft values"),
    ("llrs.f32 --probabilities", 2, "llrs.f32: frame 0, position 0:"),
    ("llrs.f32 --syndrome three.bin", 2, "three.bin: 3 syndromes, but llrs.f32 has 21 frames"),
    ("llrs.f32 --output soft", 2, "out.bin: 'bin' is not a type for soft values"),
    ("llrs.f32 --report out.bin", 2, "each output, report and HARQ buffer needs a file"),
    ("llrs.f32 --report none/r.jsonl", 2, "none/r.jsonl: cannot write"),
    ("llrs.f32 --iterations many", 2, "--iterations: 'many' is not a whole number"),
    ("llrs.f32 --algorithm best", 2, "--algorithm: 'best' is not one of auto|sum-product"),
    ("llrs.f32 --sigma 1 --crossover 0.1", 2, "excludes"),
    ("llrs.f32 --sigma 0", 2, "sigma must be"),
    ("llrs.f32 --device cuda:99", 3, "cuda:99 is not available"),
]


@pytest.mark.parametrize(("arguments", "status", "message"), FAULTS, ids=[f[0] for f in FAULTS])
def test_a_fault_is_one_line_and_leaves_the_output_alone(link, arguments, status, message):
    for name, content in FILES.items():
        Path(name).write_bytes(content)
    np.save("turned.npy", link.llrs.T.copy())
    np.save("complex.npy", link.llrs.astype(np.complex64))
    np.save("cut.npy", link.llrs)
    Path("cut.npy").write_bytes(Path("cut.npy").read_bytes()[:-2592])
    Path("out.bin").write_bytes(b"kept")
    before = set(Path().iterdir())

    source, *flags = arguments.split()
    assert message in refusal("decode", WIFI, source, "out.bin", *flags, status=status)
    assert Path("out.bin").read_bytes() == b"kept"
    assert set(Path().iterdir()) == before


def test_a_pipe_that_ends_badly_leaves_the_output_alone(link):
    Path("out.bin").write_bytes(b"kept")
    command = "decode", WIFI, "-", "out.bin", "--input-type", "f32"
    frames = link.llrs.tobytes()
    assert "frame 2100 ends after 1 bytes" in refusal(*command, stdin=frames * 100 + b"x")
    for count, message in ((20, "20 syndromes, but standard input"), (22, "more syndromes than")):
        Path("s.bin").write_bytes(bytes(41 * count))
        assert message in refusal(*command, "--syndrome", "s.bin", stdin=frames)
    assert Path("out.bin").read_bytes() == b"kept"


@pytest.mark.usefixtures("link")
def test_a_failed_write_leaves_the_output_alone():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("out.u8").write_bytes(b"kept")
    command = "decode", WIFI, "llrs.f32", "out.u8", "--device", "cpu"
    assert "out.u8: cannot write: File too large" in refusal(*command, preexec_fn=limit_files)
    assert Path("out.u8").read_bytes() == b"kept"


def test_a_report_goes_with_pipes_that_have_names(link):
    flags = "--input-type", "f32", "--report", "/dev/stderr"
    run = parifold("decode", WIFI, "/dev/stdin", "out.u8", *flags, stdin=link.llrs.tobytes())
    assert run.stderr.count(b'"ok":true') == 21


def test_an_output_may_be_a_link(link):
    Path("old.u8").touch(0o600)
    Path("link.u8").symlink_to("old.u8")
    parifold("encode", WIFI, "messages.u8", "link.u8")
    assert Path("old.u8").read_bytes() == link.sent.tobytes()
    assert Path("old.u8").stat().st_mode & 0o777 == 0o600
    assert Path("link.u8").is_symlink()


@pytest.mark.parametrize(
    "command", ["devices", "info", "encode", "syndrome", "decode", "simulate", "bench", "convert"]
)
def test_help_has_an_example(command):
    assert f"Example:\n  parifold {command}" in parifold(command, "--help").stdout.decode()


def test_a_missing_or_unknown_command_is_refused():
    assert "name a command" in refusal()
    assert "decrypt" in refusal("decrypt")


def test_a_name_stays_text_in_json():
    name = 'a"b\\\n\x01.alist'
    Path(name).write_bytes(WIFI.read_bytes())
    assert json_lines("info", name)[0]["code"] == name


def test_a_closed_pipe_or_a_kill_leaves_the_files_alone(link):
    for name in ("out.bin", "report.jsonl"):
        Path(name).write_bytes(b"kept")
    before = set(Path().iterdir())
    reading, writing = os.pipe()
    os.close(reading)
    command = [PROGRAM, "decode", WIFI, "llrs.f32", "-", "--output-type", "bin"]
    run = subprocess.run(
        [*command, "--report", "report.jsonl"], stdout=writing, stderr=subprocess.PIPE, check=False
    )
    os.close(writing)
    assert (run.returncode, b"Broken pipe" in run.stderr) == (2, True)

    command = [PROGRAM, "decode", WIFI, "-", "out.bin", "--input-type", "f32"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as run:
        run.stdin.write(link.llrs.tobytes() * 100)
        run.kill()
    assert Path("out.bin").read_bytes() == Path("report.jsonl").read_bytes() == b"kept"
    assert set(Path().iterdir()) == before
