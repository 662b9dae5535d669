"""Transport streams that GNU Radio's gr-dtv sent, through noise and one command."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, json_lines, parifold
from known_answers import load, random_packets, s2_name, with_noise

SYSTEM_PYTHON = "/usr/bin/python3"
SIZES = {64800: "FECFRAME_NORMAL", 32400: "FECFRAME_MEDIUM", 16200: "FECFRAME_SHORT"}
# The others are MOD_ and their own names, with _ for +.
POINTS = {
    "pi/2-BPSK": "BPSK",
    "2+4+2APSK": "8APSK",
    "4+12APSK": "16APSK",
    "4+12+16APSK": "32APSK",
    "4+12+16rbAPSK": "4_12_16APSK",
    "16+16+16+16APSK": "64APSK",
}
# The Es/N0 at which `parifold simulate` loses 1% of the frames, with or without rotation.
T2_LEVELS = {"qpsk-1/2": 0.85, "16qam-3/5": 7.45, "64qam-2/3": 13.4, "256qam-3/4": 19.9}


@pytest.fixture(autouse=True, scope="module")
def _with_gnu_radio():
    command = [SYSTEM_PYTHON, "-c", "import gnuradio.dtv"]
    if not Path(SYSTEM_PYTHON).exists() or subprocess.run(command, check=False).returncode:
        pytest.skip("no GNU Radio here")


def transmit(transmissions):
    """The symbols of each, which sends the first `count` packets of one stream."""
    for number, transmission in enumerate(transmissions):
        transmission |= {"packets": f"{number}.ts", "symbols": f"{number}.cf32"}
        random_packets(transmission.pop("count"), number).tofile(transmission["packets"])
    driver = [SYSTEM_PYTHON, ROOT / "tests" / "cli" / "drivers" / "gr_dtv.py"]
    subprocess.run(driver, input=json.dumps(transmissions).encode(), check=True, timeout=300)
    return [np.fromfile(transmission["symbols"], np.complex64) for transmission in transmissions]


def names_of(mode):
    points = POINTS.get(mode["modulation"], mode["modulation"].replace("+", "_"))
    rate = "C" + mode["rate"].replace("/", "_") + ("_MEDIUM" if mode["n"] == 32400 else "")
    return [SIZES[mode["n"]], rate, f"MOD_{points}"]


def expect_the_stream(name, number, symbols, least, device):
    symbols.tofile("received.cf32")
    parifold("decode", name, "received.cf32", "received.ts", "--device", device)
    received = Path("received.ts").read_bytes()
    assert len(received) >= 188 * least, name
    assert received == Path(f"{number}.ts").read_bytes()[: len(received)], name


def test_a_mode_of_each_constellation_of_s2(device):
    modes = {}
    for mode in load("dvb_s2_modcods")["modcods"]:
        if mode.get("ideal_esn0_db") is not None:
            modes.setdefault(mode["constellation"], mode)
    assert len(modes) == 42
    modes = list(modes.values())[:: 1 if device in ("cpu", "cuda:0") else 8]
    sent = transmit([{"mode": names_of(mode), "count": mode["k_bch"] // 250} for mode in modes])
    for number, (mode, symbols) in enumerate(zip(modes, sent, strict=True)):
        # Its points do not all have a mean energy of 1.
        level = np.sqrt(np.mean(abs(symbols) ** 2))
        received = with_noise(symbols / level, mode["ideal_esn0_db"] + 1) * level
        expect_the_stream(s2_name(mode), number, received, 3 * mode["k_bch"] // 1504 - 1, device)


@pytest.mark.parametrize("rotated", [0, 1])
def test_a_mode_of_each_constellation_of_t2(device, rotated):
    transmissions = []
    for modcod in T2_LEVELS:
        points, rate = modcod.upper().replace("/", "_").split("-")
        mode = [SIZES[64800], f"C{rate}", f"MOD_{points}"]
        transmissions.append({"mode": mode, "rotated": rotated, "efficient": rotated, "count": 200})
    for number, (modcod, cells) in enumerate(zip(T2_LEVELS, transmit(transmissions), strict=True)):
        name = f"dvb-t2:modcod={modcod},rotated={rotated}"
        expect_the_stream(name, number, with_noise(cells, T2_LEVELS[modcod] + 1), 100, device)


def dummy_frame(real_frame):
    """Its PLS code is 0, so its header is the scrambling word alone."""
    bits = np.unpackbits(np.frombuffer(bytes.fromhex("719D83C953422DFA"), np.uint8))
    header = (1 - 2.0 * bits) * np.exp(0.25j * np.pi) * np.tile([1, 1j], 32)
    return np.concatenate([real_frame[:26], header, real_frame[90 : 90 + 3240]])


@pytest.mark.parametrize("gold", [0, 1234])
def test_plframes_that_change_mode_and_start_in_mid_frame(device, gold):
    wanted = [
        ("QPSK 1/2", 64800, 1),
        ("8PSK 3/4", 64800, 0),
        ("16APSK 2/3", 16200, 1),
        ("QPSK 2/9", 64800, 1),
        ("16APSK 3/5-L", 64800, 1),
        ("32APSK 2/3", 16200, 0),
        ("QPSK 1/4", 16200, 0),
    ]
    known = {(mode["name"], mode["n"]): mode for mode in load("dvb_s2_modcods")["modcods"]}
    modes = [known[name, n] for name, n, _ in wanted]
    transmissions = [
        {"mode": names_of(mode), "pilots": pilots, "gold": gold, "count": mode["k_bch"] // 250}
        for mode, (*_, pilots) in zip(modes, wanted, strict=True)
    ]
    transmissions[3]["mode"][1] += "_VLSNR"
    parts, expected = [], []
    for number, symbols in enumerate(transmit(transmissions)):
        mode = modes[number]
        length = mode["pl_frame_symbols_with_pilots"] if wanted[number][2] else mode["symbols"] + 90
        parts += [symbols[: 3 * length] / np.sqrt(np.mean(abs(symbols) ** 2)), dummy_frame(symbols)]
        field = mode["k_bch"] - 80
        first = -(-field // 1504) if number == 0 else 0
        packets = np.fromfile(f"{number}.ts", np.uint8).reshape(-1, 188)
        expected += [] if "vlsnr" in mode else list(packets[first : 3 * field // 1504])
    with_noise(np.concatenate(parts)[20000:], 12.4).tofile("received.cf32")

    name = f"dvb-s2:modcod=auto,gold={gold}"
    (totals,) = json_lines(
        "decode", name, "received.cf32", "received.ts", "--device", device, status=1
    )
    received = np.fromfile("received.ts", np.uint8).reshape(-1, 188)
    # Each transmitter's last packet is cut short where the next takes over.
    assert np.array_equal(received[received[:, 1] < 0x80], expected)
    assert (totals["frames"], totals["failed"]) == (17, 0)
    assert (totals["dummy_frames"], totals["vl_snr_frames"]) == (7, 3)


@pytest.mark.parametrize("pilots", [0, 1])
def test_our_plframes_are_gnu_radios(pilots):
    mode = [SIZES[64800], "C3_5", "MOD_8PSK"]
    (theirs,) = transmit([{"mode": mode, "pilots": pilots, "gold": 99, "count": 150}])
    name = f"dvb-s2:modcod=8psk-3/5,pilots={pilots},gold=99"
    parifold("encode", name, "0.ts", "ours.cf32", "--sync")
    assert len(theirs) > 60000
    ours = np.fromfile("ours.cf32", np.complex64)
    np.testing.assert_allclose(ours[: len(theirs)], theirs, atol=1e-5)
