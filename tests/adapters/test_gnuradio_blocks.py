"""The blocks of adapters/gnuradio, built and installed as its page says, in real flowgraphs."""

import ast
import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import CMAKE_PREFIX, ROOT, WIFI, json_lines, parifold
from known_answers import random_packets, with_noise

SYSTEM_PYTHON = "/usr/bin/python3"
ADAPTER = ROOT / "adapters" / "gnuradio"
S2_MODE = "dvb-s2:modcod=qpsk-1/2,n=16200"
TURBO = "ccsds-turbo:k=1784,rate=1/2"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not Path("/usr/include/gnuradio/block.h").exists():
        pytest.skip("no GNU Radio with its headers here")
    folder = tmp_path_factory.mktemp("gnuradio")
    settings = [CMAKE_PREFIX, f"-DCMAKE_INSTALL_PREFIX={folder}", "-DGR_PYTHON_DIR=python"]
    settings += [f"-DCMAKE_COMPILE_WARNING_AS_ERROR={os.environ.get('CI', 'OFF')}"]
    build = folder / "build"
    subprocess.run(["cmake", "-G", "Ninja", "-S", ADAPTER, "-B", build, *settings], check=True)
    subprocess.run(["cmake", "--build", build, "--target", "install"], check=True)
    return folder


@pytest.fixture(autouse=True)
def _with_the_module(prefix, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(prefix / "python"))
    monkeypatch.setenv("GRC_BLOCKS_PATH", str(prefix / "share" / "gnuradio" / "grc" / "blocks"))
    # GNU Radio keeps its settings and caches there.
    monkeypatch.setenv("HOME", str(prefix))


def output_of(*command):
    run = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout + run.stderr


def run(block, values, graph=None, **options):
    values = np.asarray(values, np.complex64 if np.iscomplexobj(values) else np.float32)
    values.tofile("input")
    request = {"block": block, "options": {"device": "cpu"} | options, "dtype": values.dtype.name}
    driver = Path(__file__).with_name("flowgraph.py")
    log = output_of(SYSTEM_PYTHON, driver, json.dumps(request | (graph or {})))
    return SimpleNamespace(log=log, **json.loads(Path("results.json").read_text()))


def encoded(code, frames, *options, kind="u8"):
    """Random messages, and the bits or symbols that carry them."""
    (info,) = json_lines("info", code)
    messages = np.random.default_rng(1).integers(0, 2, (frames, info["k"]), np.uint8)
    messages.tofile("messages.u8")
    parifold("encode", code, "messages.u8", f"sent.{kind}", *options)
    sent = np.fromfile(f"sent.{kind}", np.uint8 if kind == "u8" else np.complex64)
    return messages, sent.reshape(frames, -1)


def soft_bits(sent, sigma=0.6):
    """LLRs with GNU Radio's sign."""
    return 2 * np.random.default_rng(2).normal(2.0 * sent - 1, sigma) / sigma**2


def flat(array):
    return np.ravel(array).tolist()


def s2_symbols(packets, mode, *options):
    packets.tofile("sent.ts")
    parifold("encode", mode, "sent.ts", "sent.cf32", *options)
    return with_noise(np.fromfile("sent.cf32", np.complex64), 4)


@pytest.mark.parametrize("batch", [0, 1, 8, 1000])
def test_every_frame_comes_out_with_the_commands_outcome(link, batch):
    link.llrs[5] = np.random.default_rng(3).normal(0, 2, 648)
    link.llrs.tofile("llrs.f32")
    flags = ["--report", "report.jsonl", "--device", "cpu"]
    parifold("decode", WIFI, "llrs.f32", "decoded.u8", *flags, status=1)
    report = [json.loads(line) for line in Path("report.jsonl").read_text().splitlines()]
    got = run("decoder", -link.llrs, code=str(WIFI), batch=batch, max_latency=3600)
    assert got.output == flat(np.fromfile("decoded.u8", np.uint8))
    assert got.output[6 * 324 :] == flat(link.messages[6:])
    assert got.offsets == [324 * i for i in range(21)]
    assert got.tags == {
        "ok": [i != 5 for i in range(21)],
        "iterations": [frame["iterations"] for frame in report],
        "position": [648 * i for i in range(21)],
        "packet_len": [324] * 21,
    }
    assert got.counts == [21, 1]


@pytest.mark.parametrize("code", ["nr-ldpc:bg=1,z=384", "lte:tbs=9000,g=24000,qm=2", TURBO])
def test_standard_codes_give_packed_bytes_on_each_device(code, device):
    messages, sent = encoded(code, 3)
    got = run("decoder", soft_bits(sent), code=code, output="bytes", device=device)
    assert got.output == flat(np.packbits(messages, axis=1))


