"""Nothing is lost or leaked."""

import json
import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, WIFI, parifold, refusal

CODE = "lte:tbs=328,g=600,qm=2"
CPU = ("--device", "cpu", "--threads", 1)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


@pytest.fixture(autouse=True)
def _noise(_in_a_folder_of_its_own):
    np.random.default_rng(1).normal(0, 2, (400, 600)).astype("f4").tofile("many.f32")
    np.fromfile("many.f32", "f4", 600).tofile("one.f32")
    old = os.umask(0o022)
    yield
    os.umask(old)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def mode_of(path):
    return Path(path).stat().st_mode & 0o777


def write_jobs(*jobs):
    lines = (json.dumps({"code": CODE, "input": "one.f32"} | job) for job in jobs)
    Path("jobs.jsonl").write_text("\n".join(lines))


def start(*arguments, **options):
    return subprocess.Popen([PROGRAM, *map(str, (*arguments, *CPU))], **options)


def held_before_its_save(*arguments):
    """A decode whose output fills a pipe."""
    flags = "--output", "codeword", "--output-type", "txt"
    run = start("decode", *arguments, *flags, stdout=subprocess.PIPE)
    run.stdout.read(1)
    return run


@pytest.mark.parametrize(
    "command",
    [
        "syndrome h.alist key.bin key.bin",
        "syndrome h.alist key.bin ./link.bin",
        "syndrome h.alist - key.bin --input-type bin",
        "encode h.alist key.bin key.bin --pad",
        "decode h.alist key.bin s.bin --crossover 0.1 --syndrome s.bin",
        "decode h.alist key.bin p.txt --crossovers p.txt",
        "decode h.alist key.bin h.alist --crossover 0.1 --output-type bin",
        "decode h.alist key.bin o.bin --crossover 0.1 --report key.bin",
        "decode --jobs jobs.jsonl",
        "convert h.alist h.alist",
        "make-code e.qc e.qc --n 9000",
    ],
)
def test_no_output_replaces_an_input(command):
    shutil.copy(WIFI, "h.alist")
    Path("key.bin").write_bytes(b"\xaa" * 81)
    Path("link.bin").symlink_to("key.bin")
    Path("s.bin").write_bytes(bytes(41))
    Path("p.txt").write_text("0.1")
    Path("e.qc").write_text("lambda: 3: 1\nrho: 6: 1")
    Path("o.txt").write_text(" 2.5" * 600)
    write_jobs({"output": "o.txt"}, {"input": "o.txt", "output": "o.bin"})
    before = files()
    with Path("key.bin").open("rb") as key:
        run = subprocess.run([PROGRAM, *command.split()], stdin=key, capture_output=True)
    assert (run.returncode, b"would replace the input" in run.stderr) == (2, True), run.stderr
    assert files() == before


def test_an_npz_file_with_other_arrays_stays():
    np.savez("work.npz", H=np.eye(3), measurements=np.arange(9))
    before = files()
    for command in (
        ("convert", WIFI, "work.npz"),
        ("decode", CODE, "one.f32", "work.npz", "--output-type", "npy"),
        ("decode", CODE, "one.f32", "o.bin", "--harq", "work.npz", "--new-data"),
    ):
        assert "it has other arrays" in refusal(*command)
    assert files() == before
    for _ in range(2):
        parifold("convert", WIFI, "h.npz", "--punctured", 3)


@pytest.mark.parametrize(("mode", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644)])
def test_an_output_is_no_more_readable_than_its_inputs(mode, expected):
    Path("one.f32").chmod(mode)
    Path("old.bin").touch()
    write_jobs({"output": "old.bin", "harq": "h.npz"}, {"input": "many.f32", "output": "open.bin"})
    parifold("decode", "--jobs", "jobs.jsonl", "--report", "r.jsonl", status=1)
    np.fromfile("many.f32", "f4", 600).tofile("next.f32")
    parifold("decode", CODE, "next.f32", "next.bin", "--harq", "h.npz", status=1)
    assert {mode_of(name) for name in ("old.bin", "h.npz", "r.jsonl", "next.bin")} == {expected}
    assert mode_of("open.bin") == 0o644


@needs_root
def test_another_groups_input_is_not_shown_to_ours():
    os.chown("one.f32", 0, 1234)
    Path("one.f32").chmod(0o640)
    parifold("decode", CODE, "one.f32", "o.bin", status=1)
    assert mode_of("o.bin") == 0o600


