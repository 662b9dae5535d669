"""DVB's modes against the outputs of GNU Radio's gr-dtv."""

from functools import cache

import numpy as np
import pytest
from known_answers import (
    from_hex,
    has_digest,
    labels_of,
    lfsr,
    load,
    points_of,
    s2_name,
    seeded_bits,
    seeded_bytes,
    with_noise,
)

from parifold import Code, Decoder, Encoder, Job, StreamEncoder


def t2_name(mode, rotated=0):
    modcod = f"{mode['modulation']}-{mode['rate']}"
    return f"dvb-t2:modcod={modcod},n={mode['n']},rotated={rotated}"


def sent_labels(name, mode):
    vector = mode["vector"]
    message = seeded_bits(vector["seed"], mode["k_bch"])
    bits = Encoder(name).encode(message)
    assert has_digest(bits, vector["interleaved"]), name
    labels = labels_of(bits, mode["bits_per_symbol"])
    assert has_digest(labels, vector["symbol_indices"]), name
    return message, labels


@cache
def s2_frames():
    """Each mode, with its vector's message and gr-dtv's symbols for it."""
    constellations = load("dvb_s2_constellations")["constellations"]
    frames = []
    for mode in load("dvb_s2_modcods")["modcods"]:
        message, labels = sent_labels(s2_name(mode), mode)
        symbols = points_of(constellations[mode["constellation"]])[labels]
        if mode["bits_per_symbol"] == 1:
            symbols[1::2] *= 1j
        frames.append((mode, message, symbols))
    return frames


@cache
def t2_frames(rotated):
    data = load("dvb_t2")
    frames = []
    for mode in data["modes"]:
        message, labels = sent_labels(t2_name(mode, rotated), mode)
        constellation = data["constellations"][mode["modulation"]]
        cells = points_of(constellation)[labels]
        if rotated:
            cells *= np.exp(1j * np.radians(constellation["rotation_degrees"]))
            cells = cells.real + 1j * np.roll(cells.imag, 1)
        frames.append((mode, message, cells))
    return frames


def test_every_mode_of_s2_sends_the_known_symbols():
    assert len(s2_frames()) == 116
    for mode, message, symbols in s2_frames():
        sent = Encoder(s2_name(mode)).encode(message, symbols=True)
        np.testing.assert_allclose(sent, symbols, atol=2e-5, err_msg=mode["name"])


@pytest.mark.parametrize("rotated", [0, 1])
def test_every_mode_of_t2_sends_the_known_cells(rotated):
    assert len(t2_frames(rotated)) == 56
    for mode, message, cells in t2_frames(rotated):
        sent = Encoder(t2_name(mode, rotated)).encode(message, symbols=True)
        np.testing.assert_allclose(sent, cells, atol=2e-5, err_msg=t2_name(mode))


def test_every_mode_of_s2_is_decoded_in_one_call(device):
    """The standard gives no level for S2's short frames, which need a little more."""
    ideal = {mode["name"]: mode.get("ideal_esn0_db") for mode, *_ in reversed(s2_frames())}
    jobs = [
        Job(
            s2_name(mode),
            37 * with_noise(symbols, (mode.get("ideal_esn0_db") or ideal[mode["name"]] + 1) + 0.5),
        )
        for mode, _, symbols in s2_frames()
    ]
    if device.startswith(("reference", "opencl")):
        jobs = jobs[::9]
    results = Decoder("dvb-s2:modcod=qpsk-1/2", device=device).decode_jobs(jobs)
    for (mode, message, _), result in zip(
        s2_frames()[:: 1 if len(jobs) == 116 else 9], results, strict=True
    ):
        assert result.ok, s2_name(mode)
        assert np.array_equal(result.bits, message), s2_name(mode)


@pytest.mark.parametrize("rotated", [0, 1])
def test_the_modes_of_t2_are_decoded_in_one_call(device, rotated):
    frames = t2_frames(rotated)[:: 9 if device.startswith(("reference", "opencl")) else 1]
    jobs = []
    for mode, _, cells in frames:
        shannon = 10 * np.log10(2 ** (mode["bits_per_symbol"] * mode["n_bch"] / mode["n"]) - 1)
        jobs.append(Job(t2_name(mode, rotated), with_noise(cells, shannon + 3.5)))
    results = Decoder("dvb-t2:modcod=qpsk-1/2", device=device).decode_jobs(jobs)
    for (mode, message, _), result in zip(frames, results, strict=True):
        assert result.ok, t2_name(mode)
        assert np.array_equal(result.bits, message), t2_name(mode)


def test_plframes_have_the_known_headers_and_lengths():
    for mode, message, _ in s2_frames():
        if "vlsnr" in mode:
            continue
        frame = Encoder(s2_name(mode) + ",pilots=1").encode(message, sync=True)[0]
        assert len(frame) == mode["pl_frame_symbols_with_pilots"]
        header = (1 - 2.0 * from_hex(mode["pl_header_with_pilots"])[:90]) * np.exp(0.25j * np.pi)
        header[1::2] *= 1j
        if mode["pls"] >= 128:
            header[26:] *= 1j
        np.testing.assert_allclose(frame[:90], header, atol=1e-6, err_msg=mode["name"])


def test_plframes_are_scrambled_by_the_known_sequence():
    mode, message, symbols = s2_frames()[0]
    frame = Encoder(s2_name(mode)).encode(message, sync=True)[0]
    turns = np.round(np.angle(frame[90:] / symbols) / (np.pi / 2)) % 4
    assert has_digest(turns, load("dvb_baseband")["pl_scrambler_0"])


def test_the_bb_scrambler_is_the_known_sequence():
    known = load("dvb_baseband")["bb_scrambler"]
    assert has_digest(lfsr("000000111111011", [0, 1], known["bits"]), known)
    sent = Encoder("dvb-s2:modcod=qpsk-9/10").encode(np.zeros(known["bits"]))
    assert has_digest(sent[: known["bits"]], known)


def test_transport_streams_become_the_known_bbframes_and_come_back():
    modes = {
        32208: "dvb-s2:modcod=qpsk-1/2",
        3072: "dvb-s2:modcod=qpsk-1/4,n=16200",
        18528: "dvb-s2:modcod=qpsk-13/45",
        5660: "dvb-s2:modcod=bpsk-1/5,n=32400",
        7032: "dvb-t2:modcod=qpsk-1/2,n=16200",
    }
    for vector in load("dvb_baseband")["transport_streams"]:
        code = Code(modes[vector["k_bch"]])
        count = vector["frames"] * code.k // 1496 + 2
        packets = seeded_bytes(vector["ts_seed"], 188 * count).reshape(-1, 188)
        packets[:, 0] = 0x47
        stream = StreamEncoder(code, input="ts", high_efficiency=vector["mode"] != "normal")
        llrs = 1 - 2.0 * np.concatenate([stream.encode(packets), stream.finish()])
        decoder = Decoder(code, device="cpu")
        frames = decoder.decode(llrs[: vector["frames"]]).bits
        assert [np.packbits(frame[:80]).tobytes().hex() for frame in frames] == vector["headers"]
        assert has_digest(frames, vector["bbframes"]), vector
        assert np.array_equal(decoder.decode(llrs, output="ts").packets, packets)