def test_a_matrix_too_long_for_messages_gives_its_codewords():
    code = "long:rate=1/2,n=70000"
    (info,) = json_lines("info", code)
    got = run("decoder", soft_bits(np.zeros(2 * info["sent"])), code=code)
    assert (got.output, got.tags["ok"]) == ([0] * 2 * info["n"], [True, True])


def test_failed_frames_can_be_dropped_and_are_still_published(link):
    link.llrs[[0, 7]] = 0
    got = run("decoder", link.llrs, code=str(WIFI), positive_is_one=False, drop_failed=True)
    kept = [i for i in range(21) if i not in (0, 7)]
    assert got.output == flat(link.messages[kept])
    assert got.tags["position"] == [648 * i for i in kept]
    assert [outcome["ok"] for outcome in got.outcomes] == [i in kept for i in range(21)]


def test_the_default_sign_is_that_of_gnu_radios_soft_decoder(link):
    # Its BPSK sends bit 0 as -1.
    got = run("decoder", -link.samples + 0j, {"demapper": "constellation_bpsk"}, code=str(WIFI))
    assert got.output == flat(link.messages)


@pytest.mark.parametrize("code", ["wifi:n=648,rate=1/2", "lte-turbo:k=512"])
def test_the_wrong_sign_gives_one_hint(code):
    got = run("decoder", -soft_bits(encoded(code, 40)[1]), code=code, batch=8)
    assert got.log.count("with the sign flipped") == 1
    assert "positive_is_one=False" in got.log
    assert "all failed" not in got.log


def test_failures_without_a_known_cause_give_a_warning():
    sent = encoded("wifi:n=648,rate=1/2", 40)[1]
    got = run("decoder", soft_bits(sent), code="wifi:n=648,rate=2/3", batch=8, max_latency=9)
    assert got.log.count("frames all failed") == 1
    assert "the last 16 frames all failed" in got.log


def test_a_batch_between_0_and_1_fails_and_the_stream_goes_on():
    messages, sent = encoded("wifi:n=648,rate=1/2", 12)
    values = soft_bits(sent)
    values[4:8] = np.random.default_rng(3).uniform(0.01, 0.03, values[4:8].shape)
    got = run("decoder", values, code="wifi:n=648,rate=1/2", batch=2, max_latency=9)
    assert got.tags["ok"] == [True] * 4 + [False] * 4 + [True] * 4
    assert got.output[-messages[8:].size :] == flat(messages[8:])
    assert got.log.count("map hard bits to -1 and +1") == 1


def test_symbols_of_a_named_constellation_and_of_given_points():
    messages, sent = encoded(WIFI, 9, "--modulation", "16qam", kind="cf32")
    symbols = 7 * with_noise(sent.ravel(), 11)
    got = run("decoder", symbols, code=str(WIFI), input="symbols", modulation="16qam")
    assert (got.output, got.tags["position"]) == (flat(messages), [162 * i for i in range(9)])
    symbols = with_noise(2.0 * encoded(WIFI, 9)[1].ravel() - 1 + 0j, 3)
    got = run("decoder", symbols, code=str(WIFI), input="symbols", modulation=[-1, 1])
    assert got.output == flat(messages)


def test_osd_corrects_frames_that_fail_without_it():
    code = "ccsds-tc:n=128"
    messages, sent = encoded(code, 200)
    plain, with_osd = (run("decoder", soft_bits(sent, 0.8), code=code, osd=n) for n in (None, 2))
    wrong = [(np.reshape(got.output, (200, 64)) != messages).any(1) for got in (plain, with_osd)]
    assert wrong[1].sum() < wrong[0].sum() / 2
    assert with_osd.tags["osd"] == [not ok for ok in plain.tags["ok"]]


def test_a_pause_releases_a_partial_batch_only_after_the_latency(link):
    values = -link.llrs.ravel()[:-100]
    pause = {"pause_until": {"bytes": 20 * 324, "seconds": 60}}
    got = run("decoder", values, pause, code=str(WIFI), batch=16, max_latency=0.05)
    assert got.output == flat(link.messages[:20])
    pause = {"pause_until": {"bytes": 20 * 324, "seconds": 1}}
    got = run("decoder", values, pause, code=str(WIFI), batch=64, max_latency=3600)
    assert got.output == []


def test_a_waiting_batch_outlasts_a_change_to_the_flowgraph(link):
    pause = {"pause_until": {"bytes": 420 * 324, "seconds": 60, "lock": True}}
    values = -np.tile(link.llrs, (20, 1))
    got = run("decoder", values, pause, code=str(WIFI), batch=1000, max_latency=2)
    assert got.output == 20 * flat(link.messages)