@needs_root
@pytest.mark.parametrize("user", [0, 1001])
def test_a_replaced_file_keeps_its_owner(user):
    # The tests' own folder is closed to other users.
    with tempfile.TemporaryDirectory() as name, Path("/dev/full").open("wb") as full:
        folder = Path(name)
        folder.chmod(0o777)
        output = folder / "o.bin"
        output.write_bytes(b"old" * 99)
        os.chown(output, 1000, 1234)
        output.chmod(0o660)
        command = [shutil.copy(PROGRAM, folder), "decode", CODE, shutil.copy("one.f32", folder)]
        command += [output, "--json", "--device", "cpu"]
        for stdout, status, size in ((full, 2, 297), (subprocess.DEVNULL, 1, 41)):
            run = subprocess.run(command, stdout=stdout, user=user, group=user, extra_groups=[1234])
            facts = output.stat()
            assert (run.returncode, facts.st_size) == (status, size)
            assert (facts.st_uid, facts.st_gid, mode_of(output)) == (1000, 1234, 0o660)
        assert len(list(folder.iterdir())) == 3


def test_closed_streams_lead_no_message_into_a_file():
    command = "decode", CODE, "one.f32", "o.bin", "--report", "r.jsonl"
    parifold(*command, status=1)
    expected = files()
    for closed in ((2,), (0, 1, 2)):
        parifold(*command, status=1, preexec_fn=lambda closed=closed: [*map(os.close, closed)])
        assert files() == expected
    command = "decode", CODE, "one.f32", "-", "--output-type", "bin"
    assert "standard output: cannot write" in refusal(*command, preexec_fn=lambda: os.close(1))


def test_after_any_error_no_file_has_changed():
    Path("a.bin").write_bytes(b"old")
    parifold("decode", CODE, "one.f32", "b.bin", "--harq", "a.npz", status=1)
    write_jobs(
        {"output": "a.bin", "harq": "a.npz"},
        {"output": "new.bin", "harq": "new.npz"},
        {"input": "many.f32", "output": "b.bin", "harq": "b.npz"},
    )
    before = files()
    command = "decode", "--jobs", "jobs.jsonl", "--report", "r.jsonl", "--json"
    for spoil in (
        lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99_000, 99_000)),
        lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1),
    ):
        assert "cannot write" in refusal(*command, *CPU, preexec_fn=spoil)
        assert files() == before


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_after_ctrl_c_no_file_has_changed(how):
    Path("a.txt").write_bytes(b"old")
    write_jobs({"output": "a.txt", "harq": "a.npz"}, {"input": "many.f32", "output": "-"})
    before = files()
    with held_before_its_save("--jobs", "jobs.jsonl") as run:
        run.send_signal(how)
        assert run.wait(60) == -how
    assert files() == before


@pytest.mark.parametrize("layout", ["{}", "u{}/h"])
@pytest.mark.parametrize("others", [0, 70])
def test_two_runs_on_one_harq_file_both_count(others, layout):
    names = [layout.format(f"{i:03}") for i in range(others + 1)]
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
    shared = f"{names.pop()}.npz"
    jobs = [{"output": f"{name}.txt", "harq": f"{name}.npz"} for name in names]
    write_jobs(*jobs, {"input": "many.f32", "output": "-", "harq": shared})
    parifold("decode", CODE, "many.f32", "o.bin", "--harq", "once.npz", *CPU, status=1)
    with (
        held_before_its_save("--jobs", "jobs.jsonl") as first,
        start(
            "decode", CODE, "many.f32", "o.bin", "--harq", shared, stderr=subprocess.PIPE
        ) as second,
    ):
        said = second.stderr.readline()
        if not others:
            parifold("decode", CODE, "one.f32", "o2.bin", "--harq", "other.npz", status=1)
        first.stdout.read()
        assert b"waiting for another process" in said
        assert (first.wait(), second.wait()) == (1, 1)
    assert (np.load(shared)["soft"] == 2 * np.load("once.npz")["soft"]).all()
    assert not list(Path().rglob(".parifold*"))


def test_many_jobs_need_few_open_files():
    for i in range(100):
        Path(f"u{i}").mkdir()
    write_jobs(*({"output": f"u{i}/o.npy", "harq": f"u{i}/h.npz"} for i in range(100)))
    for _ in range(2):
        parifold(
            *("decode", "--jobs", "jobs.jsonl", *CPU),
            status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)),
        )
    assert len(list(Path().glob("u*/*"))) == 200


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (r'{"input": "C:\data\a.i8"}', "line 1: column 15: syntax error"),
        (r'{"input": "C:\data\a.i8"}', r"write \\ or / for each"),
        (r'{"code": "c", "input": "new\tests.i8", "output": "o"}', "input has a control character"),
        ("{'code': 'c'}", "column 2"),
        ("[1]", "each line is one job"),
    ],
)
def test_a_fault_in_a_jobs_file_has_a_cause(line, message):
    Path("jobs.jsonl").write_text(line)
    assert message in refusal("decode", "--jobs", "jobs.jsonl")
