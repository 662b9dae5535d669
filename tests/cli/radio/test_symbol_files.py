"""The command's files of symbols, points and variances, and its streams."""

import json
from pathlib import Path

import numpy as np
import pytest
import resaved
import scipy.io
from conftest import json_lines, parifold, refusal
from known_answers import as_integers, random_bits, random_packets, with_noise

MODE = "dvb-s2:modcod=8psk-3/5,n=16200"
TURBO = "ccsds-turbo:k=1784,rate=1/2"
WIFI = "wifi:n=648,rate=1/2"


def send(code, k, frames, esn0, *options):
    messages = random_bits(frames, k)
    messages.tofile("messages.u8")
    parifold("encode", code, "messages.u8", "sent.cf32", *options)
    symbols = with_noise(np.fromfile("sent.cf32", np.complex64), esn0)
    symbols.tofile("symbols.cf32")
    return messages.tobytes(), symbols


def decoded(code, file, *options, **expected):
    parifold("decode", code, file, "decoded.u8", *options, **expected)
    return Path("decoded.u8").read_bytes()


def test_every_type_of_symbols_is_read(device):
    messages, symbols = send(MODE, 9552, 3, 7.5)
    as_integers(symbols, 2000).tofile("symbols.ci16")
    as_integers(symbols, 40, np.int8).tofile("symbols.ci8")
    np.save("rows.npy", symbols.reshape(3, -1))
    np.save("doubles.npy", symbols.astype(complex))
    for file in ("symbols.cf32", "symbols.ci16", "symbols.ci8", "rows.npy", "doubles.npy"):
        assert decoded(MODE, file, "--device", device) == messages, file
    assert decoded(MODE, "-", "--input-type", "cf32", stdin=symbols.tobytes()) == messages


def test_symbols_of_matlab_and_octave_are_read():
    messages, symbols = send(MODE, 9552, 3, 7.5)
    columns = symbols.reshape(3, -1).T
    workspaces = [
        {"y": symbols.astype(complex), "snr": 7.5, "gain": 1j},
        {"y": columns},
        {"run": {"y": columns.T}},
        {"sent": symbols.conj(), "Symbols": columns, "soft": np.ones(16200)},
    ]
    for number, variables in enumerate(workspaces):
        scipy.io.savemat("saved.mat", variables, do_compression=number % 2 == 1)
        assert decoded(MODE, "saved.mat") == messages, number
    notes = ["# name: y", "# type: complex matrix", "# rows: 5400", "# columns: 3"]
    rows = ["".join(f" ({value.real},{value.imag})" for value in row) for row in columns]
    Path("octave.mat").write_text("\n".join(notes + rows))
    assert decoded(MODE, "octave.mat") == messages

    scipy.io.savemat("two.mat", {"sent": symbols, "y": symbols})
    assert "name it symbols" in refusal("decode", MODE, "two.mat", "decoded.u8")


def test_what_was_sent_is_not_taken_for_what_was_received_in_another_shape():
    _, symbols = send(WIFI, 324, 4, 9, "--modulation", "bpsk")
    for sent, name in (symbols, "symbols"), (symbols.real, "llr"):
        for received in sent.reshape(12, 54, 4), np.resize(sent, (700, 4)):
            scipy.io.savemat("saved.mat", {"sent": sent.reshape(4, -1).T, "received": received})
            options = ["--modulation", "bpsk"] if name == "symbols" else []
            assert f"name it {name}" in refusal("decode", WIFI, "saved.mat", "x.u8", *options)


def test_a_stream_of_matlabs_symbols_is_searched():
    messages, _ = send(TURBO, 1784, 3, 5, "--sync", "--modulation", "qpsk")
    scipy.io.savemat("saved.mat", {"y": np.fromfile("symbols.cf32", np.complex64), "snr": 5})
    assert decoded(TURBO, "saved.mat", "--sync", "--modulation", "qpsk") == messages


def test_a_workspace_with_real_and_complex_arrays_must_say_which_is_the_input():
    messages, symbols = send(WIFI, 324, 2, 6, "--modulation", "bpsk")
    scipy.io.savemat("saved.mat", {"y": symbols, "sent": np.ones(len(symbols))})
    assert "name it llr or symbols" in refusal("decode", WIFI, "saved.mat", "decoded.u8")
    assert decoded(WIFI, "saved.mat", "--modulation", "bpsk") == messages
    for variables in (
        {"y": 1j * symbols, "llr": 8 * symbols.real},
        {"h": [1j, 2], "x": 8 * symbols.real},
    ):
        scipy.io.savemat("saved.mat", variables)
        assert decoded(WIFI, "saved.mat") == messages


def test_a_stream_in_a_workspace_must_be_a_vector():
    scipy.io.savemat("saved.mat", {"y": np.ones((40, 50))})
    assert "vector of values" in refusal("decode", TURBO, "saved.mat", "decoded.u8", "--sync")


