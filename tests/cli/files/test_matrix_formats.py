from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from conftest import WIFI, json_lines, parifold, read, refusal
from matrix_samples import (
    BINARIES,
    OCTAVE,
    SHIFTS,
    TEXTS,
    H,
    Z,
    alist,
    csc_json,
    matrix_market,
    saved,
)
from resaved import ENCODINGS, WAYS


@pytest.mark.parametrize("form", TEXTS)
def test_text_is_known_by_its_content_however_it_was_saved(form):
    for way, save in WAYS.items():
        Path("h").write_bytes(save(TEXTS[form]))
        assert (read("h", *(("--z", Z) if form == "base" else ())) == H).all(), way


def test_json_in_any_encoding():
    for way, save in ENCODINGS.items():
        Path("h").write_bytes(save(csc_json()))
        assert (read("h") == H).all(), way


def test_tables_with_numbered_rows_and_columns_or_with_digits_run_together():
    numbers = ",".join(map(str, range(35)))
    for lines in (
        [numbers, *(",".join(map(str, row)) for row in H)],
        ["," + numbers, *(",".join(map(str, (i, *row))) for i, row in enumerate(H))],
        ["".join(map(str, row)) for row in H],
        [" ".join(map(str, row)) + ";" for row in H],
        ["WiFi 35", *alist()],
    ):
        Path("h.csv").write_text("\n".join(lines))
        assert (read("h.csv") == H).all(), lines[0]


def test_shifts_as_pandas_and_r_write_them():
    def numbered(header, first, separator):
        rows = [separator.join(map(str, (i, *row))) for i, row in enumerate(SHIFTS, first)]
        return "\n".join([header, *rows])

    for text in (numbered(",0,1,2,3,4", 0, ","), numbered('"V1" "V2" "V3" "V4" "V5"', 1, " ")):
        Path("h.csv").write_text(text)
        assert (read("h.csv", "--z", Z) == H).all(), text
    Path("h.csv").write_text("\n".join(["0 1 2 3 4", *TEXTS["base"]]))
    assert "header that numbers the columns" in refusal("info", "h.csv", "--z", Z)


def test_a_header_may_be_very_long():
    wide = np.tile(H, 600)
    np.savetxt("h", wide, "%d", header=" ".join(f"v{i}" for i in range(35 * 600)), comments="")
    assert (read("h") == wide).all()


def test_other_arrays_are_neither_read_nor_lost():
    np.savez("h.npz", H=H, notes={"made": "today"})
    assert (read("h.npz") == H).all()
    assert "it has other arrays, such as 'notes'" in refusal("convert", WIFI, "h.npz")


@pytest.mark.parametrize("form", BINARIES)
def test_a_binary_file_is_read_whole_or_refused(form):
    content = BINARIES[form]
    Path("h.alist").write_bytes(content)
    assert (read("h.alist") == H).all()
    assert (read("h.alist", "--orientation", "columns-first") == H.T).all()
    Path("h.alist").write_bytes(content[:-9])
    assert "h.alist" in refusal("info", "h.alist")


def test_a_symmetric_file_gives_both_halves():
    square = (H.T @ H) % 2
    for matrix in (square, scipy.sparse.coo_array(square)):
        Path("h").write_text("\n".join(matrix_market(matrix, symmetry="symmetric")))
        assert (read("h") == square).all()


