"""Input files as users have them, and their usual mistakes."""

from pathlib import Path

import numpy as np
import pytest
from conftest import WIFI, parifold, refusal


def test_integers_decode_alike_from_text_and_from_binary_files(link):
    whole = np.clip(np.rint(link.llrs * 9), -127, 127).astype("i1")
    whole[0] = 0
    whole.tofile("x.i8")
    np.save("x.npy", whole.astype("i4"))
    np.savetxt("x.csv", whole, fmt="%d", delimiter=";")
    outputs = []
    for name in ("x.i8", "x.npy", "x.csv"):
        parifold("decode", WIFI, name, "soft.npy", "--output", "soft", "--device", "cpu", status=1)
        outputs.append(np.load("soft.npy"))
    assert np.allclose(outputs, outputs[0], atol=0.01)
    assert ((outputs[0][1:] < 0) == link.sent[1:]).all()


def test_bits_and_probabilities_are_refused_with_their_flag(link):
    parifold("encode", WIFI, "messages.u8", "sent.txt")
    np.save("p.npy", 1 / (1 + np.exp(link.llrs)))
    assert "sent.txt: the values are all 0 or 1" in refusal("decode", WIFI, "sent.txt", "out.u8")
    assert "give --probabilities" in refusal("decode", WIFI, "p.npy", "out.u8")
    code = "lte:tbs=16,g=648,qm=2"
    assert "give --crossover" in refusal("decode", code, "sent.txt", "out.u8", "--harq", "h.npz")
    assert not Path("out.u8").exists()


def test_unpacked_bits_in_a_bin_are_refused_unless_its_type_is_named(link):
    link.sent.tofile("sent.bin")
    np.repeat(np.eye(1, 324, dtype="u1"), 82, 0).tofile("syndromes.bin")
    decode = "decode", WIFI, "sent.bin", "out.u8", "--crossover", 0.01
    assert "give --input-type u8" in refusal(*decode)
    assert "give --input-type u8" in refusal("syndrome", WIFI, "sent.bin", "out.u8")
    np.zeros(648, "u1").tofile("zeros.u8")
    flags = "--crossover", 0.01, "--syndrome", "syndromes.bin"
    assert "give --syndrome-type u8" in refusal("decode", WIFI, "zeros.u8", "out.u8", *flags)
    parifold(*decode, "--input-type", "u8")
    assert Path("out.u8").read_bytes() == link.messages.tobytes()
    parifold(*decode, "--input-type", "bin", "--iterations", 1, status=1)


@pytest.mark.parametrize("name", ["prior.f32", "prior.txt"])
def test_one_frame_of_priors_serves_many_syndromes(name, device):
    errors = np.eye(100, 648, dtype="u1")
    errors.tofile("errors.u8")
    parifold("syndrome", WIFI, "errors.u8", "syndromes.u8")
    np.full(648, 0.01, "f4").tofile(name, sep=" " if name.endswith("txt") else "")
    flags = "--probabilities", "--syndrome", "syndromes.u8", "--device", device
    parifold("decode", WIFI, name, "out.u8", *flags)
    assert Path("out.u8").read_bytes() == errors.tobytes()


def test_each_frame_may_have_its_own_sigma_or_crossover(link):
    frames = len(link.sent)
    flags = "soft.npy", "--output", "soft", "--device", "reference", "--iterations", 1
    np.save("samples.npy", link.samples)
    np.save("bits.npy", (link.samples < 0).astype("u1"))
    for flag, name, values in [
        ("--sigma", "samples.npy", [0.6, 0.9]),
        ("--crossover", "bits.npy", [0.02, 0.1]),
    ]:
        each = np.resize(values, frames)
        np.savetxt("each.txt", each)
        parifold("decode", WIFI, name, *flags, f"{flag}s", "each.txt", status=(0, 1))
        together = np.load("soft.npy")
        for first, value in enumerate(values):
            parifold("decode", WIFI, name, *flags, flag, value, status=(0, 1))
            assert np.allclose(together[first::2], np.load("soft.npy")[first::2], atol=0.01)
        for count in (frames - 1, frames + 1):
            np.save("each.npy", np.resize(values, count))
            said = refusal("decode", WIFI, name, *flags, f"{flag}s", "each.npy")
            assert f"each.npy: {count} values, but there are" in said
        np.savetxt("each.txt", [values[0], -1])
        said = refusal("decode", WIFI, name, *flags, f"{flag}s", "each.txt")
        assert "each.txt: the value for frame 1 must be from" in said


def test_a_hint_names_priors_that_are_probabilities():
    priors = np.resize(np.float32([0.005, 0.15]), (20, 648))
    priors.tofile("priors.f32")
    (np.random.default_rng(1).random(priors.shape) < priors).astype("u1").tofile("errors.u8")
    parifold("syndrome", WIFI, "errors.u8", "syndromes.u8")
    run = parifold("decode", WIFI, "priors.f32", "out.u8", "--syndrome", "syndromes.u8", status=1)
    assert "decode: try --probabilities" in run.stderr.decode()


def test_packed_bits_without_a_crossover_are_told_the_flag():
    Path("in.bin").write_bytes(bytes(range(81)))
    assert "need --crossover P" in refusal("decode", WIFI, "in.bin", "out.bin")


def test_a_hint_names_the_scale(link):
    (link.samples / 2).astype("f4").tofile("y.f32")
    hint = parifold("decode", WIFI, "y.f32", "out.u8", status=1).stderr.decode()
    assert "with the scale fitted, 16 of the first 16 frames decode" in hint
    assert "try --llr-scale auto, or the true --sigma" in hint


def test_a_hint_names_the_sign_where_frames_pass_inverted():
    code = "nr-ldpc:bg=2,z=64,rows=10"
    Path("messages.bin").write_bytes(np.random.default_rng(2).bytes(80 * 5))
    parifold("encode", code, "messages.bin", "sent.npy")
    (40.0 * np.load("sent.npy") - 20).astype("i1").tofile("x.i8")
    hint = parifold("decode", code, "x.i8", "out.bin").stderr.decode()
    assert "inverted bits: try --positive-is-one" in hint


def test_a_hint_names_the_order_of_turbo_streams():
    random = np.random.default_rng(2)
    Path("messages.bin").write_bytes(random.bytes(32 * 5))
    parifold("encode", "lte-turbo:k=256", "messages.bin", "sent.npy")
    streams = np.load("sent.npy").reshape(5, -1, 3).transpose(0, 2, 1)
    random.normal(20 - 40.0 * streams, 14).astype("i1").tofile("x.i8")
    hint = parifold("decode", "lte-turbo:k=256", "x.i8", "out.bin", status=1).stderr.decode()
    assert "try order=streams" in hint
    parifold("decode", "lte-turbo:k=256,order=streams", "x.i8", "out.bin")
    assert Path("out.bin").read_bytes() == Path("messages.bin").read_bytes()
    assert "rate matching sets the order" in refusal("info", "lte-turbo:k=40,e=90,order=streams")