def test_a_cut_frame_is_reported_and_a_second_run_starts_afresh(link):
    got = run("decoder", -link.llrs.ravel()[:-100], {"runs": 2}, code=str(WIFI))
    assert got.output == 2 * flat(link.messages[:20])
    assert got.log.count("the input ends inside a frame, after 548 of its items") == 2


def test_the_flowgraph_ends_when_the_next_block_does(link):
    got = run("decoder", -np.tile(link.llrs, (200, 1)), {"head": 1000}, code=str(WIFI))
    assert got.output == flat(link.messages)[:1000]


def test_aligned_frames_of_a_dvb_mode_give_the_transport_stream():
    packets, code = random_packets(90, 1), "dvb-t2:modcod=qpsk-1/2"
    got = run("decoder", s2_symbols(packets, code), code=code, input="symbols", output="ts")
    assert got.output == flat(packets)


@pytest.mark.parametrize("batch", [1, 100])
def test_the_dvb_s2_receiver_flags_and_tags_a_lost_frame(batch):
    packets = random_packets(60, 1)
    symbols = s2_symbols(packets, S2_MODE + ",gold=7", "--sync")
    symbols[4 * 8190 + 90 : 5 * 8190] = with_noise(np.zeros(8100), 0)
    got = run("dvb_s2_receiver", np.append(np.zeros(500), symbols), gold=7, batch=batch)
    received = np.reshape(got.output, (60, 188))
    # A frame holds 869 bytes of the stream.
    flagged = received[:, 1] >= 0x80
    assert flat(np.flatnonzero(flagged)) == [18, 19, 20, 21, 22, 23]
    assert np.array_equal(received[~flagged], packets[~flagged])
    assert got.tags["ok"] == [i != 4 for i in range(13)]
    assert got.tags["position"] == [500 + 8190 * i for i in range(13)]
    assert set(got.tags["code"]) == {S2_MODE}
    assert all(offset % 188 == 0 for offset in got.offsets)
    np.testing.assert_allclose(got.offsets, 869 * np.arange(13), atol=2 * 188)


def test_the_dvb_s2_receiver_gives_every_frame_before_a_pause():
    symbols = s2_symbols(random_packets(60, 1), S2_MODE, "--sync")
    pause = {"pause_until": {"bytes": 13 * 879, "seconds": 60}}
    got = run("dvb_s2_receiver", symbols, pause, output="bytes", batch=100)
    assert (len(got.output), got.tags["ok"]) == (13 * 879, [True] * 13)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_ccsds_receiver_finds_frames_of_either_sign(sign):
    code = TURBO + ",randomizer=255"
    messages, sent = encoded(code, 6, "--sync")
    values = sign * soft_bits(np.append(np.full(777, 0.5), sent))
    got = run("ccsds_receiver", values, {"runs": 2}, code=code)
    assert got.output == 2 * flat(np.packbits(messages))
    assert got.tags["position"][:6] == [777 + sent.shape[1] * i for i in range(6)]
    assert got.tags["inverted"][:6] == [sign < 0] * 6
    assert got.tags["gap"][:6] == [True] + [False] * 5


def test_the_ccsds_receiver_takes_turned_qpsk_and_names_a_missing_randomizer():
    flags = ["--sync", "--modulation", "qpsk", "--randomizer", "255"]
    messages, sent = encoded(TURBO, 6, *flags, kind="cf32")
    symbols, options = 1j * with_noise(sent.ravel(), 4), {"input": "symbols", "modulation": "qpsk"}
    got = run("ccsds_receiver", symbols, code=TURBO + ",randomizer=255", **options)
    assert got.output == flat(np.packbits(messages))
    assert "try randomizer=255" in run("ccsds_receiver", symbols, code=TURBO, **options).log


def test_a_stream_without_frames_ends_and_says_why():
    got = run("dvb_s2_receiver", with_noise(np.zeros(50_000), 0))
    assert got.output == []
    assert "no PLFRAME with data was found" in got.log
    assert run("ccsds_receiver", [], code=TURBO).output == []


@pytest.mark.parametrize(
    ("block", "options"),
    [("dvb_s2_receiver", {}), ("ccsds_receiver", {"code": TURBO, "input": "symbols"})],
)
def test_a_receiver_says_that_it_has_not_locked_before_its_input_ends(block, options):
    got = run(block, with_noise(np.zeros(2_000_000), 0), **options)
    assert got.log.count("no frame has been found in the first") == 1


