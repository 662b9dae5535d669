import json
from pathlib import Path

import numpy as np
import pytest
from conftest import WIFI, json_lines, parifold, refusal

SMALL_QC = "# two block rows\n4 2 7\n\n0 1 9 -1\n3\t-1 5 0  # the last\n"


def test_codes_lists_every_family_with_an_example_that_works():
    families = json_lines("codes")
    assert len(families) == 15
    for family in families:
        assert json_lines("info", family["example"])[0]["k"] > 0
    assert "n=16200,rate  1/4, 1/3" in parifold("codes").stdout.decode()


def test_info_gives_the_sizes_the_structure_and_the_kernel():
    (info,) = json_lines("info", "nr-ldpc:bg=1,z=384")
    keys = "n", "m", "k", "sent", "edges", "z"
    assert [info[key] for key in keys] == [26112, 17664, 8448, 25344, 121344, 384]
    (info,) = json_lines("info", WIFI)
    assert info["z"] == 27
    assert info["kernel"] == (
        "circulants-in-lanes" if info["device"] == "cpu" else "circulants-in-threads"
    )


def test_a_named_matrix_is_the_one_in_the_file():
    named = parifold("convert", "wifi:n=648,rate=1/2", "-").stdout
    assert named == parifold("convert", WIFI, "-").stdout
    assert "LDPC code alone" in refusal("convert", "dvb-s2:n=16200,rate=1/2,bch=1", "-")


def test_other_peoples_files_hold_the_standards_matrices(test_data):
    for file, name in (
        ("yairmz_wifi_N648_R56.qc", "wifi:n=648,rate=5/6"),
        ("aff3ct_WIFI_540_648.alist", "wifi:n=648,rate=5/6"),
        ("sionna_wimax_576_0.5.alist", "wimax:n=576,rate=1/2"),
        ("estevez_ccsds_c2.alist", "ccsds-c2"),
    ):
        theirs = parifold("convert", test_data / "matrices" / file, "-").stdout
        ours = parifold("convert", name, "-").stdout
        assert theirs == ours.removeprefix(b"# parifold_message = 0-7153\n"), file
    (info,) = json_lines("info", test_data / "matrices" / "aff3ct_AR4JA_4096_8192.qc")
    assert [info[key] for key in ("n", "k", "sent", "edges", "z")] == [
        10240,
        4096,
        8192,
        30720,
        512,
    ]


def test_a_qc_file_has_comments_shifts_modulo_z_and_flags():
    Path("a.qc").write_text(SMALL_QC + "1 0 1 1\n")
    (info,) = json_lines("info", "a.qc")
    assert (info["n"], info["m"], info["sent"], info["z"]) == (28, 14, 21, 7)
    np.eye(28, dtype=np.uint8).tofile("words.u8")
    parifold("syndrome", "a.qc", "words.u8", "columns.u8")
    matrix = np.fromfile("columns.u8", np.uint8).reshape(28, 14).T
    assert [row.nonzero()[0].tolist() for row in matrix[[0, 13]]] == [[0, 8, 16], [2, 18, 27]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("4 2\n", "line 1: a .qc file starts with"),
        ("4 2 7\n0 1 2 3\n", "ends after 1 of its 2 block rows"),
        ("4 1 7\n0 1 2\n", "line 2: 3 numbers, but there are 4"),
        ("4 1 7\n0 1 2 -2\n", "-2 is not a valid shift"),
        ("4 1 7\n0 1 2 x\n", "not a whole number"),
        ("4 1 7\n0 1 2 3\n0 1 2 3\n", "flags of 0 or 1, not 2"),
        ("4 1 7\n0 1 2 3\n0 0 0 0\n", "every variable is punctured"),
        ("4 1 7\n0 1 2 3\n1 1 1 1\n1 1 1 1\n", "line 4: there is more"),
        ("4 1 999999999\n0 1 2 3\n", "at most"),
    ],
)
def test_a_bad_qc_file_is_refused_with_the_cause(text, message):
    Path("a.qc").write_text(text)
    assert message in refusal("info", "a.qc")


@pytest.mark.parametrize(
    "code", [WIFI, "nr-ldpc:bg=2,z=3,fillers=19,crc=8", "lte:tbs=16,g=120,qm=2", "ccsds-c2"]
)
def test_pad_carries_any_bytes_through_any_code(code):
    for size in (0, 1, 2, 40, 81, 2000):
        payload = np.random.default_rng(size).bytes(max(size - 1, 0)) + bytes(min(size, 1))
        sent = parifold("encode", code, "-", "-", "--pad", "--output-type", "u8", stdin=payload)
        samples = 1.0 - 2.0 * np.frombuffer(sent.stdout, np.uint8)
        samples += np.random.default_rng(1).normal(0, 0.35, samples.shape)
        samples.astype("f4").tofile("in.f32")
        parifold("decode", code, "in.f32", "out.any", "--pad", "--sigma", 0.35)
        assert Path("out.any").read_bytes() == payload


def test_pad_refuses_a_stream_without_its_end():
    np.ones(648, "f4").tofile("zeros.f32")
    Path("out").write_bytes(b"kept")
    assert "no end mark" in refusal("decode", WIFI, "zeros.f32", "out", "--pad")
    assert Path("out").read_bytes() == b"kept"


def test_nr_jobs_combine_transmissions_on_the_command_line():
    payload = np.random.default_rng(2).bytes(1057)
    Path("payload.bin").write_bytes(payload)
    for rv, status in ((0, 1), (2, 0)):
        code = f"nr:tbs=8456,rate=0.7,g=12000,qm=4,rv={rv}"
        parifold("encode", code, "payload.bin", "sent.npy")
        samples = 1.0 - 2.0 * np.load("sent.npy") + np.random.default_rng(rv).normal(0, 0.8, 12000)
        (samples * 20).round().astype("i1").tofile("in.i8")
        job = {"code": code, "input": "in.i8", "output": "out.bin", "harq": "harq.npz"}
        Path("jobs.jsonl").write_text(json.dumps(job))
        parifold("decode", "--jobs", "jobs.jsonl", status=status)
    assert Path("out.bin").read_bytes() == payload
    assert np.load("harq.npz")["bits"].shape == (1, 2, 1056)
