import io
import os
import resource
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, WIFI, parifold, refusal

pytestmark = pytest.mark.skipif(
    "PARIFOLD_SANITIZED" in os.environ, reason="a sanitizer needs more addresses than the caps"
)


def cap(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))


def npy_header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "|u1", "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


def npz_with(member):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("H.npy", member)
    return file.getvalue()


def claims(n):
    sizes = struct.pack("<8I", 6, 8, 6, 0, 5, 8, n // 2, n) + struct.pack(
        "<I4s2I", 0x10001, b"H", 2, 0
    )
    return {
        "alist": b"%d %d\n3 6\n3 3\n" % (n, n // 2),
        "qc": b"2 1 %d\n-1 -1\n" % (n // 2),
        "mtx": b"%%%%MatrixMarket matrix coordinate pattern general\n9 %d 1\n1 1\n" % n,
        "libldpc": b"nc: %d\nmc: 9\n0 0\n" % n,
        "pchk": struct.pack("<4i", 0x5080, 9, n, 0),
        "json": b'{"n_rows": %d, "n_columns": 1, "colptr": [0, 1], "rowval": [0]}' % n,
        "npy": npy_header((9, n)),
        "npz": npz_with(npy_header((9, n))),
        "mat": b"MATLAB 5.0 MAT-file".ljust(126) + b"IM" + struct.pack("<2I", 14, 48) + sizes,
    }


@pytest.mark.parametrize("n", [2 * 10**9, 6 * 10**7])
def test_no_memory_follows_a_headers_word(n):
    for form, content in claims(n).items():
        Path(form).write_bytes(content)
        assert f"{form}: " in refusal("info", form, preexec_fn=cap(100))


def gzip_of(start, megabyte, times):
    return zlib.compress(start, wbits=31) + zlib.compress(megabyte, wbits=31) * times


@pytest.mark.parametrize(
    ("start", "filling", "message"),
    [
        (b"", b"1", "longer than the limit of 268435456 bytes"),
        (b"", b"\n", "unpacks to more than the limit of 2147483648 bytes"),
        (b"PK\3\4", b"\0", "larger than the limit of 536870912 bytes for an .npz"),
        (struct.pack("<4i", 0x5080, 9, 9, -1), b"\1\0\0\0", "row 1, column 1 is given twice"),
        (b"{", b" ", "larger than the limit of 536870912 bytes for JSON"),
    ],
)
def test_a_small_gzip_that_unpacks_past_a_limit_is_refused(start, filling, message):
    Path("h.gz").write_bytes(gzip_of(start, filling * ((1 << 20) // len(filling)), 3000))
    assert message in refusal("info", "h.gz", preexec_fn=cap(2000))


def test_memory_follows_the_numbers_in_a_file():
    Path("h.json").write_bytes(b'{"rowval": [' + b"0," * 10**7 + b"0]}")
    assert 'it has no "n_columns"' in refusal("info", "h.json", preexec_fn=cap(250))
    banner = "%%MatrixMarket matrix coordinate pattern general\n"
    Path("h.mtx").write_text(banner + "65000 65000 1\n1 1\n")
    parifold("info", "h.mtx", preexec_fn=cap(250))


def test_the_greatest_degree_decodes_and_a_greater_one_is_refused():
    Path("h.txt").write_text("1" * 65536)
    np.full(65536, 9, np.float32).tofile("in.f32")
    parifold("decode", "h.txt", "in.f32", "out.bin", "--output", "codeword")
    Path("h.txt").write_text("1" * 65537)
    assert "row 0 has more than the limit of 65536 ones" in refusal("info", "h.txt")
    Path("h.txt").write_text("0 1 0 0\n" * 65537)
    assert "column 1 has more than the limit" in refusal("info", "h.txt")


def test_a_pipe_may_be_longer_than_the_memory():
    command = [PROGRAM, "decode", WIFI, "-", "/dev/null", "--input-type", "f32"]
    command += ["--output-type", "bin", "--device", "cpu", "--threads", "1"]
    frames = np.ones((1000, 648), np.float32).tobytes()
    with subprocess.Popen(command, stdin=subprocess.PIPE) as run:
        for _ in range(100):
            run.stdin.write(frames)
        status = Path(f"/proc/{run.pid}/status").read_text()
    assert run.returncode == 0
    assert int(status.partition("VmHWM:")[2].split()[0]) << 10 < 100 * len(frames) / 5
