import pytest
from conftest import WIFI, json_lines, parifold, refusal

COUNTS = "frames", "frame_errors", "bit_errors", "above_tolerance", "tolerance", "mean_iterations"


def counts(*arguments):
    (point,) = json_lines("simulate", *arguments)
    return [point[key] for key in COUNTS]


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


def test_the_report_for_people_has_every_figure():
    text = parifold("simulate", WIFI, "--erasure", 0.375, "--frames", 50).stdout.decode()
    for part in (
        "216 of degree 7",
        "0.62500 bits",
        "beta = 0.8000, which is rate / capacity",
        "50 in",
        "in a frame",
        "above tolerance",
        "least",
        "without transfers",
        "with transfers",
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
    ],
)
def test_bad_usage(arguments, message):
    assert message in refusal("simulate", *(WIFI if a == "CODE" else a for a in arguments.split()))


@pytest.mark.parametrize("count", ["message", "codeword"])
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


def test_bench_counts_further_frames_without_timing_them(device):
    common = ("bench", WIFI, "--ebn0", 1.5, "--iterations", 8, "--runs", 1, "--device", device)
    (whole,) = json_lines(*common, "--frames", 100)
    (in_parts,) = json_lines(*common, "--frames", 30, "--counted-frames", 100)
    assert whole["frame_errors"] > 0
    assert in_parts["batch"] == 30
    for key in ("frames", "frame_errors", "mean_iterations"):
        assert in_parts[key] == whole[key]
