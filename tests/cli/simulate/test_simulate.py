from pathlib import Path

import numpy as np
import pytest
from conftest import WIFI, counts_of, json_lines, parifold, refusal


def counts(*arguments):
    (point,) = json_lines("simulate", *arguments)
    return counts_of(point)


def test_a_sweep_has_the_points_as_typed_and_a_falling_curve(device):
    points = json_lines(
        "simulate",
        WIFI,
        "--ebn0",
        "0.1:0.6:1.3,1.6",
        "--errors",
        20,
        "--iterations",
        10,
        "--device",
        device,
    )
    assert [point["ebn0"] for point in points] == [0.1, 0.7, 1.3, 1.6]
    assert points[0]["fer"] > points[2]["fer"] > points[3]["fer"]
    for point in points:
        assert (point["frame_errors"], point["undetected"], point["device"]) == (20, 0, device)
        assert point["ber"] == pytest.approx(point["bit_errors"] / point["frames"] / 648)
        assert point["least_iterations"] <= point["mean_iterations"] <= point["most_iterations"]
        assert point["frame_gbps"] >= point["host_frame_gbps"] > 0


def test_counts_do_not_depend_on_the_threads_or_the_batches():
    for code in (WIFI, "lte-turbo:k=40"):
        common = (code, "--ebn0", 1.5, "--errors", 40, "--device", "cpu")
        expected = counts(*common, "--threads", 1)
        assert counts(*common, "--threads", 2) == expected
        assert counts(*common, "--threads", 3, "--frames-in-flight", 5) == expected


def test_a_table_bounds_a_point_without_errors_and_the_sweep_ends_at_its_target():
    run = parifold("simulate", WIFI, "--ebn0", "0,5,6", "--frames", 100, "--target-fer", 0.01)
    heading, first, last = run.stdout.decode().splitlines()[-3:]
    assert heading.split()[:7] == ["ebn0", "frames", "errors", "undet.", "FER", "95%", "interval"]
    assert " to " in first
    # 1 - 0.025^(1/100)
    assert last.split()[:6] == ["5", "100", "0", "0", "<", "3.62e-02"]


def test_a_time_limit_ends_the_sweep_and_says_so():
    arguments = (
        WIFI,
        "--ebn0",
        "4,5",
        "--frames",
        1e12,
        "--time-limit",
        "0.02m",
        "--device",
        "cpu",
    )
    run = parifold("simulate", *arguments)
    assert run.stdout.decode().splitlines()[-1].endswith("(stopped early)")
    assert "the time limit has ended the sweep" in run.stderr.decode()


def test_esn0_is_ebn0_with_the_rate_and_the_bits_in_a_symbol():
    common = (WIFI, "--modulation", "16qam", "--fading", "rayleigh", "--frames", 1)
    (by_bit,) = json_lines("simulate", *common, "--ebn0", 5)
    (by_symbol,) = json_lines("simulate", *common, "--esn0", 5 + 10 * np.log10(0.5 * 4))
    assert by_symbol["capacity"] == pytest.approx(by_bit["capacity"])
    assert (by_symbol["modulation"], by_symbol["fading"]) == ("16qam", "rayleigh")


@pytest.mark.parametrize("code", [WIFI, "nr-ldpc:bg=2,z=8"])
def test_saved_failures_fail_again_in_the_same_way(device, code):
    common = ("--iterations", 8, "--device", device)
    point = (code, "--ebn0", 4, "--modulation", "16qam", *common)
    (result,) = json_lines("simulate", *point, "--errors", 7, "--save-failures", "out/failed")
    for kind in (".f32", ".truth.bin", ".syndrome.bin"):
        files = sorted(Path("out/failed").glob(f"ebn0_4_*{kind}"))
        Path(f"all{kind}").write_bytes(b"".join(file.read_bytes() for file in files))
    toward = ("--syndrome", "all.syndrome.bin") if code == WIFI else ()
    parifold("decode", code, "all.f32", "out.bin", *toward, *common, status=(0, 1))
    wrong = np.fromfile("out.bin", np.uint8) ^ np.fromfile("all.truth.bin", np.uint8)
    wrong_bits = np.unpackbits(wrong).reshape(7, -1).sum(axis=1)
    assert wrong_bits.all()
    assert wrong_bits.sum() == result["bit_errors"]

    number = int(max(Path("out/failed").glob("*.f32")).stem.rpartition("_")[2])
    assert number == result["frames"] - 1
    (again,) = json_lines("simulate", *point, "--first-frame", number, "--frames", 1)
    assert again["bit_errors"] == wrong_bits[-1]


def test_the_report_for_people_has_every_figure():
    text = parifold("simulate", WIFI, "--erasure", 0.375, "--frames", 50).stdout.decode()
    for part in (
        "216 of degree 7",
        "0.62500 bits",
        "beta = 0.8000, which is rate / capacity",
        "50 in",
        "95% interval",
        "in a frame",
        "above tolerance",
        "least",
        "decoding alone",
        "whole loop",
    ):
        assert part in text