BANNER = b"%%MatrixMarket matrix coordinate integer general\n"
FAULTS = [
    (BANNER + b"2 3 2\n1 1 1\n", "the file ends after 1 of its 2 entries"),
    (BANNER + b"2 3 1\n1 1 1\n2 2 1\n", "line 4: there is more than its 1 entries"),
    (BANNER + b"2 3 1\n0 1 1\n", "row 0, column 1 is outside its 2 rows and 3 columns"),
    (BANNER + b"2 3 1\n1 1 2\n", "holds 2; only binary codes"),
    (BANNER + b"2 3 2\n1 2 1\n1 2 1\n", "row 1, column 2 is given twice"),
    (BANNER + b"2 3000 1\n1 1.000 1\n", "'1.000' is ambiguous"),
    (b"0 1 1 0\n1 1 0\n", "line 2: 3 values, but the first row has 4"),
    (b"x 1 1 0\n1 1 0 1\n", "line 1: it starts with a word"),
    (b"H = [1 1 0 1\n0 1 1 1]", "line 1: it starts with a word, but"),
    (b"[1 1 0 1; 0 1 1 1\n0 1 1 0]", "'1 1 0 1' is not a whole number"),
    ("\n".join(OCTAVE["full"][:-3]).encode(), "'A' has 700 values, which is not what its sizes"),
    ("\n".join(OCTAVE["sparse"][:-3]).encode(), "'A' has 83 values"),
    (b"# name: A\n# type: matrix\n# type: cell\n# rows: 2\n", "'A' has 0 values"),
    ("\n".join(OCTAVE["full"] * 2).encode(), "2 variables could be the matrix"),
    (b"3,-1,1\n,-1,2", "line 2: field 1 is empty"),
    (b"Octave-1-L" + bytes(99), "save it with -v7 or -text"),
    ("\n".join(alist()).encode("utf-16-le"), "UTF-16 text without a byte-order mark"),
    ("\n".join([*alist(), "3 1 2"]).encode(), "the values of a non-binary code"),
    (saved(scipy.io.savemat, {"H": 1j * H}), "'H' is complex"),
    (b'{"a":' + b"[" * 99, "nested more than 64 deep"),
    (b"3 -1 0 5\n-1 2 6 0\n", "give the circulant size with --z"),
    (b"nc: 3\nmc: 2\nnnz: 3\n0 0\n1 1\n", "nnz is 3, but there are 2 entries"),
    (b"nc: 3\nmc: 2\npuncture [2]: 1\n0 0\n", "it says 2 positions, but has 1"),
    (saved(scipy.io.savemat, {"a": H, "b": H}), "such as 'a' and 'b'; save one alone"),
    (saved(scipy.sparse.save_npz, scipy.sparse.bsr_array(H)), "format 'bsr' is not read"),
    (WAYS["gzip"](alist())[:-5], "the compressed data is cut short"),
    (WAYS["gzip"](alist())[:-8] + bytes(8), "the compressed data is damaged"),
    (WAYS["utf-16"](alist()) + b"1", "UTF-16 text, but is truncated"),
    (b"Dear reader,\nthis is no matrix.\n", "has no numbers"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_a_fault_is_named(content, message):
    Path("h").write_bytes(content)
    assert message in refusal("info", "h")


@pytest.mark.parametrize("options", [(), ("--z", 7)])
def test_a_table_with_only_the_numbers_of_its_rows_is_refused(options):
    Path("h.csv").write_text(";a;b;c;d\n0;;;;\n1;;;;\n")
    assert "line 2: the row has a number, but no values" in refusal("info", "h.csv", *options)


@pytest.mark.parametrize("extension", ["alist", "qc", "mtx", "npz"])
@pytest.mark.parametrize(
    "code",
    [
        (WIFI, "--punctured", "27-53", "--shortened", "0-3,9"),
        (WIFI, "--punctured", "640-647", "--message-positions", "100-323,0-99"),
        (WIFI, "--adapt-rate", "2/5", "--adapt-positions", 200),
        ("nr-ldpc:bg=2,z=8",),
        ("long:rate=0.7,n=100000", "--adapt-rate", 0.6),
    ],
)
def test_a_converted_matrix_reads_back_as_the_same_code(code, extension):
    parifold("convert", code[0], f"h.{extension}", *code[1:])
    Path(f"h.{extension}").rename("h")
    (original,), (again,) = json_lines("info", *code), json_lines("info", "h")
    for key in ("fingerprint", "k", "sent", "message_positions", "shortened_positions"):
        assert again.get(key) == original.get(key), key


def test_a_converted_standard_keeps_its_own_k():
    parifold("convert", "ccsds-c2", "h.alist")
    (original,), (again,) = json_lines("info", "ccsds-c2"), json_lines("info", "h.alist")
    assert (again["k"], again["fingerprint"]) == (7154, original["fingerprint"])


def test_an_order_of_sending_is_not_dropped():
    assert "leave out qm" in refusal("convert", "dvb-s2:n=16200,rate=3/5,qm=3", "h.alist")


def test_shortened_columns_are_zeros_that_are_not_sent(device):
    code = ("--shortened", "0-19,640", "--punctured", 100)
    messages = np.random.default_rng(1).integers(0, 2, (5, 303), dtype=np.uint8)
    np.save("messages.npy", messages)
    parifold("encode", WIFI, "messages.npy", "sent.npy", *code)
    np.save("llrs.npy", 3 - 6.0 * np.load("sent.npy"))
    parifold("decode", WIFI, "llrs.npy", "out.npy", *code, "--device", device)
    assert (np.load("out.npy") == messages).all()
    parifold("decode", WIFI, "llrs.npy", "out.npy", *code, "--output", "codeword")
    assert not np.load("out.npy")[:, [*range(20), 640]].any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((WIFI, "--z", 27), "nothing but shifts, and this file has no shifts"),
        ((WIFI, "--punctured", 648), "variable 648 is punctured, but there are only 648"),
        ((WIFI, "--punctured", "5-3"), "'5-3' is neither a position"),
        ((WIFI, "--punctured", 5, "--shortened", "1-9"), "5 is both punctured and shortened"),
        ((WIFI, "--shortened", 5, "--adapt-rate", 0.6), "shortened variables cannot be adapted"),
        (("wifi:n=648,rate=1/2", "--punctured", 5), "first write this code to a file"),
        (("lte-turbo:k=40", "--punctured", 5), "e= or g= says how many bits are sent"),
        (("nr-ldpc:bg=2,z=8,e=99", "--punctured", 5), "name the LDPC code alone"),
        ((WIFI, "--format", "alsit"), "the format 'alsit' is not one of auto, alist"),
        ((WIFI, "--message-positions", "0-322"), "323 message positions, but k is 324"),
        ((WIFI, "--message-positions", "0-322,0"), "variable 0 holds two message bits"),
        ((WIFI, "--message-positions", "1-323,648"), "there are only 648"),
        (("dvbs2:n=64800,rate=1/2",), "the nearest is written like dvb-s2:n="),
        (("NR_LDPC:bg=1,z=384",), "the nearest is written like nr-ldpc:bg="),
        (("ccsds_c2",), "the nearest is written like ccsds-c2"),
        (("wifi.alist",), "wifi.alist: cannot open"),
        (("wifi:n=648,rate=1/2", "--orientation", "columns-first"), "only to a matrix file"),
    ],
)
def test_options_that_do_not_fit_are_refused(arguments, message):
    assert message in refusal("info", *arguments)


def test_an_ensemble_reads_the_same_however_it_was_saved():
    for lines in (
        ["lambda: 2: 0.25 3: 0.75", "rho: 5: 0.5 6: 0.5"],
        ["variables: 0.5 x1^2 + 0.5 x1^4", "checks: 0.5 x1^6"],
    ):
        matrices = set()
        for save in WAYS.values():
            Path("e").write_bytes(save(lines))
            matrices.add(parifold("make-code", "e", "-", "--n", 200).stdout)
        assert len(matrices) == 1