def test_markers_that_are_not_searched_for_get_a_hint():
    send("ccsds-tc:n=128", 64, 30, 5, "--sync")
    run = parifold("decode", "ccsds-tc:n=128", "symbols.cf32", "decoded.u8", status=1)
    assert "give --sync" in run.stderr.decode()


def test_the_whole_frames_of_a_cut_file_are_kept():
    messages, symbols = send(MODE, 9552, 3, 7.5)
    Path("cut.cf32").write_bytes(symbols.tobytes()[:-803])
    run = parifold("decode", MODE, "cut.cf32", "decoded.u8", status=1)
    assert "frame 2 ends after" in run.stderr.decode()
    assert Path("decoded.u8").read_bytes() == messages[: 2 * 9552]


def test_nan_symbols_are_reported():
    messages, symbols = send(MODE, 9552, 2, 8)
    symbols[10:20] = np.nan
    symbols.tofile("symbols.cf32")
    run = parifold("decode", MODE, "symbols.cf32", "decoded.u8")
    assert "NaN" in run.stderr.decode()
    assert Path("decoded.u8").read_bytes() == messages


@pytest.mark.parametrize("way", resaved.WAYS)
def test_points_and_variances_as_people_save_them(way):
    points = ["0.5 0.5", "-1.5 0.25", "0.25 -1.5", "-2.5 -2.5"]
    Path("clean.txt").write_text("\n".join(points))
    messages, _ = send(WIFI, 324, 3, 9, "--modulation", "clean.txt")
    Path("points.csv").write_bytes(resaved.WAYS[way](points))
    Path("noise.csv").write_bytes(resaved.WAYS[way]([" ".join(["0.125"] * 324)] * 3))
    options = "--modulation", "points.csv", "--noise-file", "noise.csv"
    assert decoded(WIFI, "symbols.cf32", *options) == messages


def test_a_column_of_real_points_is_not_taken_for_pairs():
    Path("pam.txt").write_text("-3\n-1\n3\n1\n")
    assert "I and Q" in refusal("simulate", WIFI, "--modulation", "pam.txt", "--esn0", 9)


def test_a_variance_for_each_symbol_rescues_a_jammed_frame():
    messages, symbols = send(WIFI, 324, 3, 6, "--modulation", "qpsk")
    variances = np.where(np.arange(len(symbols)) % 6 == 0, 9, 0.25).astype(np.float32)
    symbols[::6] = with_noise(symbols[::6], -9.4, seed=2)
    symbols.tofile("symbols.cf32")
    variances.tofile("noise.f32")
    assert decoded(WIFI, "symbols.cf32", "--modulation", "qpsk", status=1) != messages
    assert (
        decoded(WIFI, "symbols.cf32", "--modulation", "qpsk", "--noise-file", "noise.f32")
        == messages
    )
    options = "--modulation", "qpsk", "--noise-file"
    columns = variances.reshape(3, -1).T
    scipy.io.savemat("saved.mat", {"symbols": symbols, "noise": columns, "snr": 6})
    assert decoded(WIFI, "saved.mat", *options, "saved.mat") == messages
    np.save("noise.npy", columns)
    assert "transpose" in refusal("decode", WIFI, "symbols.cf32", "x.u8", *options, "noise.npy")
    variances[:-1].tofile("noise.f32")
    assert "noise.f32" in refusal(
        "decode", WIFI, "symbols.cf32", "x.u8", "--modulation", "qpsk", "--noise-file", "noise.f32"
    )


def test_a_ccsds_stream_is_searched_and_reported():
    options = "--sync", "--randomizer", 255
    messages, symbols = send(TURBO, 1784, 4, 0, *options)
    np.round(-30 * symbols.real[1000:]).clip(-127, 127).astype(np.int8).tofile("soft.i8")
    assert decoded(TURBO, "soft.i8", *options, "--report", "report.jsonl") == messages[1784:]
    frames = [json.loads(line) for line in Path("report.jsonl").read_text().splitlines()][:3]
    assert [(frame["position"], frame["inverted"]) for frame in frames] == [
        (3640 * number - 1000, True) for number in (1, 2, 3)
    ]
    run = parifold("decode", TURBO, "soft.i8", "decoded.u8", "--sync", status=1)
    assert "randomizer=255" in run.stderr.decode()


def test_a_gap_and_a_forgotten_sync_are_reported():
    messages, symbols = send(MODE, 9552, 5, 7.5, "--sync")
    run = parifold("decode", MODE, "symbols.cf32", "decoded.u8", status=1)
    assert "give --sync" in run.stderr.decode()
    symbols[2 * 5490 : 3 * 5490] = 0
    symbols.tofile("symbols.cf32")
    run = parifold("decode", MODE, "symbols.cf32", "decoded.u8", "--sync", status=1)
    assert "missing at 1 gap" in run.stderr.decode()
    assert Path("decoded.u8").read_bytes() == messages[: 2 * 9552] + messages[3 * 9552 :]