@pytest.mark.parametrize(
    ("peer", "ours"),
    [
        (
            "-c 1 -n 0.9 -p 8 -m 2 -e 15 -i 120",
            "--sigma 0.9 --frames 512 --tolerance 15 --iterations 120",
        ),
        ("-c 0 -n 0.09", "--crossover 0.09 --frames 128"),
        ("-c 0 -n 0.09 -p 2 -r 3 -s 70 -b 0.05 -l 3", "--crossover 0.09 --frames 48 -s 70 -e 32"),
    ],
)
def test_the_peers_form_is_an_alias(peer, ours):
    expected = counts(WIFI, *ours.split(), "--schedule", "flooding")
    assert counts("-f", WIFI, *peer.split()) == expected
    layered = counts(WIFI, *ours.split())
    assert counts("-f", WIFI, *peer.split(), "--schedule", "layered") == layered != expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-f CODE -c 1 -n 0.9 -e 1 -b 0.1", "excludes"),
        ("-f CODE -c 2 -n 0.9", "-c is 0"),
        ("-f CODE -c 1", "-f needs -c"),
        ("-f CODE -c 1 -n 0.9 -l 4", "-l must be 1, 2 or 3"),
        ("CODE --sigma 1 -p 3", "requires -f"),
        ("CODE", "name a channel"),
        ("--ebn0 1", "CODE is required"),
        ("CODE --ebn0 2:1:1", "do not lead from 2 to 1"),
        ("CODE --ebn0 1:0:1", "do not lead"),
        ("CODE --ebn0 1:2", "FIRST:STEP:LAST"),
        ("CODE --crossover 0.1,0.6", "not 0.6"),
        ("CODE --ebn0 1 --frames -1", "--frames: '-1' is not a whole number"),
        ("CODE --ebn0 1 --frames 0", "at least 1"),
        ("CODE --crossover 0.1 --fading rayleigh", "need Gaussian noise, not crossover"),
        ("CODE --ebn0 1 --modulation 9psk", "no modulation '9psk'"),
        ("CODE --esn0 1 --ebn0 1", "excludes"),
        ("CODE --ebn0 1 --target-fer 2", "--target-fer must be from 0 to 1"),
        ("CODE --ebn0 1 --time-limit 0m", "--time-limit, in seconds, must be"),
        ("CODE --ebn0 1 --time-limit soon", "'soon' is not a number"),
        ("CODE --ebn0 1 --save-failures /dev/null/failed", "cannot make this folder"),
    ],
)
def test_bad_usage(arguments, message):
    assert message in refusal("simulate", *(WIFI if a == "CODE" else a for a in arguments.split()))


@pytest.mark.parametrize(
    ("code", "sent"), [("nr-ldpc:bg=2,z=16", 800), ("lte-turbo:k=104,e=200", 200)]
)
def test_the_sent_bits_can_count(device, code, sent):
    options = ("--ebn0", 1, "--frames", 40, "--count", "sent", "--device", device)
    (point,) = json_lines("simulate", code, *options)
    assert 0 < point["fer"] < 0.8
    assert point["ber"] == pytest.approx(point["bit_errors"] / (40 * sent))


@pytest.mark.parametrize("count", ["message", "codeword", "sent"])
def test_bench_counts_the_errors_that_simulate_counts(device, count):
    common = (
        WIFI,
        "--ebn0",
        1.5,
        "--frames",
        96,
        "--iterations",
        8,
        "--count",
        count,
        "--device",
        device,
    )
    (bench,) = json_lines("bench", *common, "--batch", 32, "--runs", 1)
    (point,) = json_lines("simulate", *common)
    assert (bench["fer"], bench["mean_iterations"]) == (point["fer"], point["mean_iterations"])
    assert bench["frame_gbps"] == pytest.approx(2 * bench["info_gbps"])
    assert bench["call_us"] == pytest.approx(32 * 324 / bench["host_info_gbps"] / 1000)
    assert {"upload_us", "decode_us", "download_us", "iteration_us", "kernel"} < bench.keys()


@pytest.mark.parametrize(
    ("options", "kernel"),
    [
        ("--batch 1", "checks-in-lanes"),
        ("--batch 64", "frames-in-lanes"),
        ("--batch 1 --kernel frames-in-lanes", "frames-in-lanes"),
    ],
)
def test_bench_names_the_kernel_that_ran(options, kernel):
    common = ("bench", WIFI, "--ebn0", 3, "--frames", 64, "--runs", 1, "--schedule", "flooding")
    (bench,) = json_lines(*common, "--device", "cpu", "--threads", 1, *options.split())
    assert bench["kernel"] == kernel


def test_bench_counts_further_frames_without_timing_them(device):
    common = ("bench", WIFI, "--ebn0", 1.5, "--iterations", 8, "--runs", 1, "--device", device)
    (whole,) = json_lines(*common, "--frames", 100)
    (in_parts,) = json_lines(*common, "--frames", 30, "--counted-frames", 100)
    assert whole["frame_errors"] > 0
    assert in_parts["batch"] == 30
    for key in ("frames", "frame_errors", "mean_iterations"):
        assert in_parts[key] == whole[key]