@pytest.mark.parametrize(
    ("block", "options", "cause"),
    [
        ("decoder", {"code": "absent.alist"}, "absent.alist"),
        ("decoder", {"code": str(WIFI), "input": "symbols"}, "so give a modulation"),
        ("decoder", {"code": str(WIFI), "output": "ts"}, "needs a DVB mode"),
        ("decoder", {"code": TURBO, "input": "soft"}, "'llrs' or 'symbols', not 'soft'"),
        ("decoder", {"code": TURBO, "osd": 1}, "LDPC"),
        ("decoder", {"code": TURBO, "max_latency": -1}, "from 0 to 3600 seconds, not -1"),
        ("decoder", {"code": TURBO, "batch": 10**9}, "batch must be at most 75065"),
        ("decoder", {"code": TURBO, "device": "cuda:99"}, "DeviceError"),
        ("decoder", {"code": "dvb-s2:modcod=auto"}, "needs the DVB-S2 receiver"),
        ("dvb_s2_receiver", {"drop_failed": True}, "does not apply to a transport stream"),
        ("ccsds_receiver", {"code": TURBO, "input": "symbols", "modulation": "8psk"}, "not 8psk"),
    ],
)
def test_a_mistake_is_refused_before_the_flowgraph_starts(block, options, cause):
    assert cause in run(block, [], **options).error


def test_the_example_gives_back_what_gr_dtv_sent(prefix):
    output_of("grcc", "-o", ".", prefix / "share/gnuradio/examples/parifold/dvb_s2_loopback.grc")
    packets = random_packets(1000, 1)
    packets.tofile("sent.ts")
    output_of(SYSTEM_PYTHON, "dvb_s2_loopback.py")
    received = np.fromfile("received.ts", np.uint8).reshape(-1, 188)
    # gr-dtv sends 31 full frames, and the adder may cut the last one short.
    assert len(received) in (30 * 6041 // 188, 31 * 6041 // 188)
    assert np.array_equal(received, packets[: len(received)])
    output_of(SYSTEM_PYTHON, "dvb_s2_loopback.py", "--esn0", "6")
    assert (np.fromfile("received.ts", np.uint8)[1::188] >= 0x80).mean() == 1


def compiled(block, item, **fields):
    """The call that the Companion generates for a block with these fields."""

    def entry(name, kind, **parameters):
        return {"name": name, "id": kind, "parameters": parameters, "states": {"state": "enabled"}}

    options = {"id": "made", "generate_options": "no_gui", "run_options": "run"}
    graph = {
        "options": {"parameters": options, "states": {"state": "enabled"}},
        "blocks": [
            entry("source", "blocks_file_source", file="input", type=item, repeat="False"),
            entry("ours", f"parifold_{block}", **fields),
            entry("sink", "blocks_file_sink", file="output", type="byte"),
        ],
        "connections": [["source", "0", "ours", "0"], ["ours", "0", "sink", "0"]],
        "metadata": {"file_format": 1},
    }
    # JSON is a form of YAML.
    Path("made.grc").write_text(json.dumps(graph))
    output_of("grcc", "-o", ".", "made.grc")
    nodes = ast.walk(ast.parse(Path("made.py").read_text()))
    (call,) = [n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "attr", 0) == block]
    return [ast.literal_eval(value) for value in call.args], {
        keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords
    }


def test_text_in_the_companions_fields_stays_text(link):
    name = """Bob's "best" \\n ${code}, #1.alist"""
    Path(name).write_text(WIFI.read_text())
    arguments, options = compiled("decoder", "float", code=name, device="cpu", osd="1")
    assert (arguments, options["device"], options["osd"]) == ([name], "cpu", 1)
    (-link.llrs).tofile("input")
    output_of(SYSTEM_PYTHON, "made.py")
    assert flat(np.fromfile("output", np.uint8)) == flat(link.messages)


@pytest.mark.parametrize(
    ("block", "fields", "expected"),
    [
        ("decoder", {"input": "symbols", "modulation": "16qam"}, {"modulation": "16qam"}),
        ("decoder", {"input": "symbols", "points": "[-1, 1]"}, {"modulation": [-1, 1]}),
        ("ccsds_receiver", {"input": "symbols", "modulation": "qpsk"}, {"modulation": "qpsk"}),
        ("ccsds_receiver", {"drop_failed": "True"}, {"drop_failed": True, "input": "llrs"}),
        ("dvb_s2_receiver", {"stream_id": "3", "drop_failed": "True"}, {"stream_id": 3}),
    ],
)
def test_the_companions_fields_reach_a_block_that_runs(block, fields, expected):
    is_complex = "input" in fields or block == "dvb_s2_receiver"
    _, options = compiled(block, "complex" if is_complex else "float", **fields)
    assert {name: options[name] for name in expected} == expected
    np.zeros(1000, np.complex64).tofile("input")
    output_of(SYSTEM_PYTHON, "made.py")