def test_frames_that_fade_at_the_end_are_told_from_a_start_in_mid_frame():
    _, symbols = send(MODE, 9552, 6, 7.5, "--sync")
    symbols[4 * 5490 :] = 0
    symbols[1000:].tofile("symbols.cf32")
    totals = json.loads(parifold("decode", MODE, "symbols.cf32", "x.u8", "--sync", "--json").stdout)
    assert (totals["skipped"], totals["skipped_at_end"]) == (3 * 5490 - 1000, 2 * 5490)


def test_jobs_mix_modes_and_have_their_own_variances():
    send(MODE, 9552, 1, 0)
    Path("symbols.cf32").rename("weak.cf32")
    messages, symbols = send("nr:mcs=5,prbs=4", 456, 3, 6)
    symbols[::6] = with_noise(symbols[::6], -20, seed=2)
    symbols.tofile("symbols.cf32")
    np.where(np.arange(len(symbols)) % 6 == 0, 100, 0.25).astype(np.float32).tofile("noise.f32")
    jobs = [
        {"code": MODE, "input": "weak.cf32", "output": "0.u8"},
        {
            "code": "nr:mcs=5,prbs=4",
            "input": "symbols.cf32",
            "output": "1.u8",
            "noise_file": "noise.f32",
        },
    ]
    Path("jobs.jsonl").write_text("\n".join(map(json.dumps, jobs)))
    assert (
        "counted from 0, are: 0\n"
        in parifold("decode", "--jobs", "jobs.jsonl", status=1).stderr.decode()
    )
    assert Path("1.u8").read_bytes() == messages


def test_a_stream_without_markers_is_refused():
    send(TURBO, 1784, 4, 5)
    assert "marker" in refusal("decode", TURBO, "symbols.cf32", "decoded.u8", "--sync")
    assert not Path("decoded.u8").exists()


def test_a_transport_stream_goes_through_pipes():
    packets = random_packets(40).tobytes()
    types = "--input", "ts", "--output-type", "cf32"
    symbols = parifold("encode", MODE, "-", "-", "--sync", *types, stdin=packets).stdout
    types = "--output", "ts", "--input-type", "cf32"
    assert (
        parifold("decode", "dvb-s2:modcod=auto", "-", "-", *types, stdin=symbols).stdout == packets
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["encode", MODE, "bad.ts", "x.cf32"], "0x47"),
        (["encode", MODE, "cut.ts", "x.cf32"], "packet"),
        (["encode", WIFI, "cut.ts", "x.cf32"], "DVB"),
        (["decode", WIFI, "symbols.cf32", "x.u8"], "--modulation"),
        (["decode", WIFI, "symbols.cf32", "x.u8", "--modulation", "qpsk", "--sync"], "marker"),
        (["decode", MODE, "symbols.cf32", "x.u8", "--sigma", 1], "--noise"),
        (["decode", MODE, "symbols.cf32", "x.u8", "--randomizer", 255], "CCSDS"),
        (["decode", "dvb-s2:modcod=8psk-1/2", "symbols.cf32", "x.u8"], "8psk-3/5"),
        (["simulate", "dvb-s2:modcod=auto", "--esn0", 3], "auto"),
    ],
)
def test_mistakes_are_refused(arguments, cause):
    send(MODE, 9552, 3, 7.5)
    Path("bad.ts").write_bytes(bytes(188 * 9))
    Path("cut.ts").write_bytes(random_packets(9).tobytes()[:-5])
    assert cause in refusal(*arguments)


@pytest.mark.parametrize(
    ("name", "below", "above"),
    [
        (MODE, 5.0, 6.3),
        ("dvb-t2:modcod=16qam-1/2,n=16200,rotated=1", 4.6, 5.9),
        ("nr:mcs=24,prbs=3,table=qam1024", 26, 29),
    ],
)
def test_a_mode_is_simulated_with_its_own_constellation(device, name, below, above):
    levels = f"{below},{above}"
    points = json_lines("simulate", name, "--esn0", levels, "--frames", 12, "--device", device)
    assert [point["frame_errors"] for point in points] == [12, 0]
    assert points[0]["modulation"] != "bpsk"


@pytest.mark.parametrize("fading", ["none", "rayleigh"])
def test_points_from_a_file_simulate_like_the_built_in_ones(device, fading):
    signs = 1 - 2 * (np.arange(16)[:, None] >> np.arange(4)[::-1] & 1)
    np.savetxt("points.txt", signs[:, :2] * (2 - signs[:, 2:]))
    options = "--esn0", 9, "--frames", 300, "--fading", fading, "--device", device
    own, built_in = (
        json_lines("simulate", "uncoded:n=1008", "--modulation", points, *options)[0]["ber"]
        for points in ("points.txt", "16qam")
    )
    assert own == pytest.approx(built_in, rel=0.04)
